package stats

import (
	"context"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// ScanQuery is a read of a table.
type ScanQuery struct {
	Table catalog.Table
	// Columns include all that Filter mentions.
	Columns []catalog.ScanColumn
	Filter  []expr.Expr
	// Env may be nil, and then stable functions tell nothing.
	Env function.Env
}

func (q *ScanQuery) layout() []*expr.Column {
	columns := make([]*expr.Column, len(q.Columns))
	for i, column := range q.Columns {
		columns[i] = column.Column
	}
	return columns
}

func (q *ScanQuery) newJudge() *prune.Judge { return prune.NewJudge(q.layout(), q.Env) }

// fieldID returns the FieldID of one of the query's columns, or 0 if it is part of a composite.
func (q *ScanQuery) fieldID(slot int) int {
	if column := q.Columns[slot]; len(column.Path) == 0 {
		return q.Table.Columns()[column.Index].FieldID
	}
	return 0
}

// Estimate is what a scan is expected to read and return.
type Estimate struct {
	// Rows pass the filter, among the ScannedRows that pruning leaves of the TableRows.
	Rows, TableRows, ScannedRows float64
	// Bytes is what the query's columns take in storage, for the ScannedRows.
	Bytes float64
	// Manifests is how many the estimate read.
	Manifests int
	// Source says where Rows came from.
	Source string
	// HasSample says whether the table has one.
	HasSample bool
	// Columns has an entry for each of the query's. They describe the whole table, before the filter.
	Columns []ColumnEstimate
}

// ColumnEstimate describes a column's values.
type ColumnEstimate struct {
	// Distinct is at least 1, and Width is a value's bytes in memory.
	Distinct, NullFraction, Width float64
	// Min and Max are nil where they are not known.
	Min, Max any
}

// The sources of an estimate, the most trustworthy first.
const (
	fromFile      = "partition statistics file"
	fromCounts    = "partition statistics"
	fromSample    = "partition statistics and sample"
	fromSketches  = "partition statistics and distinct counts"
	fromBounds    = "partition statistics and bounds"
	fromHeuristic = "default"
)

// unknownRows is the size that a table is taken to have when it cannot tell.
const unknownRows = 1000

// Scan estimates a read. Zones in which no row or every row passes are counted exactly.
func Scan(ctx context.Context, q ScanQuery) (Estimate, error) {
	table, ok := q.Table.(catalog.Zoned)
	if !ok {
		e := Estimate{TableRows: unknownRows, ScannedRows: unknownRows, Source: fromHeuristic}
		for _, column := range q.Columns {
			c := describe(column.T, prune.Bounds{}, catalog.ColumnSize{}, unknownRows)
			e.Columns = append(e.Columns, c)
			e.Bytes = e.Bytes + c.Width*unknownRows
		}
		e.Rows = max(unknownRows*Selectivity(q.Filter, func(*expr.Column) *ColumnEstimate { return nil }), 1)
		return e, nil
	}
	w := &walk{ScanQuery: q, judge: q.newJudge(), Estimate: Estimate{Source: fromCounts}}
	if stored, ok := table.(catalog.Stored); ok {
		w.partitionSources = stored.Info().PartitionSources
		// Statistics are only advice: a query runs without those that cannot be read.
		w.statistics, _ = stored.Statistics(ctx)
		w.HasSample = w.statistics != nil && w.statistics.Sample != nil
	}
	if err := w.describeColumns(ctx, table); err != nil {
		return Estimate{}, err
	}
	if len(q.Filter) == 0 {
		w.Rows = w.TableRows
		w.ScannedRows = w.TableRows
	} else if !w.countPartitions(ctx) {
		w.sample = sync.OnceValue(func() *sampler { return newSampler(ctx, &w.ScanQuery, w.statistics) })
		if err := table.Zones(ctx, q.Columns, w.visit); err != nil {
			return Estimate{}, err
		}
		if w.Source == fromSample {
			w.Rows = min(w.sample().check(w.Rows, w.TableRows), w.ScannedRows)
		}
	}
	if w.Source != fromCounts && w.Source != fromFile {
		w.Rows = max(w.Rows, 1)
	}
	w.Bytes = w.bytesPerRow * w.ScannedRows
	w.Manifests = max(w.Manifests, w.manifests)
	return w.Estimate, nil
}

// countPartitions takes the rows from the partition statistics file, if the filter takes or leaves
// each partition whole.
func (w *walk) countPartitions(ctx context.Context) bool {
	if w.statistics == nil || w.statistics.Partitions == nil || !w.onPartitions(expr.AllOf(w.Filter...)) {
		return false
	}
	rows, whole := 0.0, true
	err := w.statistics.Partitions(ctx, w.ScanQuery.Columns, func(zone *catalog.Zone) bool {
		verdict := w.judge.Test(zone.Bounds, w.Filter...)
		if verdict == prune.All {
			rows += float64(zone.Rows)
		}
		whole = whole && (verdict != prune.Some || zone.Kind != catalog.File)
		return whole && verdict == prune.Some
	})
	whole = whole && err == nil
	if whole {
		w.Rows = rows
		w.ScannedRows = rows
		w.Source = fromFile
	}
	return whole
}

// Zones that only other columns than the partition's leave in doubt are entered up to these limits,
// past which their rows are estimated together.
const (
	maxManifests = 64
	maxFiles     = 16 << 10
	maxZones     = 1024
)

// walk is one estimate in the making.
type walk struct {
	ScanQuery
	Estimate
	judge            *prune.Judge
	partitionSources []int
	statistics       *catalog.Statistics
	sample           func() *sampler
	bytesPerRow      float64

	manifests, files, zones int
	doubtful                []expr.Expr
}

func (w *walk) slot(column *expr.Column) int {
	return slices.IndexFunc(w.ScanQuery.Columns, func(c catalog.ScanColumn) bool { return c.ID == column.ID })
}

func (w *walk) visit(zone *catalog.Zone) bool {
	w.zones++
	w.doubtful = w.doubtful[:0]
	cutsPartitions := false
	for _, condition := range w.Filter {
		switch w.judge.Test(zone.Bounds, condition) {
		case prune.None:
			return false
		case prune.Some:
			w.doubtful = append(w.doubtful, condition)
			cutsPartitions = cutsPartitions || w.onPartitions(condition)
		}
	}
	if zone.Rows < 0 || len(w.doubtful) > 0 && w.worthEntering(zone, cutsPartitions) {
		return true
	}
	rows := max(float64(zone.Rows)-zone.Deleted, 0)
	w.ScannedRows += float64(zone.Rows)
	if len(w.doubtful) > 0 {
		rows *= w.share(zone)
	}
	w.Rows += rows
	return false
}

// onPartitions reports whether a condition mentions no column but those that partitions are made from.
func (w *walk) onPartitions(condition expr.Expr) bool {
	return !expr.Contains(condition, func(e expr.Expr) bool {
		column, ok := e.(*expr.Column)
		return ok && !slices.Contains(w.partitionSources, w.fieldID(w.slot(column)))
	})
}

func (w *walk) worthEntering(zone *catalog.Zone, cutsPartitions bool) bool {
	switch zone.Kind {
	case catalog.File:
		return false
	case catalog.Manifest, catalog.Manifests:
		enter := cutsPartitions || w.manifests < maxManifests && w.files < maxFiles
		if enter && zone.Kind == catalog.Manifest {
			w.manifests = w.manifests + 1
			w.files = w.files + zone.Files
		}
		return enter
	}
	return cutsPartitions || w.zones < maxZones
}

// share estimates how many of a zone's rows pass the conditions that its bounds leave in doubt.
func (w *walk) share(zone *catalog.Zone) float64 {
	interpolated := Selectivity(w.doubtful, func(column *expr.Column) *ColumnEstimate {
		slot := w.slot(column)
		c := w.Estimate.Columns[slot].within(column.T, zone.Bounds[slot], float64(zone.Rows))
		if zone.Sizes != nil && zone.Sizes[slot].Nulls >= 0 {
			c.NullFraction = float64(zone.Sizes[slot].Nulls) / max(float64(zone.Rows), 1)
		}
		return &c
	})
	if !w.isRangeOfTime() && w.sample() != nil {
		w.Source = fromSample
		return w.sample().share(zone, w.doubtful, interpolated)
	}
	w.Source = fromBounds
	if w.statistics != nil && len(w.statistics.Sketches) > 0 {
		w.Source = fromSketches
	}
	return interpolated
}

// isRangeOfTime reports whether the conditions in doubt only cut a partition's stretch of time in two. Its bounds tell
// that about as well as its few sampled rows, which then need not be read.
func (w *walk) isRangeOfTime() bool {
	return !slices.ContainsFunc(w.doubtful, func(condition expr.Expr) bool {
		compare, isCompare := condition.(*expr.Compare)
		return !isCompare || !expr.IsLeaf(compare.Left) || !expr.IsLeaf(compare.Right) || !compare.Left.Type().IsTimestamp() ||
			compare.Op == function.Equal || compare.Op == function.NotEqual || !w.onPartitions(condition)
	})
}
