package optimizer

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// skipRepeats tells the scan below a DISTINCT which values are wanted, if the table is laid out by them. A file whose
// bounds leave each of them one value then gives one row, and none of its pages is read.
//
//	Aggregate (ts::date)              Aggregate (ts::date)
//	  Scan                      ⇒       Scan, distinct on ts::date
func (o *optimizer) skipRepeats(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok || len(n.Keys) == 0 || len(n.Calls) > 0 || plan.IsVolatile(n) || plan.OuterColumns(n).Len() > 0 {
		return node
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return o.askDistinct(input, n.Keys.Exprs()) })
}

func (o *optimizer) askDistinct(node plan.Node, values []expr.Expr) plan.Node {
	switch n := node.(type) {
	case *plan.Project:
		values = expr.Map(values, rewrite.Substituting(n.Outputs.Definitions()))
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return o.askDistinct(input, values) })
	case *plan.Scan:
		if rewrite.All(values, func(value expr.Expr) bool { return value.Type().EqualMeansSame() && o.followsLayout(n, value) }) {
			c := *n
			c.DistinctOn = values
			return &c
		}
	}
	return node
}
