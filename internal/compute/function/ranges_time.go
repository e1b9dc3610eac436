package function

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/base/types"
)

// This file says what the functions of times give over a range. Local time rises with the instant except where the
// clocks change, and a field such as the month rises until its cycle starts over.

// stretch is the timestamps from first to last: either instants, or readings of a clock.
type stretch struct{ first, last int64 }

// reachOfChanges is more than any two offsets of a zone can differ by. A change of clocks that is further from both
// ends of a stretch cannot give its least or greatest local time.
const reachOfChanges = 15 * types.MicrosPerDay

// earliestChange is the time before which types.ClockChanges lists none.
var earliestChange = types.Days(1801, 1, 1) * types.MicrosPerDay

// changesNearEnds lists the changes of a zone's clocks around both ends. ok is false if they cannot be relied on.
func (s stretch) changesNearEnds(zone *time.Location) (all []types.ClockChange, ok bool) {
	if types.IsInfiniteTimestamp(s.first) || types.IsInfiniteTimestamp(s.last) {
		return nil, false
	}
	if types.IsFixed(zone) {
		return nil, true
	}
	if s.first < earliestChange || !types.HasFourDigitYear(s.last) {
		return nil, false
	}
	for _, end := range []int64{s.first, s.last} {
		_, changes := types.ClockChanges(zone, end-reachOfChanges, end+reachOfChanges)
		for i, c := range changes {
			// types.FromLocal looks a day to each side, and expects to find at most one change there.
			if max(c.Before, -c.Before, c.After, -c.After) >= types.MicrosPerDay || i > 0 && c.At-changes[i-1].At < 3*types.MicrosPerDay {
				return nil, false
			}
		}
		all = append(all, changes...)
	}
	return all, true
}

// cutAt returns the ends of the stretch, and the times on both sides of each cut that lies within it.
func (s stretch) cutAt(cuts ...int64) []int64 {
	points := []int64{s.first, s.last}
	for _, cut := range cuts {
		if s.first < cut && cut <= s.last {
			points = append(points, cut-1, cut)
		}
	}
	return points
}

// turns returns the points at which a conversion to or from a zone's clocks may be least or greatest, or nil.
func (s stretch) turns(toLocal bool, zone *time.Location) []int64 {
	changes, ok := s.changesNearEnds(zone)
	if !ok {
		return nil
	}
	var cuts []int64
	for _, c := range changes {
		if toLocal {
			cuts = append(cuts, c.At)
		} else {
			cuts = append(cuts, c.At+c.Before, c.At+c.After)
		}
	}
	return s.cutAt(cuts...)
}

// readings returns the least and the greatest time that a zone's clocks show in a stretch of instants, and the two
// instants at which they do. Those are nil if it cannot tell.
func (s stretch) readings(zone *time.Location) (shown stretch, at []int64) {
	points := s.turns(toClocks, zone)
	if points == nil {
		return shown, nil
	}
	byReading := func(a, b int64) int { return cmp.Compare(types.ToLocal(zone, a), types.ToLocal(zone, b)) }
	least, greatest := slices.MinFunc(points, byReading), slices.MaxFunc(points, byReading)
	return stretch{types.ToLocal(zone, least), types.ToLocal(zone, greatest)}, []int64{least, greatest}
}

// turningTime is turning for an argument that is a date or a timestamp.
func turningTime(varying int, points func(call *Call, args []any, s stretch) []int64) turning {
	return turning{varying, func(call *Call, args []any, low, high any) (values []any) {
		for _, point := range points(call, args, stretch{low.(int64), high.(int64)}) {
			values = append(values, point)
		}
		return values
	}}
}

// followsClocks is the Trait of a function that never falls as the local time of its argument rises, within the
// stretches of local time that holds accepts.
func followsClocks(varying int, holds func(call *Call, args []any, shown stretch) bool) turning {
	return turningTime(varying, func(call *Call, args []any, s stretch) []int64 {
		var shown stretch
		var at []int64
		switch call.Args[varying].Kind {
		case types.KindTimestampTZ:
			shown, at = s.readings(call.zone())
		case types.KindTimestamp:
			shown, at = s.readings(time.UTC)
		case types.KindDate:
			shown = stretch{comparableDate(time.UTC, s.first), comparableDate(time.UTC, s.last)}
			if types.HasFourDigitYear(shown.first) && types.HasFourDigitYear(shown.last) {
				at = []int64{s.first, s.last}
			}
		}
		if at == nil || !holds(call, args, shown) {
			return nil
		}
		return at
	})
}

func (s stretch) liesWithin(period types.Periods) bool {
	return types.SharedPeriods(s.first, s.last).Includes(period)
}

var (
	localTimeRange = followsClocks(0, func(*Call, []any, stretch) bool { return true })
	timeOfDayRange = followsClocks(0, func(_ *Call, _ []any, shown stretch) bool { return shown.liesWithin(types.SameDay) })
	instantRange   = turningTime(0, func(call *Call, _ []any, s stretch) []int64 { return s.turns(fromClocks, call.zone()) })

	risingFieldRange = followsClocks(1, func(_ *Call, args []any, shown stretch) bool {
		f, _ := fieldByName(strings.ToLower(args[0].(string)))
		return (f.ofDay != nil || f.ofTime != nil) && shown.liesWithin(f.cycle.period)
	})
	formattedRange = followsClocks(0, func(call *Call, args []any, shown stretch) bool {
		return dateTimeTemplate(call, args[1].(string)).KeepsOrder(shown.first, shown.last)
	})
	// isoTextRange is for the cast of a date or a timestamp to text.
	isoTextRange = followsClocks(0, func(call *Call, _ []any, shown stretch) bool {
		isISO := call.style() == nil || call.style().DateFormat == types.ISO
		return isISO && types.HasFourDigitYear(shown.first) && types.HasFourDigitYear(shown.last)
	})

	// truncatedRange is for date_trunc of an instant, to which any unit's result is monotonic between two changes of clocks.
	truncatedRange = turningTime(1, func(call *Call, args []any, s stretch) []int64 {
		if len(args) == 2 {
			return s.turns(toClocks, call.zone())
		}
		zone, err := remember(call, args[2].(string), types.LookupZone)
		if err != nil {
			return nil
		}
		return s.turns(toClocks, zone)
	})
)

// fieldRange is for extract. Where a field's cycle starts over, the field may have any of its values.
var fieldRange Trait = property(func(f *Function) {
	risingFieldRange.apply(f)
	rising := f.Over
	f.Over = func(call *Call, args []Range) (Range, bool) {
		if results, known := rising(call, args); known || !args[0].isSingle(types.Text) {
			return results, known
		}
		part, _ := fieldByName(strings.ToLower(args[0].Min.(string)))
		// The field is NULL for an infinite time, and some fields do not apply to dates.
		_, isDefined := f.extremesAt(call, [][]any{{args[0].Min, args[1].Min}, {args[0].Min, args[1].Max}})
		results := Range{types.NewDecimal(part.cycle.first, 0), types.NewDecimal(part.cycle.last, 0)}
		if call.Result.Layout() == types.LayoutFloat {
			results = Range{float64(part.cycle.first), float64(part.cycle.last)}
		}
		return results, isDefined && part.cycle.period != 0
	}
})

func namedZoneRange(toLocal bool) turning {
	return turningTime(1, func(call *Call, args []any, s stretch) []int64 {
		zone, err := remember(call, args[0].(string), types.LookupOffsets)
		if err != nil {
			return nil
		}
		return s.turns(toLocal, zone)
	})
}

// multipleRange is for a number, at the position varying, times an interval of days alone or of time alone.
func multipleRange(varying int) turning {
	return turning{varying, func(_ *Call, args []any, low, high any) []any {
		d := args[1-varying].(types.Duration)
		if d.Months != 0 || d.Days != 0 && d.Micros != 0 || isEndless(low) || isEndless(high) {
			return nil
		}
		return []any{low, high}
	}}
}

// shiftedRange is for a time plus or minus an interval. For one interval it takes the steps of shift, each over a stretch.
func shiftedRange(subtract bool) ranged {
	return func(call *Call, args []Range) (Range, bool) {
		d, longest := args[1].Min.(types.Duration), args[1].Max.(types.Duration)
		if subtract {
			negated, err := negateInterval(d)
			negatedLongest, longestErr := negateInterval(longest)
			if err != nil || longestErr != nil {
				return Range{}, false
			}
			d, longest = negatedLongest, negated
		}
		if d != longest {
			first, err := shift(time.UTC, args[0].Min.(int64), d)
			last, lastErr := shift(time.UTC, args[0].Max.(int64), longest)
			return Range{first, last}, err == nil && lastErr == nil
		}
		zone := time.UTC
		if call.Result.Kind == types.KindTimestampTZ {
			zone = call.zone()
		}
		s, ok := stretch{args[0].Min.(int64), args[0].Max.(int64)}, d.Infinite() == 0
		for _, step := range []types.Duration{{Months: d.Months}, {Days: d.Days}} {
			if ok && step != (types.Duration{}) {
				s, ok = s.shiftedOnClocks(zone, step)
			}
		}
		if ok {
			s, ok = shiftedExtremes(s.cutAt(), types.Duration{Micros: d.Micros})
		}
		return Range{s.first, s.last}, ok
	}
}

// shiftedOnClocks adds months or days to what a zone's clocks show. The last days of a month may all land on one day,
// so the extremes may lie at the first or the last midnight.
func (s stretch) shiftedOnClocks(zone *time.Location, by types.Duration) (shifted stretch, ok bool) {
	shown, at := s.readings(zone)
	if at == nil {
		return shifted, false
	}
	firstMidnight := shown.first - types.TimeOfDay(shown.first) + types.MicrosPerDay
	lastMidnight := shown.last - types.TimeOfDay(shown.last)
	shown, ok = shiftedExtremes(shown.cutAt(firstMidnight, lastMidnight), by)
	if !ok {
		return shifted, false
	}
	points := shown.turns(fromClocks, zone)
	for i, point := range points {
		points[i] = types.FromLocal(zone, point)
	}
	return shiftedExtremes(points, types.Duration{})
}

// shiftedExtremes returns the least and the greatest of some timestamps plus an interval.
func shiftedExtremes(points []int64, by types.Duration) (extremes stretch, ok bool) {
	for i, point := range points {
		moved, err := shift(time.UTC, point, by)
		if err != nil {
			return extremes, false
		}
		if i == 0 {
			extremes = stretch{moved, moved}
		}
		extremes = stretch{min(extremes.first, moved), max(extremes.last, moved)}
	}
	return extremes, points != nil
}

// secondsRange is for extract of an interval. Its epoch rises with it, as long as it has no months.
var secondsRange = turning{varying: 1, points: func(_ *Call, args []any, low, high any) []any {
	if !strings.EqualFold(args[0].(string), "epoch") || low.(types.Duration).Months != 0 || high.(types.Duration).Months != 0 {
		return nil
	}
	return []any{low, high}
}}
