// Package restcatalog is an Iceberg REST catalog in memory, for testing the parts of the protocol that
// no server we can install has: OAuth2, vended credentials, paging, nested namespaces and views.
package restcatalog

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/view"
)

// Server serves the catalog. Set its fields before the first request.
type Server struct {
	// Warehouse is where tables go that name no location, and Storage the credentials to reach them.
	Warehouse string
	Storage   map[string]string
	// Secret is the client's. A token lasts for TokenLife.
	Secret    string
	TokenLife time.Duration

	mu         sync.Mutex
	tokens     map[string]time.Time
	namespaces map[string]map[string]string
	// relations holds a table.Metadata or a view.Metadata, by kind, namespace and name.
	relations map[[3]string]any
	staged    map[[3]string]table.Metadata
	// commits counts those of the relation at each location.
	commits map[string]int
	// lostAnswers is how many of the next commits succeed but answer with an error.
	lostAnswers int
}

// LoseAnswer makes the next commit succeed, and answer 504.
func (s *Server) LoseAnswer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lostAnswers++
}

// Tokens returns how many have been issued.
func (s *Server) Tokens() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.tokens)
}

type object = map[string]any

type identifier struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

// failure is an error's status and type.
type failure struct {
	status int
	kind   string
}

const separator = "\x1f"

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tokens == nil {
		s.tokens = map[string]time.Time{}
		s.namespaces = map[string]map[string]string{}
		s.relations = map[[3]string]any{}
		s.commits = map[string]int{}
		s.staged = map[[3]string]table.Metadata{}
	}
	w.Header().Set("Content-Type", "application/json")
	answer := s.answer(r)
	if f, failed := answer.(failure); failed {
		w.WriteHeader(f.status)
		answer = object{"error": object{"message": f.kind, "type": f.kind, "code": f.status}}
	} else if answer == nil {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	_ = json.NewEncoder(w).Encode(answer) // the client notices
}

func (s *Server) answer(r *http.Request) any {
	path := strings.Split(strings.TrimPrefix(r.URL.EscapedPath(), "/v1/"), "/")
	for i, segment := range path {
		path[i], _ = url.QueryUnescape(segment) // As Java does, which takes + for a space.
	}
	if path[0] == "oauth" {
		if _, basic, _ := r.BasicAuth(); r.FormValue("client_secret") != s.Secret && basic != s.Secret {
			return failure{http.StatusUnauthorized, "invalid_client"}
		}
		token := "token" + strconv.Itoa(len(s.tokens))
		s.tokens["Bearer "+token] = time.Now().Add(s.TokenLife)
		return object{"access_token": token, "token_type": "bearer", "expires_in": int(s.TokenLife.Seconds())}
	}
	switch {
	case !time.Now().Before(s.tokens[r.Header.Get("Authorization")]):
		return failure{http.StatusUnauthorized, "NotAuthorizedException"}
	case path[0] == "config":
		return object{"defaults": object{"view-endpoints-supported": "true"}, "overrides": object{}}
	case path[0] == "transactions":
		return failure{http.StatusNotFound, "NotFoundException"}
	case path[0] != "namespaces":
		return s.rename(r, path[0])
	case len(path) == 1:
		return s.listOrCreateNamespace(r)
	case s.namespaces[path[1]] == nil:
		return failure{http.StatusNotFound, "NoSuchNamespaceException"}
	case len(path) == 2 || path[2] == "properties":
		return s.namespace(r, path[1])
	case len(path) == 3 && r.Method == http.MethodGet:
		var names []any
		for _, key := range slices.SortedFunc(maps.Keys(s.relations), func(a, b [3]string) int { return slices.Compare(a[:], b[:]) }) {
			if key[0] == path[2] && key[1] == path[1] {
				names = append(names, identifier{strings.Split(key[1], separator), key[2]})
			}
		}
		return page(r, "identifiers", names)
	case len(path) == 3:
		return s.create(r, path[2], path[1])
	}
	return s.relation(r, [3]string{path[2], path[1], path[3]})
}

// page gives one item at a time.
func page(r *http.Request, key string, items []any) object {
	at, _ := strconv.Atoi(r.FormValue("pageToken"))
	answer := object{key: append([]any{}, items[min(at, len(items)):min(at+1, len(items))]...)}
	if at+1 < len(items) {
		answer["next-page-token"] = strconv.Itoa(at + 1)
	}
	return answer
}

var badRequest = failure{http.StatusBadRequest, "BadRequestException"}

func decode(r *http.Request, body any) bool { return json.NewDecoder(r.Body).Decode(body) == nil }

func (s *Server) listOrCreateNamespace(r *http.Request) any {
	if r.Method == http.MethodPost {
		var body identifier
		if !decode(r, &body) {
			return badRequest
		}
		s.namespaces[strings.Join(body.Namespace, separator)] = map[string]string{}
		return body
	}
	var children []any
	for _, name := range slices.Sorted(maps.Keys(s.namespaces)) {
		if levels := strings.Split(name, separator); strings.Join(levels[:len(levels)-1], separator) == r.FormValue("parent") {
			children = append(children, levels)
		}
	}
	return page(r, "namespaces", children)
}

func (s *Server) namespace(r *http.Request, name string) any {
	switch r.Method {
	case http.MethodDelete:
		delete(s.namespaces, name)
		return nil
	case http.MethodPost:
		var body struct {
			Removals []string
			Updates  map[string]string
		}
		if !decode(r, &body) {
			return badRequest
		}
		maps.Copy(s.namespaces[name], body.Updates)
		maps.DeleteFunc(s.namespaces[name], func(key, _ string) bool { return slices.Contains(body.Removals, key) })
	}
	return object{"namespace": strings.Split(name, separator), "properties": s.namespaces[name]}
}

func (s *Server) rename(r *http.Request, kind string) any {
	var body struct{ Source, Destination identifier }
	if !decode(r, &body) {
		return badRequest
	}
	from := [3]string{kind, strings.Join(body.Source.Namespace, separator), body.Source.Name}
	to := [3]string{kind, strings.Join(body.Destination.Namespace, separator), body.Destination.Name}
	switch {
	case s.relations[from] == nil:
		return failure{http.StatusNotFound, "NoSuchTableException"}
	case s.relations[to] != nil:
		return failure{http.StatusConflict, "AlreadyExistsException"}
	}
	s.relations[to] = s.relations[from]
	delete(s.relations, from)
	return nil
}

func folderOf(metadata any) string { return metadata.(interface{ Location() string }).Location() }

func (s *Server) loaded(metadata any) object {
	location := fmt.Sprintf("%s/metadata/%05d.metadata.json", folderOf(metadata), s.commits[folderOf(metadata)])
	return object{
		"metadata-location":   location,
		"metadata":            metadata,
		"storage-credentials": []object{{"prefix": s.Warehouse, "config": s.Storage}},
	}
}

func (s *Server) store(key [3]string, metadata any, err error) any {
	if err != nil {
		return badRequest
	}
	s.relations[key] = metadata
	s.commits[folderOf(metadata)]++
	if s.lostAnswers > 0 {
		s.lostAnswers--
		return failure{http.StatusGatewayTimeout, "CommitStateUnknownException"}
	}
	return s.loaded(metadata)
}

func (s *Server) create(r *http.Request, kind, namespace string) any {
	var body struct {
		Name, Location string
		Schema         *iceberg.Schema
		Spec           *iceberg.PartitionSpec `json:"partition-spec"`
		Order          table.SortOrder        `json:"write-order"`
		Staged         bool                   `json:"stage-create"`
		Version        *view.Version          `json:"view-version"`
		Properties     map[string]string
	}
	if !decode(r, &body) {
		return badRequest
	}
	key := [3]string{kind, namespace, body.Name}
	if s.relations[key] != nil {
		return failure{http.StatusConflict, "AlreadyExistsException"}
	}
	if body.Location == "" {
		body.Location = s.Warehouse + "/" + rand.Text()
	}
	if kind == "views" {
		metadata, err := view.NewMetadata(body.Version, body.Schema, body.Location, body.Properties)
		return s.store(key, metadata, err)
	}
	metadata, err := table.NewMetadata(body.Schema, body.Spec, body.Order, body.Location, body.Properties)
	if err == nil {
		metadata, err = renumbered(metadata)
	}
	if body.Staged && err == nil {
		s.staged[key] = metadata
		return s.loaded(metadata)
	}
	return s.store(key, metadata, err)
}

var fieldID = regexp.MustCompile(`"(id|element-id|key-id|value-id|source-id|last-column-id)":(\d+)`)

// renumbered gives a new table other field ids than its client would, as a server may.
func renumbered(metadata table.Metadata) (table.Metadata, error) {
	text, err := json.Marshal(metadata)
	if err != nil {
		return nil, err
	}
	return table.ParseMetadataBytes(fieldID.ReplaceAll(text, []byte(`"$1":${2}0`)))
}

func (s *Server) relation(r *http.Request, key [3]string) any {
	current := s.relations[key]
	switch {
	case r.Method == http.MethodPost && key[0] == "tables":
		base, _ := current.(table.Metadata)
		return s.commitTable(r, key, base)
	case current == nil:
		return failure{http.StatusNotFound, map[string]string{"tables": "NoSuchTableException", "views": "NoSuchViewException"}[key[0]]}
	case r.Method == http.MethodDelete:
		delete(s.relations, key)
		return nil
	case r.Method == http.MethodPost:
		return s.commitView(r, key, current.(view.Metadata))
	}
	return s.loaded(current)
}

func (s *Server) commitTable(r *http.Request, key [3]string, base table.Metadata) any {
	var body struct {
		Requirements table.Requirements
		Updates      table.Updates
	}
	if !decode(r, &body) {
		return badRequest
	}
	for _, requirement := range body.Requirements {
		if requirement.Validate(base) != nil {
			return failure{http.StatusConflict, "CommitFailedException"}
		}
	}
	if base == nil {
		base = s.staged[key]
	}
	metadata, err := table.UpdateTableMetadata(base, body.Updates, "")
	return s.store(key, metadata, err)
}

func (s *Server) commitView(r *http.Request, key [3]string, base view.Metadata) any {
	var body struct{ Updates view.Updates }
	builder, err := view.MetadataBuilderFromBase(base)
	if err != nil || !decode(r, &body) {
		return badRequest
	}
	for _, update := range body.Updates {
		if update.Apply(builder) != nil {
			return badRequest
		}
	}
	built, err := builder.Build()
	if err != nil {
		return badRequest
	}
	return s.store(key, built.Metadata, nil)
}
