package function

import (
	"math/bits"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// exactSum adds integers and numerics. A group's total is that of its lanes, plus wide.
type exactSum struct {
	result  types.Type
	average bool
	groups  int
	// lanes has one lane for each of the first few scales that are seen. wide sums the values of any other scale, and
	// those that are very long or not finite. It is nil until some group needs it.
	lanes []*lane
	wide  []tally[types.Decimal]
}

// mostLanes is how many scales get a lane. Several occur in coalesce(price, 0), and in a column of quotients.
const mostLanes = 4

// lane adds values of one scale. A group's total is (narrow.sum + 2^64 × carries) × 10^-scale, where
// carries exists only once some group needs it.
type lane struct {
	scale   int
	narrow  []tally[int64]
	carries []int64
}

func (s *exactSum) Resize(groups int) {
	s.groups = max(s.groups, groups)
	for _, l := range s.lanes {
		l.narrow = grown(l.narrow, groups)
	}
}

func (s *exactSum) Size() int64 {
	// The first lane is counted before it is made.
	size := 2*sizeOf(s.wide) + 16*int64(s.groups)*types.BoolToInt(s.lanes == nil)
	for _, l := range s.lanes {
		size += sizeOf(l.narrow) + sizeOf(l.carries)
	}
	return size
}

func (s *exactSum) Release() {
	for _, l := range s.lanes {
		memory.Recycle(&l.narrow)
		memory.Recycle(&l.carries)
	}
}

// laneOf returns nil if the scale has no lane and can get none.
func (s *exactSum) laneOf(scale int) *lane {
	for _, l := range s.lanes {
		if l.scale == scale {
			return l
		}
	}
	if len(s.lanes) == mostLanes {
		return nil
	}
	s.lanes = append(s.lanes, &lane{scale: scale, narrow: grown[tally[int64]](nil, s.groups)})
	return s.lanes[len(s.lanes)-1]
}

func (s *exactSum) addWide(g uint32, d types.Decimal, count int64) {
	s.wide = grown(s.wide, s.groups)
	s.wide[g] = tally[types.Decimal]{s.wide[g].sum.Add(d), s.wide[g].count + count}
}

// highLimit keeps the high half of a value small enough that a sum of 2^43 of them fits an int64.
const highLimit = 1 << 20

func (s *exactSum) Update(groups []uint32, args []*vector.Vector, n int) error {
	in := args[0]
	if in.AllNull() {
		return nil
	}
	if in.Layout == types.LayoutInt || in.Layout == types.LayoutScaled {
		if l := s.laneOf(in.Scale * int(types.BoolToInt(in.Layout == types.LayoutScaled))); l != nil {
			l.update(groups, in, n)
			return nil
		}
	}
	for i := range n {
		if in.IsNull(i) {
			continue
		}
		g := groupOf(groups, i)
		digits, scale, ok := in.Long(i)
		if !ok || digits.High >= highLimit || digits.High <= -highLimit {
			s.addWide(g, in.Decimal(i), 1)
		} else if l := s.laneOf(scale); l == nil {
			s.addWide(g, in.Decimal(i), 1)
		} else {
			low := int64(digits.Low)
			l.add(g, low, 1)
			l.carry(g, digits.High-low>>63)
		}
	}
	return nil
}

// Slide implements Slider, for values whose sum over any rows is sure to fit 64 bits.
func (s *exactSum) Slide(args []*vector.Vector, frames []Span) bool {
	in := args[0]
	if in.Layout != types.LayoutInt && in.Layout != types.LayoutScaled {
		return false
	}
	low, high := vector.Bounds(in.Ints[:in.Len], in.Valid)
	if bits.Len64(spread(low)|spread(high))+bits.Len(uint(in.Len)) > 62 {
		return false
	}
	before := memory.Make[tally[int64]](in.Len+1, in.Len+1)
	defer memory.Recycle(&before)
	for i, v := range in.Ints[:in.Len] {
		before[i+1] = before[i]
		if !in.IsNull(i) {
			before[i+1] = tally[int64]{before[i].sum + v, before[i].count + 1}
		}
	}
	narrow := s.laneOf(in.Scale * int(types.BoolToInt(in.Layout == types.LayoutScaled))).narrow
	for i, frame := range frames {
		narrow[i] = tally[int64]{before[frame.To].sum - before[frame.From].sum, before[frame.To].count - before[frame.From].count}
	}
	return true
}

func (s *exactSum) Merge(other Accumulator, from, into []uint32) error {
	o := other.(*exactSum)
	for _, source := range o.lanes {
		l := s.laneOf(source.scale)
		for i, g := range from {
			t := source.narrow[g]
			if l != nil {
				l.add(into[i], t.sum, t.count)
				l.carry(into[i], source.carried(g))
			} else if t.count > 0 {
				s.addWide(into[i], source.total(g), t.count)
			}
		}
	}
	for i := 0; o.wide != nil && i < len(from); i++ {
		if g := from[i]; int(g) < len(o.wide) && o.wide[g].count > 0 {
			s.addWide(into[i], o.wide[g].sum, o.wide[g].count)
		}
	}
	return nil
}

func (s *exactSum) total(g uint32) (total tally[types.Decimal]) {
	if int(g) < len(s.wide) {
		total = s.wide[g]
	}
	for _, l := range s.lanes {
		if count := l.narrow[g].count; count > 0 && total.count == 0 {
			total = tally[types.Decimal]{l.total(g), count}
		} else if count > 0 {
			total = tally[types.Decimal]{total.sum.Add(l.total(g)), total.count + count}
		}
	}
	return total
}

func (s *exactSum) Results(groups []uint32, out *vector.Vector) error {
	out.Reset(s.result, len(groups))
	if s.lanes == nil && s.wide == nil {
		out.Fill(s.result, nil, len(groups))
		return nil
	}
	if out.Layout == types.LayoutInt || !s.average && s.wide == nil && len(s.lanes) == 1 && s.lanes[0].carries == nil {
		l := s.lanes[0]
		if out.Layout != types.LayoutInt {
			makeScaled(out, l.scale)
		}
		for i, g := range groups {
			out.Ints[i] = l.narrow[g].sum
			if l.narrow[g].count == 0 {
				out.SetNull(i)
			} else if l.carried(g) != 0 {
				return errOutOfRange(s.result)
			}
		}
		return nil
	}
	isPlainAverage := s.average && s.wide == nil && len(s.lanes) == 1
	for i, g := range groups {
		if isPlainAverage && s.lanes[0].setAverage(g, out, i) {
			continue
		}
		total := s.total(g)
		var err error
		if total.count == 0 {
			out.SetNull(i)
		} else if s.average {
			total.sum, err = total.sum.Div(types.NewDecimal(total.count, 0))
		}
		out.SetDecimal(i, total.sum)
		if err != nil {
			return err
		}
	}
	out.Narrow()
	return nil
}

// setAverage writes a group's average to a row of out, if it has one whose sum fits 64 bits.
func (l *lane) setAverage(g uint32, out *vector.Vector, row int) bool {
	t := l.narrow[g]
	if t.count == 0 || l.carried(g) != 0 {
		return false
	}
	digits, scale, fits := types.DivideScaled(t.sum, l.scale, t.count, 0)
	if fits {
		out.SetLong(row, digits, scale)
	}
	return fits
}

func (l *lane) carried(g uint32) int64 {
	if int(g) < len(l.carries) {
		return l.carries[g]
	}
	return 0
}

func (l *lane) total(g uint32) types.Decimal {
	if high := l.carried(g); high != 0 {
		return types.Int128{Low: uint64(l.narrow[g].sum), High: high + l.narrow[g].sum>>63}.Decimal(l.scale)
	}
	return types.NewDecimal(l.narrow[g].sum, l.scale)
}

func (l *lane) carry(g uint32, n int64) {
	if n != 0 {
		if int(g) >= len(l.carries) {
			l.carries = grown(l.carries, len(l.narrow))
		}
		l.carries[g] += n
	}
}

func (l *lane) add(g uint32, n, count int64) {
	t := &l.narrow[g]
	sum, fits := addInt64(t.sum, n)
	t.sum = sum
	t.count = t.count + count
	if !fits {
		l.carry(g, n>>63|1)
	}
}

func (l *lane) update(groups []uint32, in *vector.Vector, n int) {
	switch {
	case groups == nil:
		l.addAll(in.Ints[:n], in.Valid)
	case in.Valid == nil:
		narrow, groups := l.narrow, groups[:n]
		for i, v := range in.Ints[:n] {
			t := &narrow[groups[i]]
			sum, fits := addInt64(t.sum, v)
			t.sum = sum
			t.count = t.count + 1
			if !fits {
				l.carry(groups[i], v>>63|1)
			}
		}
	default:
		for i := range in.Valid.Ones(n) {
			t, v := &l.narrow[groups[i]], in.Ints[i]
			sum, fits := addInt64(t.sum, v)
			t.sum = sum
			t.count = t.count + 1
			if !fits {
				l.carry(groups[i], v>>63|1)
			}
		}
	}
}

// addAll sums a batch in 128 bits, and adds that to group 0.
func (l *lane) addAll(values []int64, valid vector.Bitmap) {
	var low, carry uint64
	high := int64(0)
	count := int64(len(values))
	for _, v := range values {
		low, carry = bits.Add64(low, uint64(v), 0)
		high += int64(carry) + v>>63
	}
	// NULLs are usually few, so their values are added with the rest and then taken away.
	for i := range valid.Zeros(len(values)) {
		low, carry = bits.Sub64(low, uint64(values[i]), 0)
		high -= int64(carry) + values[i]>>63
		count--
	}
	l.add(0, int64(low), count)
	l.carry(0, high+int64(low>>63))
}
