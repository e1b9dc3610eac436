package eval

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

// labels is a CASE whose results are all constant strings. It computes the index of each row's string and returns a
// dictionary-coded vector, so that later steps can work once for each string and not for each row.
type labels struct {
	numbers step
	dict    *vector.Vector
	out     vector.Vector
}

// labelled compiles a CASE of constant strings to a labels step. It returns nil for any other CASE.
func (c *compiler) labelled(e *expr.Case, always bool) step {
	results := append(slices.Clone(e.Then), e.Else)
	var texts []any
	for i, result := range results {
		constant, ok := result.(*expr.Const)
		if !ok || e.T.Layout() != types.LayoutString {
			return nil
		}
		if constant.Value == nil {
			results[i] = expr.Null(types.Int8)
		} else {
			results[i] = expr.Int(int64(len(texts)))
			texts = append(texts, constant.Value)
		}
	}
	if texts == nil {
		return nil
	}
	numbers := &expr.Case{When: e.When, Then: results[:len(e.Then)], Else: results[len(e.Then)], T: types.Int8}
	return &labels{numbers: c.compileNode(numbers, always), dict: vector.FromValues(e.T, texts...)}
}

func (s *labels) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	numbers, err := s.numbers.eval(b, rows)
	if err != nil {
		return nil, err
	}
	s.out.ResetCodes(s.dict.Type, s.dict, numbers.Len)
	// The number at a NULL is arbitrary, and its code must be in range.
	codes := s.out.Codes
	last := uint64(s.dict.Len - 1)
	for i, number := range numbers.Ints[:len(codes)] {
		codes[i] = uint32(min(uint64(number), last))
	}
	s.out.Valid = numbers.Valid
	return &s.out, nil
}
