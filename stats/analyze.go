package stats

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/fnv"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

const (
	// A sample has about sampleRows rows and at most mostBytes. Partitions share them by the square
	// root of their size, so that small ones are seen well and large ones best.
	sampleRows = 60_000
	// mostBytes bounds the sample, and also all the sketches together. A wide table gets smaller sketches.
	mostBytes = 32 << 20
	// copies is how often the sample and the sketches are in memory at once: as they are collected, and as they are returned.
	copies = 2
)

// analysis is one run of Analyze.
type analysis struct {
	// columns are the table's primitive ones, followed by each row's file and position.
	columns []catalog.ScanColumn
	ids     []int
	files   map[string]*drawnFile
	// bytes is mostBytes, or less under a small memory limit.
	bytes int64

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
func Analyze(ctx context.Context, table catalog.Stored, resources catalog.Resources) (*catalog.Statistics, error) {
	a := &analysis{files: map[string]*drawnFile{}, strata: map[string]*stratum{}}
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
	if err := a.draw(ctx, table); err != nil {
		return nil, err
	}
	n := len(a.columns) - 2
	entries := a.sketchEntries()
	sketchBytes := int64(8 * entries * max(n, 1))
	reserved := copies * (a.bytes + sketchBytes)
	if err := resources.Memory.Reserve(reserved, "a table's statistics"); err != nil {
		return nil, err
	}
	defer resources.Memory.Release(reserved)
	threads, release := resources.Memory.ReserveWorkers(max(resources.Threads, 1), slotsPerEntry*sketchBytes)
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
			sketches[worker] = append(sketches[worker], &sketcher{theta: newTheta(entries)})
		}
		return catalog.Drain(ctx, scan.NewReader(), func(b *vector.Batch) error {
			for i, sketch := range sketches[worker] {
				sketch.addVector(b.Columns[i])
			}
			a.collect(b)
			return nil
		})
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
		distinct, encoded := sketch.finish()
		statistics.Sketches[a.ids[i]] = catalog.Sketch{Distinct: distinct, Encoded: encoded}
	}
	if sample := a.sample(); len(sample.Strata) > 0 {
		statistics.Sample = func(context.Context) (*catalog.Sample, error) { return sample, nil }
	}
	return statistics, nil
}

// sketchEntries returns the size of each column's sketch.
func (a *analysis) sketchEntries() int {
	entries := mostEntries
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

// draw chooses the sample's rows: evenly spaced through each file, each at a random place in its step.
func (a *analysis) draw(ctx context.Context, table catalog.Stored) error {
	estimate, err := Scan(ctx, ScanQuery{Table: table, Columns: a.columns[:len(a.columns)-2]})
	if err != nil {
		return err
	}
	width := 1.0
	for _, column := range estimate.Columns {
		width += column.Width
	}
	sizes := map[string]float64{}
	err = table.Zones(ctx, nil, func(zone *catalog.Zone) bool {
		if zone.Kind == catalog.File {
			a.files[zone.Path] = &drawnFile{partition: zone.Partition, rows: zone.Rows}
			sizes[zone.Partition] += float64(zone.Rows)
		}
		return true
	})
	var weights float64
	for _, size := range sizes {
		weights += math.Sqrt(size)
	}
	for path, file := range a.files {
		seed := fnv.New64()
		_, _ = seed.Write([]byte(path))
		random := rand.New(rand.NewPCG(seed.Sum64(), 0))
		step := max(math.Sqrt(sizes[file.partition])*weights/min(sampleRows, float64(a.bytes)/width), 1)
		for start := 0.0; start < float64(file.rows); start += step {
			position := int64(start + random.Float64()*step)
			if n := len(file.positions); position < file.rows && (n == 0 || position > file.positions[n-1]) {
				file.positions = append(file.positions, position)
			}
		}
	}
	return err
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
	s := a.strata[file.partition]
	if s == nil {
		s = &stratum{drawn: a.newBatch()}
		a.strata[file.partition] = s
	}
	s.rows += int64(b.Len)
	if len(rows) > 0 {
		s.drawn.Retain(&vector.Batch{Len: b.Len, Columns: b.Columns[:n]}, rows)
	}
}

func (a *analysis) newBatch() *vector.Batch {
	return vector.NewBatch(expr.Types(a.columns[:len(a.columns)-2]))
}

func (a *analysis) sample() *catalog.Sample {
	sample := &catalog.Sample{Columns: map[int]*vector.Vector{}}
	all := a.newBatch()
	for _, partition := range slices.Sorted(maps.Keys(a.strata)) {
		if s := a.strata[partition]; s.drawn.Len > 0 {
			sample.Strata = append(sample.Strata, catalog.Stratum{Partition: partition, Rows: s.rows, From: all.Len, To: all.Len + s.drawn.Len})
			all.Append(s.drawn, nil)
		}
	}
	for i, column := range all.Columns {
		sample.Columns[a.ids[i]] = column
	}
	return sample
}

// sketcher adds values to a sketch in Iceberg's binary form, so that other engines can merge it with theirs.
type sketcher struct {
	*theta
	buffer []byte
	// added marks the entries of the last dictionary that the sketch has had.
	dictionary *vector.Vector
	added      []bool
}

func (s *sketcher) addVector(v *vector.Vector) {
	if v.Dict != nil && v.Dict != s.dictionary {
		s.dictionary = v.Dict
		s.added = make([]bool, v.Dict.Len)
	}
	for i := range v.Len {
		if v.IsNull(i) || v.Dict != nil && s.added[v.Codes[i]] {
			continue
		}
		if v.Dict != nil {
			s.added[v.Codes[i]] = true
		}
		s.buffer = appendValue(s.buffer[:0], v, i)
		s.add(s.buffer)
	}
}

func appendValue(dst []byte, v *vector.Vector, i int) []byte {
	switch v.Type.Kind {
	case types.KindBool:
		return append(dst, byte(v.Bools.Bit(i)))
	case types.KindInt4, types.KindDate:
		return binary.LittleEndian.AppendUint32(dst, uint32(v.Ints[i]))
	case types.KindFloat4:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[i])))
	case types.KindFloat8:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[i]))
	case types.KindNumeric:
		d, length := v.Decimal(i), 0
		if small, ok := d.Unscaled(); ok {
			length = bits.Len64(uint64(small^small>>63))/8 + 1
		}
		return parquet.AppendDecimal(dst, d, length)
	}
	if v.Layout == types.LayoutInt {
		return binary.LittleEndian.AppendUint64(dst, uint64(v.Ints[i]))
	}
	return append(dst, v.String(i)...)
}
