package matview

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// summaryOf returns how a call can be computed from a stored sketch or set, or nil.
func summaryOf(call plan.AggregateCall) *function.Summary {
	if len(call.Args) == 0 || call.OrderBy != nil || slices.ContainsFunc(call.Exprs(), expr.IsVolatile) ||
		!rewrite.All(call.Args[1:], rewrite.IsConstant) {
		return nil
	}
	t := call.Args[0].Type()
	switch {
	case !call.Distinct:
		return call.Function.Summary
	case call.Function.Merging == function.Counted && (t.IsInteger() || t.Kind == types.KindDate):
		return function.CountOfIntegers
	}
	return nil
}

// storedParts is Rewriter.Parts for a Reflection. A sum of reals has none: it keeps so few digits that adding it up in
// another order gives a visibly different total.
func (p *planner) storedParts(call plan.AggregateCall, layout Layout) []plan.AggregateCall {
	if summary := summaryOf(call); summary != nil && layout >= MergingLayout {
		column := p.IDs.NewColumn(summary.Build.Name, types.Bytea)
		return []plan.AggregateCall{{Column: column, Function: summary.Build, Args: call.Args[:1], Filter: call.Filter}}
	}
	if call.Function.Merging == function.Summed && call.Column.T.Kind == types.KindFloat4 {
		return nil
	}
	return p.Parts(call)
}

// mergeParts adds to calls what merges the values that each row has for a call's parts. It returns the merged parts,
// and the call's value.
func (p *planner) mergeParts(
	call plan.AggregateCall, parts []plan.AggregateCall, values []expr.Expr, calls *[]plan.AggregateCall,
) (merged []expr.Expr, result expr.Expr) {
	if summary := summaryOf(call); summary != nil {
		column := p.IDs.NewColumn(summary.Merge.Name, types.Bytea)
		merged = []expr.Expr{rewrite.AddCall(calls, plan.AggregateCall{Column: column, Function: summary.Merge, Args: values})}
		return merged, &expr.Call{Function: summary.Finish, Args: slices.Concat(merged, call.Args[1:]), T: call.Column.T}
	}
	for i, part := range parts {
		merged = append(merged, p.MergePart(part, values[i], calls))
	}
	return merged, rewrite.Assemble(call, merged)
}
