package metastore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Remote is a REST or Glue catalog. Most of its requests change one relation.
type Remote struct {
	identity
	service service
	store   storage.Store
}

// service is what REST and Glue do each in their own way. A change that the server is known to have
// turned down fails with ErrConflict or a refusal. After any other failure it may have been made.
type service interface {
	Reader
	// stage returns the metadata with which a new table starts. It has a Location if the server could
	// not wait for the commit, and has created the table.
	stage(ctx context.Context, name catalog.Name, wanted table.Metadata, location string) (*Entry, error)
	createTable(ctx context.Context, change RelationChange) error
	// updateTables makes all the commits or none. It refuses several with errNotAtomic if the server cannot do that.
	updateTables(ctx context.Context, commits []tableCommit) error
	putView(ctx context.Context, change RelationChange) error
	drop(ctx context.Context, change RelationChange) error
	rename(ctx context.Context, change RelationChange) error
	// canRename is false only if the server is known to have no renaming.
	canRename(ctx context.Context, schema string) bool
	// createSchema succeeds if the schema exists already.
	createSchema(ctx context.Context, schema string) error
	updateSchema(ctx context.Context, schema string, set map[string]string, removed []string) error
	dropSchema(ctx context.Context, schema string) error
	// purges reports whether the server removes a dropped table's files when it is asked to.
	purges() bool
	close() error
}

// refusal is an answer with which a server says that it did nothing.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func isRefusal(err error) bool { return errors.Is(err, ErrConflict) || errors.As(err, new(refusal)) }

// requestPatience bounds one call to the catalog.
const requestPatience = time.Minute

// call runs requests under the time limit, and describes their failure.
func call(ctx context.Context, requests func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	err := requests(limited)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return pgerr.New(pgerr.IOError, "the catalog did not answer within %s", requestPatience)
	}
	return failure(err)
}

// ask is call for requests that have a result.
func ask[T any](ctx context.Context, requests func(context.Context) (T, error)) (result T, _ error) {
	err := call(ctx, func(ctx context.Context) (err error) {
		result, err = requests(ctx)
		return err
	})
	return result, err
}

// Close implements Metastore.
func (r *Remote) Close() error { return r.service.close() }

// Schemas implements Reader.
func (r *Remote) Schemas(ctx context.Context) ([]string, error) { return ask(ctx, r.service.Schemas) }

// Properties implements Reader.
func (r *Remote) Properties(ctx context.Context, schema string) (map[string]string, error) {
	properties, err := ask(ctx, func(ctx context.Context) (map[string]string, error) { return r.service.Properties(ctx, schema) })
	DeleteEmpty(properties)
	return properties, err
}

// List implements Reader.
func (r *Remote) List(ctx context.Context, schema string) ([]catalog.Listing, error) {
	return ask(ctx, func(ctx context.Context) ([]catalog.Listing, error) { return r.service.List(ctx, schema) })
}

// Load implements Reader.
func (r *Remote) Load(ctx context.Context, name catalog.Name, known *Entry) (*Entry, error) {
	entry, err := r.load(ctx, name, known)
	if entry != nil || err != nil || known == nil {
		return entry, err
	}
	return r.awaitArrival(ctx, name, known)
}

// load is Load without waiting for a relation that is on its way to the name.
func (r *Remote) load(ctx context.Context, name catalog.Name, known *Entry) (*Entry, error) {
	return ask(ctx, func(ctx context.Context) (*Entry, error) { return r.service.Load(ctx, name, known) })
}

// ReadEntry implements Metastore.
func (r *Remote) ReadEntry(ctx context.Context, location string) (*Entry, error) {
	return readEntry(ctx, r.store, location)
}

// NamesInFolder implements Metastore. A Remote cannot tell.
func (r *Remote) NamesInFolder(context.Context, *Entry) (int, error) { return 0, nil }

// Dropped implements Metastore. The list is kept on the schema that always exists.
func (r *Remote) Dropped(ctx context.Context) ([]Dropped, error) {
	if r.service.purges() {
		return nil, nil
	}
	properties, err := r.Properties(ctx, DefaultSchema)
	if pgerr.Is(err, pgerr.InsufficientPrivilege) {
		return nil, nil // Then no drop can have been recorded either.
	}
	return droppedIn(properties), err
}

// Forget implements Metastore.
func (r *Remote) Forget(ctx context.Context, dropped Dropped) error {
	return r.changeSchema(ctx, SchemaChange{Name: DefaultSchema, Properties: map[string]string{dropped.key: ""}})
}

// Stage returns the metadata with which a new table starts: the server numbers its fields, and chooses
// its location if none is given. If the entry has a Location, the table exists from now on.
func (r *Remote) Stage(ctx context.Context, name catalog.Name, wanted table.Metadata, location string) (*Entry, error) {
	if err := r.ensureSchema(ctx, name.Schema); err != nil {
		return nil, err
	}
	return ask(ctx, func(ctx context.Context) (*Entry, error) { return r.service.stage(ctx, name, wanted, location) })
}

// CanRename is false only if the server is known to have no renaming. schema is any that exists.
func (r *Remote) CanRename(ctx context.Context, schema string) bool {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	return r.service.canRename(ctx, schema)
}

func (r *Remote) ensureSchema(ctx context.Context, schema string) error {
	if properties, err := r.Properties(ctx, schema); properties != nil || err != nil {
		return err
	}
	return call(ctx, func(ctx context.Context) error { return r.service.createSchema(ctx, schema) })
}

// errNotAtomic refuses what a Remote can neither commit atomically nor undo.
var errNotAtomic = pgerr.Unsupported("changing more than one table or view in a transaction on this catalog").
	WithHint("Commit after each.")

// Commit implements Metastore. Schemas are created before a change to a relation and dropped after it.
func (r *Remote) Commit(ctx context.Context, changes Changes) error {
	commitRelations := r.methodFor(changes.Relations)
	if commitRelations == nil {
		return errNotAtomic
	}
	if err := cmp.Or(storage.Sync(ctx, changes.Files), ctx.Err()); err != nil {
		return err
	}
	graced, endGrace := withGrace(ctx)
	defer endGrace()
	for _, schema := range changes.Schemas {
		if schema.Create || len(schema.Properties) > 0 {
			if err := r.changeSchema(graced, schema); err != nil {
				return inDoubtIfCut(graced, err)
			}
		}
	}
	if err := commitRelations(graced, changes.Relations); err != nil {
		return err
	}
	for _, schema := range changes.Schemas {
		if schema.Drop && !schema.Create {
			if err := call(graced, func(ctx context.Context) error { return r.service.dropSchema(ctx, schema.Name) }); err != nil {
				return afterChanges(len(changes.Relations), inDoubtIfCut(graced, err))
			}
		}
	}
	return nil
}

// methodFor returns the way to commit some changes, or nil if there is none.
func (r *Remote) methodFor(changes []RelationChange) func(context.Context, []RelationChange) error {
	dropsOnly := !slices.ContainsFunc(changes, func(c RelationChange) bool { return c.New != nil })
	switch {
	case dropsOnly, len(changes) == 1 && takesOneRequest(changes[0]):
		return r.commitEach
	case isJoint(changes):
		return r.commitJointly
	case fitsSequence(changes):
		return r.commitInSequence
	}
	return nil
}

func takesOneRequest(c RelationChange) bool {
	if c.Old == nil {
		return cmp.Or(c.StagedAs, c.To) == c.To
	}
	return !c.renames() || c.Old == c.New
}

func (r *Remote) commitEach(ctx context.Context, changes []RelationChange) error {
	for i, change := range changes {
		if err := r.changeRelation(ctx, change); err != nil {
			return afterChanges(i, err)
		}
	}
	return nil
}

// inDoubtIfCut describes the failure of a request that a cancel may have cut off, and that may yet be carried out.
func inDoubtIfCut(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return unknownOutcome(err)
	}
	return err
}

// afterChanges describes a failure that came when some relations had been changed already. Such a
// commit can be neither undone nor tried again.
func afterChanges(made int, err error) error {
	if made == 0 {
		return err
	}
	return pgerr.New(pgerr.CompletionUnknown, "the commit stopped after it had changed %d relations: %v", made, err).
		WithDetail("This catalog changes one relation at a time.")
}

func (r *Remote) changeSchema(ctx context.Context, schema SchemaChange) error {
	if err := r.ensureSchema(ctx, schema.Name); err != nil || len(schema.Properties) == 0 {
		return err
	}
	set := map[string]string{}
	removed := []string{}
	for key, value := range schema.Properties {
		if value == "" {
			removed = append(removed, key)
		} else {
			set[key] = value
		}
	}
	return call(ctx, func(ctx context.Context) error { return r.service.updateSchema(ctx, schema.Name, set, removed) })
}
