package template

import "github.com/pggateway/pggateway/internal/base/types"

// counter describes a key word that is written as a number of fixed width.
type counter struct {
	// cycle is the period within which the number never falls. Two times of one cycle that have the same number
	// share the period identifies.
	cycle, identifies types.Periods
}

var counters = map[string]counter{
	"YYYY": {identifies: types.SameYear},
	"IYYY": {identifies: types.SameISOYear},
	"IW":   {types.SameISOYear, types.SameISOWeek},
	"IDDD": {types.SameISOYear, types.SameDay},
	"ID":   {types.SameISOWeek, types.SameDay},
	"D":    {types.SameSundayWeek, types.SameDay},
	"Q":    {types.SameYear, types.SameQuarter},
	"MM":   {types.SameYear, types.SameMonth},
	"WW":   {cycle: types.SameYear},
	"DDD":  {types.SameYear, types.SameDay},
	"W":    {cycle: types.SameMonth},
	"DD":   {types.SameMonth, types.SameDay},
	"HH24": {types.SameDay, types.SameHour},
	"MI":   {types.SameHour, types.SameMinute},
	"SS":   {types.SameMinute, types.SameSecond},
	"MS":   {cycle: types.SameSecond},
	"US":   {cycle: types.SameSecond},
}

var unitPeriods = map[types.Unit]types.Periods{
	types.Year: types.SameYear, types.Quarter: types.SameQuarter, types.Month: types.SameMonth, types.Day: types.SameDay,
	types.Hour: types.SameHour, types.Minute: types.SameMinute, types.Second: types.SameSecond,
}

// KeepsOrder reports whether the texts of the timestamps from first to last sort bytewise as the timestamps do, apart
// from ties. 'YYYY-MM-DD' always does, 'DD/MM/YYYY' does within a month, and 'Day' within a day.
func (t DateTime) KeepsOrder(first, last int64) bool {
	if !types.HasFourDigitYear(first) || !types.HasFourDigitYear(last) {
		return false
	}
	// Two times whose texts agree up to an item have these periods in common.
	shared := types.SharedPeriods(first, last)
	for _, item := range t.items {
		unit := item.unit()
		if item.key == "" || unit != 0 && shared.Includes(unitPeriods[unit]) {
			continue
		}
		number, isCounter := counters[item.key]
		if !isCounter || item.fill || !shared.Includes(number.cycle) {
			return false
		}
		shared |= number.identifies
	}
	return true
}
