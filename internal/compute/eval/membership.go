package eval

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

// membership is IN over constants.
type membership struct {
	arg step
	// values holds the constants in order, unless one of the quicker forms below does.
	values *vector.Vector
	// If the constants are integers within a short range, table[x-low] says whether x is one of them. Other integers
	// are searched for in ints.
	low   int64
	table []bool
	ints  []int64
	// hashFilter has a mark at the hash of each constant, and rules out most integers before the search.
	hashFilter []bool
	shift      int
	strings    map[string]bool
	results    []bool
	out        vector.Vector
}

const (
	maxMembershipTable  = 1 << 16
	leastFilterSlots    = 1 << 12
	filterSlotsPerValue = 8
)

func (s *membership) filterSlot(value int64) uint64 {
	return uint64(value) * 0x9e3779b97f4a7c15 >> (s.shift & 63)
}

func newMembership(arg step, in *expr.In) *membership {
	s := &membership{arg: arg}
	switch t := in.Arg.Type(); {
	case t.Layout() == types.LayoutInt:
		for _, value := range in.Values {
			s.ints = append(s.ints, value.(int64))
		}
		s.low = s.ints[0]
		if span := uint64(s.ints[len(s.ints)-1] - s.low); span < maxMembershipTable {
			s.table = make([]bool, span+2)
			for _, value := range s.ints {
				s.table[value-s.low] = true
			}
			break
		}
		s.shift = bits.LeadingZeros64(uint64(max(leastFilterSlots, filterSlotsPerValue*len(s.ints))))
		s.hashFilter = make([]bool, 1<<(64-s.shift))
		for _, value := range s.ints {
			s.hashFilter[s.filterSlot(value)] = true
		}
	case t.BytewiseOrder():
		s.strings = make(map[string]bool, len(in.Values))
		for _, value := range in.Values {
			s.strings[value.(string)] = true
		}
	default:
		s.values = vector.FromValues(t, in.Values...)
	}
	return s
}

func (s *membership) eval(b *vector.Batch, rows []uint32) (*vector.Vector, error) {
	v, err := s.arg.eval(b, rows)
	if err != nil {
		return nil, err
	}
	s.out.Reset(types.Bool, v.Len)
	s.out.Valid = v.Valid
	s.results = sized(s.results, v.Len)
	out := s.results
	switch {
	case s.table != nil:
		outside := uint64(len(s.table) - 1)
		for i, value := range v.Ints[:len(out)] {
			out[i] = s.table[min(uint64(value-s.low), outside)]
		}
	case s.ints != nil:
		for i, value := range v.Ints[:len(out)] {
			out[i] = s.hashFilter[s.filterSlot(value)]
			if out[i] {
				_, out[i] = slices.BinarySearch(s.ints, value)
			}
		}
	case s.strings != nil:
		for i := range out {
			out[i] = s.strings[v.String(i)]
		}
	default:
		for i := range out {
			if !v.IsNull(i) {
				_, out[i] = sort.Find(s.values.Len, func(at int) int { return vector.CompareRows(v, i, s.values, at) })
			}
		}
	}
	s.out.Bools.Pack(out)
	return &s.out, nil
}
