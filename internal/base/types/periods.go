package types

// Periods is a set of kinds of calendar period. Each constant includes the longer kinds that its periods lie within.
type Periods uint16

// The kinds of period.
const (
	SameISOYear    Periods = 1 << 0
	SameISOWeek            = 1<<1 | SameISOYear
	SameSundayWeek Periods = 1 << 2
	SameYear       Periods = 1 << 3
	SameQuarter            = 1<<4 | SameYear
	SameMonth              = 1<<5 | SameQuarter
	SameDay                = 1<<6 | SameMonth | SameISOWeek | SameSundayWeek
	SameHour               = 1<<7 | SameDay
	SameMinute             = 1<<8 | SameHour
	SameSecond             = 1<<9 | SameMinute
)

// Includes reports whether the set has all of another's kinds.
func (p Periods) Includes(other Periods) bool { return p&other == other }

// SharedPeriods returns the kinds of period of which one holds both of two finite timestamps.
func SharedPeriods(a, b int64) (shared Periods) {
	note := func(same bool, kinds Periods) {
		if same {
			shared |= kinds
		}
	}
	note(FloorDiv(a, MicrosPerSecond) == FloorDiv(b, MicrosPerSecond), SameSecond)
	note(FloorDiv(a, MicrosPerMinute) == FloorDiv(b, MicrosPerMinute), SameMinute)
	note(FloorDiv(a, MicrosPerHour) == FloorDiv(b, MicrosPerHour), SameHour)
	first, second := FloorDiv(a, MicrosPerDay), FloorDiv(b, MicrosPerDay)
	if first == second {
		return shared | SameDay
	}
	firstYear, firstMonth, _ := Civil(first)
	secondYear, secondMonth, _ := Civil(second)
	note(firstYear == secondYear, SameYear)
	note(firstYear == secondYear && (firstMonth-1)/3 == (secondMonth-1)/3, SameQuarter)
	note(firstYear == secondYear && firstMonth == secondMonth, SameMonth)
	firstYear, firstWeek := ISOWeek(first)
	secondYear, secondWeek := ISOWeek(second)
	note(firstYear == secondYear, SameISOYear)
	note(firstYear == secondYear && firstWeek == secondWeek, SameISOWeek)
	note(first-int64(Weekday(first)) == second-int64(Weekday(second)), SameSundayWeek)
	return shared
}

// HasFourDigitYear reports whether a timestamp's year and its ISO year are both from 1 to 9999.
func HasFourDigitYear(timestamp int64) bool {
	days := FloorDiv(timestamp, MicrosPerDay)
	return days >= Days(1, 1, 1) && days <= Days(9999, 12, 31)
}
