package constraint

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/kept"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// keyChanges follows an UPDATE or a DELETE of rows that a foreign key may point to.
type keyChanges struct {
	referrer
	isUpdate bool
	// rows has each changed row's file and position, and then its new key.
	rows *kept.Rows
}

// KeyWatch collects the changed rows of a table that foreign keys point to.
type KeyWatch struct {
	// Positions lists the table's columns whose new values Add needs.
	Positions []int

	table    catalog.Table
	changes  []keyChanges
	watchers []watcher
}

// WatchKeys comes before an UPDATE or a DELETE of a table. assigned has the FieldIDs that an UPDATE sets, and is nil for a DELETE.
func (s *Enforcer) WatchKeys(ctx context.Context, table catalog.Table, assigned []int) (*KeyWatch, error) {
	constrained, constraints, err := s.Of(ctx, table.Name())
	if err != nil {
		return nil, err
	}
	referrers, err := s.referrersOf(ctx, constrained, constraints)
	if err != nil {
		return nil, err
	}
	watch := &KeyWatch{table: table}
	for _, r := range referrers {
		ids := r.constraint.References.Columns
		if assigned != nil && !overlap(assigned, ids) {
			continue
		}
		if _, err := s.referencedKey(ctx, r.table, &r.constraint); err != nil {
			return nil, err
		}
		const placeWidth = 2
		changes := keyChanges{referrer: r, isUpdate: assigned != nil}
		columnTypes := []types.Type{types.Text, types.Int8}
		inBatch := []int{0, 1}
		for i := 0; changes.isUpdate && i < len(ids); i++ {
			position := catalog.ColumnByID(table, ids[i])
			columnTypes = append(columnTypes, table.Columns()[position].Type)
			inBatch = append(inBatch, placeWidth+len(watch.Positions))
			watch.Positions = append(watch.Positions, position)
		}
		changes.rows = s.checks().newRows(columnTypes)
		watch.changes = append(watch.changes, changes)
		watch.watchers = append(watch.watchers, watcher{suspects: changes.rows, columns: inBatch})
	}
	return watch, nil
}

// Add takes changed rows: each one's old file and position, and then its values for Positions.
func (w *KeyWatch) Add(b *vector.Batch) error { return showTo(w.watchers, b) }

// IsEmpty reports whether no foreign key is concerned, so that Add need not be called.
func (w *KeyWatch) IsEmpty() bool { return w.changes == nil }

// Cascade carries out a DELETE or an UPDATE that a foreign key asks for.
type Cascade func(b *binder.Binder, table catalog.Table, change *pg.Node) error

// FollowKeys comes after the watched change, and does what each foreign key asks for.
func (s *Enforcer) FollowKeys(ctx context.Context, watch *KeyWatch, cascade Cascade) error {
	for _, changes := range watch.changes {
		if err := s.followKeyChanges(ctx, watch.table, changes, cascade); err != nil {
			return err
		}
	}
	return nil
}

// followKeyChanges does what a foreign key asks for when keys go. before is the table before the change.
func (s *Enforcer) followKeyChanges(ctx context.Context, before catalog.Table, changes keyChanges, cascade Cascade) error {
	reference := changes.constraint.References
	parent := keyOf(before, reference.Columns)
	moves, err := s.findKeyMoves(ctx, parent, changes)
	if err != nil || moves.Batches() == 0 {
		return err
	}
	// An earlier action may have changed the table that refers.
	child, _, err := s.Of(ctx, changes.table.Name())
	if err != nil {
		return err
	}
	width := len(reference.Columns)
	gone := keyColumns{table: moves, names: allColumnsOf(moves).names[:width]}
	if err := s.suspectRemoved(ctx, child, changes.constraint, gone); err != nil {
		return err
	}
	action := reference.OnUpdate
	if !changes.isUpdate {
		action = reference.OnDelete
	}
	key := keyOf(child, changes.constraint.Columns)
	switch action {
	case catalog.NoAction:
		return nil
	case catalog.Restrict:
		row, found, err := s.findReferrer(ctx, key, gone)
		if found {
			return s.errStillReferenced(parent, child, &changes.constraint, row)
		}
		return err
	}
	return s.changeReferrers(key, gone, action, cascade)
}

// findKeyMoves returns the old keys of changed rows, and for an UPDATE the new ones that differ.
//
//	SELECT old.k, changed.k FROM old, changed WHERE (old._file, old._pos) = (changed.file, changed.pos) AND old.k <> changed.k
func (s *Enforcer) findKeyMoves(ctx context.Context, parent keyColumns, changes keyChanges) (*kept.Rows, error) {
	if changes.rows.Batches() == 0 {
		return changes.rows, nil
	}
	tables := givenTables{}
	oldKey := tables.give("old", parent)
	changed := tables.give("changed", allColumnsOf(changes.rows))
	var place []*pg.Node
	for _, position := range catalog.PlaceColumns(parent.table) {
		place = append(place, syntax.Column("old", parent.table.Columns()[position].Name))
	}
	conditions := syntax.Equalities(place, changed[:2])
	if newKey := changed[2:]; len(newKey) > 0 {
		conditions = append(conditions, syntax.Joined(pg.BoolExprType_OR_EXPR, syntax.Comparisons(pg.A_Expr_Kind_AEXPR_DISTINCT, oldKey, newKey)))
	}
	from := []*pg.Node{syntax.Table("old"), syntax.Table("changed")}
	return s.keepRows(ctx, tables, syntax.Select(slices.Concat(oldKey, changed[2:]), from, conditions...))
}

// suspectRemoved has a foreign key checked for keys that its referenced table has lost.
func (s *Enforcer) suspectRemoved(ctx context.Context, child catalog.Table, constraint catalog.Constraint, gone keyColumns) error {
	tables := givenTables{}
	keys, err := s.keepRows(ctx, tables, syntax.Select(tables.give("gone", gone), []*pg.Node{syntax.Table("gone")}))
	if err != nil {
		return err
	}
	var columns []types.Type
	for _, column := range keys.Columns() {
		columns = append(columns, column.Type)
	}
	s.checks().of(child, constraint, true, columns).suspects.AddAll(keys)
	return nil
}

// changeReferrers deletes or updates the rows that refer to keys which have gone. For an UPDATE, the
// table of those has the new keys after them.
func (s *Enforcer) changeReferrers(child, gone keyColumns, action catalog.Action, cascade Cascade) error {
	tables := givenTables{}
	oldKey := tables.give("moves", gone)
	newKey := syntax.Columns("moves", allColumnsOf(gone.table).names[len(oldKey):])
	target := syntax.Table("child").GetRangeVar()
	from := []*pg.Node{syntax.Table("moves")}
	refers := syntax.Joined(pg.BoolExprType_AND_EXPR, syntax.Equalities(syntax.Columns("child", child.names), oldKey))
	b := s.binderOver(tables)
	s.Rights.Admit(child.table.Name()) // As in PostgreSQL, the foreign key's owner has asked for the change.
	if action == catalog.Cascade && len(newKey) == 0 {
		removal := &pg.DeleteStmt{Relation: target, UsingClause: from, WhereClause: refers}
		return cascade(b, child.table, &pg.Node{Node: &pg.Node_DeleteStmt{DeleteStmt: removal}})
	}
	update := &pg.UpdateStmt{Relation: target, FromClause: from, WhereClause: refers}
	for i, name := range child.names {
		value := syntax.Null()
		switch action {
		case catalog.Cascade:
			value = newKey[i]
		case catalog.SetDefault:
			value = syntax.Default()
		}
		update.TargetList = append(update.TargetList, pg.MakeResTargetNodeWithNameAndVal(types.CutName(name), value, syntax.Nowhere))
	}
	return cascade(b, child.table, &pg.Node{Node: &pg.Node_UpdateStmt{UpdateStmt: update}})
}
