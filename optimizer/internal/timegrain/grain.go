package timegrain

import (
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/base/types"
)

// grain is what is known of a time: for all the rows of a bucket, a zone's clocks show it within one cell of a grid.
// The zone of a timestamp, or of a date, is UTC. A nil grain knows nothing, and so do all that follow from it.
type grain struct {
	grid
	zone *time.Location
	// span bounds the times of the table's rows, and this time is at most slack outside it.
	span  Span
	slack int64
}

// Span returns the least and the greatest of some times, in microseconds. It is called only where a zone's history or
// the precision of a number matters.
type Span func() (least, greatest int64)

// farthest is about 36,000 years. Times are clamped to it, so that sums of a few cannot overflow.
const farthest = 1 << 60

func isNear(micros int64) bool { return -farthest < micros && micros < farthest }

func (g *grain) bounds() (least, greatest int64) {
	least, greatest = g.span()
	return min(max(least, -farthest), farthest) - g.slack, max(min(greatest, farthest), -farthest) + g.slack
}

// changes returns a zone's first offset, and the changes of its clocks that could affect the time.
func (g *grain) changes(zone *time.Location) (offset int64, changes []types.ClockChange) {
	if types.IsFixed(zone) {
		return int64(types.Offset(zone, 0)) * types.MicrosPerSecond, nil
	}
	least, greatest := g.bounds()
	return types.ClockChanges(zone, least-day, greatest+day)
}

func (g *grain) with(cells grid, zone *time.Location, moved int64) *grain {
	if !isNear(moved) || !isNear(g.slack+max(moved, -moved)) {
		return nil
	}
	return &grain{grid: cells, zone: zone, span: g.span, slack: g.slack + max(moved, -moved)}
}

func (g *grain) fits(coarse grid) bool { return g != nil && g.within(coarse) }

// on returns the grain of the same instants on another zone's clocks. Hours of UTC lie within New York's days, since its
// offsets are whole hours and change on the hour. They do not lie within Kathmandu's.
func (g *grain) on(zone *time.Location) *grain {
	if g == nil || g.zone == zone {
		return g
	}
	from, own := g.changes(g.zone)
	to, others := g.changes(zone)
	if from == to && slices.Equal(own, others) {
		return g.with(g.grid, zone, 0)
	}
	cells, ok := g.moved(to - from)
	if !ok || own != nil || slices.ContainsFunc(others, func(c types.ClockChange) bool {
		return g.inMonths || !g.isBoundary(c.At+from) || (c.After-c.Before)%g.width != 0
	}) {
		return nil
	}
	return g.with(cells, zone, 0)
}

// toClocks returns the grain of the timestamp that a zone's clocks show at the instant.
func (g *grain) toClocks(zone *time.Location) *grain {
	g = g.on(zone)
	if g == nil {
		return nil
	}
	return g.with(g.grid, time.UTC, day)
}

// fromClocks returns the grain of the instant at which a zone's clocks show the timestamp. A reading that the clocks
// skip moves forward, which must not take it away from the rest of its cell.
func (g *grain) fromClocks(zone *time.Location) *grain {
	if g == nil {
		return nil
	}
	_, changes := g.changes(zone)
	for _, c := range changes {
		first, end := c.At+c.Before, c.At+c.After
		skipsWholeCells := !g.inMonths && g.isBoundary(first) && g.isBoundary(end)
		if first < end && !skipsWholeCells && g.cell(first) != g.cell(end+(end-first)-1) {
			return nil
		}
	}
	return g.with(g.grid, zone, day)
}

// plusMicros returns the grain after a fixed length of time is added.
func (g *grain) plusMicros(micros int64) *grain {
	if micros == 0 {
		return g
	}
	g = g.on(time.UTC)
	if g == nil || !isNear(micros) {
		return nil
	}
	cells, ok := g.moved(micros)
	if !ok {
		return nil
	}
	return g.with(cells, time.UTC, micros)
}

// plusMonths returns the grain of a timestamp after months are added. Each day stays whole, though weeks do not.
func (g *grain) plusMonths(months int64) *grain {
	if g == nil || !g.inMonths && !g.within(days) {
		return nil
	}
	cells := g.grid
	if g.inMonths {
		cells.phase += months
	}
	return g.with(cells, time.UTC, months*31*day)
}

// plus adds an interval as SQL does: months and then days on a zone's clocks, and then the rest.
func (g *grain) plus(d types.Duration, zone *time.Location) *grain {
	if d.Months != 0 {
		g = g.toClocks(zone).plusMonths(int64(d.Months)).fromClocks(zone)
	}
	if d.Days != 0 {
		g = g.toClocks(zone).plusMicros(int64(d.Days) * day).fromClocks(zone)
	}
	return g.plusMicros(d.Micros)
}

// splitsAt reports whether each bucket lies wholly before a time, or wholly at or after it.
func (g *grain) splitsAt(at int64) bool {
	if g == nil || !isNear(at) {
		return false
	}
	reading := types.ToLocal(g.zone, at)
	_, changes := types.ClockChanges(g.zone, at-2*day, at+2*day)
	// Where the clocks go back, an earlier instant may have a later reading.
	return g.isBoundary(reading) && !slices.ContainsFunc(changes, func(c types.ClockChange) bool {
		return c.At > at && c.At+c.After < reading || c.At <= at && c.At+c.Before > reading
	})
}

// nearestSplit tries the starts of a few cells, from a first one in a direction, for a time at which buckets split.
func (g *grain) nearestSplit(cell, direction int64, accepts func(int64) bool) (at int64, found bool) {
	const tries = 4
	for i := range int64(tries) {
		at = types.FromLocal(g.zone, g.start(cell+i*direction))
		if accepts(at) && g.splitsAt(at) {
			return at, true
		}
	}
	return 0, false
}
