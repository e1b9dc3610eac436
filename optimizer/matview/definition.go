package matview

import (
	"context"
	"fmt"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
	"github.com/pggateway/pggateway/optimizer/internal/timegrain"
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

	// values computes each column from core.
	core   plan.Node
	values []expr.Expr
	// block is core taken apart, or nil if only an identical query matches. levels splits its calls.
	block  *block
	levels *rewrite.TwoLevels
	// holds says what each column of a block holds. rollsUp says that each of its calls has parts.
	holds   []holding
	rollsUp bool
	// style is that under which its rows are computed.
	style  types.Style
	layout Layout
	ids    plan.IDs
}

// Layout says which hidden columns a definition has. A Reflection keeps the one that it was made with.
type Layout int

// The layouts. Each has all that the earlier ones have.
const (
	// FirstLayout has the keys, count(*), and the sums and counts behind averages.
	FirstLayout Layout = iota
	// MergingLayout has count(x) beside each exact sum(x), so that deleted rows can be taken out of it, and the sketches
	// and sets behind aggregates. A grouping has its hidden columns whatever it is over, and not only over joined tables.
	MergingLayout
	LatestLayout = MergingLayout
)

// holding is what one stored column holds, over the columns of the block's relations.
type holding struct {
	// value is the same for all the source rows behind a stored row. It is nil for anything computed from aggregates.
	value expr.Expr
	// call is set for an aggregate.
	call *plan.AggregateCall
	// isRepresentative marks a key whose equal values may differ. See representatives.go.
	isRepresentative bool
	// buckets are the ways in which value cuts a time.
	buckets []timegrain.Bucket
}

// planner builds the trees that compute a Reflection or read it.
type planner struct {
	*rewrite.Rewriter
	// ctx is for reading the sources' metadata.
	ctx context.Context
	// pushDown is the rule that moves conditions to the scans.
	pushDown func(plan.Node) plan.Node
	// supplements are the columns of the scans that supply what a chosen Reflection lacks. No other replaces those.
	supplements expr.ColumnSet
	// keepsRenames makes blocks as FirstLayout has them, where a subquery on the right of a left join is never a plain table.
	keepsRenames bool
}

// Define prepares a materialized view's query. normalized is the bound plan's tree after the rules that
// every query goes through before it is matched, and pushDown is the rule that moves conditions to the scans.
func Define(
	ctx context.Context, rewriter *rewrite.Rewriter, bound *plan.Plan, normalized plan.Node, pushDown func(plan.Node) plan.Node,
	layout Layout,
) (*Definition, error) {
	p := &planner{Rewriter: rewriter, ctx: ctx, keepsRenames: layout < MergingLayout}
	outputs := bound.OutputColumns()
	d := &Definition{core: normalized, values: plan.Exprs(outputs), layout: layout, style: *styleOf(rewriter.Env)}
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
	if b := p.blockOf(d.core); d.canMatchAs(b) {
		d.block, d.rollsUp = b, true
		if b.grouping != nil {
			p.addParts(d)
			d.core = pushDown(d.core)
		}
		for _, value := range d.values {
			d.holds = append(d.holds, d.holdingOf(value))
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

// canMatchAs reports whether the definition is matched as a block, and not only as a whole.
func (d *Definition) canMatchAs(b *block) bool {
	return b.grouping != nil && d.layout >= MergingLayout && d.Unusable == "" && unmatchable(d.core) == "" ||
		rewrite.All(b.relations, func(r relation) bool { return r.scan() != nil })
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
	calls := append(slices.Clip(grouping.Calls), p.NewCall("count"))
	for _, call := range grouping.Calls {
		if d.layout >= MergingLayout && isExactSum(d.core, call) {
			calls = append(calls, p.countOfValues(call))
		}
	}
	for _, call := range calls {
		parts := p.storedParts(call, d.layout)
		if parts == nil {
			d.rollsUp = false
			store(call.Column)
			continue
		}
		if summaryOf(call) != nil {
			store(call.Column)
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

func (d *Definition) holdingOf(value expr.Expr) (h holding) {
	switch grouping := d.block.grouping; {
	case grouping == nil:
		h.value = d.block.Value(value)
	case d.isRepresentative(value):
		h.value, h.isRepresentative = expr.Substitute(value, grouping.Keys.Definitions()), true
	case expr.Columns(value).SubsetOf(expr.SetOf(grouping.Keys.Columns())) && !expr.Contains(value, d.isRepresentative):
		h.value = expr.Substitute(value, grouping.Keys.Definitions())
	default:
		if i := slices.IndexFunc(grouping.Calls, func(call plan.AggregateCall) bool { return expr.Equal(call.Column, value) }); i >= 0 {
			h.call = &grouping.Calls[i]
		}
	}
	h.buckets = timegrain.BucketsOf(h.value, d.style.Location())
	return h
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
