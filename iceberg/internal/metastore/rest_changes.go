package metastore

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/view"

	"github.com/pggateway/pggateway/iceberg/internal/rest"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// object is the body of a request.
type object = map[string]any

// lastAdded stands, in an update, for the id that the one before was given.
const lastAdded = -1

func (s *restService) post(ctx context.Context, body, reply any, schema string, below ...string) error {
	path, err := s.path(ctx, schema, below...)
	if err == nil {
		err = s.client.Post(ctx, path, body, reply)
	}
	return restFailure(err)
}

func (s *restService) delete(ctx context.Context, query url.Values, schema string, below ...string) error {
	path, err := s.path(ctx, schema, below...)
	if err == nil {
		err = s.client.Delete(ctx, path, query)
	}
	return restFailure(err)
}

func (s *restService) identify(ctx context.Context, name catalog.Name) (identifier, error) {
	levels, err := s.namespace(ctx, name.Schema)
	if err == nil {
		// A relation must not be given a name by which it could not be loaded.
		_, err = s.client.Path(levels, name.Relation)
	}
	if err != nil {
		return identifier{}, refusal{err}
	}
	return identifier{Namespace: levels, Name: name.Relation}, nil
}

// creationFailure explains why a relation could not be given a name.
func creationFailure(name catalog.Name, err error) error {
	switch {
	case rest.HasStatus(err, http.StatusConflict):
		return refusal{errExists(name)}
	case isNotFound(err):
		return refusal{NoSchema(name.Schema)}
	}
	return err
}

func (s *restService) stage(ctx context.Context, name catalog.Name, wanted table.Metadata, location string) (*Entry, error) {
	properties := map[string]string{table.PropertyFormatVersion: strconv.Itoa(wanted.Version())}
	maps.Copy(properties, wanted.Properties())
	body := object{
		"name":           name.Relation,
		"schema":         wanted.CurrentSchema(),
		"partition-spec": new(wanted.PartitionSpec()),
		"write-order":    new(wanted.SortOrder()),
		"properties":     properties,
		// Iceberg 1.4 builds a staged table up from format version 2, and cannot go back.
		"stage-create": wanted.Version() > 1,
	}
	if location != "" {
		body["location"] = location
	}
	var reply loaded
	err := s.post(ctx, body, &reply, name.Schema, tablesSegment)
	if isNotOffered(err) || rest.HasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity) {
		body["stage-create"] = false // Not every server can stage a table.
		err = s.post(ctx, body, &reply, name.Schema, tablesSegment)
	}
	if err != nil {
		return nil, creationFailure(name, err)
	}
	staged, err := s.tableEntry(name, reply)
	if err != nil {
		return nil, err
	}
	staged.StagedAs = name
	if staged.Location == "" {
		return staged, nil
	}
	// Some servers name a metadata file for a staged table, and some create a table whatever is asked.
	existing, err := s.Load(ctx, name, nil)
	if err != nil || isSameRelation(existing, staged) {
		return existing, err
	}
	staged.Location = ""
	return staged, nil
}

// createTable commits a staged table. The updates must first build, from nothing, what was staged.
func (s *restService) createTable(ctx context.Context, c RelationChange) error {
	staged := c.Created
	updates := []table.Update{
		table.NewAssignUUIDUpdate(staged.TableUUID()),
		table.NewUpgradeFormatVersionUpdate(staged.Version()),
		table.NewAddSchemaUpdate(staged.CurrentSchema()),
		table.NewSetCurrentSchemaUpdate(lastAdded),
		table.NewAddPartitionSpecUpdate(new(staged.PartitionSpec()), true),
		table.NewSetDefaultSpecUpdate(lastAdded),
		table.NewAddSortOrderUpdate(new(staged.SortOrder())),
		table.NewSetDefaultSortOrderUpdate(lastAdded),
		table.NewSetLocationUpdate(staged.Location()),
		table.NewSetPropertiesUpdate(staged.Properties()),
	}
	return s.updateTables(ctx, []tableCommit{{
		name:         c.To,
		requirements: []table.Requirement{table.AssertCreate()},
		updates:      append(updates, stampedNow(c)...),
		lastColumnID: c.New.Table.LastColumnID(),
	}})
}

func (s *restService) updateTables(ctx context.Context, commits []tableCommit) error {
	err := s.sendCommits(ctx, commits)
	if known, changed := withoutUnknown(commits, err); changed {
		return s.sendCommits(ctx, known)
	}
	return err
}

func (s *restService) sendCommits(ctx context.Context, commits []tableCommit) error {
	var changes []object
	for _, commit := range commits {
		updates, err := spellUpdates(commit)
		if err != nil {
			return refusal{err}
		}
		change, err := s.commitBody(ctx, commit.name, commit.requirements, updates)
		if err != nil {
			return err
		}
		changes = append(changes, change)
	}
	if len(commits) == 1 {
		name := commits[0].name
		return commitFailure(s.post(ctx, changes[0], nil, name.Schema, tablesSegment, name.Relation))
	}
	if !s.client.MayOffer("POST /v1/{prefix}/transactions/commit") {
		return refusal{errNotAtomic}
	}
	err := restFailure(s.client.Post(ctx, "transactions/commit", object{"table-changes": changes}, nil))
	if lacksRoute(err) {
		return refusal{errNotAtomic}
	}
	return commitFailure(err)
}

func (s *restService) commitBody(ctx context.Context, name catalog.Name, requirements, updates any) (object, error) {
	id, err := s.identify(ctx, name)
	return object{"identifier": id, "requirements": requirements, "updates": updates}, err
}

// commitFailure tells a conflict from other failures.
func commitFailure(err error) error {
	// Some servers report a failed requirement under another status than the specification's.
	if rest.HasStatus(err, http.StatusConflict) || err != nil && strings.Contains(strings.ToLower(err.Error()), "requirement failed") {
		return ErrConflict
	}
	return err
}

func (s *restService) putView(ctx context.Context, c RelationChange) error {
	if !s.client.HasViews() {
		return refusal{pgerr.Unsupported("a view in a REST catalog that offers none").
			WithHint("If the server keeps views but does not say so, set the property view-endpoints-supported to true.")}
	}
	wanted := c.New.View
	if c.Old != nil {
		body, err := s.commitBody(ctx, c.To, []view.Requirement{view.AssertViewUUID(c.Old.UUID())}, viewUpdates(c.Old.View, wanted))
		if err != nil {
			return err
		}
		return commitFailure(s.post(ctx, body, nil, c.To.Schema, viewsSegment, c.To.Relation))
	}
	properties := iceberg.Properties{}
	maps.Copy(properties, wanted.Properties())
	body := object{"name": c.To.Relation, "schema": wanted.CurrentSchema(), "view-version": wanted.CurrentVersion(), "properties": properties}
	return creationFailure(c.To, s.post(ctx, body, nil, c.To.Schema, viewsSegment))
}

// viewUpdates turn one view into another. A change of properties alone adds no version.
func viewUpdates(old, now view.Metadata) []view.Update {
	updates := []view.Update{}
	if !SameDefinition(old, now) {
		updates = versionUpdates(old, now)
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

// versionUpdates make a view's version the current one. A version or a schema that the view has had is named by its id,
// as the server would not add it again.
func versionUpdates(old, now view.Metadata) (updates []view.Update) {
	version := now.CurrentVersion().Clone()
	if i := slices.IndexFunc(old.Schemas(), now.CurrentSchema().Equals); i >= 0 {
		version.SchemaID = old.Schemas()[i].ID
		if j := slices.IndexFunc(old.Versions(), version.Equals); j >= 0 {
			return []view.Update{view.NewSetCurrentVersionUpdate(old.Versions()[j].VersionID)}
		}
	} else {
		version.SchemaID = view.LastAddedID
		updates = append(updates, view.NewAddSchemaUpdate(now.CurrentSchema()))
	}
	return append(updates, view.NewAddViewVersionUpdate(version), view.NewSetCurrentVersionUpdate(view.LastAddedID))
}

func (s *restService) drop(ctx context.Context, c RelationChange) error {
	if c.Old.View != nil {
		return s.delete(ctx, nil, c.From.Schema, viewsSegment, c.From.Relation)
	}
	dropTable := func(purge bool) error {
		return s.delete(ctx, url.Values{"purgeRequested": {strconv.FormatBool(purge)}}, c.From.Schema, tablesSegment, c.From.Relation)
	}
	err := dropTable(c.Purge)
	if c.Purge && (isNotOffered(err) || rest.HasStatus(err, http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity)) {
		return dropTable(false) // The server will not purge, and the files stay.
	}
	return err
}

func (s *restService) rename(ctx context.Context, c RelationChange) error {
	source, err := s.identify(ctx, c.From)
	if err != nil {
		return err
	}
	destination, err := s.identify(ctx, c.To)
	if err != nil {
		return err
	}
	segment := tablesSegment
	if c.Old.View != nil {
		segment = viewsSegment
	}
	err = restFailure(s.client.Post(ctx, segment+"/rename", object{"source": source, "destination": destination}, nil))
	switch {
	case rest.HasStatus(err, http.StatusConflict):
		return refusal{errExists(c.To)}
	case lacksRoute(err):
		return refusal{pgerr.Unsupported("renaming a relation on this catalog").WithDetail("Its server answered %v.", err)}
	}
	return err
}

// canRename asks a server that does not list its endpoints to rename a table which does not exist.
func (s *restService) canRename(ctx context.Context, schema string) bool {
	const endpoint = "POST /v1/{prefix}/tables/rename"
	if s.client.Advertises(endpoint) || !s.client.MayOffer(endpoint) {
		return s.client.Advertises(endpoint)
	}
	if known := s.renames.Load(); known != nil {
		return *known
	}
	probe := catalog.Name{Schema: schema, Relation: "probe"}
	err := s.rename(ctx, RelationChange{From: SpareName(probe), To: SpareName(probe), Old: &Entry{}})
	can := !pgerr.Is(err, pgerr.FeatureNotSupported)
	if isRefusal(err) {
		s.renames.Store(&can)
	}
	return can
}

func (s *restService) createSchema(ctx context.Context, schema string) error {
	levels := strings.Split(schema, ".")
	if _, err := s.client.Path(levels); err != nil {
		return err
	}
	err := s.client.Post(ctx, "namespaces", object{"namespace": levels, "properties": object{}}, nil)
	if rest.HasStatus(err, http.StatusConflict) {
		return nil
	}
	return restFailure(err)
}

func (s *restService) updateSchema(ctx context.Context, schema string, set map[string]string, removed []string) error {
	return s.post(ctx, object{"updates": set, "removals": removed}, nil, schema, "properties")
}

func (s *restService) dropSchema(ctx context.Context, schema string) error {
	err := s.delete(ctx, nil, schema)
	switch {
	case rest.HasStatus(err, http.StatusConflict):
		return NotEmpty(schema)
	case isNotFound(err):
		return nil
	}
	return err
}
