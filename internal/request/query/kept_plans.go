package query

import (
	"context"
	"reflect"
	"slices"
	"weak"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/settings"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// KeptPlans are the plans of one connection's recent queries. It holds them weakly, so that each lasts until
// the next collection and never keeps an old table's metadata in memory. Its zero value is ready.
type KeptPlans struct {
	// The parser gives one tree for one text.
	byTree map[*pg.SelectStmt]weak.Pointer[Planned]
}

const maxKeptPlans = 256

// Planned is a query's plan, with all that planning it depended on.
type Planned struct {
	Plan    *plan.Plan
	Columns []rowformat.Column

	// isConstant says that nothing can make it stale: planning looked up no relation, had no parameter,
	// and asked the connection nothing. Pools send such queries all day.
	isConstant bool
	settings   *settings.Settings
	parameters statement.Parameters
	reads      []plan.Read
	needs      []*plan.Need
	// tables are those whose Reflections could serve the query.
	tables      []catalog.Table
	reflections []reflection.Version
	stable      []stableValue
}

// FreshReads returns the relations that VOLATILE functions in the query read.
func (p *Planned) FreshReads() (relations []catalog.Relation) {
	for _, read := range p.reads {
		if read.IsFresh {
			relations = append(relations, read.Relation)
		}
	}
	return relations
}

// ConstantColumns returns a query's columns if its plan is kept and can never be stale.
func (k *KeptPlans) ConstantColumns(node *pg.SelectStmt) (_ []rowformat.Column, found bool) {
	if kept := k.byTree[node].Value(); kept != nil && kept.isConstant {
		return kept.Columns, true
	}
	return nil, false
}

// Plan binds and optimizes a query, or reuses its plan.
func (k *KeptPlans) Plan(ctx context.Context, planner Planner, node *pg.SelectStmt) (*Planned, error) {
	s := planner.Statement
	if kept := k.byTree[node].Value(); kept != nil && kept.isStillValid(ctx, planner) {
		s.Entry.IsRepeat = kept.isConstant
		return kept, s.Use(ctx, kept.reads)
	}
	var (
		b     = Binder(ctx, s)
		p     = &Planned{settings: s.Settings, parameters: s.Parameters}
		bound *plan.Plan
		err   error
	)
	consulted := s.Consults(func() {
		bound, err = b.Query(node)
		if err == nil {
			p.Plan, err = planner.Plan(ctx, bound)
		}
	})
	if err != nil {
		return nil, err
	}
	p.Columns = Columns(s, bound)
	p.reads = bound.Reads
	p.needs = bound.Needs
	p.tables = plan.Tables(bound.Root)
	p.isConstant = len(s.Parameters.Values) == 0 && !consulted
	if p.isConstant || !s.IsRestyled() && !b.Transient() && p.canBeChecked(s) && p.noteDependencies(ctx, planner, bound.Root) {
		if k.byTree == nil || len(k.byTree) == maxKeptPlans {
			k.byTree = map[*pg.SelectStmt]weak.Pointer[Planned]{}
		}
		k.byTree[node] = weak.Make(p)
	}
	return p, nil
}

// canBeChecked reports whether isStillValid could tell any change.
func (p *Planned) canBeChecked(s *statement.Context) bool {
	for _, value := range p.parameters.Values {
		switch value.(type) {
		case nil, bool, int64, string, types.Decimal:
		default:
			return false // Equal floats may yet differ in sign.
		}
	}
	// What Trino can see depends on more than is recorded.
	return (s.Server.Trino == nil || s.Settings.Engine == "local") &&
		!slices.ContainsFunc(p.reads, func(read plan.Read) bool { return !isSame(read.Relation, read.Relation) })
}

// isSame reports whether a name is known to mean what it did. That is never known of a foreign or a system table.
func isSame(then, now catalog.Relation) bool {
	if view, isView := then.(*catalog.View); isView {
		return view.Over == nil && view.Sequence == nil && reflect.DeepEqual(then, now)
	}
	// Each version of a stored table is one object.
	_, isStored := then.(catalog.Stored)
	return isStored && reflect.TypeOf(then).Kind() == reflect.Pointer && then == now
}

// noteDependencies records the Reflections and the values that the plan rests on, and reports whether those are all.
func (p *Planned) noteDependencies(ctx context.Context, planner Planner, bound plan.Node) (complete bool) {
	p.stable, complete = stableValuesIn(bound, planner.Statement)
	if complete {
		p.reflections = planner.Reflections.Versions(ctx, p.tables, p.Plan.Candidates)
	}
	return complete
}

// isStillValid reports whether planning again would meet the same things. It looks the names up as binding would.
func (p *Planned) isStillValid(ctx context.Context, planner Planner) bool {
	s := planner.Statement
	sameType := func(a, b types.Type) bool { return reflect.DeepEqual(a, b) }
	if !slices.EqualFunc(p.parameters.Types, s.Parameters.Types, sameType) || len(p.parameters.Values) != len(s.Parameters.Values) {
		return false
	}
	if p.isConstant {
		return true
	}
	if !p.settings.Equal(s.Settings) || s.IsRestyled() || !reflect.DeepEqual(p.parameters.Values, s.Parameters.Values) {
		return false
	}
	if slices.ContainsFunc(p.stable, func(v stableValue) bool { return v.hasChanged(s) }) {
		return false
	}
	if s.Server.IsRemote {
		var names []catalog.Name
		for _, read := range p.reads {
			if read.Within == nil {
				names = append(names, read.Name)
			}
		}
		s.Preload(ctx, names)
	}
	for _, read := range p.reads {
		relation, err := s.Reach(ctx, read.Name, read.Within)
		if err != nil || !isSame(read.Relation, relation) {
			return false
		}
		if view, isView := relation.(*catalog.View); isView {
			s.PreloadSources(ctx, view)
		}
	}
	return Permit(ctx, s, p.needs) == nil && slices.Equal(p.reflections, planner.Reflections.Versions(ctx, p.tables, p.Plan.Candidates))
}
