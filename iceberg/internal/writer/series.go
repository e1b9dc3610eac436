package writer

import (
	"bufio"
	"fmt"
	"regexp"
	"slices"

	"github.com/apache/iceberg-go"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// series writes rows of one partition to files, one file after another. It is for one goroutine at a time.
type series struct {
	*output
	template manifest.File
	number   int
	written  []*manifest.File

	// The current file.
	sink    *sink
	buffer  *bufio.Writer
	parquet *parquet.Writer
	rows    int64

	// bytesPerRow is from the last row group, and is a guess until hasEndedGroup is set.
	bytesPerRow   float64
	hasEndedGroup bool
	reserved      int64
	// err is why a lane failed. The workers that were waiting for it must not write to it.
	err error
}

// add encodes rows, up to so many columns at once. It cuts a row group where the file is expected to reach its target size.
func (s *series) add(b *vector.Batch, threads int) error {
	const fewestRows, mostRows = 16, 4 * vector.DefaultBatchSize
	options := &s.table.Options
	part := vector.NewBatch(s.columns)
	if s.bytesPerRow == 0 && b.Len > 0 {
		s.bytesPerRow = s.guessBytesPerRow(b)
	}
	for from := 0; from < b.Len; from += part.Len {
		if s.sink == nil {
			if err := s.startFile(); err != nil {
				return err
			}
		}
		room := float64(min(options.FileBytes-s.parquet.Size(), s.groupBytes)) / s.bytesPerRow
		groupRows := int(min(max(room, fewestRows), float64(options.RowGroupRows)))
		part.Slice(b, from, min(b.Len, from+min(mostRows, groupRows-s.parquet.Rows())))
		if err := s.parquet.Append(s.ctx, part, threads); err != nil {
			return err
		}
		s.rows += int64(part.Len)
		if s.parquet.Rows() < groupRows && s.canHoldGroup() {
			continue
		}
		if err := s.endGroup(threads); err != nil {
			return err
		}
		if s.parquet.Size() >= options.FileBytes-options.FileBytes/8 {
			if err := s.endFile(threads); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *series) guessBytesPerRow(b *vector.Batch) float64 {
	const usualCompression, sampleRows = 3, 256
	sample := vector.NewBatch(s.columns)
	sample.Append(b, vector.AllRows(min(b.Len, sampleRows)))
	return float64(max(sample.Size(), 1)) / float64(sample.Len) / usualCompression
}

// canHoldGroup reserves the memory that the row group takes, and reports whether it may grow further. However short
// memory is, a group may take leastGroupBytes.
func (s *series) canHoldGroup() bool {
	const leastGroupBytes = 1 << 20
	more := s.parquet.Buffered() - leastGroupBytes - s.reserved
	if more <= 0 {
		return true
	}
	if s.reserved+more > s.groupMemory || !s.memory.TryReserve(more) {
		return false
	}
	s.reserved += more
	return true
}

func (s *series) release() {
	s.memory.Release(s.reserved)
	s.reserved = 0
}

func (s *series) endGroup(threads int) error {
	before, rows := s.parquet.Size(), s.parquet.Rows()
	if rows == 0 {
		return nil
	}
	err := s.parquet.EndRowGroup(s.ctx, threads)
	s.bytesPerRow = float64(s.parquet.Size()-before) / float64(rows)
	s.hasEndedGroup = true
	s.release()
	return err
}

// unsafeInPath matches what some store or reader would take for more than part of a name.
var unsafeInPath = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

// PathSegment makes text safe as the name of a folder. Different texts may give one name.
func PathSegment(text string) string {
	const longest = 64
	text = unsafeInPath.ReplaceAllString(text, "_")
	if text == "" || text[0] == '.' {
		text = "_" + text
	}
	return text[:min(len(text), longest)]
}

// FileName returns the name of a data file, given the number of its series, its place in that and a format.NewFileID.
func FileName(series, place int, id string) string {
	return fmt.Sprintf("%05d-%05d-%s.parquet", series, place, id)
}

func (s *series) startFile() (err error) {
	table := s.table
	folder := table.Folder
	for i, key := range table.Partition {
		folder += "/" + PathSegment(key.Field) + "=" + PathSegment(key.Label(s.template.Partition[i]))
	}
	s.rows = 0
	s.sink = &sink{output: s.output, path: folder + "/" + FileName(s.number, len(s.written), s.id)}
	s.buffer = bufio.NewWriterSize(s.sink, 64<<10)
	s.parquet, err = parquet.NewWriter(s.buffer, table.Fields, table.Options.Parquet)
	return err
}

func (s *series) endFile(threads int) error {
	if s.sink == nil {
		return nil
	}
	if err := s.endGroup(threads); err != nil {
		return err
	}
	metrics, offsets, err := s.parquet.Finish(s.ctx)
	if err == nil {
		err = s.buffer.Flush()
	}
	if err == nil {
		err = s.sink.close(s.parquet.Size())
	}
	if err != nil {
		return err
	}
	table, file := s.table, s.template
	file.Path = s.sink.path
	file.Held = s.sink.held
	file.Format = iceberg.ParquetFile
	file.Rows = s.rows
	file.Size = s.parquet.Size()
	file.SplitOffsets = offsets
	if !table.ZOrder {
		file.SortOrderID = new(table.SortOrderID)
	}
	table.record(&file, metrics)
	s.written = append(s.written, &file)
	s.sink = nil
	s.buffer = nil
	s.parquet = nil
	return nil
}

// abort ends the series, and returns the files that it has stored.
func (s *series) abort() []string {
	if s.sink != nil {
		s.sink.abort()
	}
	s.release()
	return manifest.StoredPaths(s.written)
}

// record gives a file the metrics that the table asks for.
func (t *Table) record(file *manifest.File, metrics []parquet.Metrics) {
	var columns []manifest.Column
	lower := map[int][]byte{}
	upper := map[int][]byte{}
	for _, m := range metrics {
		id := m.Field.ID
		mode, set := t.Options.metrics[id]
		if !set {
			// As in other engines, a column that the table is sorted by has bounds whatever the default.
			mode = t.Options.defaultMetrics
			if !mode.bounds && slices.ContainsFunc(t.Sort, func(k Key) bool { return k.Source.ID == id }) {
				mode = metricsMode{counts: true, bounds: true, length: 16}
			}
		}
		if !mode.counts {
			continue
		}
		column := manifest.Column{ID: id, Values: m.Values, Nulls: m.Nulls, NaNs: -1, Bytes: m.Bytes}
		if m.Field.Type.Layout() == types.LayoutFloat {
			column.NaNs = m.NaNs
		}
		columns = append(columns, column)
		if mode.bounds && m.Min != nil {
			least, greatest := format.Bounds(m.Field, m.Min, m.Max, mode.length)
			lower[id] = format.AppendValue(nil, m.Field.Type, least)
			if greatest != nil {
				upper[id] = format.AppendValue(nil, m.Field.Type, greatest)
			}
		}
	}
	file.SetColumns(columns, lower, upper)
}
