package scan

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/prune"
)

// boundaryFilters are the conditions that a row sorts at or before one cutoff.
type boundaryFilters struct {
	cutoff  *prune.Cutoff
	filters []*filter

	// key computes the first sort key.
	key     *eval.Program
	ordered vector.Vector
}

// applyBoundary drops the rows that sort after the Top-K boundary. It is called before the other filters, to apply only
// the nearly free conditions, and again after them with all set, to apply the rest.
func (r *Reader) applyBoundary(ctx context.Context, all bool) error {
	b := &r.boundary
	if cutoff := r.plan.Cutoff(); cutoff != b.cutoff {
		b.cutoff = cutoff
		b.filters = nil
		conditions := r.plan.describe(nil, cutoff.Admits(r.plan.TopK.Keys))
		for i := range conditions {
			b.filters = append(b.filters, &filter{condition: &conditions[i], index: -1, optional: true})
		}
	}
	for _, f := range b.filters {
		if (all || f.span != nil) && f.rest == 0 {
			if err := r.apply(ctx, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// tighten tightens the boundary from this window alone, to the first sort key of its Keep-th best row. The other
// columns are then decoded only for rows that can still be in the result. count is the number of rows selected.
func (r *Reader) tighten(ctx context.Context, count int) error {
	top := r.plan.TopK
	if top.Keep <= 0 || top.Keep > int64(count/2) {
		return nil
	}
	key := top.Keys[0]
	if layout := key.Expr.Type().Layout(); layout != types.LayoutInt && layout != types.LayoutFloat && layout != types.LayoutDecimal {
		return nil
	}
	if r.boundary.key == nil {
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
		top.Boundary.Tighten([]any{nil})
	} else if len(best.values) >= best.k {
		top.Boundary.Tighten([]any{fromOrdered(key.Expr.Type(), scale, best.kth()^best.flip)})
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
