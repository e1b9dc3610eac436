package parquet

import (
	"encoding/binary"
	"math"
	"math/big"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// summary describes the values of a page, a chunk or a file. values counts the NULLs too.
type summary struct {
	values, nulls, nans int64
	// The bounds leave out NaN.
	hasBounds bool
	low, high bound
}

// bound is a value in a form that sorts as the value does, by number and then by text.
//
//	an integer or a boolean    number
//	a float                    number, from sortable
//	a string                   text
//	a decimal of fixed length  text, with its first byte as a signed number
type bound struct {
	number int64
	text   string
}

func (b bound) less(other bound) bool {
	return b.number < other.number || b.number == other.number && b.text < other.text
}

// sortable turns the bits of a float into an integer that sorts as the float does, and turns that back.
func sortable(bits int64) int64 { return bits ^ bits>>63&math.MaxInt64 }

func (b bound) float() float64 { return math.Float64frombits(uint64(sortable(b.number))) }

// include widens the bounds. It copies a text that it keeps.
func (s *summary) include(low, high bound) {
	if !s.hasBounds || low.less(s.low) {
		s.low = bound{low.number, strings.Clone(low.text)}
	}
	if !s.hasBounds || s.high.less(high) {
		s.high = bound{high.number, strings.Clone(high.text)}
	}
	s.hasBounds = true
}

func (s *summary) merge(other *summary) {
	s.values += other.values
	s.nulls += other.nulls
	s.nans += other.nans
	if other.hasBounds {
		s.include(other.low, other.high)
	}
}

func (s *summary) includeInts(values []int64) {
	low, high := values[0], values[0]
	for _, value := range values {
		low = min(low, value)
		high = max(high, value)
	}
	s.include(bound{number: low}, bound{number: high})
}

func (s *summary) includeFloats(values []float64) {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, value := range values {
		if math.IsNaN(value) {
			s.nans++
			continue
		}
		number := sortable(int64(math.Float64bits(value)))
		low = min(low, number)
		high = max(high, number)
	}
	if low <= high {
		s.include(bound{number: low}, bound{number: high})
	}
}

// includeText widens the bounds of a leaf by one string.
func (s *summary) includeText(node *Node, text string) {
	b := bound{text: text}
	if node.logical == logicalDecimal {
		b.number = int64(int8(text[0]))
	}
	s.include(b, b)
}

// includeStrings widens the bounds of a leaf by a flat vector of strings.
func (s *summary) includeStrings(node *Node, v *vector.Vector) {
	if node.logical == logicalDecimal {
		for i := range v.Len {
			s.includeText(node, v.String(i))
		}
		return
	}
	low, high := v.String(0), v.String(0)
	lowPrefix, highPrefix := v.Views[0].Prefix(), v.Views[0].Prefix()
	for i, w := range v.Views[:v.Len] {
		prefix := w.Prefix()
		if lowPrefix < prefix && prefix < highPrefix {
			continue
		}
		if text := v.String(i); text > high {
			high, highPrefix = text, prefix
		} else if text < low {
			low, lowPrefix = text, prefix
		}
	}
	s.include(bound{text: low}, bound{text: high})
}

// hasShortBounds reports whether there are bounds that are worth their room in a file's metadata.
func (s *summary) hasShortBounds() bool {
	const longestBound = 1024
	return s.hasBounds && max(len(s.low.text), len(s.high.text)) <= longestBound
}

func (s *summary) plainLow(node *Node) string { return s.plain(node, s.low, math.Copysign(0, -1)) }

func (s *summary) plainHigh(node *Node) string { return s.plain(node, s.high, 0) }

// plain returns a bound as metadata holds it. The format asks for a zero whose sign lets in both zeros.
func (s *summary) plain(node *Node, b bound, zero float64) string {
	word := uint64(b.number)
	switch {
	case !s.hasBounds, node.physical == physicalBytes, node.physical == physicalFixed:
		return b.text
	case node.physical == physicalBool:
		return string([]byte{byte(word)})
	case node.physical == physicalFloat, node.physical == physicalDouble:
		value := b.float()
		if value == 0 {
			value = zero
		}
		word = math.Float64bits(value)
		if node.physical == physicalFloat {
			word = uint64(math.Float32bits(float32(value)))
		}
	}
	return string(binary.LittleEndian.AppendUint64(nil, word)[:node.width()])
}

// value returns a bound as a value of its leaf's SQL type.
func (b bound) value(node *Node) any {
	switch {
	case node.logical == logicalDecimal && node.physical == physicalFixed:
		digits := big.NewInt(b.number)
		digits.Lsh(digits, uint(8*(len(b.text)-1)))
		return types.NewBigDecimal(digits.Add(digits, new(big.Int).SetBytes([]byte(b.text[1:]))), node.scale)
	case node.logical == logicalDecimal:
		return types.NewDecimal(b.number, node.scale)
	case node.physical == physicalBytes, node.physical == physicalFixed:
		return b.text
	case node.physical == physicalBool:
		return b.number != 0
	case node.physical == physicalFloat, node.physical == physicalDouble:
		return b.float()
	}
	return b.number
}
