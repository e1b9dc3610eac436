package types

import "strings"

// Unit is a unit of time, as intervals, extract and date_trunc name it.
type Unit uint8

// The units, smallest first.
const (
	Microsecond Unit = iota + 1
	Millisecond
	Second
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
	Decade
	Century
	Millennium
)

var unitsByName = func() map[string]Unit {
	units := map[string]Unit{}
	for unit, names := range map[Unit]string{
		Microsecond: "us usec usecs usecond useconds microsecond microseconds",
		Millisecond: "ms msec msecs msecond mseconds millisecond milliseconds",
		Second:      "s sec secs second seconds",
		Minute:      "m min mins minute minutes",
		Hour:        "h hr hrs hour hours",
		Day:         "d day days",
		Week:        "w week weeks",
		Month:       "mon mons month months",
		Quarter:     "qtr quarter",
		Year:        "y yr yrs year years",
		Decade:      "dec decs decade decades",
		Century:     "c cent century centuries",
		Millennium:  "mil mils millennium millenniums millennia",
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	return units
}()

// UnitByName returns the unit with a lower-case name, or 0.
func UnitByName(name string) Unit { return unitsByName[name] }

// Length returns the unit as an interval.
func (u Unit) Length() Duration {
	return [...]Duration{
		Microsecond: {Micros: 1}, Millisecond: {Micros: 1000}, Second: {Micros: MicrosPerSecond},
		Minute: {Micros: MicrosPerMinute}, Hour: {Micros: MicrosPerHour}, Day: {Days: 1}, Week: {Days: 7},
		Month: {Months: 1}, Quarter: {Months: 3}, Year: {Months: 12}, Decade: {Months: 120},
		Century: {Months: 1200}, Millennium: {Months: 12000},
	}[u]
}

// smallestUnit returns the last field that an interval type declares.
func (t Type) smallestUnit() Unit {
	switch fields, _ := t.intervalMod(); {
	case fields&fieldSecond != 0:
		return Second
	case fields&fieldMinute != 0:
		return Minute
	case fields&fieldHour != 0:
		return Hour
	case fields&fieldDay != 0:
		return Day
	case fields&fieldMonth != 0:
		return Month
	}
	return Year
}
