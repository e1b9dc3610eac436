package csv

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
)

// readings is a set of ways to read a column, as bits. The bit for dates in a given DateOrder is 1 << that order.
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
	// Values counts the values that are not NULL, though not all of those after the first 200. Typed counts those among
	// the first 200 that could be other than text.
	Values, Typed int
	// Spoiler is the value that ruled out the last type other than text.
	Spoiler  Example
	ruledOut readings
	// doubtfulDate and doubtfulNumber are the first values that the readings disagree on.
	doubtfulDate, doubtfulNumber Example
	// commaNumber is the first number that needs a decimal comma, and shortYear the first date with a year of two digits.
	commaNumber, shortYear Example
	// isMarkedNumber says that the file itself marks the values as numbers.
	isMarkedNumber bool

	// shapes describes the numbers as read with a decimal point, and then as read with a decimal comma.
	shapes            [2]numberShape
	hasClock, hasZone bool
	hasLocalTime      bool
}

// Example is a value and where it stands.
type Example struct {
	Text, File string
	Line       int
}

// numberShape sums up the numbers of a column. Each flag is set if any of them has it.
type numberShape struct {
	whole, fraction, significant int
	// fractionLengths has a bit for each number of digits that some fraction has.
	fractionLengths                    uint64
	hasDigits, hasPoint, scientific    bool
	codeLike, onlyQuantity, endsInZero bool
	exceedsInteger, exceedsDouble      bool
}

func shapeOf(n *number) numberShape {
	shape := numberShape{
		whole: n.whole, fraction: n.fraction, significant: n.significant,
		hasDigits: n.whole+n.fraction > 0, hasPoint: n.hasPoint, scientific: n.scientific,
		codeLike: n.codeLike, onlyQuantity: n.onlyQuantity, endsInZero: n.endsInZero, exceedsDouble: !n.fitsFloat(64),
	}
	if n.hasPoint {
		shape.fractionLengths = 1 << min(n.fraction, 63)
	}
	return shape
}

func (s *numberShape) merge(o *numberShape) {
	s.whole = max(s.whole, o.whole)
	s.fraction = max(s.fraction, o.fraction)
	s.significant = max(s.significant, o.significant)
	s.fractionLengths |= o.fractionLengths
	s.hasDigits = s.hasDigits || o.hasDigits
	s.hasPoint = s.hasPoint || o.hasPoint
	s.scientific = s.scientific || o.scientific
	s.codeLike = s.codeLike || o.codeLike
	s.onlyQuantity = s.onlyQuantity || o.onlyQuantity
	s.endsInZero = s.endsInZero || o.endsInZero
	s.exceedsInteger = s.exceedsInteger || o.exceedsInteger
	s.exceedsDouble = s.exceedsDouble || o.exceedsDouble
}

// isRagged reports whether the fractions differ in length.
func (s *numberShape) isRagged() bool { return bits.OnesCount64(s.fractionLengths) > 1 }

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

// readings returns those that fit every value. With no values there are none.
func (e *Evidence) readings() readings {
	if e.Values == 0 {
		return 0
	}
	return anyReading &^ e.ruledOut
}

// ObserveNumber takes in a value that its file marks as a number, and writes with a decimal point.
func (e *Evidence) ObserveNumber(text string, line int) {
	e.isMarkedNumber = true
	e.observe(text, line, asPointNumber)
}

// Observe takes in one cell.
func (e *Evidence) Observe(text string, line int) { e.observe(text, line, anyReading) }

// ObserveString takes in a value that its file marks as a string, which may yet be a date or a time.
func (e *Evidence) ObserveString(text string, line int) { e.observe(text, line, asDate|asTime) }

func (e *Evidence) observe(text string, line int, allowed readings) {
	if e.Values > triedFully && (e.IsText() || e.expects(text, allowed)) {
		return
	}
	e.examine(text, line, allowed)
}

// expects reports whether text is a plain number or date that says nothing new of the column.
func (e *Evidence) expects(text string, allowed readings) bool {
	left := anyReading &^ e.ruledOut
	if left&^(allowed&asDate) == 0 {
		m, ok := types.ReadPlainMoment(text)
		return ok && (!m.HasClock || e.hasClock && (m.HasZone && e.hasZone || !m.HasZone && e.hasLocalTime))
	}
	n, ok := types.ReadPlainNumber(text)
	switch {
	case !ok || left&^(allowed&asNumber) != 0:
		return false
	case left == asPointNumber:
		return e.shapes[0].covers(n, text)
	}
	return n.Fraction == 0 && left == asNumber && e.shapes[0].covers(n, text) && e.shapes[1].covers(n, text)
}

// covers reports whether a plain number, written as text, would leave the shape as it is.
func (s *numberShape) covers(n types.PlainNumber, text string) bool {
	digits := n.Whole + n.Fraction
	for digits > s.significant && max(n.Digits, -n.Digits) < types.Pow10[digits-1] {
		digits-- // A leading zero is not significant.
	}
	fitsDouble := digits <= digitsOfDouble
	if !fitsDouble {
		_, fitsDouble = n.Double()
	}
	hasLongFraction := n.Fraction > 1
	return s.hasDigits && n.Whole <= s.whole && digits <= s.significant && (s.exceedsDouble || fitsDouble) &&
		(n.Fraction == 0 || s.fractionLengths&(1<<n.Fraction) != 0) &&
		(s.onlyQuantity || n.Digits >= 0 && (!hasLongFraction || text[len(text)-n.Fraction] != '0')) &&
		(s.endsInZero || !hasLongFraction || text[len(text)-1] != '0')
}

// The first values are tried every way, to tell a column of text from one with a stray word in it.
const triedFully = 200

func (e *Evidence) examine(text string, line int, allowed readings) {
	text = strings.TrimSpace(text)
	if IsNullWord(text) {
		return
	}
	e.Values++
	if e.Values > triedFully {
		allowed &^= e.ruledOut
	}
	fits := e.try(text, line, allowed)
	if fits != 0 && e.Values <= triedFully {
		e.Typed++
	}
	e.ruledOut |= anyReading &^ fits
	if e.IsText() && e.Spoiler.Text == "" {
		e.Spoiler = Example{Text: strings.Clone(text), Line: line}
	}
}

// IsMostlyTyped reports whether a column is text only because of a few values.
func (e *Evidence) IsMostlyTyped() bool { return e.IsText() && 2*e.Typed > min(e.Values, triedFully) }

// HasWholeDigits reports whether the longest of a column's numbers has exactly n digits before its decimal mark.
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
			shape := shapeOf(&n)
			if n.scientific || n.whole >= 19 {
				_, notInteger := strconv.ParseInt(n.plain, 10, 64)
				if _, notFloat := strconv.ParseFloat(n.plain, 64); notFloat != nil {
					continue
				}
				shape.exceedsInteger = notInteger != nil
			}
			e.shapes[i].merge(&shape)
			fits, plain[i] = fits|asPointNumber<<i, n.plain
		}
	}
	if fits == asNumber && plain[0] != plain[1] && e.doubtfulNumber.Text == "" {
		e.doubtfulNumber = Example{Text: strings.Clone(text), Line: line}
	}
	if fits == asCommaNumber && e.commaNumber.Text == "" {
		e.commaNumber = Example{Text: strings.Clone(text), Line: line}
	}
	if fits != 0 || allowed&(asDate|asTime) == 0 {
		return fits
	}
	m, ok := readMoment(text, anyFirstYear)
	if !ok {
		return 0
	}
	if !m.hasDate {
		return asTime
	}
	e.hasClock = e.hasClock || m.hasClock
	e.hasZone = e.hasZone || m.hasZone
	e.hasLocalTime = e.hasLocalTime || m.hasClock && !m.hasZone
	for order, first := DMY, bits.TrailingZeros8(m.orders); order <= YMD && e.doubtfulDate.Text == ""; order++ {
		if m.orders&(1<<order) != 0 && m.days[order] != m.days[first] {
			e.doubtfulDate = Example{Text: strings.Clone(text), Line: line}
		}
	}
	if m.shortYear && e.shortYear.Text == "" {
		e.shortYear = Example{Text: strings.Clone(text), Line: line}
	}
	return readings(m.orders)
}

func (x *Example) takeFirst(later Example, file string) {
	if x.Text == "" && later.Text != "" {
		*x = Example{Text: later.Text, File: file, Line: later.Line}
	}
}

// Merge takes in the same column's evidence from a file.
func (e *Evidence) Merge(other *Evidence, file string) {
	e.Spoiler.takeFirst(other.Spoiler, file)
	e.doubtfulDate.takeFirst(other.doubtfulDate, file)
	e.doubtfulNumber.takeFirst(other.doubtfulNumber, file)
	e.commaNumber.takeFirst(other.commaNumber, file)
	e.shortYear.takeFirst(other.shortYear, file)
	e.Values = e.Values + other.Values
	e.Typed = e.Typed + other.Typed
	e.ruledOut = e.ruledOut | other.ruledOut
	e.shapes[0].merge(&other.shapes[0])
	e.shapes[1].merge(&other.shapes[1])
	e.isMarkedNumber = e.isMarkedNumber || other.isMarkedNumber
	e.hasClock = e.hasClock || other.hasClock
	e.hasZone = e.hasZone || other.hasZone
	e.hasLocalTime = e.hasLocalTime || other.hasLocalTime
}
