package eval

import (
	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// dictionaryStep computes an expression of one string column once for each dictionary entry.
type dictionaryStep struct {
	input column
	// inner reads batches that hold only that column.
	inner step
	meter *meter.Meter

	dict     *vector.Vector
	rowsSeen int
	// results has a row for each dictionary entry, then one for NULL. It is nil until enough rows have been seen to
	// repay computing it. It stays nil if an entry raises an error, since that entry may occur in no row, or if
	// the results are too large.
	results        *vector.Vector
	failed         bool
	entryGivesNull bool

	single [1]*vector.Vector
	batch  vector.Batch
	codes  []uint32
	out    vector.Vector
}

// entriesPerRow says when to evaluate a whole dictionary: once it has at most this many entries for each row seen.
const entriesPerRow = 2

func (s *dictionaryStep) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	v, err := s.input.eval(b, rows)
	if err != nil {
		return nil, err
	}
	if v.Dict == nil {
		return s.direct(v)
	}
	if v.Dict != s.dict {
		s.dict = v.Dict
		s.rowsSeen = 0
		s.results = nil
		s.failed = false
	}
	s.rowsSeen += v.Len
	if s.results == nil && !s.failed && s.dict.Len <= entriesPerRow*s.rowsSeen {
		s.meter.Optionally(func() { s.evalEntries(v.Type) })
	}
	if s.results == nil {
		return s.direct(v)
	}
	codes := v.Codes[:v.Len]
	if v.Valid != nil {
		s.codes = append(s.codes[:0], codes...)
		codes = s.codes
		for i := range v.Valid.Zeros(v.Len) {
			codes[i] = uint32(s.dict.Len)
		}
	}
	return s.lookUp(codes, v.Valid != nil), nil
}

func (s *dictionaryStep) direct(v *vector.Vector) (*vector.Vector, error) {
	s.single[0] = v
	s.batch = vector.Batch{Len: v.Len, Columns: s.single[:]}
	return s.inner.eval(&s.batch, nil)
}

func (s *dictionaryStep) evalEntries(t types.Type) {
	entries := vector.New(t)
	entries.Append(s.dict, nil)
	entries.AppendValue(nil)
	results, err := s.direct(entries)
	s.failed = err != nil
	if !s.failed {
		s.results = vector.New(results.Type)
		s.results.Append(results, nil)
		s.entryGivesNull = results.Valid != nil && results.Valid.Count(s.dict.Len) < s.dict.Len
	}
}

func (s *dictionaryStep) lookUp(codes []uint32, hasNull bool) *vector.Vector {
	var results vector.Vector
	results.Alias(s.results)
	if !hasNull && !s.entryGivesNull {
		results.Valid = nil
	}
	if results.Layout != types.LayoutString {
		s.out.Gather(&results, codes)
		return &s.out
	}
	s.out.ResetCodes(results.Type, s.results, 0)
	s.out.Len = len(codes)
	s.out.Codes = codes
	s.out.GatherValid(&results, codes)
	return &s.out
}
