package types

import "math"

// Nearly all the numbers and dates in files are written in the plain forms that are read here, which mean the same to
// PostgreSQL under any setting and to a reader of CSV. What these functions decline is left to the general parsers.

// PlainNumber is Digits × 10^-Fraction. Whole counts the digits that were written before the point.
type PlainNumber struct {
	Digits          int64
	Whole, Fraction int
}

// ReadPlainNumber reads a number such as 12, -7 or 0.50, of up to 18 digits besides a 0 before the point.
// It declines 007, .5, 5. and -0.
func ReadPlainNumber(s string) (n PlainNumber, ok bool) {
	const mostDigits = 18
	negative := s != "" && s[0] == '-'
	if negative {
		s = s[1:]
	}
	if len(s) > mostDigits+len("0.") || len(s) > mostDigits+len(".") && s[0] != '0' {
		return n, false
	}
	at := 0
	for ; at < len(s) && isDigit(s[at]); at++ {
		n.Digits = 10*n.Digits + int64(s[at]-'0')
	}
	n.Whole = at
	if at+1 < len(s) && s[at] == '.' {
		for at++; at+wordBytes <= len(s); at += wordBytes {
			eight, ok := readEightDigits(wordAt(s, at))
			if !ok {
				return n, false
			}
			n.Digits = 100_000_000*n.Digits + eight
		}
		for ; at < len(s) && isDigit(s[at]); at++ {
			n.Digits = 10*n.Digits + int64(s[at]-'0')
		}
		n.Fraction = at - n.Whole - 1
	}
	if at < len(s) || n.Whole == 0 || n.Whole > mostDigits || n.Whole > 1 && s[0] == '0' || negative && n.Digits == 0 {
		return n, false
	}
	if negative {
		n.Digits = -n.Digits
	}
	return n, true
}

// Double returns the nearest double, if that surely gives the number back when it is printed with as many digits.
func (n PlainNumber) Double() (value float64, ok bool) {
	const alwaysFits, almostHalf = 1e15, 0.499
	unit := float64(Pow10[n.Fraction])
	value = float64(n.Digits) / unit
	if max(n.Digits, -n.Digits) < alwaysFits {
		return value, true
	}
	// gapTo is how far the number is from a double, in units of its last digit. The fused multiplication gives what the
	// product rounds off, so the gap comes out almost exactly.
	gapTo := func(double float64) float64 {
		product := float64(double * unit)
		whole := int64(product)
		return float64(n.Digits-whole) - (product - float64(whole)) - math.FMA(double, unit, -product)
	}
	value += gapTo(value) / unit
	spacing := math.Abs(value-math.Float64frombits(math.Float64bits(value)-1)) * unit
	return value, math.Abs(gapTo(value)) < almostHalf*min(spacing, 1)
}

// readEightDigits returns the number that the bytes of a word spell, if all are digits.
func readEightDigits(word uint64) (number int64, ok bool) {
	const highNibbles = 0xf0 * lowBits
	if word&highNibbles != '0'*lowBits || (word+6*lowBits)&highNibbles != '0'*lowBits {
		return 0, false
	}
	// Each step joins neighbours: digits into pairs, pairs into fours, and those into one.
	word = (word & 0x0f0f0f0f0f0f0f0f) * (10<<8 + 1) >> 8
	word = (word & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	return int64((word & 0x0000ffff0000ffff) * (10_000<<32 + 1) >> 32), true
}

// PlainMoment is a date, and perhaps a time of day.
type PlainMoment struct {
	Days int64
	// Micros is the time of day less the zone's offset, and so may lie outside the day.
	Micros            int64
	HasClock, HasZone bool
	// HasOffset marks a zone other than UTC.
	HasOffset bool
}

// twoDigits returns the number at a place, or one too large for any field if there is none.
func twoDigits(s string, at int) int {
	if tens, ones := s[at]-'0', s[at+1]-'0'; tens < 10 && ones < 10 {
		return int(10*tens + ones)
	}
	return 10_000
}

// ReadPlainMoment reads 2024-01-31, or 2024-01-31 10:30:00 with a space or a T. The time may have up to six digits after a
// point, and then Z, +02 or +02:30.
func ReadPlainMoment(s string) (m PlainMoment, ok bool) {
	const dateLength, clockLength = len("2024-01-31"), len("2024-01-31 10:30:00")
	if len(s) < dateLength || s[4] != '-' || s[7] != '-' {
		return m, false
	}
	year := 100*twoDigits(s, 0) + twoDigits(s, 2)
	month := twoDigits(s, 5)
	day := twoDigits(s, 8)
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 28 && day > DaysInMonth(year, month) {
		return m, false
	}
	m.Days = Days(year, month, day)
	if len(s) < clockLength || s[10] != ' ' && s[10] != 'T' || s[13] != ':' || s[16] != ':' {
		return m, len(s) == dateLength
	}
	hour := twoDigits(s, 11)
	minute := twoDigits(s, 14)
	second := twoDigits(s, 17)
	m.HasClock = true
	m.Micros = int64((hour*60+minute)*60+second) * MicrosPerSecond
	s = s[clockLength:]
	if len(s) > 1 && s[0] == '.' && isDigit(s[1]) {
		var fraction int64
		at := 1
		for ; at < len(s) && at <= 6 && isDigit(s[at]); at++ {
			fraction = 10*fraction + int64(s[at]-'0')
		}
		m.Micros += fraction * Pow10[7-at]
		s = s[at:]
	}
	ok = hour < 24 && minute < 60 && second < 60 && (s == "" || m.readZone(s))
	return m, ok
}

func (m *PlainMoment) readZone(s string) bool {
	m.HasZone = true
	if len(s) < len("+02") || s[0] != '+' && s[0] != '-' {
		return s == "Z"
	}
	hours, minutes := twoDigits(s, 1), 0
	if len(s) == len("+02:30") && s[3] == ':' {
		minutes = twoDigits(s, 4)
	} else if len(s) > len("+02") {
		return false
	}
	offset := int64(hours*60+minutes) * MicrosPerMinute
	if s[0] == '-' {
		offset = -offset
	}
	m.Micros -= offset
	m.HasOffset = offset != 0
	return hours < 16 && minutes < 60
}
