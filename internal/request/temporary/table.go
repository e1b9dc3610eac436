package temporary

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// table is rows in memory. It never changes: a write makes another.
type table struct {
	name    catalog.Name
	columns []catalog.Column
	// batches lack the two hidden columns, which a scan adds.
	batches  []sizedBatch
	onCommit catalog.CommitAction
	// constraints is the JSON of a catalog.Constraints, so that each reader gets a copy.
	constraints string
}

type sizedBatch struct {
	*vector.Batch
	bytes int64
}

func newTable(definition catalog.TableDefinition) *table {
	columns := slices.Clone(definition.Columns)
	for i := range columns {
		columns[i].FieldID = i + 1
	}
	columns = append(columns,
		catalog.Column{Name: "_file", Type: types.Text, FieldID: catalog.FileField, Hidden: true},
		catalog.Column{Name: "_pos", Type: types.Int8, FieldID: catalog.PositionField, Hidden: true})
	return &table{name: definition.Name, onCommit: definition.OnCommit, columns: columns, constraints: "{}"}
}

// Constraints implements catalog.Constrained.
func (t *table) Constraints() (constraints catalog.Constraints, err error) {
	err = json.Unmarshal([]byte(t.constraints), &constraints)
	return constraints, err
}

func (t *table) withRows(batches []sizedBatch) *table {
	next := *t
	next.batches = batches
	return &next
}

// altered returns the table with other constraints, or with a column that differs only in allowing NULL.
func (t *table) altered(change catalog.Alteration) (*table, error) {
	next := *t
	next.columns = slices.Clone(t.columns)
	if change.Constraints != nil {
		next.constraints = catalog.JSON(change.Constraints)
		key := change.Constraints.PrimaryKey()
		for i, column := range t.columns {
			next.columns[i].Key = key != nil && slices.Contains(key.Columns, column.FieldID)
		}
		return &next, nil
	}
	if change.Change != nil {
		column := &next.columns[catalog.ColumnByID(t, change.Change.FieldID)]
		column.NotNull = change.Change.NotNull
		if reflect.DeepEqual(column, change.Change) {
			return &next, nil
		}
	}
	return nil, pgerr.Unsupported("altering a temporary table")
}

func (t *table) Name() catalog.Name        { return t.name }
func (t *table) Columns() []catalog.Column { return t.columns }
func (t *table) Version() string           { return "" }
func (t *table) NodeType() string          { return "Seq Scan" }

func (t *table) width() int { return len(t.columns) - 2 }

func (t *table) bytes() (total int64) {
	for _, batch := range t.batches {
		total += batch.bytes
	}
	return total
}

func (t *table) Scan(_ context.Context, request catalog.ScanRequest) (catalog.Scan, error) {
	located := slices.ContainsFunc(request.Columns, func(c catalog.ScanColumn) bool { return c.Index >= t.width() })
	batches := make([]*vector.Batch, len(t.batches))
	position := int64(0)
	for i, batch := range t.batches {
		batches[i] = batch.Batch
		if !located {
			continue
		}
		files := vector.New(types.Text)
		positions := vector.New(types.Int8)
		files.Fill(types.Text, t.name.Relation, batch.Len)
		positions.Reset(types.Int8, batch.Len)
		for row := range batch.Len {
			positions.Ints[row] = position + int64(row)
		}
		position += int64(batch.Len)
		batches[i] = &vector.Batch{Len: batch.Len, Columns: append(slices.Clip(batch.Columns), files, positions)}
	}
	return catalog.ScanBatches(request, batches), nil
}

type writer struct {
	owner   *Schema
	table   *table
	options catalog.WriteOptions

	mu      sync.Mutex
	added   []sizedBatch
	deleted map[int64]bool
}

// retain copies rows that have the table's columns. The memory comes back when the transaction ends.
func (w *writer) retain(batch *vector.Batch, rows []uint32) (sizedBatch, error) {
	kept := &vector.Batch{}
	for _, column := range w.table.columns[:w.table.width()] {
		kept.Columns = append(kept.Columns, vector.New(column.Type))
	}
	bytes := kept.Retain(batch, rows)
	return sizedBatch{kept, bytes}, w.owner.memory.Reserve(bytes, "a temporary table")
}

func (w *writer) Append(_ context.Context, batch *vector.Batch) error {
	arranged := &vector.Batch{Len: batch.Len, Columns: make([]*vector.Vector, w.table.width())}
	for i, column := range w.table.columns[:w.table.width()] {
		from := i
		if w.options.Columns != nil {
			from = slices.Index(w.options.Columns, i)
		}
		v := batch.Columns[from]
		arranged.Columns[i] = v
		if column.NotNull && v.NullCount() > 0 {
			return pgerr.New(
				pgerr.NotNullViolation,
				`null value in column "%s" of relation "%s" violates not-null constraint`,
				column.Name,
				w.table.name.Relation,
			)
		}
	}
	kept, err := w.retain(arranged, nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.added = append(w.added, kept)
	return err
}

func (w *writer) Delete(_, positions *vector.Vector, fresh []uint32) []uint32 {
	w.mu.Lock()
	defer w.mu.Unlock()
	for row, position := range positions.Ints[:positions.Len] {
		if !w.deleted[position] {
			w.deleted[position] = true
			fresh = append(fresh, uint32(row))
		}
	}
	return fresh
}

func (w *writer) Finish(context.Context) (err error) {
	next := w.table.withRows(nil)
	old := w.table.batches
	position := int64(0)
	if w.options.Truncate || w.options.Replace {
		old = nil
	}
	for _, batch := range old {
		if len(w.deleted) > 0 {
			rows := slices.DeleteFunc(vector.Sequence(nil, 0, batch.Len), func(row uint32) bool { return w.deleted[position+int64(row)] })
			position += int64(batch.Len)
			if len(rows) == 0 {
				continue
			}
			if len(rows) < batch.Len {
				if batch, err = w.retain(batch.Batch, rows); err != nil {
					return err
				}
			}
		}
		next.batches = append(next.batches, batch)
	}
	next.batches = append(next.batches, w.added...)
	w.owner.put(next.name.Relation, next)
	return nil
}

func (w *writer) Close() {}
