package eval

import (
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// choice is CASE or COALESCE. Each branch takes some of the rows that earlier ones left.
type choice struct {
	t                  types.Type
	firstNotNull       bool
	branches           []branch
	open, rows, places []uint32
	truths             vector.Bitmap
	marks              []bool
	out                vector.Vector
}

type branch struct {
	// when is nil in the last branch of a CASE, and in every branch of a COALESCE.
	when, then step
	// positions are the output rows that the branch took, and values holds one for each.
	positions, rows []uint32
	values          *vector.Vector
	gathered        vector.Vector
}

func (s *choice) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	n := count(b, rows)
	s.open = append(s.open[:0], vector.AllRows(n)...)
	s.rows = append(s.rows[:0], orAll(b, rows)...)
	used := 0
	for ; len(s.open) > 0; used++ {
		br := &s.branches[used]
		if len(s.open) < n {
			rows = s.rows
		}
		if err := s.take(br, b, rows, used == len(s.branches)-1); err != nil {
			return nil, err
		}
		if len(br.positions) == n {
			s.out.Alias(br.values)
			s.out.Type = s.t
			return &s.out, nil
		}
	}
	s.resetOutput(s.branches[:used], n)
	for i := range used {
		if br := &s.branches[i]; len(br.positions) > 0 {
			s.out.Scatter(br.values, br.positions)
		}
	}
	s.out.Narrow()
	return &s.out, nil
}

// take evaluates one branch. It moves the rows that br matches from s.open, the undecided rows, to br, and computes
// their values.
func (s *choice) take(br *branch, b *vector.Batch, rows []uint32, last bool) (err error) {
	if last {
		br.positions = append(br.positions[:0], s.open...)
		s.open = s.open[:0]
		br.values, err = br.then.eval(b, rows)
		return err
	}
	test := br.when
	if s.firstNotNull {
		test = br.then
	}
	v, err := test.eval(b, rows)
	if err != nil {
		return err
	}
	takes := s.takenBy(v)
	br.positions, s.open = divide(takes, br.positions, s.open)
	br.rows, s.rows = divide(takes, br.rows, s.rows)
	switch {
	case s.firstNotNull:
		s.places = append(s.places[:0], vector.AllRows(v.Len)...)
		br.rows, _ = divide(takes, br.rows, s.places)
		br.gathered.Gather(v, br.rows)
		br.gathered.Valid, br.values = nil, &br.gathered
	case len(br.rows) > 0:
		br.values, err = br.then.eval(b, br.rows)
	}
	return err
}

// takenBy marks the rows that a branch takes. v is its WHEN condition, or in a COALESCE its value.
func (s *choice) takenBy(v *vector.Vector) []bool {
	taken := v.Valid
	switch {
	case !s.firstNotNull:
		taken = v.Truths(&s.truths)
	case taken == nil:
		s.truths = sized(s.truths, vector.Words(v.Len))
		s.truths.Fill(0, v.Len, true)
		taken = s.truths
	}
	s.marks = sized(s.marks, v.Len)
	taken.Unpack(s.marks)
	return s.marks
}

// divide splits open in two: the items marked in takes go to taken, and the others stay. It returns taken and open. No
// branch depends on the data.
func divide(takes []bool, taken, open []uint32) (_, _ []uint32) {
	taken = sized(taken, len(open))
	left := 0
	for i, item := range open[:len(takes)] {
		taken[i-left], open[left] = item, item
		left += 1 - bit(takes[i])
	}
	return taken[:len(open)-left], open[:left]
}

// resetOutput keeps numerics as scaled integers when every branch has them at one scale.
func (s *choice) resetOutput(branches []branch, n int) {
	scale := -1
	for i := range branches {
		v := branches[i].values
		if len(branches[i].positions) == 0 || v.Layout == types.LayoutScaled && v.Const && v.IsNull(0) {
			continue
		}
		if v.Layout != types.LayoutScaled || scale >= 0 && v.Scale != scale {
			scale = -1
			break
		}
		scale = v.Scale
	}
	if scale >= 0 {
		s.out.ResetScaled(s.t, scale, n)
	} else {
		s.out.Reset(s.t, n)
	}
}
