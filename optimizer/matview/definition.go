package matview

import (
	"context"
	"fmt"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// Definition is a materialized view's query, prepared for storing and for matching. It is immutable.
type Definition struct {
	// Columns are those of the table that stores it: the query's, and then Hidden ones with the keys
	// and the parts of aggregates that let its rows be merged. The Doc of each of those says which.
	Columns []catalog.Column
	// Types are the columns' types in the query. Where Iceberg cannot hold one, the column holds its text.
	Types []types.Type
	// Unusable, if not empty, says why no query may be answered from it.
	Unusable string
	// Unmatchable, if not empty, says why no query's plan can be found to equal it, however fresh it is.
	Unmatchable string
	// Zoned says that its rows depend on the time zone or the date style.
	Zoned bool
	// Incremental says that rows appended to its sources can be merged into it.
	Incremental bool

	// values computes each column from core.
	core   plan.Node
	values []expr.Expr
	// block is core taken apart, or nil if only an identical query matches. levels splits its calls.
	block  *block
	levels *rewrite.TwoLevels
	ids    plan.IDs
}

// planner builds the trees that compute a Reflection or read it.
type planner struct {
	*rewrite.Rewriter
	// ctx is for reading the sources' metadata.
	ctx context.Context
}

// Define prepares a materialized view's query. normalized is the bound plan's tree after the rules that
// every query goes through before it is matched, and pushDown is the rule that moves conditions to the scans.
func Define(
	ctx context.Context, rewriter *rewrite.Rewriter, bound *plan.Plan, normalized plan.Node, pushDown func(plan.Node) plan.Node,
) (*Definition, error) {
	p := &planner{Rewriter: rewriter, ctx: ctx}
	outputs := bound.OutputColumns()
	d := &Definition{core: normalized, values: plan.Exprs(outputs)}
	d.inspect(bound.Root)
	for peeled := true; peeled; {
		switch n := d.core.(type) {
		case *plan.Sort:
			d.core = n.Input
		case *plan.Project:
			peeled = rewrite.CanFlatten(n)
			if peeled {
				d.core, d.values = n.Input, expr.Map(d.values, rewrite.Substituting(n.Outputs.Definitions()))
			}
		default:
			peeled = false
		}
	}
	if b := p.blockOf(d.core); rewrite.All(b.relations, func(r relation) bool {
		_, isScan := r.node.(*plan.Scan)
		return isScan
	}) {
		d.block, d.Incremental = b, d.Unusable == "" && rewrite.All(b.relations, func(r relation) bool { return r.attach == nil })
		if b.grouping != nil {
			p.addParts(d)
			d.core = pushDown(d.core)
		}
	}
	d.Unmatchable = unmatchable(d.core)
	for i, value := range d.values {
		column := catalog.Column{Name: fmt.Sprintf("pggateway_part_%d", i+1-len(outputs)), Hidden: true}
		t := value.Type()
		if i < len(outputs) {
			column = catalog.Column{Name: bound.Outputs[i].Name}
			t = outputs[i].T
		}
		if column.Hidden {
			column.Doc = d.describePart(value)
		}
		if t.Kind == types.KindRecord || t.Kind == types.KindArray && t.Element().Kind == types.KindRecord {
			return nil, pgerr.Unsupported(`a composite value in column "%s" of a materialized view`, column.Name).WithHint("Select its fields.")
		}
		column.Type = storedType(t, plan.Scale(d.core, value))
		d.Columns = append(d.Columns, column)
		d.Types = append(d.Types, t)
	}
	d.ids = p.IDs
	return d, p.Failure
}

// addParts makes a grouped definition store its keys, its row counts and its aggregates' parts.
func (p *planner) addParts(d *Definition) {
	grouping := *d.block.grouping
	grouping.Calls = slices.Clone(grouping.Calls)
	store := func(column *expr.Column) { d.values = addValue(d.values, column) }
	for _, key := range grouping.Keys {
		store(key.Column)
	}
	d.levels = &rewrite.TwoLevels{}
	for _, call := range append(slices.Clip(grouping.Calls), p.NewCall("count")) {
		parts := p.storedParts(call)
		if parts == nil {
			d.Incremental = false
			store(call.Column)
			continue
		}
		for i, part := range parts {
			parts[i].Column = rewrite.AddCall(&grouping.Calls, part)
			store(parts[i].Column)
		}
		d.levels.Calls = append(d.levels.Calls, call)
		d.levels.PartsOf = append(d.levels.PartsOf, parts)
	}
	grouping.Input = plan.Where(joinedTo(plan.OneRow(), d.block.relations), d.block.Conditions...)
	d.block.grouping = &grouping
	d.core = withoutOneRow(&grouping)
}

// storedParts is Rewriter.Parts for a Reflection. A sum of reals has none: it keeps so few digits that adding it up in
// another order gives a visibly different total.
func (p *planner) storedParts(call plan.AggregateCall) []plan.AggregateCall {
	if call.Function.Merging == function.Summed && call.Column.T.Kind == types.KindFloat4 {
		return nil
	}
	return p.Parts(call)
}

func addValue(values []expr.Expr, value expr.Expr) []expr.Expr {
	if expr.Index(values, value) >= 0 {
		return values
	}
	return append(values, value)
}

// withoutOneRow removes the joins with a single row of no columns.
func withoutOneRow(root plan.Node) plan.Node {
	return plan.Transform(root, func(n plan.Node) plan.Node {
		if join, ok := n.(*plan.Join); ok && join.Kind == plan.Inner && rewrite.IsOneRow(join.Left) {
			return join.Right
		}
		return n
	})
}

const maxIcebergDigits = 38

// storedType returns the Iceberg type that holds a value exactly. scale is a numeric's, or -1.
func storedType(t types.Type, scale int) types.Type {
	switch t.Kind {
	case types.KindInt2:
		return types.Int4
	case types.KindNumeric:
		if precision, _, declared := t.PrecisionScale(); declared && precision <= maxIcebergDigits && scale >= 0 && scale <= precision {
			return t
		} else if !declared && scale >= 0 && scale <= maxIcebergDigits/2 {
			return types.NumericOf(maxIcebergDigits, scale)
		}
	case types.KindBool, types.KindInt4, types.KindInt8, types.KindFloat4, types.KindFloat8, types.KindDate, types.KindTime,
		types.KindTimestamp, types.KindTimestampTZ, types.KindUUID, types.KindBytea:
		return t.WithoutMod()
	}
	return types.Text.WithCollation(t.Collation())
}
