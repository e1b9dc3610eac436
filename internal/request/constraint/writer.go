package constraint

import (
	"context"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/kept"
)

// checkedWriter keeps the values that a write adds to constrained columns, for the end of the statement.
type checkedWriter struct {
	catalog.Writer

	table  catalog.Table
	shapes []catalog.RowShape

	mu sync.Mutex
	// watchers has those of each shape.
	watchers [][]watcher
}

// watcher takes some columns of each batch to a check's suspects.
type watcher struct {
	suspects *kept.Rows
	columns  []int
}

// Watch returns a transaction whose writes are checked against their tables' constraints.
func (s *Enforcer) Watch(tx catalog.Transaction) catalog.Transaction {
	return &watched{Transaction: tx, enforcer: s}
}

type watched struct {
	catalog.Transaction
	enforcer *Enforcer
}

func (t *watched) Write(ctx context.Context, name catalog.Name, options catalog.WriteOptions) (catalog.Writer, error) {
	w, err := t.Transaction.Write(ctx, name, options)
	if err != nil {
		return nil, err
	}
	checked, err := t.enforcer.checking(ctx, w, name, options)
	if err != nil {
		w.Close()
		return nil, err
	}
	return checked, nil
}

func (s *Enforcer) checking(
	ctx context.Context,
	w catalog.Writer,
	name catalog.Name,
	options catalog.WriteOptions,
) (catalog.Writer, error) {
	table, constraints, err := s.Of(ctx, name)
	if err != nil {
		return nil, err
	}
	replacesAll := options.Truncate || options.Replace
	if replacesAll {
		if err := s.suspectAllReferrers(ctx, table, constraints); err != nil {
			return nil, err
		}
	}
	checked := &checkedWriter{Writer: w, table: table, shapes: options.AllShapes()}
	for _, shape := range checked.shapes {
		checked.watchers = append(checked.watchers, s.watchersOf(table, constraints, shape, replacesAll))
	}
	return checked, nil
}

// suspectAllReferrers has each foreign key that points to a table checked, for all its rows.
func (s *Enforcer) suspectAllReferrers(ctx context.Context, table catalog.Constrained, constraints catalog.Constraints) error {
	referrers, err := s.referrersOf(ctx, table, constraints)
	for _, r := range referrers {
		s.checks().of(r.table, r.constraint, true, nil).whole++
	}
	return err
}

func (s *Enforcer) watchersOf(table catalog.Table, constraints catalog.Constraints, shape catalog.RowShape, all bool) (watchers []watcher) {
	for _, constraint := range constraints.Own {
		addsNoRows := shape.Columns != nil && len(shape.Columns) == 0
		isUntouched := shape.Assigned != nil && !overlap(shape.Assigned, constraint.Columns)
		if addsNoRows || isUntouched || shape.IsProposal && constraint.Kind != catalog.Check {
			continue
		}
		columns, columnTypes, inBatches := batchColumns(table, constraint.Columns, shape)
		if all || !inBatches {
			s.checks().of(table, constraint, false, nil).whole++
			continue
		}
		watchers = append(watchers, watcher{suspects: s.checks().of(table, constraint, false, columnTypes).suspects, columns: columns})
	}
	return watchers
}

func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(n int) bool { return slices.Contains(b, n) })
}

// batchColumns finds some fields in the batches of a write. inBatches is false if one comes only in its
// stored form, or has nanoseconds that its visible form lacks.
func batchColumns(table catalog.Table, ids []int, shape catalog.RowShape) (columns []int, _ []types.Type, inBatches bool) {
	columnTypes := []types.Type{}
	for _, id := range ids {
		position := catalog.ColumnByID(table, id)
		index := position
		if shape.Columns != nil {
			index = slices.Index(shape.Columns, position)
		}
		if index < 0 || table.Columns()[position].Nanos != nil {
			return nil, nil, false
		}
		columns = append(columns, index)
		columnTypes = append(columnTypes, table.Columns()[position].Type)
	}
	return columns, columnTypes, true
}

func (w *checkedWriter) Append(ctx context.Context, b *vector.Batch) error {
	return w.AppendAs(ctx, 0, b)
}

func (w *checkedWriter) AppendAs(ctx context.Context, shape int, b *vector.Batch) (err error) {
	if w.shapes[shape].IsProposal {
		err = w.refuseNulls(w.shapes[shape].Columns, b)
	} else {
		err = w.Writer.AppendAs(ctx, shape, b)
	}
	if err != nil || b.Len == 0 || w.watchers[shape] == nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return showTo(w.watchers[shape], b)
}

// refuseNulls is for rows that the table's own writer does not see.
func (w *checkedWriter) refuseNulls(positions []int, b *vector.Batch) error {
	for i, position := range positions {
		if column := w.table.Columns()[position]; column.NotNull && b.Columns[i].NullCount() > 0 {
			return catalog.ErrNull(w.table.Name(), column.Name)
		}
	}
	return nil
}

func showTo(watchers []watcher, b *vector.Batch) error {
	for _, w := range watchers {
		picked := &vector.Batch{Len: b.Len}
		for _, i := range w.columns {
			picked.Columns = append(picked.Columns, b.Columns[i])
		}
		if err := w.suspects.Add(picked); err != nil {
			return err
		}
	}
	return nil
}
