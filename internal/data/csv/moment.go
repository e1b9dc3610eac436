package csv

import (
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// DateOrder is the order of a date's day, month and year where its spelling leaves that open.
type DateOrder uint8

// The orders. The zero value is none.
const (
	DMY DateOrder = iota + 1
	MDY
	YMD
)

func (o DateOrder) String() string { return [...]string{"", "DMY", "MDY", "YMD"}[o] }

// ParseDateOrder takes the order out of DMY, DD/MM/YYYY, %d.%m.%Y and the like.
func ParseDateOrder(format string) (DateOrder, error) {
	var letters string
	for _, c := range strings.ToUpper(format) {
		if strings.ContainsRune("DMY", c) && !strings.ContainsRune(letters, c) {
			letters += string(c)
		}
	}
	for order := DMY; order <= YMD; order++ {
		if order.String() == letters {
			return order, nil
		}
	}
	return 0, pgerr.New(pgerr.InvalidParameterValue, "invalid date format %q", format).
		WithHint("Give DMY, MDY or YMD, or a pattern such as DD/MM/YYYY.")
}

// moment is a date with or without a time of day, or a time alone.
type moment struct {
	// days is the date as read in each DateOrder. An entry is valid only if its order has a bit in orders.
	days                       [YMD + 1]int64
	orders                     uint8
	micros                     int64
	hasDate, hasClock, hasZone bool
	// hasOffset marks a zone other than UTC, and shortYear a year of two digits.
	hasOffset, shortYear bool
}

// anyFirstYear serves where only a date's form matters. Its hundred years include 2000, so February 29 of 00 is a date.
const anyFirstYear = 1970

const allOrders = 1<<DMY | 1<<MDY | 1<<YMD

// datePart is digits, or the name of a month.
type datePart struct {
	value, digits int
}

// readMoment parses a date, a time or both. A year of two digits is taken from the hundred years starting at firstYear.
func readMoment(s string, firstYear int) (m moment, ok bool) {
	if plain, ok := types.ReadPlainMoment(s); ok {
		m = moment{orders: allOrders, micros: plain.Micros, hasDate: true, hasClock: plain.HasClock, hasZone: plain.HasZone}
		m.days = [...]int64{DMY: plain.Days, MDY: plain.Days, YMD: plain.Days}
		m.hasOffset = plain.HasOffset
		return m, true
	}
	return readAnyMoment(s, firstYear)
}

func readAnyMoment(s string, firstYear int) (m moment, ok bool) {
	if n := countDigits(s); n > 0 && n <= 2 && strings.HasPrefix(s[n:], ":") {
		m.orders = allOrders
		return m, m.readClock(s) && !m.hasZone
	}
	var parts [3]datePart
	for i := 0; i < len(parts); {
		letters := countLetters(s)
		switch digits := countDigits(s); {
		case digits > 0 && digits <= 4:
			parts[i].value, _ = strconv.Atoi(s[:digits])
			parts[i].digits = digits
			s = s[digits:]
			i = i + 1
			if len(s) > 2 && strings.Contains("st nd rd th", s[:2]) && s[0] != ' ' && s[1] != ' ' {
				s = s[2:]
			}
		case nameIndex(types.MonthNames, s[:letters]) >= 0:
			parts[i].value = nameIndex(types.MonthNames, s[:letters]) + 1
			s = s[letters:]
			i = i + 1
		case i > 0 || nameIndex(types.DayNames, s[:letters]) < 0:
			return m, false
		default:
			s = s[letters:]
		}
		if i < len(parts) {
			rest := strings.TrimLeft(s, " ,-/.")
			// 1.2.34 is more likely a version than a date.
			if len(rest) == len(s) || i == 2 && s[0] == '.' && max(parts[0].digits, countDigits(rest)) < 4 && parts[0].digits+parts[1].digits < 4 {
				return m, false
			}
			s = rest
		}
	}
	m.hasDate = true
	m.arrange(parts, firstYear)
	return m, m.orders != 0 && (s == "" || strings.ContainsAny(s[:1], " T,") && m.readClock(strings.TrimLeft(s, " T,")))
}

func countLetters(s string) int {
	n := 0
	for n < len(s) && 'a' <= s[n]|0x20 && s[n]|0x20 <= 'z' {
		n++
	}
	return n
}

func nameIndex(names []string, word string) int {
	for i, name := range names {
		if len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return i
		}
	}
	return -1
}

// arrange finds the date that each order gives. A year of four digits at the front, or the name of
// a month, fixes the order whatever the column's is.
func (m *moment) arrange(p [3]datePart, firstYear int) {
	for order := DMY; order <= YMD; order++ {
		year := p[2]
		month := p[1]
		day := p[0]
		switch {
		case p[0].digits == 4, order == YMD && p[2].digits != 4 && p[0].digits != 0 && p[1].digits != 0:
			year, day = p[0], p[2]
		case p[0].digits == 0, order == MDY && p[1].digits != 0:
			month, day = p[0], p[1]
		case order == YMD && p[1].digits != 0:
			continue
		}
		if year.digits == 2 {
			year.value = firstYear + (year.value+100-firstYear%100)%100
		}
		if (year.digits == 2 || year.digits == 4) && year.value > 0 && month.digits <= 2 && day.digits > 0 && day.digits <= 2 &&
			types.ValidDate(year.value, month.value, day.value) {
			m.days[order] = types.Days(year.value, month.value, day.value)
			m.orders = m.orders | 1<<order
			m.shortYear = year.digits == 2
		}
	}
}

func (m *moment) readClock(s string) bool {
	var fields [3]int64
	for i := range fields {
		digits := countDigits(s)
		if digits != 2 && (i > 0 || digits != 1) {
			return false
		}
		fields[i], _ = strconv.ParseInt(s[:digits], 10, 64)
		var more bool
		s, more = strings.CutPrefix(s[digits:], ":")
		if !more && i == 0 || more && i == 2 {
			return false
		}
		if !more {
			break
		}
	}
	if s != "" && (s[0] == '.' || s[0] == ',') {
		digits := countDigits(s[1:])
		// Digits past the microsecond would be lost.
		if digits == 0 || strings.Trim(s[1+min(digits, 6):1+digits], "0") != "" {
			return false
		}
		m.micros, _ = strconv.ParseInt((s[1:1+digits] + "00000")[:6], 10, 64)
		s = s[1+digits:]
	}
	s = strings.ToUpper(strings.TrimLeft(s, " \u202f"))
	if strings.HasPrefix(s, "AM") || strings.HasPrefix(s, "PM") {
		if fields[0] > 12 {
			return false
		}
		fields[0] %= 12
		if s[0] == 'P' {
			fields[0] += 12
		}
		s = strings.TrimSpace(s[2:])
	}
	m.hasClock = true
	m.micros = m.micros + ((fields[0]*60+fields[1])*60+fields[2])*types.MicrosPerSecond
	return fields[0] < 24 && fields[1] < 60 && fields[2] < 60 && (s == "" || m.readZone(s))
}

func (m *moment) readZone(s string) bool {
	m.hasZone = true
	s = strings.TrimPrefix(strings.TrimPrefix(s, "UTC"), "GMT")
	if s == "" || s == "Z" {
		return true
	}
	digits := strings.Replace(s[1:], ":", "", 1)
	if len(digits) == 2 {
		digits += "00"
	}
	n, _ := strconv.ParseInt(digits, 10, 64)
	offset := (n/100*60 + n%100) * types.MicrosPerMinute
	if s[0] == '-' {
		offset = -offset
	}
	m.micros -= offset
	m.hasOffset = offset != 0
	return (s[0] == '+' || s[0] == '-') && len(digits) == 4 && countDigits(digits) == 4 && n < 1600 && n%100 < 60
}
