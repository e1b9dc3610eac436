package metastore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/iceberg-go/view"

	"github.com/pggateway/pggateway/iceberg/internal/rest"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// restService is a REST catalog. This file reads it, and rest_changes.go changes it.
type restService struct {
	client  *rest.Client
	buckets *bucketCache
	// levels holds the namespace of each schema that has been listed. A dot in a schema's name may
	// separate two levels, or be part of one.
	levels sync.Map
	// renames is nil until the server has shown whether it can rename a table.
	renames atomic.Pointer[bool]
}

// OpenREST connects to a REST catalog.
func OpenREST(ctx context.Context, uri string, properties map[string]string, store storage.Store) (*Remote, error) {
	client, err := ask(ctx, func(ctx context.Context) (*rest.Client, error) {
		client, err := rest.Connect(ctx, uri, properties)
		return client, restFailure(err)
	})
	if err != nil {
		return nil, err
	}
	service := &restService{client: client, buckets: newBucketCache()}
	return &Remote{identity: identity("rest/" + client.Address()), service: service, store: store}, nil
}

// restFailure marks the answers which say that nothing was done.
func restFailure(err error) error {
	var answer *rest.Error
	switch {
	case pgerr.Is(err, pgerr.InvalidName):
		return refusal{err}
	case !errors.As(err, &answer):
		return err
	case answer.Status == http.StatusUnauthorized, answer.Status == http.StatusForbidden:
		return refusal{pgerr.New(pgerr.InsufficientPrivilege, "the catalog refused the request: %w", err)}
	case answer.Status == http.StatusNotImplemented, answer.Status < 500 && answer.Status != http.StatusRequestTimeout:
		return refusal{err}
	}
	return err
}

// isNotOffered reports whether the server says that it has no such operation at all.
func isNotOffered(err error) bool {
	return rest.HasStatus(err, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented)
}

func isNotFound(err error) bool { return rest.HasStatus(err, http.StatusNotFound) }

// lacksRoute is isNotOffered for a path that names no resource. It also takes a 404 that names no missing one.
func lacksRoute(err error) bool {
	var answer *rest.Error
	return isNotOffered(err) || errors.As(err, &answer) && answer.Status == http.StatusNotFound && !strings.HasPrefix(answer.Type, "NoSuch")
}

func (s *restService) purges() bool { return true }

func (s *restService) close() error {
	s.client.Close()
	return nil
}

// namespace returns a schema's levels.
func (s *restService) namespace(ctx context.Context, schema string) ([]string, error) {
	split := strings.Split(schema, ".")
	if len(split) == 1 {
		return split, nil
	}
	if _, known := s.levels.Load(schema); !known {
		if err := s.walk(ctx, nil, func(name string) bool { return strings.HasPrefix(schema, name+".") }); err != nil {
			return nil, err
		}
	}
	if levels, known := s.levels.Load(schema); known {
		return levels.([]string), nil
	}
	return split, nil
}

// walk lists the namespaces under a parent, and under those for whose schema visit returns true.
func (s *restService) walk(ctx context.Context, parent []string, visit func(schema string) bool) error {
	query := url.Values{}
	if parent != nil {
		query.Set("parent", s.client.JoinLevels(parent))
	}
	children, err := rest.List[[]string](ctx, s.client, "namespaces", query, "namespaces")
	// A server whose namespaces are flat refuses the parameter, and one may hide a namespace from us.
	if parent != nil && (isNotFound(err) || isNotOffered(err) || rest.HasStatus(err, http.StatusBadRequest, http.StatusForbidden)) {
		return nil
	}
	if err != nil {
		return restFailure(err)
	}
	for _, child := range children {
		if len(child) <= len(parent) {
			continue // The server ignores the parameter.
		}
		schema := strings.Join(child, ".")
		s.levels.Store(schema, child)
		if visit(schema) {
			if err := s.walk(ctx, child, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// path returns that of a schema's namespace, or of what lies under it.
func (s *restService) path(ctx context.Context, schema string, below ...string) (string, error) {
	levels, err := s.namespace(ctx, schema)
	if err != nil {
		return "", err
	}
	return s.client.Path(levels, below...)
}

func (s *restService) get(ctx context.Context, reply any, query url.Values, schema string, below ...string) error {
	path, err := s.path(ctx, schema, below...)
	if err == nil {
		err = s.client.Get(ctx, path, query, reply)
	}
	return restFailure(err)
}

// Schemas implements Reader.
func (s *restService) Schemas(ctx context.Context) (schemas []string, _ error) {
	err := s.walk(ctx, nil, func(schema string) bool {
		isNew := !slices.Contains(schemas, schema)
		schemas = append(schemas, schema)
		return isNew
	})
	return schemas, err
}

// Properties implements Reader.
func (s *restService) Properties(ctx context.Context, schema string) (map[string]string, error) {
	var reply struct{ Properties map[string]string }
	err := s.get(ctx, &reply, nil, schema)
	switch {
	case isNotFound(err):
		s.levels.Delete(schema)
		return nil, nil
	case err == nil && reply.Properties == nil:
		return map[string]string{}, nil
	}
	return reply.Properties, err
}

// identifier is how the protocol names a relation.
type identifier struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

// The path segments under which relations lie.
const (
	tablesSegment = "tables"
	viewsSegment  = "views"
)

// List implements Reader.
func (s *restService) List(ctx context.Context, schema string) (list []catalog.Listing, _ error) {
	segments := []string{tablesSegment}
	if s.client.HasViews() {
		segments = append(segments, viewsSegment)
	}
	for _, segment := range segments {
		path, err := s.path(ctx, schema, segment)
		if err != nil {
			return nil, err
		}
		names, err := rest.List[identifier](ctx, s.client, path, url.Values{}, "identifiers")
		if isNotFound(err) || segment == viewsSegment && isNotOffered(err) {
			continue
		}
		if err != nil {
			return nil, restFailure(err)
		}
		for _, name := range names {
			list = append(list, catalog.Listing{Name: name.Name, IsView: segment == viewsSegment})
		}
	}
	return list, nil
}

// loaded is the server's answer with a table or a view.
type loaded struct {
	Location string `json:"metadata-location"`
	Metadata json.RawMessage
	access
}

// Load implements Reader. It asks for all of a table's snapshots, whatever the server would rather
// send: VACUUM takes the files of any other for orphans.
func (s *restService) Load(ctx context.Context, name catalog.Name, known *Entry) (*Entry, error) {
	var reply loaded
	err := s.get(ctx, &reply, url.Values{"snapshots": {"all"}}, name.Schema, tablesSegment, name.Relation)
	switch {
	case isNotFound(err):
		return s.loadView(ctx, name, known)
	case rest.HasStatus(err, http.StatusBadRequest, http.StatusInternalServerError) && strings.ContainsAny(name.Relation, "$@"):
		// Some servers answer so for a name that no table of theirs could have. A listing settles it.
		list, listErr := s.List(ctx, name.Schema)
		if listErr != nil || slices.ContainsFunc(list, func(l catalog.Listing) bool { return l.Name == name.Relation }) {
			return nil, err
		}
		return nil, nil
	case err != nil:
		return nil, err
	case known != nil && known.Location == reply.Location && known.Location != "" && known.access != nil:
		known.access.update(name, reply.access)
		return known, nil
	}
	return s.tableEntry(name, reply)
}

func (s *restService) tableEntry(name catalog.Name, reply loaded) (*Entry, error) {
	metadata, err := parseTable(reply.Metadata)
	if err != nil {
		return nil, fmt.Errorf("the metadata of table %q cannot be read: %w", name, err)
	}
	entry := &Entry{Location: reply.Location, Table: metadata, Loaded: time.Now(), access: &tableAccess{service: s}}
	entry.textBytes = len(reply.Metadata)
	entry.access.update(name, reply.access)
	entry.Store.Objects = entry.access.bucket
	return entry, nil
}

func (s *restService) loadView(ctx context.Context, name catalog.Name, known *Entry) (*Entry, error) {
	if !s.client.HasViews() {
		return nil, nil
	}
	var reply loaded
	err := s.get(ctx, &reply, nil, name.Schema, viewsSegment, name.Relation)
	switch {
	case isNotFound(err), isNotOffered(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	metadata, err := view.ParseMetadataBytes(reply.Metadata)
	if err != nil {
		return nil, fmt.Errorf("the metadata of view %q cannot be read: %w", name, err)
	}
	if known != nil && known.View != nil && known.Location == reply.Location && known.View.Equals(metadata) {
		return known, nil
	}
	return &Entry{Location: reply.Location, View: metadata, Loaded: time.Now()}, nil
}
