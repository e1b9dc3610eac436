package iceberg

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/iceberg/internal/writer"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

func (x *transaction) CreateTable(ctx context.Context, definition catalog.TableDefinition) error {
	name := plain(definition.Name)
	if err := x.requireFree(ctx, name); err != nil {
		return err
	}
	location, err := x.newLocation(ctx, name)
	if err != nil {
		return err
	}
	wanted, err := newMetadata(definition, location)
	if err != nil {
		return err
	}
	if done, err := x.redefineDropped(ctx, definition, wanted); done || err != nil {
		return err
	}
	p, err := x.stage(ctx, name, wanted, location)
	if err != nil {
		return err
	}
	x.put(name, p)
	// Only now are the table's UUID and field ids known.
	return x.change(ctx, name, func(_ context.Context, d *draft) ([]table.Update, error) {
		properties, err := fieldProperties(definition, d.schema.Source, d.Table.Version())
		if err != nil {
			return nil, err
		}
		properties[metastore.OwnerProperty] = x.catalog.metastore.Mark(d.UUID())
		return d.propertyUpdates(properties), nil
	})
}

// stage returns a new table as its catalog will have it.
func (x *transaction) stage(ctx context.Context, name catalog.Name, wanted table.Metadata, location string) (*pending, error) {
	remote := x.catalog.remote
	x.undo = append(x.undo, func(context.Context) bool {
		storage.RemoveEmptyFolders(location)
		return true
	})
	if remote == nil && location == "" {
		return nil, metastore.ErrNoWarehouse
	}
	if remote == nil {
		return &pending{created: wanted, now: &metastore.Entry{Table: wanted, Store: x.catalog.store}}, nil
	}
	if _, wasFreed := x.relations[name]; wasFreed {
		name = metastore.SpareName(name) // Until the commit, the catalog may have another relation under the name.
	}
	staged, err := remote.Stage(ctx, name, wanted, location)
	if err != nil {
		return nil, err
	}
	if staged.Location == "" {
		return &pending{created: staged.Table, stagedAs: staged.StagedAs, now: staged}, nil
	}
	x.undo = append(x.undo, func(ctx context.Context) bool {
		drop := metastore.RelationChange{From: name, Old: staged, Purge: true}
		// At worst it stays, empty.
		_ = remote.Commit(context.WithoutCancel(ctx), metastore.Changes{Relations: []metastore.RelationChange{drop}})
		return true
	})
	return &pending{from: name, old: staged, now: staged, provisional: true}, nil
}

// newLocation returns a folder that no other relation has, or "" if there is nowhere to put one.
func (x *transaction) newLocation(ctx context.Context, name catalog.Name) (string, error) {
	folder, err := x.schemaFolder(ctx, name.Schema)
	if folder == "" {
		return "", err
	}
	location := folder + "/" + writer.PathSegment(name.Relation)
	isPlain := writer.PathSegment(name.Relation) == name.Relation && writer.PathSegment(name.Schema) == name.Schema
	// A Remote's store may be closed to us until the table exists, and its purge may take a whole folder.
	if isPlain && x.catalog.remote == nil {
		if taken, err := x.isTaken(ctx, location); !taken {
			return location, err
		}
	}
	return location + "-" + uuid.NewString()[:8], nil
}

func (x *transaction) schemaFolder(ctx context.Context, schema string) (string, error) {
	properties, err := x.SchemaProperties(ctx, schema)
	warehouse := x.catalog.options.Warehouse
	if folder := strings.TrimSuffix(properties["location"], "/"); folder != "" || warehouse == "" || err != nil {
		return folder, err
	}
	segment := writer.PathSegment(schema)
	if strings.HasPrefix(segment, metastore.CatalogFile) {
		segment = "_" + segment
	}
	folder := warehouse + "/" + segment
	if !storage.Within(folder, warehouse) {
		return "", pgerr.New(pgerr.InsufficientPrivilege, "the folder of schema %q is a symbolic link that leads out of the warehouse", schema)
	}
	return folder, nil
}

// isTaken reports whether a location has files, or belongs to a relation of this transaction.
func (x *transaction) isTaken(ctx context.Context, location string) (bool, error) {
	for _, p := range slices.Concat(slices.Collect(maps.Values(x.relations)), x.dropped) {
		if p != nil && p.now.Folder() == location {
			return true, nil
		}
	}
	if path, local := storage.LocalPath(location); local {
		_, err := os.Lstat(path)
		return err == nil, nil
	}
	files, err := x.catalog.store.List(ctx, location+"/metadata")
	return len(files) > 0, err
}
