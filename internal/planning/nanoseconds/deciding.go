package nanoseconds

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// decidingColumns returns the columns whose values do more than appear in a query's output: those that
// are compared, grouped or sorted, those that are written, and all that any of them is computed from.
func decidingColumns(root plan.Node, written []*expr.Column) expr.ColumnSet {
	f := &flow{sources: map[expr.ColumnID][]expr.Expr{}, ctes: map[int32]plan.Branch{}, decisive: plan.Exprs(written)}
	plan.Walk(root, f.visit)
	for _, e := range f.decisive {
		f.mark(e)
	}
	return f.deciding
}

// flow records where the values of a plan's columns come from.
type flow struct {
	sources map[expr.ColumnID][]expr.Expr
	ctes    map[int32]plan.Branch
	// decisive are the expressions that decide something by themselves.
	decisive []expr.Expr
	deciding expr.ColumnSet
}

func (f *flow) visit(node plan.Node) {
	switch n := node.(type) {
	case *plan.Project:
		f.assign(n.Outputs)
	case *plan.Aggregate:
		f.assign(n.Keys)
		f.decide(n.Keys.Exprs()...)
		for _, call := range n.Calls {
			f.aggregate(call)
		}
	case *plan.Window:
		f.decide(slices.Concat(n.PartitionBy, plan.KeyExprs(n.OrderBy))...)
		for _, call := range n.Calls {
			f.aggregate(call.AggregateCall)
			f.decide(call.Frame.Start.Offset, call.Frame.End.Offset)
		}
	case *plan.Expand:
		for _, call := range n.Calls {
			for _, output := range call.Outputs {
				f.feed(output, call.Call.Args...)
			}
		}
	case *plan.Union:
		for _, branch := range n.Branches {
			f.assign(plan.Rename(n.Outputs, branch.Outputs))
		}
	case *plan.With:
		f.ctes[n.ID] = n.Definition
	case *plan.CTEScan:
		if definition, found := f.ctes[n.ID]; found {
			f.assign(plan.Rename(n.Outputs, definition.Sources(n)))
		}
	case *plan.Recursive:
		f.decide(plan.Exprs(slices.Concat(n.Anchor.Outputs, n.Step.Outputs))...)
	default:
		f.decide(plan.OwnExprs(n)...)
	}
}

// decide takes expressions that may be nil.
func (f *flow) decide(list ...expr.Expr) {
	for _, e := range list {
		if e != nil {
			f.decisive = append(f.decisive, e)
		}
	}
}

func (f *flow) assign(list plan.Assignments) {
	for _, a := range list {
		f.feed(a.Column, a.Expr)
	}
}

func (f *flow) aggregate(call plan.AggregateCall) {
	f.decide(append(plan.KeyExprs(call.OrderBy), call.Filter)...)
	if call.Distinct || call.Function.ComparesValues {
		f.decide(call.Args...)
	}
	f.feed(call.Column, call.Args...)
}

func (f *flow) feed(column *expr.Column, values ...expr.Expr) {
	f.sources[column.ID] = append(f.sources[column.ID], values...)
	for _, value := range values {
		expr.Contains(value, func(e expr.Expr) bool {
			if isTest(e) {
				f.decide(e)
			}
			return false
		})
	}
}

// isTest reports whether an expression gives a truth, which no flooring of the output could excuse.
func isTest(e expr.Expr) bool { return e.Type().Kind == types.KindBool }

func (f *flow) mark(e expr.Expr) {
	switch e := e.(type) {
	case *expr.IsNull:
		if expr.IsLeaf(e.Arg) {
			return
		}
	case *expr.Column:
		if !f.deciding.Has(e.ID) {
			f.deciding.Add(e.ID)
			for _, source := range f.sources[e.ID] {
				f.mark(source)
			}
		}
	case *expr.Call:
		if selectsMember(e) && !mayHoldTimestamp(e.T) {
			return
		}
	}
	for _, child := range expr.Children(e) {
		f.mark(child)
	}
}

// selectsMember reports whether a call picks a member, at any depth, out of a column.
func selectsMember(call *expr.Call) bool {
	if len(call.Args) != 1 {
		return false
	}
	for i := range call.Args[0].Type().Fields() {
		if call.Function == function.Field(i) {
			inner, isCall := call.Args[0].(*expr.Call)
			return expr.IsLeaf(call.Args[0]) || isCall && selectsMember(inner)
		}
	}
	return false
}

func mayHoldTimestamp(t types.Type) bool {
	if t.Kind == types.KindArray {
		return mayHoldTimestamp(t.Element())
	}
	inMember := slices.ContainsFunc(t.Fields(), func(member types.Field) bool { return mayHoldTimestamp(member.Type) })
	return inMember || t.IsTimestamp() || t.Kind == types.KindJSONB
}
