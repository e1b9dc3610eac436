package iceberg

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// A column's sequence is stored in its table's properties, and any other in those of a view. Numbers are reserved by a commit
// of their own, so no two gateways get the same. A transaction that has created, altered or locked the relation would fail
// after such a commit. But so does it after anyone else's, and it therefore reserves numbers as part of its own.

func (v *version) computedOf(name catalog.Name, field *parquet.Field) (*catalog.ComputedDefault, error) {
	text, isSet, err := v.own(computedKey(field.ID))
	if !isSet {
		return nil, err
	}
	computed := &catalog.ComputedDefault{}
	if json.Unmarshal([]byte(text), computed) != nil || computed.Sequence != nil && !computed.Sequence.IsValid() {
		return nil, errUnknownFormat(computedKey(field.ID))
	}
	if computed.Sequence != nil {
		computed.Sequence.NameAfter(name, field.Name)
	}
	return computed, nil
}

// readSequence gives a view the sequence that it stores, if any.
func readSequence(v *catalog.View) {
	text := v.Properties[sequenceProperty]
	if text == "" {
		return
	}
	sequence := &catalog.Sequence{Holder: v.ViewName, Name: v.ViewName.Relation}
	record, isKnown := strings.CutPrefix(text, formatMark)
	if !isKnown || json.Unmarshal([]byte(record), sequence) != nil || !sequence.IsValid() {
		v.Refusal = errUnknownFormat(sequenceProperty)
		return
	}
	v.Sequence = sequence
}

func errSequenceOnRemote() error {
	return pgerr.Unsupported("CREATE SEQUENCE on a REST or Glue catalog").
		WithDetail("It cannot change a view only if nobody else has.").WithHint("Use a serial or an identity column.")
}

func errSequenceChanged(sequence *catalog.Sequence) error {
	return concurrentUpdate(sequence.Name, "The sequence was altered or dropped.")
}

func (x *transaction) Advance(ctx context.Context, sequence *catalog.Sequence, step catalog.SequenceStep) error {
	x.sequenceLock.Lock()
	defer x.sequenceLock.Unlock()
	name := plain(sequence.Holder)
	committedName, entry, err := x.committedAs(ctx, name)
	if err != nil {
		return err
	}
	p := x.relations[name]
	if entry != nil && !x.guards[committedName].exclusive && (p == nil || p.now.View == nil) {
		return x.catalog.advanceAside(ctx, committedName, sequence, step)
	}
	state := *sequence
	if earlier := x.advanced[sequence.ID]; earlier != nil {
		state = *earlier
	}
	if err := step(&state, false); err != nil {
		return err
	}
	if x.advanced == nil {
		x.advanced = map[string]*catalog.Sequence{}
	}
	x.advanced[sequence.ID] = &state
	return nil
}

// advanceAside commits without waiting for a turn, which the transaction that wants the numbers may be holding.
func (c *Catalog) advanceAside(ctx context.Context, name catalog.Name, sequence *catalog.Sequence, step catalog.SequenceStep) error {
	for {
		aside := &transaction{catalog: c}
		isFound, err := aside.advanceIn(ctx, name, sequence.ID, func(q *catalog.Sequence) error { return step(q, true) })
		if err == nil && !isFound {
			return aside.conclude(ctx, errSequenceChanged(sequence))
		}
		if err == nil && c.remote != nil {
			err = aside.addEmptySnapshot(ctx, name)
		}
		if err == nil {
			err = aside.commit(ctx)
		}
		if !pgerr.Is(aside.conclude(ctx, err), pgerr.SerializationFailure) || ctx.Err() != nil {
			return err
		}
	}
}

// addEmptySnapshot makes a commit conditional. A REST catalog takes no condition on properties, but one on the current snapshot.
func (x *transaction) addEmptySnapshot(ctx context.Context, name catalog.Name) error {
	summary := map[string]string{catalog.OwnPrefix + "reserves-numbers": "true"}
	// It writes no row, and so uses next to nothing of what its writer reserves.
	resources := catalog.Resources{Memory: memory.NewPool(1 << 30).NewAccount(0), Threads: 1}
	defer resources.Memory.Close()
	writer, err := x.Write(ctx, name, catalog.WriteOptions{Resources: resources, Columns: []int{}, Summary: summary})
	if err != nil {
		return err
	}
	defer writer.Close()
	return writer.Finish(ctx)
}

// advanceIn changes a sequence, if a relation has it.
func (x *transaction) advanceIn(
	ctx context.Context,
	name catalog.Name,
	id string,
	step func(*catalog.Sequence) error,
) (isFound bool, _ error) {
	relation, err := x.Lookup(ctx, name)
	if relation == nil {
		return false, err
	}
	if view, isView := relation.(*catalog.View); isView {
		if view.Sequence == nil || view.Sequence.ID != id {
			return false, nil
		}
		next := *view.Sequence
		if err := step(&next); err != nil {
			return true, err
		}
		return true, x.CreateView(ctx, catalog.ViewOfSequence(*view, &next))
	}
	i := slices.IndexFunc(relation.Columns(), func(c catalog.Column) bool { return c.OwnSequence() != nil && c.OwnSequence().ID == id })
	if i < 0 {
		return false, nil
	}
	column := relation.Columns()[i]
	return true, x.change(ctx, name, func(_ context.Context, d *draft) ([]table.Update, error) {
		computed, err := d.computedOf(name, &parquet.Field{ID: column.FieldID, Name: column.Name})
		if err != nil || computed == nil || computed.Sequence == nil || computed.Sequence.ID != id {
			return nil, errSequenceChanged(column.OwnSequence())
		}
		err = step(computed.Sequence)
		return d.propertyUpdates(map[string]string{computedKey(column.FieldID): formatMark + catalog.JSON(computed)}), err
	})
}

// storeAdvanced comes before the commit. A sequence's relation may have been renamed or dropped since it was advanced.
func (x *transaction) storeAdvanced(ctx context.Context) error {
	for id, state := range x.advanced {
		for _, name := range slices.Concat(slices.Collect(maps.Keys(x.relations)), slices.Collect(maps.Keys(x.guards))) {
			isFound, err := x.advanceIn(ctx, name, id, func(q *catalog.Sequence) error {
				*q = *state
				return nil
			})
			if err != nil {
				return err
			}
			if isFound {
				break
			}
		}
	}
	return nil
}
