package iceberg

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// step is a change to a table that can be made to any version of it, or that fails with 40001. It
// writes the metadata files that its updates need through the draft.
type step func(ctx context.Context, d *draft) ([]table.Update, error)

// draft is the version that a step changes.
type draft struct {
	*version
	files map[string][]byte
	// committed is the table without the transaction's own steps. It is nil for a new one.
	committed *version
	// exclusive is set if the transaction guards the table as Exclusive.
	exclusive bool
}

// stage arranges for a file to be written in the table's metadata folder, and returns its location.
func (d *draft) stage(name string, data []byte) string {
	location := d.metadataLocation(name)
	d.files[location] = data
	return location
}

func (v *version) metadataLocation(name string) string { return v.folder() + "/metadata/" + name }

func (x *transaction) newDraft(p *pending) *draft {
	d := &draft{version: x.catalog.version(p.now), files: map[string][]byte{}, exclusive: x.guards[p.from].exclusive}
	if p.old != nil {
		d.committed = x.catalog.version(p.old)
	}
	return d
}

// apply makes a step on a copy of a pending table that holds no change.
func (x *transaction) apply(ctx context.Context, p *pending, s step) error {
	d := x.newDraft(p)
	updates, err := s(ctx, d)
	if err != nil {
		return err
	}
	locations := slices.Collect(maps.Keys(d.files))
	x.onRollback(p.now, locations)
	err = scheduler.Each(ctx, ioConcurrency, len(locations), func(ctx context.Context, _, i int) error {
		return d.Store.WriteFile(ctx, locations[i], d.files[locations[i]])
	})
	if err != nil {
		return err
	}
	p.steps = append(slices.Clip(p.steps), s)
	p.scratch = slices.Clip(p.scratch)
	for _, location := range locations {
		p.scratch = append(p.scratch, d.Store.Resolve(location))
	}
	if len(updates) == 0 {
		return nil
	}
	// Only a committed entry has a location, which goes into the log of earlier metadata files.
	metadata, err := metastore.Update(d.Table, updates, p.now.Location)
	if err != nil {
		return errCannotChange(err)
	}
	p.now, p.updates = &metastore.Entry{Table: metadata, Store: d.Store}, slices.Concat(p.updates, updates)
	return nil
}

func errCannotChange(cause error) error {
	return pgerr.New(pgerr.InvalidTableDefinition, "the table cannot be changed so: %w", cause)
}

// change applies a step to the table of a plain name.
func (x *transaction) change(ctx context.Context, name catalog.Name, s step) error {
	p, _, err := x.editTable(ctx, name)
	if err != nil {
		return err
	}
	if err := x.apply(ctx, p, s); err != nil {
		return err
	}
	return x.putTable(name, p)
}

// putTable is put for a table that has been changed. It refuses a change that could not be committed.
func (x *transaction) putTable(name catalog.Name, p *pending) error {
	before := x.relations[name]
	if p.old != nil && (before == nil || before.visible() == before.old) {
		if err := x.catalog.version(p.old).requireExactDefaults(name); err != nil {
			return err
		}
	}
	x.put(name, p)
	return nil
}
