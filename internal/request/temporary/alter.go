package temporary

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// altered returns the table after a change. Whoever changes a column's type must then replace all the rows.
func (t *table) altered(ctx context.Context, change catalog.Alteration) (*table, error) {
	next := *t
	next.columns = slices.Clone(t.columns)
	var rearrange func(*vector.Batch) []*vector.Vector
	switch {
	case change.Constraints != nil:
		next.constraints = catalog.JSON(change.Constraints)
		key := change.Constraints.PrimaryKey()
		for i, column := range t.columns {
			next.columns[i].Key = key != nil && slices.Contains(key.Columns, column.FieldID)
		}
	case change.Change != nil:
		next.columns[catalog.ColumnByID(t, change.Change.FieldID)] = *change.Change
	case change.Add != nil:
		added := *change.Add
		next.lastID++
		added.FieldID = next.lastID
		next.columns = slices.Insert(next.columns, t.width(), added)
		rearrange = func(batch *vector.Batch) []*vector.Vector {
			values := vector.New(added.Type)
			values.Fill(added.Type, change.Initial, batch.Len)
			return append(slices.Clip(batch.Columns), values)
		}
	case change.Drop != "":
		i := slices.IndexFunc(t.columns, func(c catalog.Column) bool { return c.Name == change.Drop })
		next.columns = slices.Delete(next.columns, i, i+1)
		rearrange = func(batch *vector.Batch) []*vector.Vector { return slices.Delete(slices.Clone(batch.Columns), i, i+1) }
	default:
		return t, catalog.RefuseUnknown(maps.Keys(change.Set))
	}
	for i, column := range next.columns[:next.width()] {
		if slices.ContainsFunc(next.columns[:i], func(c catalog.Column) bool { return c.Name == column.Name }) {
			return nil, pgerr.New(pgerr.DuplicateColumn, `column "%s" of relation "%s" already exists`, column.Name, t.name.Relation)
		}
	}
	next.nameSequences()
	if rearrange == nil {
		return &next, nil
	}
	next.chunks = slices.Clone(t.chunks)
	for i, c := range t.chunks {
		batch, err := c.read(t.storedTypes())
		if err == nil {
			next.chunks[i], err = t.owner.store.add(&vector.Batch{Len: batch.Len, Columns: rearrange(batch)}, nil, next.storedTypes())
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return &next, nil
}

// nameSequences changes them in place. Every version of the table shares them, so that no rollback takes a number back.
func (t *table) nameSequences() {
	for _, column := range t.columns {
		if sequence := column.OwnSequence(); sequence != nil {
			sequence.NameAfter(t.name, column.Name)
		}
	}
}

// Advance changes a temporary sequence in place.
func (t *Schema) Advance(ctx context.Context, sequence *catalog.Sequence, step catalog.SequenceStep) error {
	if sequence.Holder.Schema != catalog.TemporarySchema {
		return t.Transaction.Advance(ctx, sequence, step)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return step(sequence, false)
}
