package manifest

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
)

// File is a data file or a delete file.
type File struct {
	Path       string
	Format     iceberg.FileFormat
	Content    iceberg.ManifestEntryContent
	Rows, Size int64
	SpecID     int
	// Partition has a stored value for each field of the spec. PartitionKey is the same for two files
	// if their specs and those values are.
	Partition    []any
	PartitionKey string
	// Columns are sorted by ID.
	Columns []Column

	SnapshotID, Sequence, FileSequence int64

	SplitOffsets []int64
	SortOrderID  *int
	FirstRowID   *int64
	KeyMetadata  []byte

	EqualityIDs []int
	// Referenced is the one data file that position deletes apply to, if the file says so.
	Referenced string
	// A deletion vector is ContentSize bytes at ContentOffset.
	ContentOffset, ContentSize int64

	// Held is the contents of a data file that an open transaction keeps in memory, and HeldPositions those of
	// a position delete file. Nothing is stored at the Path of either.
	Held          []byte
	HeldPositions *roaring64.Bitmap

	// bounds holds all the columns' bounds, so that Columns has no pointer for the collector to follow.
	bounds string
}

// Column is what a manifest records of one field of a file. A count that is absent is -1.
type Column struct {
	ID                         int
	Values, Nulls, NaNs, Bytes int64
	lower, upper               span
}

// span is part of File.bounds. The zero value is an absent bound.
type span struct{ start, endPlusOne uint32 }

// Column returns what is recorded of a field.
func (f *File) Column(id int) Column {
	if i, found := slices.BinarySearchFunc(f.Columns, id, func(c Column, id int) int { return c.ID - id }); found {
		return f.Columns[i]
	}
	return Column{ID: id, Values: -1, Nulls: -1, NaNs: -1, Bytes: -1}
}

// Lower returns the binary form of a column's lower bound.
func (f *File) Lower(c Column) (string, bool) { return f.bound(c.lower) }

// Upper returns the binary form of a column's upper bound.
func (f *File) Upper(c Column) (string, bool) { return f.bound(c.upper) }

func (f *File) bound(s span) (string, bool) {
	if s.endPlusOne == 0 {
		return "", false
	}
	return f.bounds[s.start : s.endPlusOne-1], true
}

// SetColumns records metrics, with the bounds that each field has.
func (f *File) SetColumns(columns []Column, lower, upper map[int][]byte) {
	slices.SortFunc(columns, func(a, b Column) int { return a.ID - b.ID })
	var all strings.Builder
	keep := func(bounds map[int][]byte, id int) span {
		raw, ok := bounds[id]
		if !ok {
			return span{}
		}
		all.Write(raw)
		return span{uint32(all.Len() - len(raw)), uint32(all.Len() + 1)}
	}
	for i := range columns {
		c := &columns[i]
		c.lower, c.upper = keep(lower, c.ID), keep(upper, c.ID)
	}
	f.Columns, f.bounds = columns, all.String()
}

// SetPartition records the file's partition.
func (f *File) SetPartition(specID int, values []any) {
	key := strconv.AppendInt(nil, int64(specID), 10)
	for _, value := range values {
		switch value := value.(type) {
		case int64:
			key = strconv.AppendInt(append(key, '/'), value, 10)
		case string:
			key = strconv.AppendQuote(append(key, '/'), value)
		default:
			key = fmt.Append(append(key, '/'), value)
		}
	}
	f.SpecID = specID
	f.Partition = values
	f.PartitionKey = string(key)
}

// Identity tells a file from all others. Deletion vectors share a path.
func (f *File) Identity() string {
	if f.Format == iceberg.PuffinFile {
		return f.Path + "#" + strconv.FormatInt(f.ContentOffset, 10)
	}
	return f.Path
}

// StoredPaths returns the paths of the files that are not held.
func StoredPaths(files []*File) (paths []string) {
	for _, f := range files {
		if f.Held == nil {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// Open prepares to read the file, from memory if it is held.
func (f *File) Open(ctx context.Context, store storage.Store) storage.File {
	if f.Held != nil {
		return storage.FileOf(f.Path, bytes.NewReader(f.Held))
	}
	return store.OpenFixed(ctx, f.Path, f.Size, f.Stamp(""))
}

// Memory estimates the bytes that the value takes.
func (f *File) Memory() int64 {
	return int64(int(unsafe.Sizeof(*f)) + cap(f.Held) + len(f.Path) + len(f.Referenced) + len(f.bounds) + len(f.PartitionKey) +
		32*len(f.Partition) + 8*len(f.SplitOffsets) + int(unsafe.Sizeof(Column{}))*len(f.Columns))
}

func fromEntry(entry iceberg.ManifestEntry, spec *iceberg.PartitionSpec) (*File, error) {
	d := entry.DataFile()
	f := &File{
		Path: d.FilePath(), Format: iceberg.FileFormat(strings.ToUpper(string(d.FileFormat()))), Content: d.ContentType(),
		Rows: d.Count(), Size: d.FileSizeBytes(),
		SnapshotID: entry.SnapshotID(), Sequence: max(entry.SequenceNum(), 0),
		SplitOffsets: d.SplitOffsets(), SortOrderID: d.SortOrderID(), FirstRowID: d.FirstRowID(), KeyMetadata: d.KeyMetadata(),
		EqualityIDs: d.EqualityFieldIDs(), Referenced: format.ValueOr(d.ReferencedDataFile(), ""),
		ContentOffset: format.ValueOr(d.ContentOffset(), 0), ContentSize: format.ValueOr(d.ContentSizeInBytes(), 0),
	}
	f.FileSequence = format.ValueOr(entry.FileSequenceNum(), f.Sequence)

	values := make([]any, spec.NumFields())
	partition := d.Partition()
	for i := range values {
		field := spec.Field(i)
		stored, present := partition[field.FieldID]
		var known bool
		values[i], known = fromAvro(stored)
		if !known || !present && field.Transform.String() != "void" {
			return nil, fmt.Errorf("the value of partition field %q cannot be read", field.Name)
		}
	}
	f.SetPartition(spec.ID(), values)

	counts := [...]map[int]int64{d.ValueCounts(), d.NullValueCounts(), d.NaNValueCounts(), d.ColumnSizes()}
	lower := d.LowerBoundValues()
	upper := d.UpperBoundValues()
	ids := make([]int, 0, 6*len(counts[0]))
	for _, byID := range counts {
		for id := range byID {
			ids = append(ids, id)
		}
	}
	for _, byID := range [...]map[int][]byte{lower, upper} {
		for id := range byID {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	columns := make([]Column, len(ids))
	for i, id := range ids {
		count := func(kind int) int64 {
			if n, ok := counts[kind][id]; ok {
				return n
			}
			return -1
		}
		columns[i] = Column{ID: id, Values: count(0), Nulls: count(1), NaNs: count(2), Bytes: count(3)}
	}
	f.SetColumns(columns, lower, upper)
	return f, nil
}

func fromAvro(value any) (_ any, known bool) {
	switch value := value.(type) {
	case nil:
		return nil, true
	case iceberg.DecimalLiteral:
		return types.NewBigDecimal(value.Val.BigInt(), value.Scale), true
	case []byte:
		return string(value), true
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return v.Int(), true
	case v.CanFloat():
		return v.Float(), true
	case v.Kind() == reflect.Bool, v.Kind() == reflect.String:
		return value, true
	case v.Kind() == reflect.Array && v.Type().Elem().Kind() == reflect.Uint8:
		raw := make([]byte, v.Len())
		reflect.Copy(reflect.ValueOf(raw), v)
		return string(raw), true
	}
	return nil, false
}

func toAvro(t iceberg.Type, value any) any {
	switch value := value.(type) {
	case int64:
		switch t.(type) {
		case iceberg.Int32Type, iceberg.DateType:
			return int32(value)
		}
	case float64:
		if _, single := t.(iceberg.Float32Type); single {
			return float32(value)
		}
	case types.Decimal:
		return iceberg.Decimal{Val: decimal128.FromBigInt(value.Big()), Scale: value.Scale()}
	case string:
		switch t.(type) {
		case iceberg.UUIDType:
			id, _ := uuid.FromBytes([]byte(value)) // it is 16 bytes
			return id
		case iceberg.BinaryType, iceberg.FixedType:
			return []byte(value)
		}
	}
	return value
}

func (f *File) toDataFile(spec iceberg.PartitionSpec, partitionType []iceberg.NestedField) (iceberg.DataFile, error) {
	partition := make(map[int]any, len(partitionType))
	for i, field := range partitionType {
		partition[field.ID] = toAvro(field.Type, f.Partition[i])
	}
	b, err := iceberg.NewDataFileBuilder(spec, f.Content, f.Path, f.Format, partition, nil, nil, f.Rows, f.Size)
	if err != nil {
		return nil, err
	}
	counts := [...]map[int]int64{{}, {}, {}, {}}
	lower := map[int][]byte{}
	upper := map[int][]byte{}
	for _, c := range f.Columns {
		for kind, n := range [...]int64{c.Values, c.Nulls, c.NaNs, c.Bytes} {
			if n >= 0 {
				counts[kind][c.ID] = n
			}
		}
		if raw, ok := f.Lower(c); ok {
			lower[c.ID] = []byte(raw)
		}
		if raw, ok := f.Upper(c); ok {
			upper[c.ID] = []byte(raw)
		}
	}
	b.ValueCounts(counts[0]).
		NullValueCounts(counts[1]).
		NaNValueCounts(counts[2]).
		ColumnSizes(counts[3]).
		LowerBoundValues(lower).
		UpperBoundValues(upper)
	if len(f.SplitOffsets) > 0 {
		b.SplitOffsets(f.SplitOffsets)
	}
	if f.SortOrderID != nil {
		b.SortOrderID(*f.SortOrderID)
	}
	if f.FirstRowID != nil {
		b.FirstRowID(*f.FirstRowID)
	}
	if f.KeyMetadata != nil {
		b.KeyMetadata(f.KeyMetadata)
	}
	if len(f.EqualityIDs) > 0 {
		b.EqualityFieldIDs(f.EqualityIDs)
	}
	if f.Referenced != "" {
		b.ReferencedDataFile(f.Referenced)
	}
	if f.Format == iceberg.PuffinFile {
		b.ContentOffset(f.ContentOffset).ContentSizeInBytes(f.ContentSize)
	}
	return b.Build(), nil
}
