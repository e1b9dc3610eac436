package function

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

func init() {
	exact := func(average bool) aggregator {
		return func(call *Call) Accumulator { return &exactSum{result: call.Result, average: average, scale: noScale} }
	}
	float := func(average bool) aggregator {
		return func(call *Call) Accumulator { return &floatSum{result: call.Result, average: average} }
	}
	Declare(aggregateTopic,
		Def("sum(T) int8 for int2 int4; sum(T) numeric for int8 numeric", exact(false)),
		Def("avg(T) numeric for int2 int4 int8 numeric", exact(true)),
		Def("sum(T) T for float4 float8", float(false)),
		Def("avg(T) float8 for float4 float8", float(true)),
	)
}

type tally[T any] struct {
	sum   T
	count int64
}

const noScale = -1

// exactSum adds integers and numerics. A group's total is
//
//	(narrow.sum + 2^64 × carries) × 10^-scale + wide.sum
//
// where the last two arrays exist only once some group needs them.
type exactSum struct {
	result  types.Type
	average bool
	// scale is that of the first value. Values of any other go to wide.
	scale   int
	narrow  []tally[int64]
	carries []int64
	wide    []tally[types.Decimal]
}

func (s *exactSum) Resize(groups int) { s.narrow = grown(s.narrow, groups) }

func (s *exactSum) Size() int64 { return sizeOf(s.narrow) + sizeOf(s.carries) + 2*sizeOf(s.wide) }

func (s *exactSum) carry(g uint32, n int64) {
	if n != 0 {
		s.carries = grown(s.carries, len(s.narrow))
		s.carries[g] += n
	}
}

func (s *exactSum) add(g uint32, n, count int64) {
	t := &s.narrow[g]
	sum, fits := addInt64(t.sum, n)
	if t.sum, t.count = sum, t.count+count; !fits {
		s.carry(g, n>>63|1)
	}
}

func (s *exactSum) addWide(g uint32, d types.Decimal, count int64) {
	s.wide = grown(s.wide, len(s.narrow))
	s.wide[g] = tally[types.Decimal]{s.wide[g].sum.Add(d), s.wide[g].count + count}
}

// adopts reports whether integers of a scale belong in narrow.
func (s *exactSum) adopts(scale int) bool {
	if s.scale == noScale {
		s.scale = scale
	}
	return s.scale == scale
}

func (s *exactSum) Update(groups []uint32, args []*vector.Vector, n int) error {
	in := args[0]
	switch {
	case in.Nulls != nil && !slices.Contains(in.Nulls[:n], false):
	case in.Layout == types.LayoutDecimal || !s.adopts(in.Scale*int(boolToInt(in.Layout == types.LayoutScaled))):
		for i := range n {
			if in.IsNull(i) {
				continue
			}
			d := in.Decimal(i)
			if unscaled, small := d.Unscaled(); small && s.adopts(d.Scale()) {
				s.add(groupOf(groups, i), unscaled, 1)
			} else {
				s.addWide(groupOf(groups, i), d, 1)
			}
		}
	case groups == nil:
		s.addAll(in.Ints[:n], in.Nulls)
	case in.Nulls == nil:
		narrow, groups := s.narrow, groups[:n]
		for i, v := range in.Ints[:n] {
			t := &narrow[groups[i]]
			sum, fits := addInt64(t.sum, v)
			if t.sum, t.count = sum, t.count+1; !fits {
				s.carry(groups[i], v>>63|1)
			}
		}
	default:
		narrow, groups, nulls := s.narrow, groups[:n], in.Nulls[:n]
		for i, v := range in.Ints[:n] {
			t, present := &narrow[groups[i]], 1-boolToInt(nulls[i])
			sum, fits := addInt64(t.sum, v&-present)
			if t.sum, t.count = sum, t.count+present; !fits {
				s.carry(groups[i], v>>63|1)
			}
		}
	}
	return nil
}

// addAll sums a batch in 128 bits, and adds that to group 0.
func (s *exactSum) addAll(values []int64, nulls []bool) {
	var low, carry uint64
	high, count := int64(0), int64(len(values))
	if nulls == nil {
		for _, v := range values {
			low, carry = bits.Add64(low, uint64(v), 0)
			high += int64(carry) + v>>63
		}
	} else {
		for i, null := range nulls[:len(values)] {
			skip := boolToInt(null)
			v := values[i] & (skip - 1)
			low, carry = bits.Add64(low, uint64(v), 0)
			high, count = high+int64(carry)+v>>63, count-skip
		}
	}
	s.add(0, int64(low), count)
	s.carry(0, high+int64(low>>63))
}

func (s *exactSum) Merge(other Accumulator, from, into []uint32) error {
	o := other.(*exactSum)
	sameScale := o.scale != noScale && s.adopts(o.scale)
	for i, g := range from {
		if !sameScale || int(g) < len(o.wide) && o.wide[g].count > 0 {
			if sum, count := o.total(g); count > 0 {
				s.addWide(into[i], sum, count)
			}
			continue
		}
		if int(g) < len(o.carries) {
			s.carry(into[i], o.carries[g])
		}
		s.add(into[i], o.narrow[g].sum, o.narrow[g].count)
	}
	return nil
}

func (s *exactSum) total(g uint32) (sum types.Decimal, count int64) {
	t := s.narrow[g]
	if int(g) < len(s.carries) && s.carries[g] != 0 {
		n := big.NewInt(s.carries[g])
		sum = types.NewBigDecimal(n.Add(n.Lsh(n, 64), big.NewInt(t.sum)), s.scale)
	} else if t.count > 0 {
		sum = types.NewDecimal(t.sum, s.scale)
	}
	if int(g) < len(s.wide) {
		return sum.Add(s.wide[g].sum), t.count + s.wide[g].count
	}
	return sum, t.count
}

func (s *exactSum) Results(groups []uint32, out *vector.Vector) error {
	out.Reset(s.result, len(groups))
	if out.Layout == types.LayoutInt || !s.average && s.carries == nil && s.wide == nil {
		if out.Layout != types.LayoutInt {
			makeScaled(out, max(s.scale, 0))
		}
		for i, g := range groups {
			if out.Ints[i] = s.narrow[g].sum; s.narrow[g].count == 0 {
				out.SetNull(i)
			} else if int(g) < len(s.carries) && s.carries[g] != 0 {
				return errOutOfRange(s.result)
			}
		}
		return nil
	}
	for i, g := range groups {
		sum, count := s.total(g)
		var err error
		if count == 0 {
			out.SetNull(i)
		} else if s.average {
			sum, err = sum.Div(types.NewDecimal(count, 0))
		}
		if out.Decimals[i] = sum; err != nil {
			return err
		}
	}
	out.Narrow()
	return nil
}

// floatSum adds floats in the order given, and in the result's precision.
type floatSum struct {
	result  types.Type
	average bool
	tallies []tally[float64]
}

func (s *floatSum) Resize(groups int) {
	old := len(s.tallies)
	s.tallies = grown(s.tallies, groups)
	for g := old; g < groups && !s.average; g++ {
		s.tallies[g].sum = math.Copysign(0, -1) // The true identity: it leaves a lone -0 as it is.
	}
}

func (s *floatSum) Size() int64 { return sizeOf(s.tallies) }

func (s *floatSum) add(g uint32, v float64, count int64) error {
	t := &s.tallies[g]
	sum := t.sum + v
	if s.result.Kind == types.KindFloat4 {
		sum = float64(float32(sum))
	}
	if !isFinite(sum) && isFinite(t.sum) && isFinite(v) {
		return errFloatOverflow
	}
	t.sum, t.count = sum, t.count+count
	return nil
}

func (s *floatSum) Update(groups []uint32, args []*vector.Vector, n int) error {
	in, done := args[0], 0
	if in.Nulls == nil && s.result.Kind == types.KindFloat8 {
		done = s.addFinite(groups, in.Floats[:n])
	}
	for i := done; i < n; i++ {
		if !in.IsNull(i) {
			if err := s.add(groupOf(groups, i), in.Floats[i], 1); err != nil {
				return err
			}
		}
	}
	return nil
}

// addFinite adds rows while the sums stay finite, and returns how many it took.
func (s *floatSum) addFinite(groups []uint32, values []float64) int {
	tallies := s.tallies
	if groups == nil {
		sum := tallies[0].sum
		for _, v := range values {
			sum += v
		}
		if !isFinite(sum) {
			return 0
		}
		tallies[0] = tally[float64]{sum, tallies[0].count + int64(len(values))}
		return len(values)
	}
	for i, g := range groups[:len(values)] {
		t := &tallies[g]
		sum := t.sum + values[i]
		if !isFinite(sum) {
			return i
		}
		t.sum, t.count = sum, t.count+1
	}
	return len(values)
}

func (s *floatSum) Merge(other Accumulator, from, into []uint32) error {
	source := other.(*floatSum).tallies
	for i, g := range from {
		if err := s.add(into[i], source[g].sum, source[g].count); err != nil {
			return err
		}
	}
	return nil
}

func (s *floatSum) Results(groups []uint32, out *vector.Vector) error {
	out.Reset(s.result, len(groups))
	for i, g := range groups {
		t := s.tallies[g]
		if out.Floats[i] = t.sum; t.count == 0 {
			out.SetNull(i)
		} else if s.average {
			out.Floats[i] /= float64(t.count)
		}
	}
	return nil
}
