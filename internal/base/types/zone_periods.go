package types

import (
	"math"
	"slices"
	"time"
)

// The years within which the zone database lists each change of clocks. After them its rules repeat.
const firstListedYear, lastListedYear = 1800, 2100

// period is a stretch of time through which a zone has one offset and one abbreviation.
type period struct {
	start        int64
	offset       int
	abbreviation string
}

// periodsOf lists a zone's periods in order. The first starts at the least instant.
func periodsOf(zone *time.Location) []period {
	return periodsBetween(zone, math.MinInt64, math.MaxInt64)
}

// periodsBetween is periodsOf for those that overlap a range of instants. Of the years in which the rules only
// repeat, it lists one.
func periodsBetween(zone *time.Location, from, to int64) []period {
	at := time.UnixMicro(max(from, Days(firstListedYear, 1, 1)*MicrosPerDay)).In(zone)
	lastYear := max(lastListedYear, at.Year()+1)
	abbreviation, offset := at.Zone()
	periods := []period{{math.MinInt64, offset, abbreviation}}
	for at.Year() <= lastYear {
		_, end := at.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(at) { // Under a repeating rule, Go ends a leap year a day early.
			end = at.Add(24 * time.Hour)
		}
		at = end
		if at.UnixMicro() > to {
			break
		}
		abbreviation, offset = at.Zone()
		if previous := periods[len(periods)-1]; offset != previous.offset || abbreviation != previous.abbreviation {
			periods = append(periods, period{at.UnixMicro(), offset, abbreviation})
		}
	}
	return periods
}

// ClockChange is an instant at which a zone's offset changes. The offsets are in microseconds east of UTC.
type ClockChange struct{ At, Before, After int64 }

// ClockChanges returns a zone's offset at the start of a range of instants, in microseconds, and its changes within the range.
func ClockChanges(zone *time.Location, from, to int64) (offset int64, changes []ClockChange) {
	periods := periodsBetween(zone, from, to)
	for i, p := range periods[1:] {
		if before := periods[i].offset; before != p.offset {
			changes = append(changes, ClockChange{p.start, int64(before) * MicrosPerSecond, int64(p.offset) * MicrosPerSecond})
		}
	}
	return int64(periods[0].offset) * MicrosPerSecond, changes
}

// CompareZones reports whether two zones' clocks always show the same time, as those of UTC and GMT do, and whether
// they also have the same abbreviations, as UTC and Etc/UTC do.
func CompareZones(a, b *time.Location) (sameClocks, sameNames bool) {
	if a == b {
		return true, true
	}
	if now := time.Now().UnixMicro(); Offset(a, now) != Offset(b, now) { // This spares most pairs the listing.
		return false, false
	}
	first, second := periodsOf(a), periodsOf(b)
	sameOffset := func(p, q period) bool { return p.offset == q.offset }
	sameNames = slices.Equal(first, second)
	sameClocks = slices.EqualFunc(slices.CompactFunc(first, sameOffset), slices.CompactFunc(second, sameOffset), func(p, q period) bool {
		return p.start == q.start && p.offset == q.offset
	})
	return sameClocks, sameNames
}

// zoneOf makes a zone of a few periods, which start between 1902 and 2038. Go builds one only from a
// file in the TZif format of RFC 8536.
func zoneOf(name string, periods []period) (*time.Location, error) {
	var starts, indexes, offsets, names []byte
	for i, p := range periods {
		if i > 0 {
			starts = appendInt32(starts, int(p.start/MicrosPerSecond))
			indexes = append(indexes, byte(i))
		}
		offsets = append(appendInt32(offsets, p.offset), 0, byte(len(names)))
		names = append(append(names, p.abbreviation...), 0)
	}
	header := append([]byte("TZif"), make([]byte, 16)...)
	for _, count := range []int{0, 0, 0, len(indexes), len(periods), len(names)} {
		header = appendInt32(header, count)
	}
	return time.LoadLocationFromTZData(name, slices.Concat(header, starts, indexes, offsets, names))
}
