package iceberg

import (
	"context"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

func (x *transaction) Lookup(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	name.Database = x.catalog.Name()
	if name.IsOfFunctions() {
		return x.lookupFunctions(ctx, name)
	}
	entry, err := x.entry(ctx, plain(name))
	switch {
	case entry != nil && entry.View != nil:
		return x.catalog.viewOf(name, entry)
	case entry != nil:
		return x.catalog.version(entry).table(name), nil
	}
	if err != nil {
		return nil, err
	}
	return x.lookupDerived(ctx, name)
}

// lookupLonger finds the relation whose name the parser may have cut to this one.
func (x *transaction) lookupLonger(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	listings, err := x.Relations(ctx, name.Schema)
	listings = slices.DeleteFunc(
		listings,
		func(l catalog.Listing) bool { return l.Name == name.Relation || types.CutName(l.Name) != name.Relation },
	)
	switch len(listings) {
	case 0:
		return nil, err
	case 1:
		return x.Lookup(ctx, catalog.Name{Schema: name.Schema, Relation: listings[0].Name})
	}
	return nil, pgerr.New(pgerr.AmbiguousAlias, "relation %q is ambiguous", name).
		WithDetail("SQL cuts names to 63 bytes, and both %q and %q begin so.", listings[0].Name, listings[1].Name)
}

// lookupDerived finds table$metadata, table@version, and names that are too long for SQL.
func (x *transaction) lookupDerived(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	if longer := name.Relation + "\U0010ffff"; types.CutName(longer) != longer {
		if relation, err := x.lookupLonger(ctx, name); relation != nil || err != nil {
			return relation, err
		}
	}
	if i := strings.LastIndexByte(name.Relation, '$'); i > 0 && inspections[name.Relation[i+1:]] != nil {
		base, err := x.Lookup(ctx, catalog.Name{Schema: name.Schema, Relation: name.Relation[:i]})
		if t, ok := base.(*snapshotTable); ok {
			return inspections[name.Relation[i+1:]](t, name), nil
		}
		return nil, err
	}
	for i, c := range name.Relation {
		if c != '@' {
			continue
		}
		entry, err := x.entry(ctx, catalog.Name{Schema: name.Schema, Relation: name.Relation[:i]})
		if err != nil {
			return nil, err
		}
		if entry != nil && entry.Table != nil {
			t, err := x.catalog.version(entry).at(name, name.Relation[i+1:])
			if err != nil {
				return nil, err
			}
			return t, nil
		}
	}
	return nil, nil
}

func (x *transaction) Relations(ctx context.Context, schema string) (list []catalog.Listing, err error) {
	for name, p := range x.relations {
		if p != nil && name.Schema == schema {
			list = append(list, catalog.Listing{Name: name.Relation, IsView: p.now.View != nil})
		}
	}
	for _, reader := range x.catalog.readers {
		more, err := x.list(ctx, reader, schema)
		if err != nil {
			return nil, err
		}
		for _, listing := range more {
			if _, changed := x.relations[catalog.Name{Schema: schema, Relation: listing.Name}]; !changed {
				list = append(list, listing)
			}
		}
	}
	slices.SortStableFunc(list, func(a, b catalog.Listing) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(list, func(a, b catalog.Listing) bool { return a.Name == b.Name }), nil
}
