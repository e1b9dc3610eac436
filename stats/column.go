package stats

import (
	"context"
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// describeColumns counts the table's rows and describes the query's columns, from the first manifests.
func (w *walk) describeColumns(ctx context.Context, table catalog.Zoned) error {
	columns := w.ScanQuery.Columns
	bounds := make(prune.Zone, len(columns))
	sizes := make([]catalog.ColumnSize, len(columns))
	for i := range bounds {
		bounds[i] = prune.Only(nil)
	}
	var (
		seen, files float64
		entered     int
		// whole has the bounds of the root, which cover the partition columns.
		whole prune.Zone
	)
	complete := true
	err := table.Zones(ctx, columns, func(zone *catalog.Zone) bool {
		if whole == nil {
			whole = slices.Clone(zone.Bounds)
		}
		if zone.Kind < catalog.Files && (zone.Rows < 0 || w.Manifests < maxManifests && entered < describedFiles && len(columns) > 0) {
			if zone.Kind == catalog.Manifest {
				w.Manifests = w.Manifests + 1
				entered = entered + zone.Files
			}
			return true
		}
		w.TableRows += max(float64(zone.Rows)-zone.Deleted, 0)
		if zone.Kind < catalog.Files {
			complete = false
			return false
		}
		seen = seen + float64(zone.Rows)
		files = files + float64(zone.Files)
		for i, size := range zone.Sizes {
			bounds[i] = bounds[i].Union(columns[i].T, zone.Bounds[i])
			sizes[i].Bytes += size.Bytes
			sizes[i].Nulls += max(size.Nulls, 0)
		}
		return false
	})
	for i, column := range columns {
		w.bytesPerRow += float64(sizes[i].Bytes) / max(seen, 1)
		sizes[i].Bytes -= min(int64(files)*chunkOverhead, sizes[i].Bytes/2)
		c := describe(column.T, bounds[i], sizes[i], seen)
		c.Distinct = aged(c.Distinct, seen, w.TableRows)
		if !complete {
			c.Min = whole[i].Min
			c.Max = whole[i].Max
		}
		if w.statistics != nil {
			if sketch, ok := w.statistics.Sketches[w.fieldID(i)]; ok {
				c.Distinct = min(aged(float64(sketch.Distinct), float64(w.statistics.Rows), w.TableRows), valuesBetween(column.T, c.Min, c.Max))
			}
		}
		w.Estimate.Columns = append(w.Estimate.Columns, c)
	}
	return err
}

// aged scales a count of distinct values to a table that has grown or shrunk since. The more of its
// rows had a value of their own, the more of the new ones do.
func aged(distinct, then, now float64) float64 {
	if then > 0 && now > then {
		distinct *= math.Pow(now/then, math.Sqrt(min(distinct/then, 1)))
	}
	return max(min(distinct, now), 1)
}

const (
	// describedFiles is about how many files stand for a larger table.
	describedFiles = 2048
	// chunkOverhead is about what a column takes in a file, however few its values.
	chunkOverhead = 60
	// Strings that take more bits than this for each row are not dictionary-coded.
	dictionaryBits = 17
	unknownWidth   = 24
)

// describe guesses a column's values from its bounds and from what it takes in so many rows.
func describe(t types.Type, b prune.Bounds, size catalog.ColumnSize, rows float64) ColumnEstimate {
	c := ColumnEstimate{Width: 8, Min: b.Min, Max: b.Max, NullFraction: float64(size.Nulls) / max(rows, 1)}
	values := rows * (1 - c.NullFraction)
	bits := 8 * float64(size.Bytes) / max(values, 1)
	c.Distinct = min(values, valuesBetween(t, b.Min, b.Max))
	switch t.Layout() {
	case types.LayoutBool:
		c.Width = 1
	case types.LayoutList, types.LayoutStruct:
		c.Width = 4*unknownWidth + bits/2
	case types.LayoutString, types.LayoutFloat:
		if t.Layout() == types.LayoutString {
			c.Width = max(unknownWidth, 16+bits/3)
		}
		// A dictionary's codes take about as many bits as tell its values apart.
		if size.Bytes > 0 && bits < dictionaryBits && !isSequence(b) {
			c.Distinct = min(c.Distinct, max(math.Exp2(bits), 2))
		} else if size.Bytes == 0 {
			c.Distinct = min(c.Distinct, max(values/10, 200))
		}
	}
	c.Distinct = max(c.Distinct, 1)
	return c
}

// isSequence reports whether strings look like a prefix and a counter, which compress well although
// all are distinct.
func isSequence(b prune.Bounds) bool {
	low, _ := b.Min.(string)
	high, _ := b.Max.(string)
	const counterDigits = 4
	digits := 0
	for i := min(len(low), len(high)) - 1; i >= 0 && '0' <= high[i] && high[i] <= '9'; i-- {
		digits++
	}
	return digits >= counterDigits && low[:min(len(low), len(high))-digits] == high[:min(len(low), len(high))-digits]
}

// valuesBetween returns how many values of a type lie within bounds, which may be infinitely many.
func valuesBetween(t types.Type, low, high any) float64 {
	if t.Kind == types.KindBool {
		return 2
	}
	if low == nil || high == nil {
		return math.Inf(1)
	}
	if types.Compare(t, low, high) == 0 {
		return 1
	}
	switch t.Layout() {
	case types.LayoutInt:
		return number(high) - number(low) + 1
	case types.LayoutDecimal:
		_, scale, _ := t.PrecisionScale()
		return (number(high)-number(low))*math.Pow10(scale) + 1
	}
	return math.Inf(1)
}

// within describes the column in a zone of so many rows.
func (c ColumnEstimate) within(t types.Type, b prune.Bounds, rows float64) ColumnEstimate {
	if b.Min != nil && b.Max != nil {
		from, hasFrom := position(b.Min, c.Min, c.Max)
		to, hasTo := position(b.Max, c.Min, c.Max)
		if hasFrom && hasTo && t.Layout() != types.LayoutString {
			c.Distinct = c.Distinct*min(to-from, 1) + 1
		}
		c.Min = b.Min
		c.Max = b.Max
	}
	c.Distinct = max(min(c.Distinct, rows, valuesBetween(t, c.Min, c.Max)), 1)
	return c
}
