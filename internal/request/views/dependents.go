package views

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// IsUnloadable reports whether a relation is broken for good, and so can depend on nothing.
func IsUnloadable(err error) bool {
	return pgerr.Is(err, pgerr.FeatureNotSupported) || pgerr.Is(err, pgerr.DataCorrupted) || pgerr.Is(err, pgerr.UndefinedFile)
}

// all loads every view of the catalog, and the connection's temporary ones.
func all(ctx context.Context, system catalog.Transaction) (views []*catalog.View, _ error) {
	schemas, err := system.Schemas(ctx)
	if err != nil {
		return nil, err
	}
	for _, schema := range append(schemas, catalog.TemporarySchema) {
		// The catalog itself may keep a schema from the gateway.
		listings, err := system.Relations(ctx, schema)
		if err != nil && !pgerr.Is(err, pgerr.InsufficientPrivilege) {
			return nil, err
		}
		for _, listing := range slices.DeleteFunc(listings, func(l catalog.Listing) bool { return !l.IsView }) {
			relation, err := system.Lookup(ctx, catalog.Name{Schema: schema, Relation: listing.Name})
			if err != nil && !IsUnloadable(err) && !pgerr.Is(err, pgerr.InsufficientPrivilege) {
				return nil, err
			}
			if view, ok := relation.(*catalog.View); ok {
				views = append(views, view)
			}
		}
	}
	return views, nil
}

// LendersOver returns the views that read a relation with their owners' rights, directly or through other views.
// readsOtherwise tells of one that reads it in a way that no Sources show.
func LendersOver(
	ctx context.Context, system catalog.Transaction, name catalog.Name, readsOtherwise func(*catalog.View) bool,
) (lenders []*catalog.View, _ error) {
	views, err := all(ctx, system)
	for names := []catalog.Name{name}; len(names) > 0; names = names[1:] {
		views = slices.DeleteFunc(views, func(view *catalog.View) bool {
			reads := view.FindSource(names[0]) >= 0
			if reads && view.Security.Lends() {
				lenders = append(lenders, view)
			} else if reads {
				names = append(names, view.ViewName)
			}
			return reads
		})
	}
	for _, view := range views {
		if readsOtherwise(view) {
			lenders = append(lenders, view)
		}
	}
	return lenders, err
}

// Dependents remembers which views named each relation that a transaction has dropped, renamed or altered.
type Dependents struct{ seen []dependentsOf }

// Find returns the views that name a relation which is about to change. system must apply no rights.
func (d *Dependents) Find(ctx context.Context, system catalog.Transaction, name catalog.Name) ([]*catalog.View, error) {
	views, err := all(ctx, system)
	views = slices.DeleteFunc(views, func(view *catalog.View) bool { return view.FindSource(name) < 0 })
	if name.Schema != catalog.TemporarySchema {
		d.seen = append(d.seen, dependentsOf{name, views})
	}
	return views, err
}

// dependentsOf is the views that named a relation when the transaction changed it.
type dependentsOf struct {
	relation catalog.Name
	views    []*catalog.View
}

// RefuseNew comes just before a commit. A view that another has made meanwhile on a relation
// which this transaction drops, renames or alters would be left behind.
func (d *Dependents) RefuseNew(ctx context.Context, system catalog.Transaction) error {
	if len(d.seen) == 0 {
		return nil
	}
	system.Refresh()
	views, err := all(ctx, system)
	for _, view := range views {
		for _, then := range d.seen {
			wasSeen := slices.ContainsFunc(then.views, func(seen *catalog.View) bool { return seen.Version == view.Version })
			if view.FindSource(then.relation) >= 0 && !wasSeen && !view.IsUncommitted &&
				view.ViewName.Schema != catalog.TemporarySchema {
				return pgerr.New(pgerr.SerializationFailure, `could not serialize access due to a view that was made on "%s" meanwhile`, then.relation).
					WithHint("Run the transaction again.")
			}
		}
	}
	return err
}
