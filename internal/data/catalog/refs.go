package catalog

// MainBranch is the branch that a table's plain name means.
const MainBranch = "main"

// RefAction is what a RefChange does.
type RefAction uint8

// The actions. FastForward moves a branch to a snapshot that descends from its head, and Rollback to any.
const (
	CreateTag RefAction = iota
	CreateBranch
	FastForward
	Rollback
	DropRef
)

// RefChange is a change to one of a table's tags or branches.
type RefChange struct {
	Action RefAction
	Ref    string
	// To is what may follow @ in a table's name. DropRef has none.
	To string
}

// MovesBranch reports whether the change gives an existing branch other rows.
func (c RefChange) MovesBranch() bool { return c.Action == FastForward || c.Action == Rollback }

// OnBranch returns the name under which a branch of a table is read and written.
func (n Name) OnBranch(branch string) Name {
	if branch != MainBranch {
		n.Relation += "@" + branch
	}
	return n
}

// Versioned is a table that can tell how its rows have changed. Its tables of changes have the table's columns, hidden
// ones included, and then ChangeColumn and SnapshotColumn.
type Versioned interface {
	Stored
	// Changes returns the rows that each commit after from, up to and including to, has inserted or deleted. Both are what
	// may follow @, and an empty from stands for the table's beginning.
	Changes(from, to string) (TableChanges, error)
	// RowsAt is At with the table's present columns.
	RowsAt(snapshotID int64) Versioned
	// DifferenceFrom returns the rows to delete from another version of the table, and those to insert, to get this one.
	DifferenceFrom(other Versioned) Table
}

// TableChanges is the rows that some commits have inserted or deleted.
type TableChanges struct {
	// Exact has those of the commits that only insert or only delete.
	Exact Table
	// Copying has those of the others, and is nil if there are none. Such a commit may have copied rows to a new file.
	// Each of those comes as a delete and an insert.
	Copying Table
}

// The last two columns of a table of changes, and the values of the first.
const (
	ChangeColumn   = "_change"
	SnapshotColumn = "_snapshot_id"
	Inserted       = "insert"
	Deleted        = "delete"
)
