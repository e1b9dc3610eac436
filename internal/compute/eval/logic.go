package eval

import (
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

// connective is AND or OR. A row is settled as soon as one term has the decisive value: false for AND, true for OR.
type connective struct {
	decisive   bool
	terms      []term
	open, rows []uint32
	// unknown marks the rows for which a term was NULL. It is empty until there is one.
	unknown vector.Bitmap
	out     vector.Vector
}

type term struct {
	step step
	// guarded terms run only for unsettled rows. Others may run for all, to save a gather.
	guarded bool
}

func (s *connective) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	n := count(b, rows)
	s.out.Reset(types.Bool, n)
	// Until the end, a bit of settled says that its row has met the decisive value.
	settled := s.out.Bools
	clear(settled)
	s.unknown = s.unknown[:0]
	open := n
	for _, term := range s.terms {
		var positions []uint32
		termRows := rows
		if open < n && (term.guarded || open < n/2) {
			positions, termRows = s.unsettled(orAll(b, rows))
		}
		v, err := term.step.eval(b, termRows)
		if err != nil {
			return nil, err
		}
		s.settle(v, positions)
		open = n - settled.Count(n)
		if open == 0 {
			break
		}
	}
	if len(s.unknown) > 0 {
		valid := s.out.WritableValid()
		for w := range valid {
			valid[w] = settled[w] | ^s.unknown[w]
		}
	}
	if !s.decisive {
		settled.Invert(settled)
	}
	return &s.out, nil
}

func (s *connective) unsettled(rows []uint32) (positions, subset []uint32) {
	s.open, s.rows = sized(s.open, len(rows))[:0], sized(s.rows, len(rows))[:0]
	for i := range s.out.Bools.Zeros(len(rows)) {
		s.open = append(s.open, uint32(i))
		s.rows = append(s.rows, rows[i])
	}
	return s.open, s.rows
}

// settle takes in one term's values for the rows at some positions, or for all when that is nil.
func (s *connective) settle(v *vector.Vector, positions []uint32) {
	settled := s.out.Bools
	if v.Valid != nil && len(s.unknown) == 0 {
		s.unknown = sized(s.unknown, len(settled))
		clear(s.unknown)
	}
	flip := uint64(bit(s.decisive) - 1)
	for w, truths := range v.Bools[:vector.Words(v.Len)] {
		decided := (truths ^ flip) & validWord(v, w)
		if positions == nil {
			settled[w] |= decided
			continue
		}
		for i := range (vector.Bitmap{decided}).Ones(v.Len - 64*w) {
			settled.Set(int(positions[64*w+i]))
		}
	}
	for i := range v.Valid.Zeros(len(positions)) {
		s.unknown.Set(int(positions[i]))
	}
	for w := 0; positions == nil && v.Valid != nil && w < len(settled); w++ {
		s.unknown[w] |= ^v.Valid[w]
	}
}

func sized[S ~[]T, T any](buffer S, n int) S {
	if cap(buffer) < n {
		return make(S, n)
	}
	return buffer[:n]
}

type negation struct {
	arg step
	out vector.Vector
}

func (s *negation) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	v, err := s.arg.eval(b, rows)
	if err != nil {
		return nil, err
	}
	s.out.Reset(types.Bool, v.Len)
	s.out.Valid = v.Valid
	s.out.Bools.Invert(v.Bools)
	return &s.out, nil
}

type nullTest struct {
	arg step
	out vector.Vector
}

func (s *nullTest) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	v, err := s.arg.eval(b, rows)
	if err != nil {
		return nil, err
	}
	s.out.Reset(types.Bool, v.Len)
	if v.Valid == nil {
		clear(s.out.Bools)
	} else {
		s.out.Bools.Invert(v.Valid)
	}
	return &s.out, nil
}

type mayMatch struct {
	arg     step
	keys    expr.KeySet
	matches []uint32
	out     vector.Vector
}

func (s *mayMatch) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	v, err := s.arg.eval(b, rows)
	if err != nil {
		return nil, err
	}
	s.matches = s.keys.Select(v, vector.AllRows(v.Len), s.matches[:0])
	s.out.Reset(types.Bool, v.Len)
	clear(s.out.Bools)
	for _, row := range s.matches {
		s.out.Bools.Set(int(row))
	}
	return &s.out, nil
}
