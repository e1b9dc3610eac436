package function

import (
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/sketch"
)

// ExtensionTopic lists the functions that Trino and DuckDB have, and PostgreSQL lacks.
const ExtensionTopic = "Beyond PostgreSQL"

func init() {
	const ranked = " for int2 int4 int8 float4 float8 date timestamp timestamptz"
	Declare(ExtensionTopic,
		Def("approx_distinct approx_count_distinct(any) int8", aggregator(func(*Call) Accumulator { return &distinctCounter{} }),
			Infallible, comparesValues, distinctSummary),
		Def("approx_percentile approx_quantile(T, float8) T"+ranked+"; approx_percentile approx_quantile(T, float8[]) T[]"+ranked,
			aggregator(func(call *Call) Accumulator { return &quantileFinder{call: call} }), quantileSummary),
		Def("count_if(bool) int8", aggregator(func(*Call) Accumulator { return &trueCounter{} }), Infallible),
	)
}

var comparesValues = property(func(f *Function) { f.ComparesValues = true })

// trueCounter counts the rows whose argument is true.
type trueCounter struct {
	counter
	truths vector.Bitmap
}

func (c *trueCounter) Update(groups []uint32, args []*vector.Vector, n int) error {
	return c.counter.Update(groups, c.nullUnlessTrue(args[0]), n)
}

// Slide implements Slider.
func (c *trueCounter) Slide(args []*vector.Vector, frames []Span) bool {
	return c.counter.Slide(c.nullUnlessTrue(args[0]), frames)
}

func (c *trueCounter) nullUnlessTrue(in *vector.Vector) []*vector.Vector {
	marks := &vector.Vector{Len: in.Len}
	marks.Valid = in.Truths(&c.truths)
	return []*vector.Vector{marks}
}

func (c *trueCounter) Merge(other Accumulator, from, into []uint32) error {
	return c.counter.Merge(&other.(*trueCounter).counter, from, into)
}

type distinctCounter struct {
	sketches []sketch.Distinct
	held     int
	hashes   []uint64
	key      []byte
	ints     vector.Vector
}

func (c *distinctCounter) Resize(groups int) { c.sketches = grown(c.sketches, groups) }

func (c *distinctCounter) Size() int64 { return sizeOf(c.sketches) + int64(c.held) }

func (c *distinctCounter) Release() { memory.Recycle(&c.sketches) }

func (c *distinctCounter) Update(groups []uint32, args []*vector.Vector, n int) error {
	in := args[0]
	for i, hash := range c.hash(in, n) {
		if !in.IsNull(i) {
			s := &c.sketches[groupOf(groups, i)]
			before := s.Size()
			s.Add(hash)
			c.held += s.Size() - before
		}
	}
	return nil
}

// hash gives equal values one hash, whatever their layouts. Stored sketches rely on these hashes never changing.
func (c *distinctCounter) hash(in *vector.Vector, n int) []uint64 {
	c.hashes = slices.Grow(c.hashes[:0], n)[:n]
	switch in.Layout {
	case types.LayoutScaled:
		for i, digits := range in.Ints[:n] {
			c.hashes[i] = hashDigits(digits, in.Scale)
		}
	case types.LayoutInt, types.LayoutFloat, types.LayoutBool:
		for i, word := range in.OrderedInts(&c.ints)[:n] {
			c.hashes[i] = mixWord(uint64(word))
		}
	default:
		for i := range n {
			if !in.IsNull(i) {
				c.hashes[i] = c.hashRow(in, i)
			}
		}
	}
	return c.hashes
}

func (c *distinctCounter) hashRow(in *vector.Vector, row int) uint64 {
	if in.Layout == types.LayoutString && in.Type.BytewiseOrder() {
		return xxhash.Sum64String(in.String(row))
	}
	if in.Type.Kind == types.KindNumeric {
		trimmed := in.Decimal(row).Trim()
		if digits, fits := trimmed.Unscaled(); fits {
			return hashDigits(digits, trimmed.Scale())
		}
	}
	c.key = in.AppendKey(c.key[:0], row)
	return xxhash.Sum64(c.key)
}

func hashDigits(digits int64, scale int) uint64 {
	for ; scale > 0 && digits%10 == 0; scale-- {
		digits /= 10
	}
	return mixWord(mixWord(uint64(scale)) + uint64(digits))
}

// mixWord is the output function of the generator SplitMix64.
func mixWord(word uint64) uint64 {
	word += 0x9e3779b97f4a7c15
	word = (word ^ word>>30) * 0xbf58476d1ce4e5b9
	word = (word ^ word>>27) * 0x94d049bb133111eb
	return word ^ word>>31
}

func (c *distinctCounter) Merge(other Accumulator, from, into []uint32) error {
	for i, g := range from {
		s := &c.sketches[into[i]]
		before := s.Size()
		s.Merge(&other.(*distinctCounter).sketches[g])
		c.held += s.Size() - before
	}
	return nil
}

func (c *distinctCounter) Results(groups []uint32, out *vector.Vector) error {
	out.Reset(types.Int8, len(groups))
	for i, g := range groups {
		out.Ints[i] = c.sketches[g].Estimate()
	}
	return nil
}

// quantileFinder estimates what percentile_disc would give.
type quantileFinder struct {
	call   *Call
	groups []quantileGroup
	held   int
}

type quantileGroup struct {
	sketch.Quantiles
	fractions any
}

var errVaryingFraction = errInvalid("the fraction of approx_percentile must be the same for all rows of a group")

func (f *quantileFinder) Resize(groups int) { f.groups = grown(f.groups, groups) }

func (f *quantileFinder) Size() int64 { return sizeOf(f.groups) + int64(f.held) }

func (f *quantileFinder) Release() { memory.Recycle(&f.groups) }

func (f *quantileFinder) Update(groups []uint32, args []*vector.Vector, n int) error {
	in, fractions := args[0], args[1]
	for i := range n {
		if in.IsNull(i) || fractions.IsNull(i) {
			continue
		}
		g := &f.groups[groupOf(groups, i)]
		if g.fractions == nil || !fractions.Const {
			if err := f.setFractions(g, fractions.Value(i)); err != nil {
				return err
			}
		}
		before := g.Size()
		g.Add(rankedValue(in, i))
		f.held += g.Size() - before
	}
	return nil
}

func rankedValue(in *vector.Vector, row int) float64 {
	if in.Layout == types.LayoutFloat {
		return in.Floats[row]
	}
	return float64(in.Ints[row])
}

func (f *quantileFinder) setFractions(g *quantileGroup, fractions any) error {
	if g.fractions == nil {
		g.fractions = fractions
		f.held += vector.ValueSize(fractions)
	} else if fractions != nil && types.Compare(f.call.Args[1], g.fractions, fractions) != 0 {
		return errVaryingFraction
	}
	return nil
}

func (f *quantileFinder) Merge(other Accumulator, from, into []uint32) error {
	for i, source := range from {
		later := &other.(*quantileFinder).groups[source]
		g := &f.groups[into[i]]
		if err := f.setFractions(g, later.fractions); err != nil {
			return err
		}
		before := g.Size()
		g.Merge(&later.Quantiles)
		f.held += g.Size() - before
	}
	return nil
}

func (f *quantileFinder) Results(groups []uint32, out *vector.Vector) error {
	out.Reset(f.call.Result, len(groups))
	for i, g := range groups {
		value, err := quantilesOf(&f.groups[g].Quantiles, f.groups[g].fractions, f.call.Args[0].Kind)
		if err != nil {
			return err
		}
		out.Set(i, value)
	}
	return nil
}

// quantilesOf returns the value, of a kind, at one fraction or at each of an array of them.
func quantilesOf(s *sketch.Quantiles, fractions any, kind types.Kind) (any, error) {
	count, at := s.Ranks()
	if count == 0 {
		return nil, nil
	}
	return percentile(discrete).of(fractions, count, func(rank int) any { return nearestOfKind(at(rank), kind) })
}

func nearestOfKind(estimate float64, kind types.Kind) any {
	switch {
	case kind == types.KindFloat8:
		return estimate
	case kind == types.KindFloat4:
		return float64(float32(estimate))
	case estimate >= math.MaxInt64:
		return int64(math.MaxInt64)
	}
	return int64(math.Round(estimate))
}
