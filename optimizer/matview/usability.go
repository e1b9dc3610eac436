package matview

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
	"github.com/pggateway/pggateway/optimizer/internal/timegrain"
)

// NeverServes says why no query will ever be answered from the Reflection, or is empty.
func (d *Definition) NeverServes() string { return cmp.Or(d.Unusable, d.Unmatchable) }

// inspect looks for what makes the rows depend on more than the sources.
func (d *Definition) inspect(root plan.Node) {
	plan.Walk(root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && scan.Table.Version() == "" {
			d.Unusable = "it reads " + scan.Table.Name().String() + ", whose rows have no version"
		}
	})
	plan.EachCall(root, d.inspectCall)
}

func (d *Definition) inspectCall(call *expr.Call) {
	if !call.IsFixedBySettings() {
		d.Unusable = "it " + describeCall(call) + ", whose result can change while its sources do not"
	}
}

func isTemporal(t types.Type) bool {
	return t.Category() == types.CategoryDateTime || t.Kind == types.KindInterval
}

func describeCall(call *expr.Call) string {
	switch {
	case call.Function.IsCast:
		return fmt.Sprintf("uses the cast from %s to %s", call.Args[0].Type(), call.T)
	case call.Function.IsOperator():
		return "uses the operator " + call.Function.Name
	}
	return "calls " + call.Function.Name + "()"
}

// unmatchable names a step of a definition that matching does not compare, or is empty.
func unmatchable(core plan.Node) string {
	step, readsTable := "", false
	plan.Walk(core, func(node plan.Node) {
		_, isScan := node.(*plan.Scan)
		readsTable = readsTable || isScan
		step = cmp.Or(step, uncomparedStep(node))
	})
	switch {
	case !readsTable:
		return "it reads no table"
	case step != "":
		return "its query has " + step + ", which is never matched"
	}
	return ""
}

func uncomparedStep(node plan.Node) string {
	switch n := node.(type) {
	case *plan.Join:
		if n.Dependent || n.Kind == plan.Mark {
			return "a subquery that is not a plain join"
		}
	case *plan.Limit:
		if plan.IsHiding(n) {
			return "a view with security_barrier or its owner's rights"
		}
		return "LIMIT or OFFSET"
	case *plan.Sort:
		return "ORDER BY in a subquery"
	case *plan.Recursive:
		return "a recursive WITH query"
	case *plan.Expand:
		return "a set-returning function"
	case *plan.Values:
		return "VALUES"
	}
	return ""
}

// mayFailOrOverflow reports whether computing the definition may raise an error, given the wrong row.
// Cutting a column's time to a bucket does not count.
func (d *Definition) mayFailOrOverflow() bool {
	mayFail := func(e expr.Expr) bool {
		return rewrite.MayFailOrOverflow(e) && !slices.ContainsFunc(d.holds, func(h holding) bool {
			return expr.Equal(h.value, e) && slices.ContainsFunc(h.buckets, func(b timegrain.Bucket) bool { return expr.IsLeaf(b.Time) })
		})
	}
	return slices.ContainsFunc(d.values, mayFail) || plan.Contains(d.core, func(n plan.Node) bool {
		return slices.ContainsFunc(plan.OwnExprs(n), mayFail)
	})
}
