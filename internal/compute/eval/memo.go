package eval

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// A memoStep remembers the results for memoSpan consecutive integers, unless those take more than memoBytes.
const memoSpan, memoBytes = 1 << 14, 2 << 20

// memoStep computes a costly expression of one integer, date or numeric column once for each value,
// as long as the values stay within a short range.
type memoStep struct {
	input column
	// inner reads batches that hold only that column.
	inner step

	// known[x-base] is the row of results that holds the value for x, plus one, or 0 if that is not yet computed. The
	// last entry is for NULL.
	known   []uint32
	base    int64
	scale   int
	results *vector.Vector
	bytes   int64
	// rowsSeen delays allocating known until enough rows have come to repay it. scattered turns the memo off, once the
	// values have spread beyond its range or the results are too large.
	rowsSeen  int
	scattered bool

	slots, missing []uint32
	fresh, out     vector.Vector
}

// isCostly reports whether e has a call that takes far longer than a look-up.
func isCostly(e expr.Expr) bool {
	return expr.Contains(e, func(e expr.Expr) bool {
		call, ok := e.(*expr.Call)
		if !ok {
			return false
		}
		cheap := call.Function.IsCast || call.Function.Arithmetic != 0 && call.Function.Arithmetic != function.Divide
		return call.T.Layout() == types.LayoutString || call.T.Kind == types.KindNumeric && !cheap ||
			!cheap && slices.ContainsFunc(call.Args, func(arg expr.Expr) bool { return arg.Type().Kind == types.KindDate })
	})
}

func (s *memoStep) direct(v *vector.Vector) (*vector.Vector, error) {
	return s.inner.eval(&vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}}, nil)
}

func (s *memoStep) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	v, err := s.input.eval(b, rows)
	if err != nil {
		return nil, err
	}
	s.rowsSeen += v.Len
	if s.scattered || s.rowsSeen < vector.DefaultBatchSize || !s.locate(v) {
		return s.direct(v)
	}
	s.missing = s.missing[:0]
	for i, slot := range s.slots {
		if s.known[slot] == 0 {
			s.missing = append(s.missing, uint32(i))
			s.known[slot] = uint32(s.results.Len + len(s.missing))
		}
		s.slots[i] = s.known[slot] - 1
	}
	if len(s.missing) > 0 {
		s.fresh.Gather(v, s.missing)
		results, err := s.direct(&s.fresh)
		s.scattered = err != nil
		if s.scattered {
			return nil, err
		}
		s.bytes += s.results.Retain(results, nil)
		s.scattered = s.bytes > memoBytes
	}
	s.out.Gather(s.results, s.slots)
	return &s.out, nil
}

// locate sets each row's slot in known, and reports whether all have one.
func (s *memoStep) locate(v *vector.Vector) bool {
	if v.Layout != types.LayoutInt && v.Layout != types.LayoutScaled {
		return false
	}
	if s.known == nil {
		s.known = make([]uint32, memoSpan+1)
		s.base = v.Ints[0] - memoSpan/2
		s.scale = v.Scale
	}
	s.slots = sized(s.slots, v.Len)
	var all uint64
	for i, value := range v.Ints[:v.Len] {
		slot := uint64(value - s.base)
		if v.IsNull(i) {
			s.slots[i] = memoSpan
			continue
		}
		s.slots[i] = uint32(slot)
		all = all | slot
	}
	s.scattered = all >= memoSpan || v.Layout == types.LayoutScaled && v.Scale != s.scale
	return !s.scattered
}
