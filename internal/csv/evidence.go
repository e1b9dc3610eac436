package csv

import (
	"cmp"
	"math/bits"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
)

// readings is a set of ways to read a column. The three for dates are 1 << a DateOrder.
type readings uint8

const (
	asBool readings = 1
	asDate readings = allOrders
	asTime readings = 1 << (iota + 2)
	asPointNumber
	asCommaNumber
	asNumber   = asPointNumber | asCommaNumber
	anyReading = asBool | asDate | asTime | asNumber
)

// Evidence is what a column's values say of its type and their spelling. The zero value has seen none.
type Evidence struct {
	// Values counts those that are not NULL, and Typed those among the first that have some reading.
	Values, Typed int
	// Spoiler is the value that left the column only text.
	Spoiler  Example
	ruledOut readings
	// doubtfulDate and doubtfulNumber are the first values that the readings disagree on.
	doubtfulDate, doubtfulNumber Example

	// shapes is by mark: the point's, then the comma's.
	shapes            [2]numberShape
	hasClock, hasZone bool
	hasLocalTime      bool
}

// Example is a value and where it stands.
type Example struct {
	Text, File string
	Line       int
}

type numberShape struct {
	whole, fraction, significant   int
	hasPoint, scientific, tooLarge bool
}

func (s numberShape) merge(o numberShape) numberShape {
	return numberShape{max(s.whole, o.whole), max(s.fraction, o.fraction), max(s.significant, o.significant),
		s.hasPoint || o.hasPoint, s.scientific || o.scientific, s.tooLarge || o.tooLarge}
}

// IsNullWord reports whether text stands for NULL in a column that is not text.
func IsNullWord(text string) bool {
	switch text {
	case "", "NULL", "null", "Null", `\N`, "NA", "N/A", "n/a", "#N/A", "None":
		return true
	}
	return false
}

// IsText reports whether no other type is left.
func (e *Evidence) IsText() bool { return e.ruledOut == anyReading }

// Observe takes in one cell.
func (e *Evidence) Observe(text string, line int) { e.observe(text, line, anyReading) }

// ObserveString takes in a value that its file marks as a string, which may yet be a date or a time.
func (e *Evidence) ObserveString(text string, line int) { e.observe(text, line, asDate|asTime) }

func (e *Evidence) observe(text string, line int, allowed readings) {
	if text = strings.TrimSpace(text); IsNullWord(text) {
		return
	}
	// The first values are tried every way, to tell a column of text from one with a stray word in it.
	const triedFully = 200
	if e.Values++; e.Values > triedFully {
		allowed &^= e.ruledOut
	}
	fits := e.try(text, line, allowed)
	if fits != 0 && e.Values <= triedFully {
		e.Typed++
	}
	if e.ruledOut |= anyReading &^ fits; e.IsText() && e.Spoiler.Text == "" {
		e.Spoiler = Example{Text: strings.Clone(text), Line: line}
	}
}

// IsMostlyTyped reports whether a column is text only because of a few values.
func (e *Evidence) IsMostlyTyped() bool { return e.IsText() && 2*e.Typed > min(e.Values, 200) }

// HasWholeDigits reports whether the longest of a column's numbers has so many digits before its mark.
func (e *Evidence) HasWholeDigits(n int) bool {
	return e.shapes[0].whole == n || e.shapes[1].whole == n
}

func (e *Evidence) try(text string, line int, allowed readings) (fits readings) {
	if allowed&asBool != 0 && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")) {
		return asBool
	}
	var plain [2]string
	for i, mark := range [2]byte{'.', ','} {
		if allowed&(asPointNumber<<i) == 0 {
			continue
		}
		if n, ok := readNumber(text, mark); ok {
			shape := numberShape{n.whole, n.fraction, n.significant, n.hasPoint, n.scientific, false}
			if n.scientific || n.whole >= 19 {
				_, notInteger := strconv.ParseInt(n.plain, 10, 64)
				if _, notFloat := strconv.ParseFloat(n.plain, 64); notFloat != nil {
					continue
				}
				shape.tooLarge = notInteger != nil
			}
			fits, plain[i], e.shapes[i] = fits|asPointNumber<<i, n.plain, e.shapes[i].merge(shape)
		}
	}
	if fits == asNumber && plain[0] != plain[1] && e.doubtfulNumber.Text == "" {
		e.doubtfulNumber = Example{Text: strings.Clone(text), Line: line}
	}
	if fits != 0 || allowed&(asDate|asTime) == 0 {
		return fits
	}
	m, ok := readMoment(text)
	if !ok {
		return 0
	} else if !m.hasDate {
		return asTime
	}
	e.hasClock, e.hasZone, e.hasLocalTime = e.hasClock || m.hasClock, e.hasZone || m.hasZone, e.hasLocalTime || m.hasClock && !m.hasZone
	for order, first := DMY, bits.TrailingZeros8(m.orders); order <= YMD && e.doubtfulDate.Text == ""; order++ {
		if m.orders&(1<<order) != 0 && m.days[order] != m.days[first] {
			e.doubtfulDate = Example{Text: strings.Clone(text), Line: line}
		}
	}
	return readings(m.orders)
}

// Merge takes in the same column's evidence from a file.
func (e *Evidence) Merge(other *Evidence, file string) {
	for to, from := range map[*Example]Example{&e.Spoiler: other.Spoiler, &e.doubtfulDate: other.doubtfulDate, &e.doubtfulNumber: other.doubtfulNumber} {
		if to.Text == "" && from.Text != "" {
			*to = Example{Text: from.Text, File: file, Line: from.Line}
		}
	}
	e.Values, e.Typed, e.ruledOut = e.Values+other.Values, e.Typed+other.Typed, e.ruledOut|other.ruledOut
	e.shapes = [2]numberShape{e.shapes[0].merge(other.shapes[0]), e.shapes[1].merge(other.shapes[1])}
	e.hasClock, e.hasZone, e.hasLocalTime = e.hasClock || other.hasClock, e.hasZone || other.hasZone, e.hasLocalTime || other.hasLocalTime
}

// Spelling is how a column's numbers or dates are to be read.
type Spelling struct {
	Decimal byte
	Order   DateOrder
}

// Settled returns what the column's own values prove of its spelling.
func (e *Evidence) Settled() (s Spelling) {
	switch left := anyReading &^ e.ruledOut; {
	case e.Values == 0:
	case left&asNumber == asPointNumber:
		s.Decimal = '.'
	case left&asNumber == asCommaNumber:
		s.Decimal = ','
	case bits.OnesCount8(uint8(left&asDate)) == 1:
		s.Order = DateOrder(bits.TrailingZeros8(uint8(left & asDate)))
	}
	return s
}

// Spelling decides how to read the column as a type. stated is what the user said, and usual what the
// other columns prove. Where none of the three decides, and it matters, it fails.
func (e *Evidence) Spelling(column string, t types.Type, stated, usual Spelling) (Spelling, error) {
	own := e.Settled()
	if e.ruledOut&(1<<usual.Order) != 0 && !e.IsText() {
		usual.Order = 0
	}
	s := Spelling{cmp.Or(stated.Decimal, own.Decimal, usual.Decimal), cmp.Or(stated.Order, own.Order, usual.Order)}
	isDate := t.Kind == types.KindDate || t.Kind == types.KindTimestamp || t.Kind == types.KindTimestampTZ
	switch {
	case s.Order == 0 && isDate && e.doubtfulDate.Text != "":
		return s, e.doubtfulDate.ambiguous(column, "it does not show which is the day and which the month").
			WithHint("Set the date format to DMY, MDY or YMD (--date-format, or the option date_format).")
	case s.Decimal == 0 && t.Category() == types.CategoryNumeric && strings.Contains(e.doubtfulNumber.Text, ","):
		return s, e.doubtfulNumber.ambiguous(column, "its comma may be a decimal mark or separate thousands").
			WithHint("Set the decimal mark to . or , (--decimal, or the option decimal).")
	}
	if s.Decimal = cmp.Or(s.Decimal, '.'); s.Order == 0 {
		s.Order = DateOrder(min(bits.TrailingZeros8(uint8(asDate&^e.ruledOut)), int(YMD)))
	}
	return s, nil
}

func (x Example) ambiguous(column, why string) *pgerr.Error {
	return pgerr.New(pgerr.DataException, "%s, line %d, column %q: %q is ambiguous, as %s", x.File, x.Line, column, x.Text, why)
}

// Type returns the narrowest usual type that loses nothing, for numbers with the given decimal mark.
func (e *Evidence) Type(decimal byte) types.Type {
	const maxPrecision, floatDigits = 38, 17
	left, shape := anyReading&^e.ruledOut, e.shapes[0]
	if cmp.Or(e.Settled().Decimal, decimal) == ',' {
		shape = e.shapes[1]
	}
	switch {
	case e.Values == 0 || left == 0:
	case left&asBool != 0:
		return types.Bool
	case left&asTime != 0:
		return types.Time
	case left&asDate != 0 && e.hasZone && e.hasLocalTime:
	case left&asDate != 0 && e.hasZone:
		return types.TimestampTZ
	case left&asDate != 0 && e.hasClock:
		return types.Timestamp
	case left&asDate != 0:
		return types.Date
	case !shape.hasPoint && !shape.scientific && !shape.tooLarge:
		return types.Int8
	case shape.scientific || shape.hasPoint && shape.significant <= floatDigits && shape.whole <= floatDigits-2:
		return types.Float8
	case shape.whole+shape.fraction <= maxPrecision:
		return types.NumericOf(maxPrecision, shape.fraction)
	}
	return types.Text
}
