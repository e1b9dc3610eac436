package function

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pggateway/pggateway/internal/base/types"
)

// awkwardTimes are instants near a change of a zone's clocks, or the end of a month or a year.
var awkwardTimes = []struct{ zone, instant string }{
	{"UTC", "2024-12-31 23:00Z"},
	{"UTC", "2024-01-30 23:00Z"},
	{"UTC", "0001-01-01 00:00Z"},
	{"UTC", "9999-12-31 23:00Z"},
	{"America/New_York", "2024-03-10 07:00Z"},
	{"America/New_York", "2024-11-03 06:00Z"},
	{"America/New_York", "2024-10-03 06:00Z"},
	{"America/New_York", "2404-11-07 06:00Z"},
	{"America/St_Johns", "2009-11-01 02:31Z"},
	{"America/Sao_Paulo", "2017-10-15 03:00Z"},
	{"America/Havana", "2024-11-03 05:00Z"},
	{"Australia/Lord_Howe", "2024-04-06 15:00Z"},
	{"Pacific/Apia", "2011-12-30 10:00Z"},
	{"America/Sitka", "1867-10-19 00:31Z"},
	{"Europe/Moscow", "2011-03-26 23:00Z"},
}

var timeWords = []any{
	"year", "quarter", "month", "week", "day", "hour", "minute", "second", "milliseconds", "dow", "isodow", "doy", "isoyear", "julian",
	"epoch", "decade", "timezone", "YYYY-MM-DD", "YYYY-MM", "YYYYMMDD HH24:MI:SS.US", "IYYY-IW", "YYYY-IW", "IYYY-MM", "DD/MM/YYYY",
	"YYYY-DD", "YYYY-Q", "FMDD", "Mon YYYY", "Day", "D HH24", "HH24:MI", "HH12:MI", "YYYY-WW DD", "YYYY-MM-DD OF", "MSK", "",
}

// draw returns a value of a type. Times are near an instant, and up to spread microseconds from it.
func draw(random *rand.Rand, of types.Type, samples []any, zone string, instant, spread int64) any {
	near := instant + random.Int64N(2*spread) - spread
	if random.IntN(2) == 0 {
		near -= types.FloorMod(near, 30*types.MicrosPerMinute) + random.Int64N(2)
	}
	switch {
	case random.IntN(20) == 0:
	case of.IsTimestamp():
		return near
	case of.Kind == types.KindDate:
		return types.FloorDiv(near, types.MicrosPerDay)
	case of.Kind == types.KindText && random.IntN(3) == 0:
		return zone
	case of.Kind == types.KindText:
		return timeWords[random.IntN(len(timeWords))]
	case of.Kind == types.KindFloat8:
		return random.NormFloat64()
	case of.IsInteger():
		return random.Int64N(40) - 10
	case of.Kind == types.KindNumeric:
		return types.NewDecimal(random.Int64N(40)-10, random.IntN(2)).Add(types.NewDecimal(random.Int64N(2), 10*random.IntN(3)))
	}
	return samples[random.IntN(len(samples))]
}

func TestResultsLieWithinTheRangeThatAFunctionDeclares(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	spreads := []time.Duration{time.Minute, 2 * time.Hour, 30 * time.Hour, 100 * time.Hour, 2000 * time.Hour}
	for _, c := range trials(t, Scalar) {
		if c.Over == nil {
			continue
		}
		known := 0
		for range 600 {
			when := awkwardTimes[random.IntN(len(awkwardTimes))]
			zone, _ := types.LoadZone(when.zone)
			instant, _ := types.ParseText(types.TimestampTZ, when.instant, nil)
			spread := spreads[random.IntN(len(spreads))].Microseconds()
			c.call.Env = &zonedEnv{types.Style{Zone: zone}}
			values := make([][]any, len(c.samples))
			ranges := make([]Range, len(c.samples))
			for i, of := range c.call.Args {
				count := 12
				if of.Kind == types.KindText || (i > 0 || of.Kind == types.KindInterval) && random.IntN(2) == 0 {
					count = 1
				}
				for range count {
					value := draw(random, of, c.samples[i], when.zone, instant.(int64), spread)
					if of.Kind == types.KindInterval && count > 1 {
						value = types.Duration{Micros: random.Int64N(2*spread) - spread}
					}
					values[i] = append(values[i], value)
				}
				slices.SortFunc(values[i], func(a, b any) int { return types.Compare(of, a, b) })
				values[i] = values[i][random.IntN(count/2+1) : count-random.IntN(count/3+1)]
				ranges[i] = Range{values[i][0], values[i][len(values[i])-1]}
			}
			if results, ok := c.Over(c.fresh(), ranges); ok {
				known++
				checkRange(t, c, random, values, results)
			}
		}
		if known == 0 {
			t.Errorf("%s never knew a range", c)
		}
	}
}

func checkRange(t *testing.T, c trial, random *rand.Rand, values [][]any, results Range) {
	c.samples = values
	for range 16 {
		row := c.row(random, false)
		got, err := c.Apply(c.fresh(), row...)
		if err != nil {
			continue
		}
		if got == nil || types.Compare(c.call.Result, got, results.Min) < 0 || types.Compare(c.call.Result, got, results.Max) > 0 {
			t.Fatalf("%s in %s claims %s to %s over %v, but %v gives %s",
				c, c.call.Env.Zone(), c.text(results.Min), c.text(results.Max), values, row, c.text(got))
		}
	}
}
