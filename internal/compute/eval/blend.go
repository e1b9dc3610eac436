package eval

import (
	"math"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

// blend is a fast CASE or COALESCE between two values that are safe to compute for every row. It picks between them in
// one pass with no branch. The general step, choice, would list, gather and scatter the rows of each.
type blend struct {
	t types.Type
	// when is nil in a COALESCE.
	when, first, second step
	secondIsNull        bool
	truths              vector.Bitmap
	takesFirst          []bool
	out                 vector.Vector
}

// blended returns the blend of two values, or nil if they need a choice. when may be nil.
func (c *compiler) blended(t types.Type, when, first, second expr.Expr, always bool) step {
	secondIsNull := expr.IsConst(second, nil)
	if layout := t.Layout(); !expr.IsLeaf(second) || when != nil && !expr.IsLeaf(first) ||
		!secondIsNull && layout != types.LayoutInt && layout != types.LayoutDecimal {
		return nil
	}
	s := &blend{t: t, first: c.compile(first, always), second: c.compile(second, always), secondIsNull: secondIsNull}
	if when != nil {
		s.when = c.compile(when, always)
	}
	return s
}

func (s *blend) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	first, err := s.first.eval(b, rows)
	if err != nil {
		return nil, err
	}
	takesFirst := first.Valid
	if s.when != nil {
		test, err := s.when.eval(b, rows)
		if err != nil {
			return nil, err
		}
		takesFirst = test.Truths(&s.truths)
	}
	if takesFirst == nil || s.secondIsNull {
		s.out.Alias(first)
		s.out.Type = s.t
		s.out.Const = false
		s.out.AddNulls(takesFirst)
		return &s.out, nil
	}
	second, err := s.second.eval(b, rows)
	if err == nil {
		s.pick(takesFirst, first, second)
	}
	return &s.out, err
}

// validWord returns the validity of 64 rows.
func validWord(v *vector.Vector, w int) uint64 {
	if v.Valid == nil {
		return math.MaxUint64
	}
	return v.Valid[w]
}

func (s *blend) pick(takesFirst vector.Bitmap, first, second *vector.Vector) {
	n := first.Len
	if first.Layout == types.LayoutScaled && second.Layout == types.LayoutScaled && first.Scale == second.Scale {
		s.out.ResetScaled(s.t, first.Scale, n)
	} else {
		s.out.Reset(s.t, n)
	}
	if first.Valid != nil && s.when != nil || second.Valid != nil {
		valid := s.out.WritableValid()
		for w := range valid {
			valid[w] = validWord(first, w)&takesFirst[w] | validWord(second, w)&^takesFirst[w]
		}
	}
	s.takesFirst = sized(s.takesFirst, n)
	takesFirst.Unpack(s.takesFirst)
	if s.out.Layout == types.LayoutDecimal {
		sides := [2]*vector.Vector{second, first}
		for i, taken := range s.takesFirst {
			s.out.CopyDecimal(i, sides[bit(taken)], i)
		}
		s.out.Narrow()
		return
	}
	out := s.out.Ints[:n]
	a := first.Ints[:n]
	b := second.Ints[:n]
	for i, taken := range s.takesFirst {
		out[i] = b[i] ^ (a[i]^b[i])&-int64(bit(taken))
	}
}
