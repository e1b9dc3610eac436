package types

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/pgerr"
)

// The faults that the parsers of dates and intervals find. Their callers add the type and text.
var (
	errBadFormat  = errors.New("bad format")
	errFieldRange = errors.New("field out of range")
	errMonthOrDay = errors.New("month or day out of range")
	errZoneRange  = errors.New("zone displacement out of range")
)

// moment gathers the fields of a date, a time or both, in whatever order they come.
type moment struct {
	style    *Style
	timeOnly bool

	// numbers are the date's numeric fields as written; their meaning depends on one another.
	numbers   [3]string
	count     int
	textMonth int
	days      int64
	hasDays   bool
	bc        bool

	micros   int64
	hasTime  bool
	meridiem string
	zone     *time.Location
	offset   int
	hasZone  bool
}

func parseDateTime(t Type, text string, style *Style) (int64, error) {
	s := strings.ToLower(trimSpace(text))
	m := moment{style: style, timeOnly: t.Kind == KindTime || t.Kind == KindTimeTZ}
	if rest, negative := cutSign(s); rest == "infinity" && !m.timeOnly {
		infinity := InfiniteTimestamp
		if t.Kind == KindDate {
			infinity = InfiniteDate
		}
		if negative {
			return -infinity - 1, nil
		}
		return infinity, nil
	}
	var value int64
	err := m.scan(s)
	if err == nil {
		value, err = m.value(t.Kind)
	}
	if err != nil {
		return 0, describeDateTimeFault(err, t, text)
	}
	return value, nil
}

func describeDateTimeFault(err error, t Type, text string) error {
	overflow := pgerr.New(pgerr.DatetimeFieldOverflow, "date/time field value out of range: \"%s\"", text)
	switch err {
	case errBadFormat:
		name := strings.TrimSuffix(t.WithoutMod().String(), " without time zone")
		return pgerr.New(pgerr.InvalidDatetimeFormat, "invalid input syntax for type %s: \"%s\"", name, text)
	case errFieldRange:
		return overflow
	case errMonthOrDay:
		return overflow.WithHint(`Perhaps you need a different "datestyle" setting.`)
	case errZoneRange:
		return pgerr.New(pgerr.InvalidTimeZoneDisplacement, "time zone displacement out of range: \"%s\"", text)
	case ErrDateRange, ErrTimestampRange:
		return pgerr.New(pgerr.DatetimeFieldOverflow, "%v: \"%s\"", err, text)
	}
	return err
}

func (m *moment) dateComplete() bool {
	return m.hasDays || m.count == 3 || m.count == 2 && m.textMonth != 0
}

func (m *moment) scan(text string) (err error) {
	for s := text; s != "" && err == nil; {
		switch c := s[0]; {
		case isDigit(c):
			s, err = m.number(s, s != text && strings.IndexByte("-/", text[len(text)-len(s)-1]) >= 0)
		case isLetter(c):
			s, err = m.word(s)
		case c == '+' || c == '-' && (m.dateComplete() || m.hasTime && (m.timeOnly || m.count > 0)):
			var ok bool
			if m.offset, s, ok = cutOffset(s[:1] + trimLeftSpace(s[1:])); !ok || m.hasZone {
				return errBadFormat
			}
			if m.hasZone = true; max(m.offset, -m.offset) >= 16*3600 {
				return errZoneRange
			}
		case isSpace(c) || strings.IndexByte(",-/.\"_", c) >= 0 || c == ':' && m.dateComplete() && !m.hasTime:
			s = s[1:]
		default:
			return errBadFormat
		}
	}
	return err
}

// number reads digits. Those that are joined to a date and end it may have a colon after them, as in
// 10/Oct/2000:13:55.
func (m *moment) number(s string, joined bool) (string, error) {
	digits, rest := cutDigits(s)
	endsDate := joined && !m.dateComplete() && m.count+min(m.textMonth, 1) == 2
	first := m.count == 0 && m.textMonth == 0 && !m.hasDays
	switch {
	case strings.HasPrefix(rest, ":") && !endsDate:
		return m.clock(s)
	case (len(digits) == 4 || len(digits) == 6) && (m.dateComplete() || m.timeOnly && first && !strings.HasPrefix(rest, "-")):
		return m.clock(digits[:2] + ":" + digits[2:4] + ":" + (digits[4:] + "00")[:2] + rest)
	case m.dateComplete():
		return "", errBadFormat
	case first && len(digits) >= 6 && !strings.HasPrefix(rest, "-"):
		n := len(digits)
		m.numbers, m.count = [3]string{strconv.Itoa(fullYear(digits[:n-4])), digits[n-4 : n-2], digits[n-2:]}, 3
	default:
		m.numbers[m.count] = digits
		m.count++
	}
	return rest, nil
}

func fullYear(digits string) int {
	year := atoi(digits)
	switch {
	case len(digits) > 2:
		return year
	case year < 70:
		return year + 2000
	}
	return year + 1900
}

func (m *moment) clock(s string) (string, error) {
	micros, rest, err := cutClock(s, false)
	switch {
	case err != nil:
		return "", err
	case m.hasTime:
		return "", errBadFormat
	case micros > MicrosPerDay:
		return "", errFieldRange
	}
	m.micros, m.hasTime = micros, true
	return rest, nil
}

// cutClock reads h:m[:s[.f]]. Two fields are minutes and seconds if they have a fraction, or if
// the caller says so.
func cutClock(s string, minutesFirst bool) (micros int64, rest string, err error) {
	var fields [3]int
	count := 0
	for {
		var digits string
		digits, s = cutDigits(s)
		fields[count] = atoi(digits)
		if count++; count == len(fields) || !strings.HasPrefix(s, ":") {
			break
		}
		s = s[1:]
	}
	if strings.HasPrefix(s, ".") {
		digits, rest := cutDigits(s[1:])
		fraction, _ := strconv.ParseFloat(s[:1+len(digits)], 64) // A lone point counts as zero.
		micros, s, minutesFirst = int64(math.RoundToEven(fraction*1e6)), rest, true
	}
	if count == 2 && minutesFirst {
		fields = [3]int{0, fields[0], fields[1]}
	}
	if fields[0] >= int(math.MaxInt64/MicrosPerHour) || fields[1] > 59 || fields[2] > 60 {
		return 0, "", errFieldRange
	}
	return micros + int64(fields[0]*3600+fields[1]*60+fields[2])*MicrosPerSecond, s, nil
}

var longAbbreviations = map[string]string{"sept": "sep", "tues": "tue", "weds": "wed", "thur": "thu", "thurs": "thu"}

// nameIndex finds a lower-case month or day name, whole or abbreviated, counting from 1.
func nameIndex(names []string, word string) int {
	for i, name := range names {
		if strings.EqualFold(name, word) || strings.EqualFold(name[:3], cmp.Or(longAbbreviations[word], word)) {
			return i + 1
		}
	}
	return 0
}

func (m *moment) word(s string) (string, error) {
	word, rest := cutLetters(s)
	switch word {
	case "t", "at", "on", "ad":
	case "bc":
		m.bc = true
	case "am", "pm":
		m.meridiem = word
	case "allballs":
		m.hasTime, m.hasZone = true, true
	case "epoch":
		m.hasDays, m.hasZone = true, true
	case "now", "today", "tomorrow", "yesterday":
		now := m.style.now()
		local := ToLocal(m.style.Location(), now)
		m.days, m.hasDays = FloorDiv(local, MicrosPerDay)+map[string]int64{"tomorrow": 1, "yesterday": -1}[word], true
		if word == "now" {
			m.micros, m.hasTime = FloorMod(local, MicrosPerDay), true
			m.offset, m.hasZone = Offset(m.style.Location(), now), true
		}
	default:
		if month := nameIndex(MonthNames, word); month != 0 && m.textMonth == 0 {
			m.textMonth = month
		} else if nameIndex(DayNames, word) == 0 {
			return m.zoneName(s)
		}
	}
	return rest, nil
}

func (m *moment) zoneName(s string) (string, error) {
	name, rest, _ := strings.Cut(s, " ")
	zone, err := LookupZone(name)
	if m.hasZone || err != nil && !strings.Contains(name, "/") {
		return "", errBadFormat
	}
	m.zone, m.hasZone = zone, true
	return rest, err
}

func (m *moment) resolveDate() error {
	if m.hasDays {
		return nil
	}
	if !m.dateComplete() || m.count == 3 && m.textMonth != 0 {
		return errBadFormat
	}
	order, n := m.style.orDefault().DateOrder, m.numbers
	yearFirst := len(n[0]) > 2 || order == YMD && len(n[m.count-1]) <= 2
	yearText, month, day := n[2], atoi(n[0]), atoi(n[1])
	switch {
	case m.textMonth != 0 && yearFirst:
		yearText, month, day = n[0], m.textMonth, atoi(n[1])
	case m.textMonth != 0:
		yearText, month, day = n[1], m.textMonth, atoi(n[0])
	case yearFirst:
		yearText, month, day = n[0], atoi(n[1]), atoi(n[2])
	case order == DMY:
		month, day = day, month
	}
	year := fullYear(yearText)
	if year == 0 {
		return errFieldRange
	}
	if m.bc {
		year = 1 - atoi(yearText)
	}
	switch {
	case month < 1 || month > 12 || day < 1 || day > 31:
		return errMonthOrDay
	case day > DaysInMonth(year, month):
		return errFieldRange
	case !ValidDate(year, month, day):
		return ErrDateRange
	}
	m.days = Days(year, month, day)
	return nil
}

func (m *moment) value(kind Kind) (int64, error) {
	if m.meridiem != "" {
		if m.micros >= 13*MicrosPerHour {
			return 0, errFieldRange
		}
		if m.micros %= 12 * MicrosPerHour; m.meridiem == "pm" {
			m.micros += 12 * MicrosPerHour
		}
	}
	if m.timeOnly && m.count == 0 {
		m.days, m.hasDays = FloorDiv(m.style.now(), MicrosPerDay), true
	}
	switch err := m.resolveDate(); {
	case err == ErrDateRange && kind != KindDate:
		return 0, ErrTimestampRange
	case err != nil:
		return 0, err
	case m.timeOnly && !m.hasTime:
		return 0, errBadFormat
	case kind == KindDate:
		return m.days, nil
	case kind == KindTime:
		return m.micros, nil
	}
	local, err := Join(m.days, m.micros)
	if err != nil || kind == KindTimestamp {
		return local, err
	}
	instant := local - int64(m.offset)*MicrosPerSecond
	if m.zone != nil {
		instant = FromLocal(m.zone, local)
	} else if !m.hasZone {
		instant = FromLocal(m.style.Location(), local)
	}
	if kind == KindTimeTZ {
		return PackTimeTZ(m.micros, int((local-instant)/MicrosPerSecond)), nil
	}
	return Join(0, instant)
}
