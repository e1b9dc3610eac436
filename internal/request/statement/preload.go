package statement

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// Binding and planning ask for one table after another. Where each answer costs a round trip, these functions ask for all
// at once beforehand. They report no failure: binding or planning meets it again, in its proper order.

// allAtOnce does nothing for a single item, which has no other to wait with.
func allAtOnce[T any](items []T, load func(T)) {
	if len(items) > 1 {
		scheduler.AllAtOnce(items, load)
	}
}

// Preload looks up some names. The transaction remembers what it finds.
func (s *Context) Preload(ctx context.Context, names []catalog.Name) {
	if !s.Server.IsRemote {
		return
	}
	var distinct []catalog.Name
	for _, name := range names {
		if !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	allAtOnce(distinct, func(name catalog.Name) {
		if database, err := s.DatabaseOf(name, nil); err == nil {
			holder := s.In(database)
			_, _ = holder.LookupWith(ctx, holder.findQuietly, name, nil)
		}
	})
}

// findQuietly is a Finder for Preload. It stays below the layers of Tx that do more than look, such as the one that opens a
// foreign table's files.
func (s *Context) findQuietly(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	return s.Rights.Guard(s.System).Lookup(ctx, name)
}

// PreloadOwnText is Preload for the names in the statement's Tree, the first time that it is called.
func (s *Context) PreloadOwnText(ctx context.Context) {
	if s.Server.IsRemote && s.Tree != nil && !s.steps.isPreloaded.Swap(true) {
		s.Preload(ctx, relationNames(s.Tree))
	}
}

// PreloadSources is Preload for the relations that a view's query names.
func (s *Context) PreloadSources(ctx context.Context, view *catalog.View) {
	var names []catalog.Name
	for _, source := range view.Sources {
		names = append(names, source.Relation().In(view.ViewName.Database))
	}
	s.Preload(ctx, names)
}

// relationNames leaves out any name that may mean a WITH query.
func relationNames(tree *pg.Node) (names []catalog.Name) {
	withQueries := map[catalog.Name]bool{}
	syntax.EachNode(tree, func(node proto.Message) {
		switch n := node.(type) {
		case *pg.RangeVar:
			names = append(names, syntax.NameOf(n))
		case *pg.CommonTableExpr:
			withQueries[catalog.Name{Relation: n.Ctename}] = true
		}
	})
	return slices.DeleteFunc(names, func(name catalog.Name) bool { return withQueries[name] })
}

// preloadForPlanning comes before a plan is optimized.
func preloadForPlanning(ctx context.Context, bound *plan.Plan) {
	var tables []catalog.Remote
	for _, table := range plan.Tables(bound.Root) {
		if remote := catalog.AsRemote(table); remote != nil {
			tables = append(tables, remote)
		}
	}
	allAtOnce(tables, func(table catalog.Remote) { table.LoadForPlanning(ctx) })
}
