package metastore

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	icebergcatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"
	"github.com/aws/smithy-go"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// glueClient is iceberg-go's.
type glueClient interface {
	icebergcatalog.Catalog
	io.Closer
	RegisterTable(ctx context.Context, name table.Identifier, metadataLocation string) (*table.Table, error)
}

// glueService is AWS's Glue. It holds only pointers, so it is we who number a table's fields.
type glueService struct {
	client glueClient
	store  storage.Store
}

// OpenGlue connects to a Glue catalog.
func OpenGlue(ctx context.Context, name, warehouse string, properties map[string]string, store storage.Store) (*Remote, error) {
	properties = maps.Clone(properties)
	properties["type"] = "glue"
	client, err := icebergcatalog.Load(ctx, name, properties)
	if err != nil {
		return nil, failure(err)
	}
	// The account and the region may come from the environment, so the warehouse helps to tell catalogs apart.
	place := strings.Join([]string{"glue", properties["glue.endpoint"], properties["glue.region"], properties["glue.id"], warehouse}, " ")
	return &Remote{identity: identity(place), service: &glueService{client: client.(glueClient), store: store}, store: store}, nil
}

func glueName(name catalog.Name) table.Identifier {
	return table.Identifier{name.Schema, name.Relation}
}

func glueCode(err error) string {
	var answer smithy.APIError
	if errors.As(err, &answer) {
		return answer.ErrorCode()
	}
	return ""
}

func isAbsent(err error) bool {
	return glueCode(err) == "EntityNotFoundException" || errors.Is(err, icebergcatalog.ErrNoSuchTable) ||
		errors.Is(err, icebergcatalog.ErrNoSuchNamespace) || errors.Is(err, icebergcatalog.ErrInvalidIdentifier)
}

// glueFailure marks the answers which say that nothing was done.
func glueFailure(err error) error {
	refusals := []string{"AlreadyExistsException", "InvalidInputException", "ValidationException", "ThrottlingException",
		"ResourceNumberLimitExceededException"}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, table.ErrCommitFailed), errors.Is(err, icebergcatalog.ErrTableAlreadyExists),
		strings.Contains(strings.ToLower(err.Error()), "requirement failed"):
		return ErrConflict
	case glueCode(err) == "AccessDeniedException":
		return refusal{pgerr.New(pgerr.InsufficientPrivilege, "the catalog refused the request: %w", err)}
	case isAbsent(err), slices.Contains(refusals, glueCode(err)):
		return refusal{err}
	}
	return err
}

func (g *glueService) purges() bool { return false }

func (g *glueService) close() error { return g.client.Close() }

// Schemas implements Reader.
func (g *glueService) Schemas(ctx context.Context) (schemas []string, _ error) {
	databases, err := g.client.ListNamespaces(ctx, nil)
	for _, database := range databases {
		schemas = append(schemas, strings.Join(database, "."))
	}
	return schemas, glueFailure(err)
}

// Properties implements Reader.
func (g *glueService) Properties(ctx context.Context, schema string) (map[string]string, error) {
	stored, err := g.client.LoadNamespaceProperties(ctx, table.Identifier{schema})
	if isAbsent(err) {
		return nil, nil
	}
	properties := map[string]string{}
	maps.Copy(properties, stored)
	return properties, glueFailure(err)
}

// List implements Reader.
func (g *glueService) List(ctx context.Context, schema string) (list []catalog.Listing, _ error) {
	for name, err := range g.client.ListTables(ctx, table.Identifier{schema}) {
		if isAbsent(err) {
			return nil, nil
		}
		if err != nil {
			return nil, glueFailure(err)
		}
		list = append(list, catalog.Listing{Name: name[len(name)-1]})
	}
	return list, nil
}

// Load implements Reader.
func (g *glueService) Load(ctx context.Context, name catalog.Name, known *Entry) (*Entry, error) {
	found, err := g.client.LoadTable(ctx, glueName(name))
	switch {
	case isAbsent(err):
		return nil, nil
	case errors.Is(err, table.ErrCommitFailed):
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "table %q is being renamed", name)
	case err != nil && strings.HasSuffix(err.Error(), "is not an iceberg table"):
		return nil, pgerr.Unsupported("table %q, which is not an Iceberg table,", name)
	case err != nil:
		return nil, glueFailure(err)
	case known != nil && known.Location == found.MetadataLocation():
		return known, nil
	}
	return &Entry{Location: found.MetadataLocation(), Table: found.Metadata(), Store: g.store, Loaded: time.Now()}, nil
}

// ErrNoWarehouse says that a new relation has nowhere to go.
var ErrNoWarehouse = pgerr.New(pgerr.ObjectNotInPrerequisiteState, "there is no warehouse to create it in").
	WithHint("Start the server with --warehouse, or give the schema's namespace a location.")

func (g *glueService) stage(_ context.Context, _ catalog.Name, wanted table.Metadata, location string) (*Entry, error) {
	if location == "" {
		return nil, ErrNoWarehouse
	}
	return &Entry{Table: wanted, Store: g.store}, nil
}

// createTable writes the metadata with the first rows in it, so that one request creates all.
func (g *glueService) createTable(ctx context.Context, c RelationChange) error {
	if err := writeMetadata(ctx, c); err != nil {
		return refusal{err}
	}
	if err := storage.Sync(ctx, []string{c.New.Location}); err != nil {
		return refusal{err}
	}
	return g.register(ctx, c.To, c.New)
}

func (g *glueService) register(ctx context.Context, name catalog.Name, entry *Entry) error {
	_, err := g.client.RegisterTable(ctx, glueName(name), entry.Location)
	return glueFailure(err)
}

func (g *glueService) updateTables(ctx context.Context, commits []tableCommit) error {
	if len(commits) > 1 {
		return refusal{errNotAtomic}
	}
	_, _, err := g.client.CommitTable(ctx, glueName(commits[0].name), commits[0].requirements, commits[0].updates)
	return glueFailure(err)
}

func (g *glueService) repoint(ctx context.Context, name catalog.Name, requirements []table.Requirement, successor *Entry) error {
	return g.updateTables(ctx, []tableCommit{{name: name, requirements: requirements, updates: []table.Update{becoming{successor}}}})
}

// becoming is an update that puts another table's metadata in the place of all that a table has. The library applies
// updates itself, and sends Glue only the resulting file's location, on the condition that the name has not changed.
type becoming struct{ successor *Entry }

func (becoming) Action() string { return "become" }

func (becoming) PostCommit(context.Context, *table.Table, *table.Table) error { return nil }

func (b becoming) Apply(builder *table.MetadataBuilder) error {
	other, err := table.MetadataBuilderFromBase(b.successor.Table, b.successor.Location)
	if err != nil {
		return err
	}
	*builder = *other
	// Only after some change does the library log the earlier metadata file, without which nothing would ever remove that.
	return builder.SetProperties(b.successor.Properties())
}

func (g *glueService) putView(context.Context, RelationChange) error {
	return refusal{pgerr.Unsupported("a view in a Glue catalog")}
}

func (g *glueService) drop(ctx context.Context, c RelationChange) error {
	return glueFailure(g.client.DropTable(ctx, glueName(c.From)))
}

func (g *glueService) rename(ctx context.Context, c RelationChange) error {
	_, err := g.client.RenameTable(ctx, glueName(c.From), glueName(c.To))
	return glueFailure(err)
}

func (g *glueService) canRename(context.Context, string) bool { return true }

func (g *glueService) createSchema(ctx context.Context, schema string) error {
	err := g.client.CreateNamespace(ctx, table.Identifier{schema}, nil)
	if errors.Is(err, icebergcatalog.ErrNamespaceAlreadyExists) || glueCode(err) == "AlreadyExistsException" {
		return nil
	}
	return glueFailure(err)
}

func (g *glueService) updateSchema(ctx context.Context, schema string, set map[string]string, removed []string) error {
	_, err := g.client.UpdateNamespaceProperties(ctx, table.Identifier{schema}, removed, set)
	return glueFailure(err)
}

func (g *glueService) dropSchema(ctx context.Context, schema string) error {
	err := g.client.DropNamespace(ctx, table.Identifier{schema})
	if errors.Is(err, icebergcatalog.ErrNamespaceNotEmpty) {
		return NotEmpty(schema)
	}
	return glueFailure(err)
}
