package types

import (
	"cmp"
	"math"
)

// Duration is a value of type interval.
type Duration struct {
	Months int32
	Days   int32
	Micros int64
}

// The infinite intervals.
var (
	InfiniteDuration         = Duration{math.MaxInt32, math.MaxInt32, math.MaxInt64}
	NegativeInfiniteDuration = Duration{math.MinInt32, math.MinInt32, math.MinInt64}
)

// Lengths of time, in microseconds.
const (
	MicrosPerSecond int64 = 1_000_000
	MicrosPerMinute       = 60 * MicrosPerSecond
	MicrosPerHour         = 60 * MicrosPerMinute
	MicrosPerDay          = 24 * MicrosPerHour
)

// The infinite dates and timestamps.
const (
	InfiniteDate              int64 = math.MaxInt32
	NegativeInfiniteDate      int64 = math.MinInt32
	InfiniteTimestamp         int64 = math.MaxInt64
	NegativeInfiniteTimestamp int64 = math.MinInt64
)

// BeyondTimestamps stands, in a comparison, for a date or a timestamp whose cast to a timestamp is out of range. It sorts
// between the finite timestamps and the infinity on that side.
func BeyondTimestamps(value int64) int64 {
	if value < 0 {
		return NegativeInfiniteTimestamp + 1
	}
	return InfiniteTimestamp - 1
}

// FloorDiv divides by a positive divisor, rounding down.
func FloorDiv(n, divisor int64) int64 { return n/divisor + (n%divisor)>>63 }

// FloorMod returns the remainder of FloorDiv, which is never negative.
func FloorMod(n, divisor int64) int64 {
	r := n % divisor
	return r + divisor&(r>>63)
}

// Infinite returns the sign of an infinite interval, or 0.
func (d Duration) Infinite() int {
	switch d {
	case InfiniteDuration:
		return 1
	case NegativeInfiniteDuration:
		return -1
	}
	return 0
}

// HasNegativePart reports whether the months, the days or the time are below zero, whatever their sum is.
func (d Duration) HasNegativePart() bool { return d.Months < 0 || d.Days < 0 || d.Micros < 0 }

// span is the length in whole days and a remainder, taking a month as 30 days.
func (d Duration) span() (days, micros int64) {
	return int64(d.Months)*30 + int64(d.Days) + FloorDiv(d.Micros, MicrosPerDay), FloorMod(d.Micros, MicrosPerDay)
}

// Cmp orders intervals by their span, so that one month equals 30 days.
func (d Duration) Cmp(e Duration) int {
	daysD, microsD := d.span()
	daysE, microsE := e.span()
	return cmp.Or(cmp.Compare(daysD, daysE), cmp.Compare(microsD, microsE))
}

// Array is a value of an array type. An array of several dimensions has Arrays as its elements,
// though its type is that of a one-dimensional array.
type Array struct {
	Elements []any
	// Shift is the first subscript minus one.
	Shift int
}

// Dimension is the extent of an array along one axis.
type Dimension struct{ Lower, Length int }

// MaxDimensions is PostgreSQL's limit on the axes of an array.
const MaxDimensions = 6

// Dimensions returns the array's axes, outermost first. An empty array has none.
func (a Array) Dimensions() (dimensions []Dimension) {
	for nested := true; nested && len(a.Elements) > 0; a, nested = a.Elements[0].(Array) {
		dimensions = append(dimensions, Dimension{Lower: a.Shift + 1, Length: len(a.Elements)})
	}
	return dimensions
}

// Nested reports whether the array has more than one dimension.
func (a Array) Nested() bool {
	if len(a.Elements) == 0 {
		return false
	}
	_, nested := a.Elements[0].(Array)
	return nested
}

// Flat returns the innermost elements in order. The caller must not modify them.
func (a Array) Flat() []any {
	if !a.Nested() {
		return a.Elements
	}
	var flat []any
	for _, element := range a.Elements {
		if inner, ok := element.(Array); ok {
			flat = append(flat, inner.Flat()...)
		} else {
			flat = append(flat, element)
		}
	}
	return flat
}

// Reshape arranges elements along the dimensions, whose lengths must multiply to their count.
func Reshape(elements []any, dimensions []Dimension) Array {
	if len(elements) == 0 {
		return Array{}
	}
	first := dimensions[0]
	if len(dimensions) == 1 {
		return Array{Elements: elements, Shift: first.Lower - 1}
	}
	rows := make([]any, first.Length)
	stride := len(elements) / first.Length
	for i := range rows {
		rows[i] = Reshape(elements[i*stride:(i+1)*stride:(i+1)*stride], dimensions[1:])
	}
	return Array{Elements: rows, Shift: first.Lower - 1}
}

// Row is a value of a composite type.
type Row []any

// Descend returns the member of a composite value at a ScanColumn's Path.
func Descend(value any, path []int) any {
	for _, step := range path {
		if value == nil {
			break
		}
		value = value.(Row)[step]
	}
	return value
}

// fieldType returns the type of field i. A record that declares no fields goes by the value.
func (t Type) fieldType(i int, v any) Type {
	if fields := t.Fields(); i < len(fields) {
		return fields[i].Type
	}
	return typeOfValue(v)
}

func typeOfValue(v any) Type {
	switch v := v.(type) {
	case bool:
		return Bool
	case int64:
		return Int8
	case float64:
		return Float8
	case Decimal:
		return Numeric
	case Duration:
		return Interval
	case Row:
		return Record
	case Array:
		for _, element := range v.Flat() {
			if element != nil {
				return ArrayOf(typeOfValue(element))
			}
		}
		return ArrayOf(Text)
	}
	return Text
}

// BoolToInt is 1 for true and 0 for false.
func BoolToInt(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// IsFinite reports whether a float is neither infinite nor NaN.
func IsFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }
