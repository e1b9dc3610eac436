package catalog

import (
	"context"
	"errors"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Catalog is a database: the schemas, tables and views that last. It is safe for concurrent use.
type Catalog interface {
	Name() string
	// IsRemote reports whether looking a name up costs a round trip.
	IsRemote() bool
	// Begin starts a transaction. It costs nothing, and one that changes nothing need not be ended.
	Begin() Transaction
	// HasOwnRights reports whether a service keeps the catalog, and may let the gateway use only some of its schemas.
	HasOwnRights() bool
	Close() error
}

// Listing names a relation without loading it.
type Listing struct {
	Name   string
	IsView bool
}

// Transaction is one connection's view of a Catalog, with the changes that it has not committed.
// Its methods that only read are safe for concurrent use. A Name given to it has a Schema.
type Transaction interface {
	// Refresh lets later lookups see what others have committed since. Until then, a name gives the
	// same relation each time. A table that the transaction has changed stays as it left it.
	Refresh()
	// Freeze is Refresh, and also makes all lookups until the next see the catalog as it is now. One
	// that cannot fails with 40001.
	Freeze(ctx context.Context) error
	// Confirm checks that the lookups since Refresh saw one state of the catalog. If they did not, it
	// fails with ErrStale, and the same lookups made again after CatchUp will.
	Confirm(ctx context.Context) error
	// CatchUp makes the transaction's changes again on top of what others have committed to the same
	// tables, so that lookups see both. It fails with 40001 where Commit would.
	CatchUp(ctx context.Context) error
	// Guard makes the transaction depend on a relation staying as it has seen it.
	Guard(ctx context.Context, name Name, guard Guard) error

	// Schemas and Relations are sorted by name.
	Schemas(ctx context.Context) ([]string, error)
	HasSchema(ctx context.Context, schema string) (bool, error)
	Relations(ctx context.Context, schema string) ([]Listing, error)
	// Lookup returns nil if there is no such relation. It understands table@version and
	// metadata tables such as table$snapshots.
	Lookup(ctx context.Context, name Name) (Relation, error)
	// SchemaProperties returns nil if there is no such schema. The caller must not modify them.
	SchemaProperties(ctx context.Context, schema string) (map[string]string, error)

	CreateSchema(ctx context.Context, schema string) error
	// DropSchema drops a schema that is empty.
	DropSchema(ctx context.Context, schema string) error
	// SetSchemaProperty sets a property, or removes it if value is empty.
	SetSchemaProperty(ctx context.Context, schema, key, value string) error
	CreateTable(ctx context.Context, definition TableDefinition) error
	// CreateView stores a view, in place of any view of that name.
	CreateView(ctx context.Context, view *View) error
	// Drop drops a table or a view. Drop, Rename, Alter and a Write that truncates guard their relation
	// as Exclusive.
	Drop(ctx context.Context, name Name) error
	Rename(ctx context.Context, from, to Name) error
	Alter(ctx context.Context, name Name, changes ...Alteration) error
	// Advance changes the state of a sequence that Lookup has returned. It commits that at once, unless the transaction
	// guards the relation as Exclusive or has created it. No savepoint undoes it. It is safe for concurrent use.
	Advance(ctx context.Context, sequence *Sequence, step SequenceStep) error
	// ChangeRef makes, moves or drops one of a table's tags or branches.
	ChangeRef(ctx context.Context, name Name, change RefChange) error
	// Write starts one change to a table's rows. It and Cluster also take the name of a branch other than the main one.
	Write(ctx context.Context, name Name, options WriteOptions) (Writer, error)
	// Cluster rewrites a table into its sort order and target file size, applying deletes.
	Cluster(ctx context.Context, name Name, resources Resources) error
	// Vacuum expires old snapshots and removes files that none references. It commits by itself.
	Vacuum(ctx context.Context, name Name, resources Resources) (VacuumReport, error)
	// PurgeDropped removes the files of relations that were dropped long enough ago, and counts them.
	PurgeDropped(ctx context.Context) (files int, err error)
	// SetStatistics stores what ANALYZE found in a table that Lookup returned.
	SetStatistics(ctx context.Context, table Stored, statistics *Statistics) error

	// Savepoint returns a function that undoes all changes made after now. It may be called again.
	Savepoint() (rollback func(context.Context))
	// Changed reports whether there is anything to commit.
	Changed() bool
	// HasChanged reports whether a stored relation's name means something else here than it does to others.
	HasChanged(name Name) bool
	// Commit makes all changes visible at once, or none, and leaves the transaction as if new. It
	// retries past others' commits, and fails with 40001 if one of them changed the same rows.
	Commit(ctx context.Context) error
	// Rollback discards all changes, and leaves the transaction as if new.
	Rollback(ctx context.Context)
	// AwaitTurn waits for this process's other commits to the tables that the transaction has changed, and
	// holds later ones back until Commit or Rollback. After a Commit that failed it does so for the tables
	// of that one, so that the change can be made again unopposed.
	AwaitTurn(ctx context.Context) error
}

// ErrNoRename is the cause with which Rename fails if the catalog has no renaming, and the transaction has created a table.
// It may be replacing one, which copies can do too.
var ErrNoRename = errors.New("the catalog has no renaming")

// ErrStale is the cause with which Confirm fails.
var ErrStale = errors.New("a commit fell between two of the statement's lookups")

// Guard says which commits of others a transaction cannot pass over. Nothing waits: the transaction
// that commits second fails with 40001. Any Guard fails it if the relation was dropped or renamed, or
// its columns or constraints changed.
type Guard struct {
	// Exclusive allows no other commit at all. Others' pending changes to the rows fail in their turn,
	// if the transaction changes rows too.
	Exclusive bool
	// Read allows no change of the rows. Only Commit checks it, and no savepoint undoes it.
	Read bool
	// Recheck, if set, is called when the rows have changed, with lookups seeing the change. A transaction
	// keeps only the last that it was given.
	Recheck func(ctx context.Context) error
}

// TableDefinition describes a new table.
type TableDefinition struct {
	Name    Name
	Columns []Column
	// Properties are Iceberg's, and PartitionBy and SortBy.
	Properties map[string]string
	// OnCommit is for a temporary table.
	OnCommit CommitAction
}

// CommitAction is what each commit does to a temporary table.
type CommitAction uint8

// The actions.
const (
	PreserveRows CommitAction = iota
	DeleteRows
	DropTable
)

// Alteration is one change to a relation's definition. Exactly one of its parts is set.
type Alteration struct {
	// Add is a new last column, which has the value Initial in the rows that exist. Without one, its
	// Default is for the caller to write into them.
	Add     *Column
	Initial any
	Drop    string
	// Change replaces the column with the same FieldID.
	Change *Column
	// Set and Reset change properties, as TableDefinition has them.
	Set   map[string]string
	Reset []string
	// Follow gives the properties to Set for a table's stored query to follow a renamed relation. Unlike the other changes,
	// it guards nothing: it is called again for any version that another commits meanwhile.
	Follow func(properties map[string]string) (map[string]string, error)
	// Constraints replace all that the table has.
	Constraints *Constraints
	// Describe is the only change that a view takes.
	Describe *Description
}

// ErrNoInitialValue is how Alter refuses an Initial that the table's format cannot record exactly.
var ErrNoInitialValue = errors.New("the table cannot record that initial value")

// Description is a comment on a Column of a view, or else the value of a Property of the view, such as its Comment.
type Description struct{ Column, Property, Text string }

// Resources are what a statement may use.
type Resources struct {
	Memory  *memory.Account
	Threads int
	// SpillDir is where rows go that memory cannot hold. Empty means the system's folder.
	SpillDir string
}

// WriteOptions describe a change to a table's rows.
type WriteOptions struct {
	Resources
	// Columns says which of the table's columns, by position, the appended batches hold. Nil means
	// all that are not hidden. Each must be there, or its Exact twin; RowIDField may be. The list is
	// empty for a change that appends nothing.
	Columns []int
	// Shapes, if set, stand in for Columns. The change then takes batches of several shapes.
	Shapes []RowShape
	// Commands are the kinds of statement by which the change deletes rows.
	Commands []RowCommand
	// Truncate removes the rows that the transaction sees. Replace also removes any that others
	// commit in the meantime.
	Truncate, Replace bool
	// Exclusive fails the commit with 40001 if the table has had another snapshot in the meantime.
	Exclusive bool
	// Summary is recorded with the snapshot, which is then made even if no row changes. Cluster carries
	// on its keys that have OwnPrefix.
	Summary map[string]string
}

// RowShape describes some of a change's batches.
type RowShape struct {
	// Columns is as in WriteOptions.
	Columns []int
	// Assigned, for updated rows, are the FieldIDs of the only columns in which they differ from the old.
	Assigned []int
	// IsProposal marks rows that are not written, and must only pass NOT NULL and CHECK constraints.
	IsProposal bool
}

// AllShapes returns Shapes, or else the one that Columns describes.
func (o WriteOptions) AllShapes() []RowShape {
	if o.Shapes != nil {
		return o.Shapes
	}
	return []RowShape{{Columns: o.Columns}}
}

// RowCommand is a statement that deletes rows, as a table's properties spell it.
type RowCommand string

// The commands.
const (
	DeleteCommand RowCommand = "delete"
	UpdateCommand RowCommand = "update"
	MergeCommand  RowCommand = "merge"
)

// ErrNull is the error for a NULL in a column that allows none.
func ErrNull(table Name, column string) error {
	return pgerr.New(pgerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`, column, table.Relation)
}

// Writer collects a change to a table. Append, AppendAs and Delete are safe for concurrent use.
type Writer interface {
	// Append is AppendAs for the first shape.
	Append(ctx context.Context, batch *vector.Batch) error
	// AppendAs takes a batch that has the shape at a position of the options' AllShapes.
	AppendAs(ctx context.Context, shape int, batch *vector.Batch) error
	// Delete removes rows, named by the values of their FileField and PositionField columns. It appends to fresh
	// the indexes of those that this change had not removed yet.
	Delete(files, positions *vector.Vector, fresh []uint32) []uint32
	// Finish adds the change to the transaction.
	Finish(ctx context.Context) error
	// Close discards the change unless Finish has succeeded.
	Close()
}

// VacuumReport says what VACUUM removed, or why it removed no file.
type VacuumReport struct {
	Snapshots, Files int
	Skipped          string
}
