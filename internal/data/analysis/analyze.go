package analysis

import (
	"cmp"
	"context"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

const (
	// A sample has about sampleRows rows and at most mostBytes. Partitions share them by the square
	// root of their size, so that small ones are seen well and large ones best.
	sampleRows = 60_000
	// A table of up to wholeRows is its own sample, so that joins with a calendar or a small dimension are measured exactly.
	wholeRows = 100_000
	// mostBytes bounds the sample, and also all the sketches together. A wide table gets smaller sketches.
	mostBytes = 32 << 20
	// mostMarkBytes bounds the marks of a sketcher.
	mostMarkBytes = 1 << 20
	// copies is how often the sample and the sketches are in memory at once: as they are collected, and as they are returned.
	copies = 2
)

// Precision is the most hashes that a column's sketch keeps.
type Precision int

// Fine has a relative standard error of 0.8%. Quick has one of 1.6%, and its sketches fit in the processor's cache.
const (
	Fine  Precision = mostEntries
	Quick Precision = 1 << 12
)

// analysis is one run of Analyze.
type analysis struct {
	// columns are the table's primitive ones, followed by each row's file and position.
	columns []catalog.ScanColumn
	ids     []int
	files   map[string]*drawnFile
	// bytes is mostBytes, or less under a small memory limit.
	bytes     int64
	precision Precision
	// width is about what a row takes in memory.
	width float64
	// earlier has, for each of fields, the sketch of rows that are not read. It is nil if all are.
	earlier []*theta

	mu     sync.Mutex
	strata map[string]*stratum
}

// drawnFile says which of a file's rows are in the sample.
type drawnFile struct {
	partition string
	rows      int64
	// positions are sorted.
	positions []int64
}

type stratum struct {
	rows  int64
	drawn *vector.Batch
}

// Analyze reads all of a table, and returns a sketch of each column's values and a sample of each partition.
func Analyze(ctx context.Context, table catalog.Stored, precision Precision, resources catalog.Resources) (*catalog.Statistics, error) {
	a := newAnalysis(table, precision, resources)
	statistics, err := a.run(ctx, table, resources)
	if err != nil {
		return nil, err
	}
	a.attachSample(statistics)
	return statistics, nil
}

func newAnalysis(table catalog.Stored, precision Precision, resources catalog.Resources) *analysis {
	a := &analysis{precision: precision, files: map[string]*drawnFile{}, strata: map[string]*stratum{}}
	a.bytes = min(mostBytes, resources.Memory.Limit()/24)
	columns := table.Columns()
	for i, c := range columns {
		// Other engines merge these sketches with theirs, which are of the values as they are stored.
		if !c.Hidden && !c.Unreadable && !c.Type.IsNested() && c.Type.Kind != types.KindJSONB {
			a.read(columns, cmp.Or(c.Exact, i))
		}
	}
	for i, c := range columns {
		if c.FieldID == catalog.FileField || c.FieldID == catalog.PositionField {
			a.read(columns, i)
		}
	}
	return a
}

// fields returns the FieldIDs of the columns that get statistics.
func (a *analysis) fields() []int { return a.ids[:len(a.ids)-2] }

// run reads a table. It returns the sketches, and leaves the sample in the strata.
func (a *analysis) run(ctx context.Context, table catalog.Stored, resources catalog.Resources) (*catalog.Statistics, error) {
	if err := a.draw(ctx, table); err != nil {
		return nil, err
	}
	n := len(a.columns) - 2
	entries := a.sketchEntries()
	sketchBytes := int64(8 * entries * max(n, 1))
	markBytes := min(mostMarkBytes, a.bytes/int64(max(n, 1)))
	reserved := copies * (a.bytes + sketchBytes)
	if err := resources.Memory.Reserve(reserved, "a table's statistics"); err != nil {
		return nil, err
	}
	defer resources.Memory.Release(reserved)
	threads, release := resources.Memory.ReserveWorkers(max(resources.Threads, 1), slotsPerEntry*sketchBytes+int64(n)*markBytes)
	defer release()
	scan, err := table.Scan(ctx, catalog.ScanRequest{
		Columns: a.columns, Output: len(a.columns), Threads: threads, Memory: resources.Memory, SpillDir: resources.SpillDir,
	})
	if err != nil {
		return nil, err
	}
	defer scan.Close()
	sketches := make([][]*sketcher, threads)
	err = scheduler.Parallel(ctx, threads, func(ctx context.Context, worker int) error {
		for range n {
			sketches[worker] = append(sketches[worker], &sketcher{theta: newTheta(entries), mostSpan: uint64(8 * markBytes)})
		}
		err := catalog.Drain(ctx, scan.NewReader(), func(b *vector.Batch) error {
			for i, sketch := range sketches[worker] {
				sketch.addVector(b.Columns[i])
			}
			a.collect(b)
			return nil
		})
		for _, sketch := range sketches[worker] {
			sketch.flush()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	statistics := &catalog.Statistics{Sketches: map[int]catalog.Sketch{}}
	for i, sketch := range sketches[0] {
		for _, other := range sketches[1:] {
			if other != nil {
				sketch.merge(other[i].theta)
			}
		}
		if a.earlier != nil {
			sketch.merge(a.earlier[i])
		}
		distinct, encoded := sketch.finish()
		statistics.Sketches[a.ids[i]] = catalog.Sketch{Distinct: distinct, Encoded: encoded}
	}
	return statistics, nil
}

// sketchEntries returns the size of each column's sketch.
func (a *analysis) sketchEntries() int {
	entries := int(a.precision)
	for entries > fewestEntries && int64(8*entries*(len(a.columns)-2)) > a.bytes {
		entries /= 2
	}
	return entries
}

// read adds one of a table's columns to those that the analysis reads.
func (a *analysis) read(columns []catalog.Column, index int) {
	a.columns = append(a.columns, catalog.ScanColumn{Index: index, Column: &expr.Column{ID: expr.ColumnID(index), T: columns[index].Type}})
	a.ids = append(a.ids, columns[index].FieldID)
}

// draw chooses the sample's rows in each file.
func (a *analysis) draw(ctx context.Context, table catalog.Stored) error {
	sizes := map[string]float64{}
	stored := make([]int64, len(a.fields()))
	var rows float64
	err := table.Zones(ctx, a.columns[:len(stored)], func(zone *catalog.Zone) bool {
		if zone.Kind == catalog.File {
			a.files[zone.Path] = &drawnFile{partition: zone.Partition, rows: zone.Rows}
			sizes[zone.Partition] += float64(zone.Rows)
			rows += float64(zone.Rows)
			for i, size := range zone.Sizes {
				stored[i] += size.Bytes
			}
		}
		return true
	})
	a.width = a.rowWidth(stored, rows)
	steps := a.steps(sizes)
	for path, file := range a.files {
		seed := int(crc32.ChecksumIEEE([]byte(path)))
		for _, position := range drawRows(int(file.rows), float64(file.rows)/steps[file.partition], seed) {
			file.positions = append(file.positions, int64(position))
		}
	}
	return err
}

// drawRows chooses some of so many rows. A fraction of one is drawn by chance, so that small parts keep their share.
func drawRows(rows int, wanted float64, seed int) []uint32 {
	return catalog.Spaced(rows, min(int(wanted+catalog.Scattered(-seed)), rows), seed)
}

// rowWidth guesses what a row takes in memory, given what the columns take in the files of so many rows.
func (a *analysis) rowWidth(stored []int64, rows float64) float64 {
	const fixedBytes, viewBytes, leastStringBytes, compression = 8, 16, 24, 3
	width := 1.0
	for i, bytes := range stored {
		if a.columns[i].T.Layout() == types.LayoutString {
			width += max(leastStringBytes, viewBytes+compression*float64(bytes)/max(rows, 1))
		} else {
			width += fixedBytes
		}
	}
	return width
}

// steps returns, for partitions of some sizes, how many rows each one of the sample is to stand for.
func (a *analysis) steps(sizes map[string]float64) map[string]float64 {
	var rows, weights float64
	for _, size := range sizes {
		rows += size
		weights += math.Sqrt(size)
	}
	room := float64(a.bytes) / a.width
	steps := map[string]float64{}
	for partition, size := range sizes {
		steps[partition] = 1
		if rows > min(wholeRows, room) {
			steps[partition] = max(math.Sqrt(size)*weights/min(sampleRows, room), 1)
		}
	}
	return steps
}

// collect counts a batch, whose rows are of one file and in order, and keeps those that were drawn.
func (a *analysis) collect(b *vector.Batch) {
	n := len(b.Columns) - 2
	file := a.files[b.Columns[n].String(0)]
	positions := b.Columns[n+1].Ints[:b.Len]
	next, _ := slices.BinarySearch(file.positions, positions[0])
	var rows []uint32
	for ; next < len(file.positions) && file.positions[next] <= positions[b.Len-1]; next++ {
		if row, live := slices.BinarySearch(positions, file.positions[next]); live {
			rows = append(rows, uint32(row))
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.stratum(file.partition)
	s.rows += int64(b.Len)
	if len(rows) > 0 {
		s.drawn.Retain(&vector.Batch{Len: b.Len, Columns: b.Columns[:n]}, rows)
	}
}

// stratum returns that of a partition, which may be new.
func (a *analysis) stratum(partition string) *stratum {
	if a.strata[partition] == nil {
		a.strata[partition] = &stratum{drawn: a.newBatch()}
	}
	return a.strata[partition]
}

func (a *analysis) newBatch() *vector.Batch {
	return vector.NewBatch(expr.Types(a.columns[:len(a.columns)-2]))
}

// attachSample gives statistics the rows of the strata, if there are any.
func (a *analysis) attachSample(statistics *catalog.Statistics) {
	sample := &catalog.Sample{}
	all := a.newBatch()
	for _, partition := range slices.Sorted(maps.Keys(a.strata)) {
		if s := a.strata[partition]; s.drawn.Len > 0 {
			sample.Strata = append(sample.Strata, catalog.Stratum{Partition: partition, Rows: s.rows, From: all.Len, To: all.Len + s.drawn.Len})
			all.Append(s.drawn, nil)
		}
	}
	sample.Column = func(_ context.Context, fieldID int) *vector.Vector {
		if i := slices.Index(a.fields(), fieldID); i >= 0 {
			return all.Columns[i]
		}
		return nil
	}
	if all.Len > 0 {
		statistics.Sample = func(context.Context) (*catalog.Sample, error) { return sample, nil }
	}
}
