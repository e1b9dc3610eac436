package reflection

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"sync/atomic"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/internal/request/views"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// Create is CREATE MATERIALIZED VIEW, given the table that CREATE TABLE AS would make. It returns the rows written.
func (s *Store) Create(ctx context.Context, table catalog.TableDefinition, q views.Query, withData bool) (int64, error) {
	properties, err := withStoredPeriod(table.Properties)
	if err := cmp.Or(err, catalog.RefuseReserved(maps.Keys(table.Properties))); err != nil {
		return 0, err
	}
	view := &catalog.View{DefaultSchema: table.Name.Schema}
	if err := q.Store(s.Context, view); err != nil {
		return 0, err
	}
	r := recipe{
		Format: format, Layout: matview.LatestLayout, ID: rand.Text(), Owner: s.User, Settings: map[string]string{},
		SQL: view.SQL, DefaultSchema: view.DefaultSchema, Sources: view.Sources,
	}
	for _, name := range recipeSettings {
		r.Settings[name] = s.Settings.Get(name)
	}
	d, err := s.define(ctx, r)
	if err != nil {
		return 0, err
	}
	if _, scheduled := properties[refreshEveryKey]; scheduled {
		if err := d.checkSchedulable(); err != nil {
			return 0, err
		}
	}
	for i, column := range d.Columns {
		if column.Hidden {
			table.Columns = append(table.Columns, catalog.Column{Name: column.Name, Type: column.Type})
		} else {
			table.Columns[i].Type = column.Type
		}
	}
	r.Schemas, r.Types = d.schemas, d.resultTypes()
	name := table.Name
	properties[propertyKey] = catalog.JSON(r)
	table.Properties = properties
	if name.Schema == catalog.TemporarySchema {
		return 0, pgerr.Unsupported("a temporary materialized view")
	}
	if err := s.Rights.Guard(s.System).CreateTable(ctx, table); err != nil {
		return 0, err
	}
	created, err := s.find(access.InView(ctx), syntax.Relation(name))
	if err != nil {
		return 0, err
	}
	if reason := d.NeverServes(); reason != "" {
		s.noticeUnused(name, reason)
	}
	if !withData {
		return s.refresh(ctx, created, noData)
	}
	return s.refresh(ctx, created, fullRefresh)
}

// Refresh is REFRESH MATERIALIZED VIEW.
func (s *Store) Refresh(ctx context.Context, name *pg.RangeVar, withData bool) error {
	r, err := s.find(ctx, name)
	if err != nil {
		return err
	}
	mode := noData
	if withData {
		mode = cheapestRefresh
	}
	_, err = s.refresh(ctx, r, mode)
	return err
}

func (s *Store) noticeUnused(name catalog.Name, reason string) {
	s.Notice(`materialized view "%s" will serve only the queries that name it: %s`, name.Relation, reason)
}

func (s *Store) find(ctx context.Context, name *pg.RangeVar) (*Reflection, error) {
	relation, err := s.Relation(ctx, name)
	if err != nil {
		return nil, err
	}
	r, err := asReflection(relation)
	if r == nil && err == nil {
		return nil, pgerr.New(pgerr.FeatureNotSupported, `"%s" is not a materialized view`, name.Relname)
	}
	return r, err
}

type refreshMode uint8

const (
	cheapestRefresh refreshMode = iota
	fullRefresh
	// transientRefresh is a full one whose rows are known to depend on when it runs.
	transientRefresh
	noData
)

// refresh brings a Reflection up to its sources in one snapshot, and returns the rows written.
func (s *Store) refresh(ctx context.Context, r *Reflection, mode refreshMode) (rows int64, err error) {
	name := r.Table.Name()
	d, err := s.define(ctx, r.recipe)
	if err != nil {
		return 0, err
	}
	if !r.stores(d) {
		return 0, pgerr.New(pgerr.InvalidObjectDefinition,
			`the query of materialized view "%s" no longer gives the types that it stores`, name.Relation).
			WithHint("Drop the materialized view, and create it again.")
	}
	if err := s.checkRefresh(ctx, r, d); err != nil {
		return 0, err
	}
	ctx = access.InView(ctx)
	if s.IsScheduled {
		if err := d.checkSchedulable(); err != nil {
			return 0, err
		}
	}
	var stored *matview.Stored
	if mode == cheapestRefresh && d.Unusable == "" {
		if stored, _, err = s.freshness(ctx, r, d); err != nil {
			return 0, err
		}
	}
	state, err := s.stateOf(ctx, d, mode)
	if err != nil {
		return 0, err
	}
	entry := &registryEntry{Format: format, Schema: name.Schema, Name: name.Relation, Digest: d.digest}
	if len(d.tables) > 0 {
		entry.Source = d.tables[0].String()
	}
	if err := s.register(ctx, r.ID, name.Schema, entry); err != nil || stored != nil && !stored.Behind() {
		return 0, err
	}
	// The query runs under the recipe's settings, and on the sources themselves.
	writing, err := s.WithSettings(r.Settings)
	if err != nil {
		return 0, err
	}
	writing.Tx = s.Rights.Guard(s.System) // Unlike s.Tx, it may change a Reflection.
	readNow := new(atomic.Bool)
	writing.Style().ReadNow = readNow
	query, replace, err := d.Refresh(ctx, writing, stored)
	if err != nil {
		return 0, err
	}
	options := catalog.WriteOptions{Replace: replace, Exclusive: !replace, Summary: map[string]string{propertyKey: catalog.JSON(state)}}
	if mode == noData {
		return 0, writing.WriteNothing(ctx, name, options)
	}
	query, err = writing.Optimize(ctx, query, nil)
	if err != nil {
		return 0, err
	}
	undo := s.System.Savepoint()
	started := time.Now()
	err = writing.Run(ctx, query.Inserting(name, options), func(b *vector.Batch) error {
		rows += int64(b.Len)
		return nil
	})
	s.Entry.SetRows(rows)
	s.registry.Note(name, func(usage *Usage) {
		if mode == fullRefresh {
			usage.Building += time.Since(started)
		} else {
			usage.Refreshing += time.Since(started)
		}
	})
	if err == nil && readNow.Load() && !state.Transient && d.Unusable == "" {
		// The state is fixed before the first row is written, and only the rows could tell.
		undo(ctx)
		s.noticeUnused(name, transientRows)
		return s.refresh(ctx, r, transientRefresh)
	}
	return rows, err
}

func (s *Store) stateOf(ctx context.Context, d *definition, mode refreshMode) (refreshState, error) {
	state := refreshState{Format: format, Schemas: d.schemas, RefreshedAt: time.Now().UnixMilli()}
	if mode == noData {
		return state, nil
	}
	state.Digest = d.digest
	state.Transient = mode == transientRefresh
	for _, name := range d.tables {
		table, err := s.Lookup(ctx, name, nil)
		if err != nil {
			return state, err
		}
		state.Sources = append(state.Sources, stateOfSource(table.(catalog.Table)))
	}
	return state, nil
}
