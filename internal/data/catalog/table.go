package catalog

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Name is a relation's name. In a query, the first two parts may be missing.
type Name struct {
	Database, Schema, Relation string
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.Relation
	}
	return n.Schema + "." + n.Relation
}

// Column is one column of a relation.
type Column struct {
	Name string
	Type types.Type
	// FieldID is Iceberg's id for the column, or 0.
	FieldID int
	NotNull bool
	// Hidden marks a column that can be named but that * leaves out.
	Hidden bool
	// Unreadable marks a column of a type that fails any scan of it.
	Unreadable bool
	Doc        string
	// Key marks a column among those of the primary key.
	Key bool
	// Default is the value that a write gives the column when it names none.
	Default any
	// Computed, if set, stands in for Default.
	Computed *ComputedDefault
	// BadDefault, if set, is why the stored default cannot be read. A write that needs it must fail.
	BadDefault error
	// BadType, if set, is why the declared type is not known. Type is then the stored one, and a write must fail.
	BadType error
	// Scale, if set, is the digits after the point that all values of a numeric of no declared scale have.
	Scale *int
	// HasLists marks a column that is or holds a list of lists, which reads as jsonb.
	HasLists bool
	// Members describes a nested column's fields at every depth, with their ids. Type does not tell
	// a field from one that was dropped and added again.
	Members string
	// Exact, if not 0, is the position of a hidden column with the same values as they are stored,
	// for a rewrite to copy. A column has one if reading it loses something, such as nanoseconds, or
	// converts to a declared type.
	Exact int
	// Nanos is set if the column is or holds a timestamp in nanoseconds, which reading floors.
	Nanos Nanoseconds
	// Stored, in the definition of a new table, may be a *parquet.Field. It has what Type cannot say, such
	// as the keys of an imported map, or that a timestamp is in nanoseconds.
	Stored any
}

// Nanoseconds knows where a column's values have them.
type Nanoseconds interface {
	// LosesNanos reports whether reading floors any part of a value of the column's Exact twin.
	LosesNanos(exact *vector.Vector, row int) bool
}

// DefaultScale is that with which an Iceberg table stores a numeric of no known scale.
const DefaultScale = 18

// Relation is a Table or a *View.
type Relation interface {
	Name() Name
	Columns() []Column
}

// Table is rows as of one moment: it never changes, and is safe for concurrent use.
type Table interface {
	Relation
	// Version identifies the table and what it holds: two with the same Version have the same
	// columns and rows. It is empty when nothing can be promised.
	Version() string
	// NodeType is what EXPLAIN calls a scan of it, such as "Iceberg Scan".
	NodeType() string
	// Scan starts a read.
	Scan(ctx context.Context, request ScanRequest) (Scan, error)
}

// View is a stored query.
type View struct {
	ViewName Name
	// ViewColumns name the first columns of the query.
	ViewColumns []Column
	SQL         string
	// Over, if set, stands in for SQL: the rows are that table's first columns, cast to the types of ViewColumns.
	Over Table
	// Sequence is set in the view that stores one, and Functions in that of a FunctionsName.
	Sequence  *Sequence
	Functions []Function
	// DefaultSchema is where the query's unqualified names are looked up.
	DefaultSchema string
	// Sources are what the query's names meant when it was written. Another engine's view has none.
	Sources  []Source
	Security Security
	// Foreign is set if SQL is in another engine's dialect.
	Foreign *ForeignText
	// Follow is set in a replacement that only follows a renamed relation. It makes the same of a version that another has
	// committed meanwhile, or returns nil if that needs no change.
	Follow func(later *View) (*View, error)
	// Refusal, if set, is why the query cannot be run.
	Refusal error
	// Version changes whenever the definition does.
	Version string
	// IsUncommitted marks a definition that the transaction itself has made.
	IsUncommitted bool
	// Properties are stored with the definition.
	Properties map[string]string
}

// Security is a view's options. Its JSON is part of the stored formats.
type Security struct {
	// Invoker is security_invoker, or nil if that is not given. If it is false, the view reads with its owner's rights, and if it is
	// true with its reader's. With neither, it reads with the rights with which it is itself read.
	Invoker *bool `json:"invoker,omitempty"`
	Barrier bool  `json:"barrier,omitempty"`
}

// Lends reports whether the view reads with its owner's rights.
func (s Security) Lends() bool { return s.Invoker != nil && !*s.Invoker }

// Hides reports whether a reader's expressions must not see the rows that the view leaves out.
func (s Security) Hides() bool { return s.Barrier || s.Lends() }

// ForeignText says how to read the text of another engine's view.
type ForeignText struct {
	Dialect string
	// DefaultCatalog is the catalog of the tables whose names have none. If it is empty, that is the view's own.
	DefaultCatalog string
	// OwnCatalogs are the names that mean the view's own catalog.
	OwnCatalogs []string
}

// AliasesProperty is the catalog property that lists other engines' names for the catalog.
const AliasesProperty = "catalog-aliases"

// Name implements Relation.
func (v *View) Name() Name { return v.ViewName }

// Columns implements Relation.
func (v *View) Columns() []Column { return v.ViewColumns }

// TemporarySchema holds a connection's temporary tables and views.
const TemporarySchema = "pg_temp"

// IsSystemSchema reports whether a schema is one of those that describe the catalog and the server.
func IsSystemSchema(schema string) bool {
	return schema == "pg_catalog" || schema == "information_schema" || schema == "pggateway"
}

// SameRelation reports whether two relations have one name.
func SameRelation(a, b Relation) bool {
	return a.Name().Schema == b.Name().Schema && a.Name().Relation == b.Name().Relation
}

// VisibleColumns returns a copy of the columns that * stands for.
func VisibleColumns(relation Relation) []Column {
	return slices.DeleteFunc(slices.Clone(relation.Columns()), func(c Column) bool { return c.Hidden })
}

// FindColumn returns the visible column that SQL means by a name, which it has cut to 63 bytes.
func FindColumn(relation Relation, name string) (Column, error) {
	matches := slices.DeleteFunc(VisibleColumns(relation), func(c Column) bool { return types.CutName(c.Name) != name })
	switch len(matches) {
	case 0:
		return Column{}, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, relation.Name().Relation)
	case 1:
		return matches[0], nil
	}
	return Column{}, pgerr.New(pgerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
}

// PlaceColumns returns the positions of the hidden columns with a row's file and its position there. It
// returns nil for a table whose rows cannot be changed.
func PlaceColumns(table Table) (positions []int) {
	for _, id := range []int{FileField, PositionField} {
		i := slices.IndexFunc(table.Columns(), func(c Column) bool { return c.Hidden && c.FieldID == id })
		if i < 0 {
			return nil
		}
		positions = append(positions, i)
	}
	return positions
}

// SameColumns reports whether two versions of a table have the same visible columns, down to their fields' ids.
func SameColumns(a, b Relation) bool {
	return slices.EqualFunc(VisibleColumns(a), VisibleColumns(b), func(x, y Column) bool {
		return x.FieldID == y.FieldID && x.Name == y.Name && x.Type.Equal(y.Type) && x.Members == y.Members
	})
}

// Sorted is a Table whose rows may come in an order that the query depends on. It then gets a single reader.
type Sorted interface {
	IsSorted() bool
}
