package temporary

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// table never changes: a write makes another.
type table struct {
	owner   *Schema
	name    catalog.Name
	columns []catalog.Column
	// chunks lack the two hidden columns, which a scan adds.
	chunks   []*chunk
	onCommit catalog.CommitAction
	// constraints is the JSON of a catalog.Constraints, so that each reader gets a copy.
	constraints string
	// lastID is the highest FieldID that a column has had.
	lastID int
}

func newTable(owner *Schema, definition catalog.TableDefinition) *table {
	columns := slices.Clone(definition.Columns)
	for i := range columns {
		columns[i].FieldID = i + 1
	}
	columns = append(columns,
		catalog.Column{Name: "_file", Type: types.Text, FieldID: catalog.FileField, Hidden: true},
		catalog.Column{Name: "_pos", Type: types.Int8, FieldID: catalog.PositionField, Hidden: true})
	t := &table{owner: owner, name: definition.Name, onCommit: definition.OnCommit, columns: columns, constraints: "{}"}
	t.lastID = t.width()
	t.nameSequences()
	return t
}

// Constraints implements catalog.Constrained.
func (t *table) Constraints() (constraints catalog.Constraints, err error) {
	err = json.Unmarshal([]byte(t.constraints), &constraints)
	return constraints, err
}

func (t *table) withRows(chunks []*chunk) *table {
	next := *t
	next.chunks = chunks
	return &next
}

func (t *table) Name() catalog.Name        { return t.name }
func (t *table) Columns() []catalog.Column { return t.columns }
func (t *table) Version() string           { return "" }
func (t *table) NodeType() string          { return "Seq Scan" }

func (t *table) width() int { return len(t.columns) - 2 }

// storedTypes are those of the columns that the chunks have.
func (t *table) storedTypes() []types.Type {
	stored := make([]types.Type, t.width())
	for i := range stored {
		stored[i] = t.columns[i].Type
	}
	return stored
}

// Hold implements catalog.Holdable.
func (t *table) Hold() (release func()) { return t.owner.hold(t) }

// movedOutOf returns the same rows, with none in the given segments.
func (t *table) movedOutOf(ctx context.Context, segments map[*segment]bool) (*table, error) {
	chunks := slices.Clone(t.chunks)
	stored := t.storedTypes()
	for i, c := range chunks {
		if !segments[c.segment] {
			continue
		}
		batch, err := c.read(stored)
		if err == nil {
			chunks[i], err = t.owner.store.add(batch, nil, stored)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return t.withRows(chunks), nil
}

func (t *table) Scan(_ context.Context, request catalog.ScanRequest) (catalog.Scan, error) {
	located := slices.ContainsFunc(request.Columns, func(c catalog.ScanColumn) bool { return c.Index >= t.width() })
	chunks := t.chunks
	stored := t.storedTypes()
	position := int64(0)
	return catalog.ScanBatchesFrom(request, func() (*vector.Batch, error) {
		if len(chunks) == 0 {
			return nil, nil
		}
		batch, err := chunks[0].read(stored)
		chunks = chunks[1:]
		if err != nil || !located {
			return batch, err
		}
		files := vector.New(types.Text)
		positions := vector.New(types.Int8)
		files.Fill(types.Text, t.name.Relation, batch.Len)
		positions.Reset(types.Int8, batch.Len)
		for row := range batch.Len {
			positions.Ints[row] = position + int64(row)
		}
		position += int64(batch.Len)
		return &vector.Batch{Len: batch.Len, Columns: append(slices.Clip(batch.Columns), files, positions)}, nil
	}), nil
}

type writer struct {
	table   *table
	options catalog.WriteOptions

	mu      sync.Mutex
	added   []*chunk
	deleted bitset.BitSet
}

func (w *writer) Append(ctx context.Context, batch *vector.Batch) error {
	return w.AppendAs(ctx, 0, batch)
}

func (w *writer) AppendAs(_ context.Context, shape int, batch *vector.Batch) error {
	given := w.options.AllShapes()[shape].Columns
	arranged := &vector.Batch{Len: batch.Len, Columns: make([]*vector.Vector, w.table.width())}
	for i, column := range w.table.columns[:w.table.width()] {
		from := i
		if given != nil {
			from = slices.Index(given, i)
		}
		v := batch.Columns[from]
		arranged.Columns[i] = v
		if column.NotNull && v.NullCount() > 0 {
			return catalog.ErrNull(w.table.name, column.Name)
		}
	}
	added, err := w.table.owner.store.add(arranged, nil, w.table.storedTypes())
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.added = append(w.added, added)
	return nil
}

func (w *writer) Delete(_, positions *vector.Vector, fresh []uint32) []uint32 {
	w.mu.Lock()
	defer w.mu.Unlock()
	for row, position := range positions.Ints[:positions.Len] {
		if !w.deleted.Test(uint(position)) {
			w.deleted.Set(uint(position))
			fresh = append(fresh, uint32(row))
		}
	}
	return fresh
}

func (w *writer) Finish(ctx context.Context) error {
	old := w.table.chunks
	if w.options.Truncate || w.options.Replace {
		old = nil
	}
	chunks := make([]*chunk, 0, len(old)+len(w.added))
	first := uint(0)
	for _, c := range old {
		left, err := w.withoutDeleted(c, first)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		first += uint(c.rows)
		if left != nil {
			chunks = append(chunks, left)
		}
	}
	w.table.owner.put(w.table.name.Relation, w.table.withRows(append(chunks, w.added...)))
	return nil
}

// withoutDeleted returns what is left of a chunk that starts at a position, or nil for nothing.
func (w *writer) withoutDeleted(c *chunk, first uint) (*chunk, error) {
	if end := min(first+uint(c.rows), w.deleted.Len()); w.deleted.OnesBetween(first, end) == 0 {
		return c, nil
	}
	rows := slices.DeleteFunc(vector.Sequence(nil, 0, c.rows), func(row uint32) bool { return w.deleted.Test(first + uint(row)) })
	if len(rows) == 0 {
		return nil, nil
	}
	stored := w.table.storedTypes()
	batch, err := c.read(stored)
	if err != nil {
		return nil, err
	}
	return w.table.owner.store.add(batch, rows, stored)
}

func (w *writer) Close() {}
