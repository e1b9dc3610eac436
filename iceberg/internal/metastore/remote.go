package metastore

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	icebergcatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/view"
	"gocloud.dev/blob"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/storage"
)

// Remote is a REST or Glue catalog. It commits to one relation at a time.
type Remote struct {
	client icebergcatalog.Catalog
	// views is nil for Glue.
	views *rest.Catalog
	store storage.Store
}

// requestPatience bounds one call to the catalog.
const requestPatience = time.Minute

// OpenRemote connects to a catalog. kind is rest or glue.
func OpenRemote(ctx context.Context, kind, name string, properties map[string]string, store storage.Store) (*Remote, error) {
	properties = maps.Clone(properties)
	properties["type"] = kind
	type outcome struct {
		client icebergcatalog.Catalog
		err    error
	}
	// The client keeps its context for refreshing tokens, so that cannot carry the deadline.
	done := make(chan outcome, 1)
	go func() {
		client, err := icebergcatalog.Load(context.WithoutCancel(ctx), name, properties)
		done <- outcome{client, err}
	}()
	select {
	case o := <-done:
		if o.err != nil {
			return nil, failure(o.err)
		}
		views, _ := o.client.(*rest.Catalog)
		return &Remote{client: o.client, views: views, store: store}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(requestPatience):
		return nil, pgerr.New(pgerr.IOError, "the catalog did not answer within %s", requestPatience)
	}
}

// call runs requests under the time limit, and describes their failure.
func call(ctx context.Context, requests func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	switch err := requests(limited); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil && !pgerr.Is(err, pgerr.CompletionUnknown):
		return pgerr.New(pgerr.IOError, "the catalog did not answer within %s", requestPatience)
	case errors.Is(err, rest.ErrForbidden), errors.Is(err, rest.ErrUnauthorized):
		return pgerr.New(pgerr.InsufficientPrivilege, "the catalog refused the request: %w", err)
	default:
		return failure(err)
	}
}

// Close implements Metastore.
func (r *Remote) Close() error {
	if closer, ok := r.client.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

func namespace(schema string) table.Identifier { return strings.Split(schema, ".") }

func identifier(name catalog.Name) table.Identifier {
	return append(namespace(name.Schema), name.Relation)
}

func isAbsent(err error) bool {
	if glue := interface{ ErrorCode() string }(nil); errors.As(err, &glue) && glue.ErrorCode() == "EntityNotFoundException" {
		return true
	}
	return errors.Is(err, icebergcatalog.ErrNoSuchTable) || errors.Is(err, icebergcatalog.ErrNoSuchView) ||
		errors.Is(err, icebergcatalog.ErrNoSuchNamespace) || errors.Is(err, icebergcatalog.ErrInvalidIdentifier)
}

// Schemas implements Reader.
func (r *Remote) Schemas(ctx context.Context) (schemas []string, err error) {
	err = call(ctx, func(ctx context.Context) error {
		for parents := []table.Identifier{nil}; len(parents) > 0; parents = parents[1:] {
			children, err := r.client.ListNamespaces(ctx, parents[0])
			if err != nil && parents[0] == nil {
				return err
			}
			for _, child := range children {
				if name := strings.Join(child, "."); !slices.Contains(schemas, name) {
					if schemas = append(schemas, name); r.views != nil {
						parents = append(parents, child)
					}
				}
			}
		}
		return ctx.Err()
	})
	return schemas, err
}

// Properties implements Reader.
func (r *Remote) Properties(ctx context.Context, schema string) (properties map[string]string, err error) {
	err = call(ctx, func(ctx context.Context) error {
		stored, err := r.client.LoadNamespaceProperties(ctx, namespace(schema))
		if isAbsent(err) {
			return nil
		}
		properties = map[string]string{}
		maps.Copy(properties, stored)
		return err
	})
	return properties, err
}

// List implements Reader.
func (r *Remote) List(ctx context.Context, schema string) (list []catalog.Listing, err error) {
	add := func(names iter.Seq2[table.Identifier, error], isView bool) error {
		for name, err := range names {
			if err != nil {
				return err
			}
			list = append(list, catalog.Listing{Name: name[len(name)-1], IsView: isView})
		}
		return nil
	}
	err = call(ctx, func(ctx context.Context) error {
		if err := add(r.client.ListTables(ctx, namespace(schema)), false); err != nil && !isAbsent(err) {
			return err
		}
		if r.views != nil {
			_ = add(r.views.ListViews(ctx, namespace(schema)), true) // many servers have no views, and say so in many ways
		}
		return ctx.Err()
	})
	return list, err
}

// Load implements Reader.
func (r *Remote) Load(ctx context.Context, name catalog.Name, known *Entry) (entry *Entry, err error) {
	err = call(ctx, func(ctx context.Context) error {
		loaded, err := r.client.LoadTable(ctx, identifier(name))
		if err == nil {
			entry = r.entryOf(loaded)
		} else if !isAbsent(err) {
			return err
		} else if r.views != nil {
			if v, err := r.views.LoadView(ctx, identifier(name)); err == nil {
				entry = &Entry{Location: v.MetadataLocation(), View: v.Metadata()}
			}
		}
		return ctx.Err()
	})
	// Credentials that came with the table may have an end, so an entry is not kept for ever.
	const keepFor = 5 * time.Minute
	if entry != nil && known != nil && known.Location == entry.Location && known.Location != "" && time.Since(known.loaded) < keepFor {
		return known, err
	}
	return entry, err
}

func (r *Remote) entryOf(loaded *table.Table) *Entry {
	entry := &Entry{Location: loaded.MetadataLocation(), Table: loaded.Metadata(), Store: r.store, loaded: time.Now()}
	if r.views == nil {
		return entry
	}
	// The table's own IO has the server's configuration and any credentials that it vends.
	var (
		mu     sync.Mutex
		bucket *blob.Bucket
		opened time.Time
	)
	const recheck = 30 * time.Second
	entry.Store.Objects = func(ctx context.Context, uri string) (_ *blob.Bucket, err error) {
		if !storage.Within(entry.Location, uri) {
			return r.store.Objects(ctx, uri)
		}
		mu.Lock()
		defer mu.Unlock()
		if bucket == nil || time.Since(opened) > recheck {
			bucket, err = bucketOf(loaded.FS(context.WithoutCancel(ctx)))
			opened = time.Now()
		}
		return bucket, err
	}
	return entry
}

// CreateNow creates a table at once, where the server chooses its location.
func (r *Remote) CreateNow(ctx context.Context, name catalog.Name, metadata table.Metadata) (entry *Entry, err error) {
	err = call(ctx, func(ctx context.Context) error {
		if err := r.ensureSchema(ctx, name.Schema); err != nil {
			return err
		}
		created, err := r.createTable(ctx, name, metadata, "", nil)
		if err == nil {
			entry = r.entryOf(created)
		}
		return err
	})
	return entry, err
}

func (r *Remote) ensureSchema(ctx context.Context, schema string) error {
	if properties, err := r.Properties(ctx, schema); properties != nil || err != nil {
		return err
	}
	if err := r.client.CreateNamespace(ctx, namespace(schema), nil); !errors.Is(err, icebergcatalog.ErrNamespaceAlreadyExists) {
		return err
	}
	return nil
}

func (r *Remote) createTable(ctx context.Context, name catalog.Name, m table.Metadata, location string, updates []table.Update) (*table.Table, error) {
	spec, properties := m.PartitionSpec(), map[string]string{table.PropertyFormatVersion: strconv.Itoa(m.Version())}
	maps.Copy(properties, m.Properties())
	options := []icebergcatalog.CreateTableOpt{icebergcatalog.WithLocation(location), icebergcatalog.WithPartitionSpec(&spec),
		icebergcatalog.WithSortOrder(m.SortOrder()), icebergcatalog.WithProperties(properties)}
	if r.views != nil {
		options, updates = append(options, icebergcatalog.WithStagedUpdates(updates...)), nil
	}
	created, err := r.client.CreateTable(ctx, identifier(name), m.CurrentSchema(), options...)
	if errors.Is(err, icebergcatalog.ErrTableAlreadyExists) || errors.Is(err, table.ErrCommitFailed) {
		return nil, pgerr.New(pgerr.DuplicateTable, "relation %q already exists", name.Relation)
	}
	if err == nil && len(updates) > 0 {
		_, _, err = r.client.CommitTable(ctx, identifier(name), nil, updates)
	}
	if err != nil && location != "" {
		return nil, doubt(err)
	}
	return created, err
}

// doubt marks a failure after which the server may have committed.
func doubt(err error) error {
	if errors.Is(err, rest.ErrBadRequest) || errors.Is(err, rest.ErrForbidden) || errors.Is(err, rest.ErrUnauthorized) || isAbsent(err) {
		return err
	}
	return unknownOutcome(err)
}

// Commit implements Metastore. Schemas are created before a change to a relation and dropped after it.
func (r *Remote) Commit(ctx context.Context, changes Changes) error {
	dropsOnly := !slices.ContainsFunc(changes.Relations, func(c RelationChange) bool { return c.New != nil })
	if len(changes.Relations) > 1 && !dropsOnly {
		return ErrOneRelation
	}
	if err := cmp.Or(storage.Sync(ctx, changes.Files), ctx.Err()); err != nil {
		return err
	}
	return call(context.WithoutCancel(ctx), func(ctx context.Context) (err error) {
		for _, schema := range changes.Schemas {
			if err == nil && (schema.Create || len(schema.Properties) > 0) {
				err = r.changeSchema(ctx, schema)
			}
		}
		for _, change := range changes.Relations {
			if err == nil {
				err = r.changeRelation(ctx, change)
			}
		}
		for _, schema := range changes.Schemas {
			if err == nil && schema.Drop && !schema.Create {
				if err = r.client.DropNamespace(ctx, namespace(schema.Name)); errors.Is(err, icebergcatalog.ErrNamespaceNotEmpty) {
					return NotEmpty(schema.Name)
				}
			}
		}
		return err
	})
}

// ErrOneRelation refuses what a Remote cannot commit atomically.
var ErrOneRelation = pgerr.Unsupported("changing more than one table or view in a transaction on this catalog").
	WithHint("Commit after each.")

func (r *Remote) changeSchema(ctx context.Context, schema SchemaChange) error {
	if err := r.ensureSchema(ctx, schema.Name); err != nil || len(schema.Properties) == 0 {
		return err
	}
	var removals []string
	updates := maps.Clone(schema.Properties)
	for key, value := range updates {
		if value == "" {
			removals = append(removals, key)
			delete(updates, key)
		}
	}
	_, err := r.client.UpdateNamespaceProperties(ctx, namespace(schema.Name), removals, updates)
	return err
}

func (r *Remote) changeRelation(ctx context.Context, c RelationChange) (err error) {
	isView := c.Old != nil && c.Old.View != nil || c.New != nil && c.New.View != nil
	switch {
	case isView && r.views == nil:
		return pgerr.Unsupported("a view in a Glue catalog")
	case c.Old != nil && c.New != nil && c.From != c.To && c.Old != c.New:
		return pgerr.Unsupported("renaming and changing a relation in one transaction on this catalog")
	case c.New != nil && c.From != c.To && c.To.Schema == DefaultSchema:
		if err := r.ensureSchema(ctx, DefaultSchema); err != nil {
			return err
		}
	}
	switch {
	case isView:
		err = r.changeView(ctx, c)
	case c.New == nil:
		err = r.client.DropTable(ctx, identifier(c.From))
	case c.Old == nil:
		_, err = r.createTable(ctx, c.To, c.Created, c.Created.Location(), c.Updates)
	case c.Old == c.New:
		_, err = r.client.RenameTable(ctx, identifier(c.From), identifier(c.To))
	default:
		err = r.updateTable(ctx, c)
	}
	if errors.Is(err, icebergcatalog.ErrNoSuchNamespace) {
		return NoSchema(c.To.Schema)
	}
	return err
}

func (r *Remote) changeView(ctx context.Context, c RelationChange) (err error) {
	switch {
	case c.New == nil:
		return r.views.DropView(ctx, identifier(c.From))
	case c.Old == c.New:
		_, err = r.views.RenameView(ctx, identifier(c.From), identifier(c.To))
	case c.Old == nil:
		_, err = r.views.CreateView(ctx, identifier(c.To), c.New.View.CurrentVersion(), c.New.View.CurrentSchema(),
			icebergcatalog.WithViewProperties(c.New.View.Properties()))
	default:
		_, err = r.views.UpdateView(ctx, identifier(c.To), []view.Requirement{view.AssertViewUUID(c.Old.View.ViewUUID())}, viewUpdates(c.Old.View, c.New.View))
	}
	return err
}

// viewUpdates turn one view into another. A change of properties alone adds no version.
func viewUpdates(old, now view.Metadata) (updates []view.Update) {
	if !SameDefinition(old, now) {
		version := now.CurrentVersion().Clone()
		version.SchemaID = view.LastAddedID
		updates = append(updates, view.NewAddSchemaUpdate(now.CurrentSchema()), view.NewAddViewVersionUpdate(version), view.NewSetCurrentVersionUpdate(view.LastAddedID))
	}
	if len(now.Properties()) > 0 {
		updates = append(updates, view.NewSetPropertiesUpdate(now.Properties()))
	}
	for key := range old.Properties() {
		if _, kept := now.Properties()[key]; !kept {
			updates = append(updates, view.NewRemovePropertiesUpdate([]string{key}))
		}
	}
	return updates
}

func (r *Remote) updateTable(ctx context.Context, c RelationChange) error {
	old := c.Old.Table
	var current *int64
	if snapshot := old.CurrentSnapshot(); snapshot != nil {
		current = &snapshot.SnapshotID
	}
	requirements := []table.Requirement{
		table.AssertTableUUID(old.TableUUID()), table.AssertRefSnapshotID(table.MainBranch, current),
		table.AssertCurrentSchemaID(old.CurrentSchema().ID), table.AssertLastAssignedFieldID(old.LastColumnID()),
		table.AssertDefaultSpecID(old.DefaultPartitionSpec()), table.AssertDefaultSortOrderID(old.DefaultSortOrder()),
	}
	for name, ref := range old.Refs() {
		if name != table.MainBranch && slices.ContainsFunc(c.Updates, func(u table.Update) bool { return u.Action() == table.UpdateRemoveSnapshots }) {
			requirements = append(requirements, table.AssertRefSnapshotID(name, &ref.SnapshotID))
		}
	}
	_, _, err := r.client.CommitTable(ctx, identifier(c.To), requirements, c.Updates)
	if err == nil {
		return nil
	}
	// Whatever the error says, a request that was sent again may have succeeded the first time.
	if added := c.New.Table.CurrentSnapshot(); added != nil && old.SnapshotByID(added.SnapshotID) == nil {
		if now, _ := r.Load(context.WithoutCancel(ctx), c.To, nil); now != nil && now.Table != nil && now.Table.SnapshotByID(added.SnapshotID) != nil {
			return nil
		}
	}
	if errors.Is(err, table.ErrCommitFailed) || isAbsent(err) || strings.Contains(strings.ToLower(err.Error()), "requirement failed") {
		return ErrConflict
	}
	return doubt(err)
}
