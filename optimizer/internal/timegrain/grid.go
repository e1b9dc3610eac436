package timegrain

import "github.com/pggateway/pggateway/internal/base/types"

const day = types.MicrosPerDay

// grid cuts the readings of a clock into cells. One starts at phase, and each is width long. Both count
// microseconds from 1970, or else months from the year 0.
type grid struct {
	inMonths     bool
	width, phase int64
}

var days = grid{width: day}

// gridOf returns the cells that date_trunc cuts to.
func gridOf(unit types.Unit) grid {
	length := unit.Length()
	switch {
	case unit >= types.Century: // Centuries start in the year 1, decades in 0.
		return grid{inMonths: true, width: int64(length.Months), phase: 12}
	case unit >= types.Month:
		return grid{inMonths: true, width: int64(length.Months)}
	case unit == types.Week: // 1970 began on a Thursday.
		return grid{width: 7 * day, phase: -3 * day}
	case unit == types.Day:
		return days
	}
	return grid{width: length.Micros}
}

// within reports whether each cell lies in one cell of another grid.
func (g grid) within(coarse grid) bool {
	if coarse.inMonths && !g.inMonths {
		coarse = days
	}
	return g.inMonths == coarse.inMonths && coarse.width%g.width == 0 && (coarse.phase-g.phase)%g.width == 0
}

func (g grid) isWholeDays() bool { return days.within(g) }

// cell numbers the cell that holds a reading.
func (g grid) cell(reading int64) int64 {
	if g.inMonths {
		year, month, _ := types.Civil(types.FloorDiv(reading, day))
		reading = int64(12*year + month - 1)
	}
	return types.FloorDiv(reading-g.phase, g.width)
}

// start returns the first reading of a cell.
func (g grid) start(cell int64) int64 {
	position := cell*g.width + g.phase
	if g.inMonths {
		return types.Days(int(types.FloorDiv(position, 12)), int(types.FloorMod(position, 12))+1, 1) * day
	}
	return position
}

func (g grid) isBoundary(reading int64) bool { return g.start(g.cell(reading)) == reading }

// longest bounds the length of a cell, in microseconds.
func (g grid) longest() int64 {
	if g.inMonths {
		return g.width * 31 * day
	}
	return g.width
}

// moved returns the grid after some microseconds are added to every reading. Moved months are no grid.
func (g grid) moved(micros int64) (moved grid, ok bool) {
	if g.inMonths {
		return g, micros == 0
	}
	g.phase = types.FloorMod(g.phase+micros, g.width)
	return g, true
}
