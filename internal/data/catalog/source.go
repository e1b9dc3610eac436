package catalog

import "slices"

// Source is a relation as a stored query first saw it. The query goes on seeing only these columns, so
// that no name or * in it changes its meaning. Its JSON is part of the stored formats.
type Source struct {
	// Database is empty for the stored query's own.
	Database string `json:"database,omitempty"`
	Schema   string `json:"schema"`
	Name     string `json:"name"`
	// UUID is an Iceberg table's. The ids of Columns mean nothing in another table.
	UUID string `json:"uuid,omitempty"`
	// Width is how many columns * gave, and Columns are those that the query uses.
	Width   int            `json:"width"`
	Columns []SourceColumn `json:"columns,omitempty"`
}

// SourceColumn is a column that a stored query uses.
type SourceColumn struct {
	Name    string `json:"name"`
	FieldID int    `json:"id,omitempty"`
	// Position counts from 1, and is 0 for a hidden column.
	Position int `json:"position"`
	// HasLists says that the query saw the column's lists of lists as jsonb.
	HasLists bool `json:"lists-as-jsonb,omitempty"`
}

// Relation returns the source's name.
func (s *Source) Relation() Name {
	return Name{Database: s.Database, Schema: s.Schema, Relation: s.Name}
}

// FindSource returns the index of a relation among the view's Sources, or -1. If the name or the view has no
// Database, it is taken to be in the other's.
func (v *View) FindSource(name Name) int {
	own := v.ViewName.In(name.Database).Database
	return slices.IndexFunc(v.Sources, func(s Source) bool { return s.Relation().In(own) == name.In(own) })
}

// Locate returns the index that a column has among the relation's now, or -1. It follows a column that
// was renamed. One that is gone gives way to another of its name, as in a table that was made anew.
func (s *Source) Locate(relation Relation, wanted SourceColumn) int {
	table, stored := relation.(Stored)
	// A temporary table cannot be replaced while a view names it.
	sameTable := stored && table.Info().UUID == s.UUID || s.Schema == TemporarySchema && wanted.FieldID != 0
	byName := -1
	for i, column := range relation.Columns() {
		switch {
		case column.Hidden != (wanted.Position == 0):
		case sameTable && column.FieldID == wanted.FieldID:
			return i
		case column.Name == wanted.Name &&
			(!sameTable || !slices.ContainsFunc(s.Columns, func(c SourceColumn) bool { return c.FieldID == column.FieldID })):
			byName = i
		}
	}
	return byName
}
