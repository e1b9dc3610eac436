package types

// Nearly all the numbers and dates in files are written in the plain forms that are read here, which mean the same to
// PostgreSQL under any setting and to a reader of CSV. What these functions decline is left to the general parsers.

// PlainNumber is Digits × 10^-Fraction. Whole counts the digits that were written before the point.
type PlainNumber struct {
	Digits          int64
	Whole, Fraction int
}

// ReadPlainNumber reads a number such as 12, -7 or 0.50, of up to 18 digits. It declines 007, .5, 5. and -0.
func ReadPlainNumber(s string) (n PlainNumber, ok bool) {
	const mostDigits = 18
	negative := s != "" && s[0] == '-'
	if negative {
		s = s[1:]
	}
	if len(s) > mostDigits+1 {
		return n, false
	}
	at := 0
	for ; at < len(s) && isDigit(s[at]); at++ {
		n.Digits = 10*n.Digits + int64(s[at]-'0')
	}
	n.Whole = at
	if at+1 < len(s) && s[at] == '.' {
		for at++; at < len(s) && isDigit(s[at]); at++ {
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
