package function

import (
	"math"
	"math/bits"
	"slices"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	Declare(
		aggregateTopic,
		Def("percentile_disc(float8, anyelement) anyelement; percentile_disc(float8[], anyelement) anyarray", percentile(discrete), OrderedSet),
		Def(
			"percentile_cont(float8, T) T for float8 interval; percentile_cont(float8[], T) T[] for float8 interval",
			percentile(continuous),
			OrderedSet,
		),
	)
	Declare(ExtensionTopic,
		Def("median(T) T for float8 numeric interval time timestamp timestamptz; median(date) timestamp", property(median)),
	)
}

// median is an ordinary aggregate in SQL. Outside a window the binder gives it an ORDER BY, so that it can be spilled as an
// ordered-set aggregate is.
func median(f *Function) {
	middle := percentile(func(n int, at func(int) any, _ float64) (any, error) {
		return midpoint(f.Args[0], at((n-1)/2), at(n/2))
	})
	f.OfSorted = func(_ *Call, _ any, n int, at func(int) any) (any, error) { return middle(n, at, half) }
	f.NewUnordered = func(call *Call, _ bool) Accumulator { return newSelection(middle, call, false) }
	collect(func(call *Call, values []vector.Cell, out *vector.Vector, row int) error {
		values = slices.DeleteFunc(values, vector.Cell.IsNull)
		if len(values) == 0 {
			out.SetNull(row)
			return nil
		}
		slices.SortFunc(values, func(a, b vector.Cell) int { return vector.CompareRows(a.Vector, a.Row, b.Vector, b.Row) })
		value, err := middle(len(values), func(rank int) any { return values[rank].Vector.Value(values[rank].Row) }, half)
		out.Set(row, value)
		return err
	}).apply(f)
	f.Collects = true
}

const half = 0.5

// midpoint returns the value halfway between two of a type, or for dates that timestamp.
func midpoint(t types.Type, low, high any) (_ any, err error) {
	switch below := low.(type) {
	case types.Decimal:
		mean := below.Add(high.(types.Decimal)).Mul(types.NewDecimal(5, 1))
		if shorter := mean.Round(mean.Scale() - 1); mean.IsFinite() && shorter.Cmp(mean) == 0 {
			return shorter, nil
		}
		return mean, nil
	case int64:
		above := high.(int64)
		if t.Kind == types.KindDate {
			if below, err = dateToTimestamp(below); err == nil {
				above, err = dateToTimestamp(above)
			}
		}
		if types.IsInfiniteTimestamp(below) {
			return below, err
		} else if types.IsInfiniteTimestamp(above) {
			return above, err
		}
		return below + int64(uint64(above-below)/2), err
	}
	if types.Compare(t, low, high) == 0 {
		return low, nil
	}
	return continuous(2, func(rank int) any { return [...]any{low, high}[rank] }, half)
}

// percentile gives the value at a fraction of the way through n sorted values. at returns the value of a given rank.
type percentile func(n int, at func(rank int) any, fraction float64) (any, error)

func (p percentile) apply(f *Function) {
	OfSorted(func(_ *Call, fractions any, n int, at func(int) any) (any, error) { return p.of(fractions, n, at) }).apply(f)
	f.NewUnordered = func(call *Call, descending bool) Accumulator { return newSelection(p, call, descending) }
}

// newSelection returns nil for a type whose values do not fit a word. Those are the call's last argument.
func newSelection(p percentile, call *Call, descending bool) Accumulator {
	t := call.Args[len(call.Args)-1]
	precision, scale, declared := t.PrecisionScale()
	isShort := declared && scale >= 0 && precision < len(types.Pow10)
	if t.Layout() != types.LayoutInt && t.Layout() != types.LayoutFloat && !isShort {
		return nil
	}
	return &selection{percentile: p, call: call, layout: t.Layout(), descending: descending, scale: scale}
}

// of takes a fraction or an array of them.
func (p percentile) of(fractions any, n int, at func(rank int) any) (any, error) {
	one := func(value any) (any, error) {
		fraction, ok := value.(float64)
		if !ok {
			return nil, nil
		}
		if !(fraction >= 0 && fraction <= 1) {
			return nil, pgerr.New(pgerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction)
		}
		return p(n, at, fraction)
	}
	if list, ok := fractions.(types.Array); ok {
		return list.Map(one)
	}
	return one(fractions)
}

func discrete(n int, at func(int) any, fraction float64) (any, error) {
	return at(max(int(math.Ceil(fraction*float64(n)))-1, 0)), nil
}

func continuous(n int, at func(int) any, fraction float64) (any, error) {
	place := fraction * float64(n-1)
	below := at(int(place))
	part := place - math.Floor(place)
	if part == 0 {
		return below, nil
	}
	above := at(int(place) + 1)
	if low, ok := below.(float64); ok {
		return low + float64(part*(above.(float64)-low)), nil
	}
	gap, err := subtractIntervals(above.(types.Duration), below.(types.Duration))
	if err == nil {
		gap, err = scaleInterval(gap, part, false)
	}
	if err != nil {
		return nil, err
	}
	return addIntervals(gap, below.(types.Duration))
}

// selection finds percentiles of integers, floats or short numerics with no sort, in time linear in the rows.
type selection struct {
	percentile
	call       *Call
	layout     types.Layout
	descending bool
	// scale is that of numerics.
	scale  int
	groups []selectionGroup
	// room counts the words that the groups' lists can hold.
	room int
}

type selectionGroup struct {
	fractions any
	// words holds the values as integers that sort as they do, and from which they can be recovered.
	words []int64
}

// floatWord turns a float's bits into a word, and back.
func floatWord(word int64) int64 { return word ^ word>>63&math.MaxInt64 }

func (s *selection) Resize(groups int) { s.groups = grown(s.groups, groups) }

func (s *selection) Size() int64 { return sizeOf(s.groups) + 8*int64(s.room) }

func (s *selection) Release() {
	for g := range s.groups {
		memory.Recycle(&s.groups[g].words)
	}
}

func (s *selection) reserve(g *selectionGroup, n int) {
	if before := cap(g.words); len(g.words)+n > before {
		g.words = memory.Regrow(g.words, n)
		s.room += cap(g.words) - before
	}
}

func (s *selection) Update(groups []uint32, args []*vector.Vector, n int) error {
	in := args[len(args)-1]
	for i := range n {
		if in.IsNull(i) {
			continue
		}
		g := &s.groups[groupOf(groups, i)]
		if len(g.words) == 0 && len(args) == 1 {
			g.fractions = half
		} else if len(g.words) == 0 {
			g.fractions = args[0].Value(i)
		}
		s.reserve(g, 1)
		g.words = append(g.words, s.wordOf(in, i))
	}
	return nil
}

// wordOf returns the word of a row. That of NaN is the greatest.
func (s *selection) wordOf(in *vector.Vector, row int) int64 {
	switch {
	case in.Layout == types.LayoutInt:
		return in.Ints[row]
	case in.Layout != types.LayoutFloat:
		if digits, isFinite := in.Decimal(row).Round(s.scale).Unscaled(); isFinite {
			return digits
		}
	case !math.IsNaN(in.Floats[row]):
		return floatWord(int64(math.Float64bits(in.Floats[row])))
	}
	return math.MaxInt64
}

func (s *selection) valueOf(word int64) any {
	switch {
	case s.layout == types.LayoutInt:
		return word
	case s.layout == types.LayoutFloat:
		return math.Float64frombits(uint64(floatWord(word)))
	case word == math.MaxInt64:
		return types.DecimalNaN()
	}
	return types.NewDecimal(word, s.scale)
}

func (s *selection) Merge(other Accumulator, from, into []uint32) error {
	for i, source := range from {
		later := other.(*selection).groups[source]
		g := &s.groups[into[i]]
		if len(later.words) > 0 {
			s.reserve(g, len(later.words))
			g.fractions = later.fractions
			g.words = append(g.words, later.words...)
		}
	}
	return nil
}

// mostSelections is how many ranks are found one by one before a sort is the cheaper way.
const mostSelections = 8

func (s *selection) Results(groups []uint32, out *vector.Vector) error {
	out.Reset(s.call.Result, len(groups))
	for i, group := range groups {
		g, asked := s.groups[group], 0
		value, err := s.of(g.fractions, len(g.words), func(rank int) any {
			if s.descending {
				rank = len(g.words) - 1 - rank
			}
			asked++
			if asked <= mostSelections {
				placeRank(g.words, rank)
			} else if asked == mostSelections+1 {
				slices.Sort(g.words)
			}
			return s.valueOf(g.words[rank])
		})
		if err != nil {
			return err
		}
		out.Set(i, value)
	}
	return nil
}

// placeRank is quickselect: it moves to words[rank] the word that sorting would put there. After too many poor pivots
// it sorts instead.
func placeRank(words []int64, rank int) {
	const fewWords = 12
	for rounds := 2 * bits.Len(uint(len(words))); len(words) > fewWords && rounds > 0; rounds-- {
		a := words[len(words)/4]
		b := words[len(words)/2]
		c := words[len(words)*3/4]
		pivot := max(min(a, b), min(max(a, b), c))
		less := moveBelow(words, pivot)
		if rank < less {
			words = words[:less]
			continue
		}
		if pivot == math.MaxInt64 {
			return
		}
		through := less + moveBelow(words[less:], pivot+1)
		if rank < through {
			return
		}
		words, rank = words[through:], rank-through
	}
	slices.Sort(words)
}

// moveBelow moves the words that are below a limit to the front, with no branch, and counts them.
func moveBelow(words []int64, limit int64) (count int) {
	for i, word := range words {
		words[i], words[count] = words[count], word
		count += int(types.BoolToInt(word < limit))
	}
	return count
}
