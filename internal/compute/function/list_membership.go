package function

import (
	"slices"
	"sort"
	"sync"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// valueSet is the distinct values of a list that is the same in every row, to be searched for many others.
type valueSet struct {
	meter *meter.Meter
	// source is a copy of the values as they were given, and sorted has each once, without NULL.
	source, sorted *vector.Vector
	hasNull        bool
	// ofCode remembers the place of each entry of dict, plus two. 0 means that the entry has not been looked up.
	dict   *vector.Vector
	ofCode []int32
	places []int32
}

const notInSet = -1

// setOf returns the set of rows [from, to) of a vector. It reuses the call's last set while the values stay the same.
func setOf(call *Call, v *vector.Vector, from, to int) *valueSet {
	s, known := call.State.(*valueSet)
	known = known && s.source.Len == to-from
	for i := from; known && i < to; i++ {
		known = isSame(s.source, i-from, v, i)
	}
	call.Meter.Step(to - from)
	if known {
		s.meter = call.Meter
		return s
	}
	call.Meter.Expect(boxedBytes * (to - from))
	s = &valueSet{meter: call.Meter, source: vector.New(v.Type), sorted: new(vector.Vector)}
	s.source.Retain(v, vector.Sequence([]uint32{}, from, to))
	rows := slices.DeleteFunc(vector.Sequence(nil, 0, to-from), func(row uint32) bool { return s.source.IsNull(int(row)) })
	s.hasNull = len(rows) < to-from
	order := func(a, b uint32) int {
		call.Meter.Step(1)
		return vector.CompareRows(s.source, int(a), s.source, int(b))
	}
	slices.SortFunc(rows, order)
	s.sorted.Gather(s.source, slices.CompactFunc(rows, func(a, b uint32) bool { return order(a, b) == 0 }))
	call.State = s
	return s
}

func (s *valueSet) search(v *vector.Vector, row int) int32 {
	const searchSteps = 16
	s.meter.Step(searchSteps)
	place, found := sort.Find(s.sorted.Len, func(at int) int { return vector.CompareRows(v, row, s.sorted, at) })
	if !found {
		return notInSet
	}
	return int32(place)
}

// find returns the place of each row of v among the sorted values, or notInSet. It is valid until the next call.
func (s *valueSet) find(v *vector.Vector) []int32 {
	// Clearing what is remembered of a dictionary pays if that is not far larger than the vector.
	const entriesPerRow = 16
	s.places = slices.Grow(s.places[:0], v.Len)[:v.Len]
	switch {
	case v.Dict != nil && (v.Dict == s.dict || v.Dict.Len <= entriesPerRow*v.Len):
		s.findCodes(v)
	case v.Layout == types.LayoutInt && s.sorted.Layout == types.LayoutInt:
		for i, value := range v.Ints[:v.Len] {
			s.places[i] = notInSet
			if place, found := slices.BinarySearch(s.sorted.Ints, value); found {
				s.places[i] = int32(place)
			}
		}
	default:
		for i := range s.places {
			if !v.IsNull(i) {
				s.places[i] = s.search(v, i)
			}
		}
	}
	for i := range v.Valid.Zeros(v.Len) {
		s.places[i] = notInSet
	}
	return s.places
}

func (s *valueSet) findCodes(v *vector.Vector) {
	if v.Dict != s.dict {
		s.dict = v.Dict
		s.ofCode = make([]int32, v.Dict.Len)
	}
	for i, code := range v.Codes[:v.Len] {
		if s.ofCode[code] == 0 && !v.IsNull(i) {
			s.ofCode[code] = s.search(v, i) + 2
		}
		s.places[i] = s.ofCode[code] - 2
	}
}

// overlap says which elements of two arrays must be found in the other.
type overlap uint8

const (
	firstHasAll overlap = iota
	secondHasAll
	anyShared
)

func (c overlap) kernel(call *Call, args []*vector.Vector, out *vector.Vector) error {
	whole := args[0].Flattened()
	part := args[1].Flattened()
	if c == secondHasAll {
		whole, part = part, whole
	}
	results := room[bool](call, out)
	switch {
	case whole.Const && !whole.IsNull(0):
		c.searchConstant(call, whole, part, results, false)
	case part.Const && !part.IsNull(0):
		c.searchConstant(call, part, whole, results, true)
	default:
		for i := range results {
			results[i] = !out.IsNull(i) && c.holds(call, whole, part, i)
		}
	}
	out.Bools.Pack(results)
	return nil
}

func (c overlap) holds(call *Call, whole, part *vector.Vector, row int) bool {
	// If either array is short, trying every pair is quicker than sorting.
	const shortArray = 32
	wanted := part.Children[0]
	have := whole.Children[0]
	from, to := part.Elements(row)
	first, end := whole.Elements(row)
	var set *valueSet
	if min(to-from, end-first) > shortArray {
		set = setOf(call, have, first, end)
	}
	for i := from; i < to; i++ {
		found := false
		switch {
		case wanted.IsNull(i):
		case set != nil:
			found = set.search(wanted, i) != notInSet
		default:
			call.Meter.Step(end - first)
			for j := first; j < end && !found; j++ {
				found = isSame(wanted, i, have, j)
			}
		}
		if found == (c == anyShared) {
			return found
		}
	}
	return c != anyShared
}

// searchConstant looks up each element of lists among those of a constant. isPart says that it is the constant whose
// elements must all be found.
func (c overlap) searchConstant(call *Call, constant, lists *vector.Vector, results []bool, isPart bool) {
	from, to := constant.Elements(0)
	set := setOf(call, constant.Children[0], from, to)
	places := set.find(call.allElements(lists, 0))
	// lastRow has, for each of the set's values, the last row in which it was found, plus one.
	lastRow := make([]int, set.sorted.Len)
	for i := range results {
		size := lists.ListLen(i)
		found := 0
		distinct := 0
		for _, place := range places[:size] {
			if place != notInSet {
				found++
				distinct += int(types.BoolToInt(lastRow[place] != i+1))
				lastRow[place] = i + 1
			}
		}
		places = places[size:]
		switch {
		case c == anyShared:
			results[i] = found > 0
		case isPart:
			results[i] = distinct == set.sorted.Len && !set.hasNull
		default:
			results[i] = found == size
		}
	}
}

// quantifier applies an operator between a value and each element of an array.
type quantifier struct {
	operator *Function
	all      bool
}

// quantifiers keeps one Function for each quantifier, since a Function's address identifies it.
var quantifiers sync.Map

// Quantified returns the function of a value and an array that is "value operator ANY (array)", or ALL.
func Quantified(operator *Function, all bool) *Function {
	q := quantifier{operator, all}
	name := operator.Name + " ANY"
	if all {
		name = operator.Name + " ALL"
	}
	f, _ := quantifiers.LoadOrStore(q, &Function{
		Name: name, Result: types.Bool, Volatility: operator.Volatility, SeesNulls: true,
		Infallible: operator.Infallible || operator.Comparison != 0, Kernel: q.kernel,
	})
	return f.(*Function)
}

func (q quantifier) kernel(call *Call, args []*vector.Vector, out *vector.Vector) (err error) {
	subject := args[0]
	lists := args[1].Flattened()
	out.AddNulls(lists.Valid)
	// decided marks the rows in which some element gives true for ANY, or false for ALL. Other rows are NULL if some
	// element gives NULL.
	decided := room[bool](call, out)
	clear(decided)
	unknown := make([]bool, out.Len)
	byEquality := q.operator.Comparison == Equal && !q.all || q.operator.Comparison == NotEqual && q.all
	switch {
	case byEquality && lists.Const && !lists.IsNull(0):
		from, to := lists.Elements(0)
		set := setOf(call, lists.Children[0], from, to)
		for i, place := range set.find(subject) {
			decided[i], unknown[i] = place != notInSet, set.hasNull || subject.IsNull(i) && to > from
		}
	case byEquality && subject.Const && !subject.IsNull(0) && lists.Children[0].Valid == nil:
		places := setOf(call, subject, 0, 1).find(call.allElements(lists, 0))
		for i := range decided {
			size := lists.ListLen(i)
			decided[i], places = slices.Contains(places[:size], 0), places[size:]
		}
	case q.operator.Comparison != 0:
		q.compare(call, subject, lists, decided, unknown)
	default:
		err = q.apply(call, subject, lists, decided, unknown)
	}
	for i, isUnknown := range unknown {
		if isUnknown && !decided[i] {
			out.SetNull(i)
		}
	}
	out.Bools.Pack(decided)
	if q.all {
		out.Bools.Invert(out.Bools)
	}
	return err
}

func (q quantifier) compare(call *Call, subject, lists *vector.Vector, decided, unknown []bool) {
	elements := lists.Children[0]
	for i := range decided {
		call.Meter.Step(lists.ListLen(i))
		first := int(lists.Offsets[i])
		for element := first; element < first+lists.ListLen(i) && !decided[i]; element++ {
			if subject.IsNull(i) || elements.IsNull(element) {
				unknown[i] = true
			} else {
				decided[i] = q.operator.Comparison.Holds(vector.CompareRows(subject, i, elements, element)) != q.all
			}
		}
	}
}

// apply runs the operator on the first elements of all the rows, then on the second of those that are undecided, and so
// on. So it raises no error for an element that PostgreSQL would not reach.
func (q quantifier) apply(call *Call, subject, lists *vector.Vector, decided, unknown []bool) error {
	inner := call.inner(0, call.Result, call.Args[0], call.Args[1].Element())
	operands := []*vector.Vector{call.spare(0), call.spare(1)}
	truths := call.spare(2)
	open := vector.Sequence(nil, 0, len(decided))
	for place := 0; ; place++ {
		open = slices.DeleteFunc(open, func(row uint32) bool { return decided[row] || lists.ListLen(int(row)) <= place })
		if len(open) == 0 {
			return nil
		}
		call.Meter.Step(meter.RowSteps)
		call.rows = call.rows[:0]
		for _, row := range open {
			call.rows = append(call.rows, uint32(int(lists.Offsets[row])+place))
		}
		operands[0].Gather(subject, open)
		operands[1].Gather(lists.Children[0], call.rows)
		operands[1].Const = lists.Const
		if err := q.operator.Run(inner, operands, len(open), truths); err != nil {
			return err
		}
		for i, row := range open {
			unknown[row] = unknown[row] || truths.IsNull(i)
			decided[row] = !truths.IsNull(i) && truths.Bools.Get(i) != q.all
		}
	}
}
