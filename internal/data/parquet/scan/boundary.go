package scan

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

// boundaryFilters are the conditions that a row of the reader's row group sorts at or before one cutoff.
type boundaryFilters struct {
	cutoff  *prune.Cutoff
	filters []*filter
	// wanted are the row group's.
	wanted []*filter
	// untested counts the rows that have been let through without the conditions that need compiling.
	untested int

	// key computes the sort key with the index keyIndex.
	key      *eval.Program
	keyIndex int
	ordered  vector.Vector
}

// Compiling a condition costs about as much as passing on mostUntestedRows, and a short scan has few more than its result.
const mostUntestedRows = 512

// sharedKeys returns the values that all the rows of a zone have in the boundary's leading keys.
func (p *Pruner) sharedKeys(zone prune.Zone) (values []any) {
	if p.plan.TopK == nil {
		return nil
	}
	for _, key := range p.plan.TopK.Keys {
		value, isShared := p.judge.Shared(key.Expr, zone)
		if !isShared {
			break
		}
		values = append(values, value)
	}
	return values
}

// stillWanted returns what is left of a boundary's own condition, without the terms of its OR that no row of a zone passes.
// Say that only a customer with too few rows keeps the scan going. Then that is a test for the one customer. If the sort keys
// still matter it returns nil, as the operator above tests them at no greater cost.
func (p *Pruner) stillWanted(zone prune.Zone) []condition {
	if p.plan.TopK == nil {
		return nil
	}
	either, ok := p.plan.TopK.Boundary.Wanted().(*expr.Or)
	if !ok {
		return nil
	}
	left := expr.AnyOf(slices.DeleteFunc(slices.Clone(either.Args), func(term expr.Expr) bool {
		return p.judge.Test(zone, term) == prune.None
	})...)
	if slices.ContainsFunc(p.plan.slots(left), func(slot int) bool { return slices.Contains(p.plan.keySlots, slot) }) {
		return nil
	}
	return p.plan.describe(nil, left)
}

func optionalFilters(conditions []condition) (filters []*filter) {
	for i := range conditions {
		filters = append(filters, &filter{condition: &conditions[i], index: -1, optional: true})
	}
	return filters
}

// enter prepares for the next row group. It keeps the cutoff's conditions if they hold as they are.
func (b *boundaryFilters) enter(last, next *RowGroup) {
	b.wanted = optionalFilters(next.wanted)
	if last != nil && len(last.sharedKeys)+len(next.sharedKeys) > 0 {
		b.cutoff = nil
		b.filters = nil
	}
}

// applyBoundary drops the rows that sort after the Top-K boundary. It is called before the other filters, to apply only
// the nearly free conditions, and again after them with all set, to apply the rest.
func (r *Reader) applyBoundary(ctx context.Context, all bool) error {
	b := &r.boundary
	if cutoff := r.plan.Cutoff(); cutoff != b.cutoff {
		b.cutoff = cutoff
		b.filters = optionalFilters(r.plan.describe(nil, cutoff.AdmitsGiven(r.group.sharedKeys, r.plan.TopK.Keys)))
	}
	for i, f := range b.filters {
		if f.rest > 0 || f.span == nil && (!all || i > 0 && r.sparesTest(f)) {
			continue
		}
		if err := r.apply(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// sparesTest reports whether the selected rows are too few to compile a condition for. That is asked of the condition on the
// later keys, which can drop only the rows that tie on the first.
func (r *Reader) sparesTest(f *filter) bool {
	untested := r.boundary.untested + kernel.Count(r.selected)
	if f.program != nil || untested > mostUntestedRows {
		return false
	}
	r.boundary.untested = untested
	return true
}

// tighten tightens the boundary from this window alone, to its Keep-th best row, as far as the first key in which the rows
// differ. The other columns are then decoded only for rows that can still be in the result. count is the number of rows selected.
func (r *Reader) tighten(ctx context.Context, count int) error {
	top := r.plan.TopK
	shared := slices.Clip(r.group.sharedKeys)
	if top.Keep <= 0 || top.Keep > int64(count/2) || len(shared) == len(top.Keys) {
		return nil
	}
	key := top.Keys[len(shared)]
	if layout := key.Expr.Type().Layout(); layout != types.LayoutInt && layout != types.LayoutFloat && layout != types.LayoutDecimal {
		return nil
	}
	if r.boundary.key == nil || r.boundary.keyIndex != len(shared) {
		r.boundary.keyIndex = len(shared)
		r.boundary.key = eval.Compile(key.Expr, r.plan.columns, r.plan.Env)
	}
	best := smallest{k: int(top.Keep), values: r.keys[:0], limit: math.MaxInt64}
	if key.Descending {
		best.flip = -1
	}
	slots := r.plan.slots(key.Expr)
	scale := -1
	nulls := 0
	for b := r.batchAt(0); b.count > 0; b = r.batchAt(b.to) {
		for _, slot := range slots {
			if err := r.gather(ctx, slot, b); err != nil {
				return err
			}
		}
		r.all.Len = b.count
		v, err := r.boundary.key.Eval(&r.all, nil)
		if err != nil || v.Layout == types.LayoutDecimal || v.Layout == types.LayoutLong || scale >= 0 && v.Scale != scale {
			return nil //nolint:nilerr // the operator above meets the same rows, and decides
		}
		scale = v.Scale
		nulls += best.add(v.OrderedInts(&r.boundary.ordered), v.Valid)
	}
	r.keys = best.values
	if key.NullsFirst {
		best.k -= nulls
	}
	if best.k <= 0 {
		top.Boundary.Tighten(append(shared, nil))
	} else if len(best.values) >= best.k {
		top.Boundary.Tighten(append(shared, fromOrdered(key.Expr.Type(), scale, best.kth()^best.flip)))
	}
	return nil
}

// fromOrdered undoes Vector.OrderedInts.
func fromOrdered(t types.Type, scale int, ordered int64) any {
	switch t.Layout() {
	case types.LayoutDecimal:
		return types.NewDecimal(ordered, scale)
	case types.LayoutFloat:
		if ordered < 0 {
			ordered = math.MinInt64 - ordered
		}
		return math.Float64frombits(uint64(ordered))
	}
	return ordered
}

// smallest finds the k-th smallest of many integers in linear time, whatever their order.
type smallest struct {
	k int
	// flip is -1 to reverse the order.
	flip int64
	// values holds the k smallest so far, among others below limit.
	values []int64
	limit  int64
}

// add takes the values that are not NULL, and returns how many are.
func (s *smallest) add(values []int64, valid vector.Bitmap) (skipped int) {
	for i, value := range values {
		if valid != nil && !valid.Get(i) {
			skipped++
		} else {
			value ^= s.flip
			if value < s.limit {
				s.values = append(s.values, value)
				if len(s.values) >= 2*s.k+64 {
					s.limit = s.kth()
					s.values = s.values[:s.k]
				}
			}
		}
	}
	return skipped
}

// kth moves the k smallest values to the front, and returns the largest of them.
func (s *smallest) kth() int64 {
	values, at := s.values, s.k-1
	for {
		pivot := values[rand.IntN(len(values))]
		below := moveToFront(values, pivot)
		if at < below {
			values = values[:below]
			continue
		}
		// No value is the largest integer, as all are below limit.
		through := below + moveToFront(values[below:], pivot+1)
		if at < through {
			return pivot
		}
		values, at = values[through:], at-through
	}
}

// moveToFront puts the values below a limit first, and counts them. It has no branch for the processor to mispredict.
func moveToFront(values []int64, limit int64) (count int) {
	for i, value := range values {
		values[i] = values[count]
		values[count] = value
		count += int(types.BoolToInt(value < limit))
	}
	return count
}
