package eval

import (
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

type comparison struct {
	op                function.Comparison
	nullsMatch        bool
	left, right       step
	scratch, narrowed [2]vector.Vector
	results           []bool
	out               vector.Vector
}

func (s *comparison) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	left, err := s.left.eval(b, rows)
	if err != nil {
		return nil, err
	}
	right, err := s.right.eval(b, rows)
	if err != nil {
		return nil, err
	}
	s.out.Reset(types.Bool, left.Len)
	s.out.AddNulls(left.Valid)
	s.out.AddNulls(right.Valid)
	s.results = sized(s.results, left.Len)
	s.compare(left, right, s.results)
	s.out.Bools.Pack(s.results)
	if s.nullsMatch && s.out.Valid != nil {
		for w, equal := range s.out.Bools {
			s.out.Bools[w] = equal&s.out.Valid[w] | ^(validWord(left, w) | validWord(right, w))
		}
		s.out.Valid = nil
	}
	return &s.out, nil
}

func (s *comparison) compare(left, right *vector.Vector, out []bool) {
	left = left.AtOneScale(&s.narrowed[0])
	right = right.AtOneScale(&s.narrowed[1])
	switch {
	case left.Layout == types.LayoutInt:
		compareInts(s.op, left.Ints, right.Ints, out)
		return
	case left.Layout == types.LayoutFloat:
		compareInts(s.op, left.OrderedInts(&s.scratch[0]), right.OrderedInts(&s.scratch[1]), out)
		return
	case left.Type.BytewiseOrder():
		compareStrings(s.op, left.Flat(&s.scratch[0]), right.Flat(&s.scratch[1]), out)
		return
	case left.Layout == types.LayoutScaled && right.Layout == types.LayoutScaled:
		scale := max(left.Scale, right.Scale)
		a, aFits := left.AtScale(scale, &s.scratch[0])
		b, bFits := right.AtScale(scale, &s.scratch[1])
		if aFits && bFits {
			compareInts(s.op, a, b, out)
			return
		}
	}
	for i := range out {
		out[i] = !s.out.IsNull(i) && s.op.Holds(vector.CompareRows(left, i, right, i))
	}
}

// compareStrings decides most rows by the lengths and prefixes in their views.
func compareStrings(op function.Comparison, a, b *vector.Vector, out []bool) {
	x := a.Views[:len(out)]
	y := b.Views[:len(out)]
	if op == function.Equal || op == function.NotEqual {
		for i := range out {
			equal := x[i].Head == y[i].Head && vector.SameString(a, i, b, i)
			out[i] = equal == (op == function.Equal)
		}
		return
	}
	ifLess := op.Holds(-1)
	for i := range out {
		if first, second := x[i].Prefix(), y[i].Prefix(); first != second {
			out[i] = first < second == ifLess
		} else {
			out[i] = op.Holds(vector.CompareStrings(a, i, b, i))
		}
	}
}

func compareInts(op function.Comparison, a, b []int64, out []bool) {
	if op == function.Greater || op == function.GreaterOrEqual {
		op = expr.Mirror(op)
		a, b = b, a
	}
	a, b = a[:len(out)], b[:len(out)]
	switch op {
	case function.Equal:
		for i := range out {
			out[i] = a[i] == b[i]
		}
	case function.NotEqual:
		for i := range out {
			out[i] = a[i] != b[i]
		}
	case function.Less:
		for i := range out {
			out[i] = a[i] < b[i]
		}
	default:
		for i := range out {
			out[i] = a[i] <= b[i]
		}
	}
}
