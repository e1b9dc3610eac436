package catalog

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/compute/prune"
)

// The FieldIDs of a Stored table's hidden columns: the file that holds a row, the row's position in
// it, and in format version 3 the row's lasting id and the commit that last changed it.
const (
	FileField     = 2147483646
	PositionField = 2147483645
	RowIDField    = 2147483540
	SequenceField = 2147483539
)

// Stored is an Iceberg table.
type Stored interface {
	Zoned
	Info() *TableInfo
	// AppendedSince returns a table of the rows added after a snapshot. It is nil unless that snapshot
	// is an ancestor and all that followed it were appends or compactions.
	AppendedSince(ctx context.Context, snapshotID int64) (Table, error)
	// At returns the table as of one of its snapshots, with the columns that it had then. It is nil if the snapshot is gone.
	At(snapshotID int64) Stored
	// Statistics returns those of the snapshot or of its nearest ancestor that has any, or nil.
	Statistics(ctx context.Context) (*Statistics, error)
	Holdable
}

// Holdable is a table whose rows are in files that a later change may remove.
type Holdable interface {
	// Hold keeps this process's commits from removing the table's files until release is called.
	Hold() (release func())
}

// TableInfo describes a Stored table. It must not be modified.
type TableInfo struct {
	UUID, Location string
	// SnapshotID is 0 while the table has no snapshot.
	SnapshotID    int64
	SchemaID      int
	FormatVersion int
	// Properties include PartitionBy and SortBy, where the table has them. That text is for showing to
	// users; planning reads PartitionSources and SortedBy.
	Properties map[string]string
	// Summary is the snapshot's.
	Summary map[string]string
	// Rows, Files and Bytes are the snapshot's totals, where it records them, before any deletes.
	Rows, Files, Bytes int64
	// MetadataBytes estimates the memory that this version of the table takes.
	MetadataBytes int64
	// PartitionSources are the FieldIDs of the columns that any of its partition specs is made from.
	PartitionSources []int
	// SortedBy is the FieldID of the column that the sort order starts with. It is 0 if there is no order,
	// or if that starts with a transform or is a Z-order.
	SortedBy int
	// ReadOnly marks an attached table, or one read at a version: its definition cannot be changed.
	ReadOnly   bool
	IsAttached bool
	// Branch is set if that version is a branch, to which one can write. BranchOf is then the table's own name.
	Branch   string
	BranchOf Name
}

// IsSortedBy reports whether the table's sort order starts with the column.
func (info *TableInfo) IsSortedBy(column Column) bool {
	return info.SortedBy != 0 && info.SortedBy == column.FieldID
}

// IsPartitionedBy reports whether some partition spec, current or earlier, is made from the column.
func (info *TableInfo) IsPartitionedBy(column Column) bool {
	return slices.Contains(info.PartitionSources, column.FieldID)
}

// Zoned is a table whose metadata bounds its rows.
type Zoned interface {
	Table
	// Zones visits a tree of zones from its root, and descends into those for which visit returns
	// true. A zone's children hold each of its rows once. Zones of Files come after all the others.
	// It opens no data file.
	Zones(ctx context.Context, columns []ScanColumn, visit func(*Zone) bool) error
}

// ZoneKind says what a zone is made of.
type ZoneKind uint8

// The kinds of zone, from the root down. Descending into a Manifest costs a read of it, and only
// below that do bounds cover more than the partition columns.
const (
	Manifests ZoneKind = iota
	Manifest
	Files
	File
)

// Zone is some of a table's rows. It is valid during one visit.
type Zone struct {
	Kind   ZoneKind
	Bounds prune.Zone
	// Deleted estimates how many of the Rows are gone, and is above 0 if any may be. Above Files,
	// Rows is negative where the table does not record it.
	Rows    int64
	Deleted float64
	Files   int
	// Sizes has an entry for each column, in zones of Files and below.
	Sizes []ColumnSize
	// Path is a File's value of FileField, and Partition identifies its partition.
	Path, Partition string
	// DeleteFiles identifies the deletes that apply to a File.
	DeleteFiles []string
}

// ColumnSize is what a column takes in a zone's files, and its NULLs, which are -1 unless all of the
// files record them.
type ColumnSize struct{ Bytes, Nulls int64 }

// Statistics are what an analysis, ours or another engine's, found in a table. They must not be modified.
type Statistics struct {
	// Rows is how many the table had then, or 0 if that is not known.
	Rows int64
	// Sketches count each column's distinct values, by FieldID.
	Sketches map[int]Sketch
	// Sample reads the stratified sample, which only we write. It is nil if there is none.
	Sample func(ctx context.Context) (*Sample, error)
	// Partitions is Zones over the snapshot's own partition statistics file, whose partitions stand in
	// for files. It is nil if there is none, or if the snapshot has deletes.
	Partitions func(ctx context.Context, columns []ScanColumn, visit func(*Zone) bool) error
}

// Sketch is an estimate of distinct values.
type Sketch struct {
	Distinct int64
	// Encoded is the theta sketch, in Statistics that are to be stored.
	Encoded []byte
}
