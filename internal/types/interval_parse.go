package types

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/pgerr"
)

// intervalSum adds up the fields of an interval's text.
type intervalSum struct {
	months, days, micros int64
	// seen has a bit for each Unit, as none may come twice.
	seen uint
}

func parseInterval(t Type, text string) (Duration, error) {
	s := strings.ToLower(trimSpace(text))
	var sum intervalSum
	var err error
	switch {
	case s == "infinity" || s == "+infinity":
		return InfiniteDuration, nil
	case s == "-infinity":
		return NegativeInfiniteDuration, nil
	case strings.HasPrefix(s, "p"):
		err = sum.readISO(s[1:])
	default:
		err = sum.read(s, t)
	}
	switch {
	case err == errBadFormat || err == nil && sum.seen == 0:
		return Duration{}, describeDateTimeFault(errBadFormat, t, text)
	case err != nil || int64(int32(sum.days)) != sum.days:
		return Duration{}, pgerr.New(pgerr.IntervalFieldOverflow, "interval field value out of range: \"%s\"", text)
	}
	return NewDuration(sum.months, sum.days, sum.micros)
}

// NewDuration returns a finite interval, or an error if a field is out of range.
func NewDuration(months, days, micros int64) (Duration, error) {
	d := Duration{int32(months), int32(days), micros}
	if int64(d.Months) != months || int64(d.Days) != days || d.Infinite() != 0 {
		return Duration{}, ErrIntervalRange
	}
	return d, nil
}

func intervalTokens(s string) (tokens []string) {
	for {
		if s = strings.TrimLeft(s, " \t\n\r,@"); s == "" {
			return tokens
		}
		token, rest := cutLetters(s)
		if token == "" {
			body := s[1:]
			if s[0] == '+' || s[0] == '-' {
				body = trimLeftSpace(body)
			}
			rest = strings.TrimLeft(body, "0123456789.:-")
			token = s[:1] + body[:len(body)-len(rest)]
		}
		tokens, s = append(tokens, token), rest
	}
}

// read takes the tokens from the right, so that each number's unit is known when it is met.
func (sum *intervalSum) read(s string, t Type) error {
	s, ago := strings.CutSuffix(s, " ago")
	unit, named := t.smallestUnit(), false
	for _, token := range slices.Backward(intervalTokens(s)) {
		body, negative := cutSign(token)
		var err error
		switch {
		case isLetter(token[0]):
			if unit = UnitByName(token); unit == 0 || unit == Quarter || named {
				return errBadFormat
			}
		case strings.Contains(body, ":"):
			fields, _ := t.intervalMod()
			err, unit = sum.addClock(body, negative, fields == fieldMinute|fieldSecond), Day
		case strings.Contains(body, "-"):
			years, months, _ := strings.Cut(body, "-")
			if err = sum.add(years, negative, Year); err == nil {
				err = sum.add(months, negative, Month)
			}
			if err == nil && atoi(months) > 11 {
				err = errFieldRange
			}
		default:
			if err = sum.add(body, negative, unit); unit == Hour {
				unit = Day
			}
		}
		if named = isLetter(token[0]); err != nil {
			return err
		}
	}
	if named {
		return errBadFormat
	}
	if ago {
		sum.months, sum.days, sum.micros = -sum.months, -sum.days, -sum.micros
	}
	return nil
}

func (sum *intervalSum) readISO(s string) error {
	units := map[byte]Unit{'y': Year, 'm': Month, 'w': Week, 'd': Day}
	for s != "" {
		if s[0] == 't' {
			s, units = s[1:], map[byte]Unit{'h': Hour, 'm': Minute, 's': Second}
			continue
		}
		body, negative := cutSign(s)
		rest := strings.TrimLeft(body, "0123456789.")
		if rest == "" || units[rest[0]] == 0 {
			return errBadFormat
		}
		if err := sum.add(body[:len(body)-len(rest)], negative, units[rest[0]]); err != nil {
			return err
		}
		s = rest[1:]
	}
	return nil
}

func (sum *intervalSum) mark(units uint) error {
	if sum.seen&units != 0 {
		return errBadFormat
	}
	sum.seen |= units
	return nil
}

func (sum *intervalSum) addClock(s string, negative, minutesFirst bool) error {
	micros, rest, err := cutClock(s, minutesFirst)
	if err != nil {
		return err
	}
	if rest != "" {
		return errBadFormat
	}
	if negative {
		micros = -micros
	}
	if err := addChecked(&sum.micros, micros, 1); err != nil {
		return err
	}
	return sum.mark(1<<Hour | 1<<Minute | 1<<Second)
}

func addChecked(total *int64, n, factor int64) error {
	product, ok := MulInt64(n, factor)
	sum := *total + product
	if !ok || (*total^sum)&(product^sum) < 0 {
		return errFieldRange
	}
	*total = sum
	return nil
}

// add counts a number of a unit. A fraction of a year becomes whole months; any other spills
// into days and then into microseconds.
func (sum *intervalSum) add(number string, negative bool, unit Unit) error {
	digits, rest := cutDigits(number)
	fraction, err := strconv.ParseFloat("0"+rest, 64)
	if err != nil || number == "" || number == "." {
		return errBadFormat
	}
	whole, err := strconv.ParseInt("0"+digits, 10, 64)
	if err != nil {
		return errFieldRange
	}
	if negative {
		whole, fraction = -whole, -fraction
	}
	one := unit.Length()
	if addChecked(&sum.months, whole, int64(one.Months)) != nil || addChecked(&sum.days, whole, int64(one.Days)) != nil ||
		addChecked(&sum.micros, whole, one.Micros) != nil {
		return errFieldRange
	}
	micros := fraction * float64(one.Micros)
	if unit >= Year {
		sum.months += int64(math.RoundToEven(fraction * float64(one.Months)))
	} else if unit >= Day {
		days, part := math.Modf(fraction * float64(30*one.Months+one.Days))
		sum.days, micros = sum.days+int64(days), part*float64(MicrosPerDay)
	}
	if err := addChecked(&sum.micros, int64(math.RoundToEven(micros)), 1); err != nil {
		return err
	}
	return sum.mark(1 << unit)
}
