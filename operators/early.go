package operators

import (
	"context"
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// A tree over small tables cannot keep many workers busy, and on an object store it mostly waits. So the build sides
// of later joins, and the later branches of a union, are started early. Such a tree runs until it has its first rows, and
// holds them until its turn. Rows and errors therefore come in the order in which they would have come anyway.

const (
	// mostEarlyRuns is how many trees of one query may be ahead of their turn.
	mostEarlyRuns = 4
	// The tables that those trees read must fit in one part in earlyMemoryParts of the query's memory, at a generous
	// bytesPerEarlyValue. So an early run takes little from the operators whose turn it is.
	earlyMemoryParts   = 8
	bytesPerEarlyValue = 32
)

// earlyRun is a tree that has been started early.
type earlyRun struct {
	*scheduler.Early
	// out is set when its turn comes.
	out sink
}

// startEarly starts those of some trees that are fit for it, and returns a function that abandons any whose turn never came.
// None of their sinks may be serial.
func (e *execution) startEarly(trees []plan.Node) (abandon func()) {
	var started []plan.Node
	for _, tree := range trees {
		if e.earlyRuns == nil || e.Threads == 1 || len(e.earlyRuns) == mostEarlyRuns {
			break
		}
		if e.earlyRuns[tree] == nil && e.canStartEarly(tree) {
			e.earlyRuns[tree] = e.newEarlyRun(tree)
			started = append(started, tree)
		}
	}
	return func() {
		for _, tree := range started {
			if run := e.earlyRuns[tree]; run != nil {
				delete(e.earlyRuns, tree)
				run.Abandon()
			}
		}
	}
}

func (e *execution) newEarlyRun(tree plan.Node) *earlyRun {
	own := &execution{Query: e.Query, filters: maps.Clone(e.filters), boundaries: map[int32]*prune.Boundary{}, earlyFetches: e.earlyFetches}
	own.rowsRead = e.rowsRead
	run := new(earlyRun)
	run.Early = scheduler.StartEarly(e.ctx, func(ctx context.Context, early *scheduler.Early) error {
		own.ctx = ctx
		return own.run(tree, sink{push: func(worker int, b *vector.Batch) error {
			if err := early.AwaitTurn(); err != nil {
				return err
			}
			return run.out.push(worker, b)
		}})
	})
	return run
}

// canStartEarly reports whether a tree is small, has no effects, and needs nothing that is still to be published.
func (e *execution) canStartEarly(tree plan.Node) bool {
	var bytes int64
	var published, needed []int32
	fit := true
	plan.Walk(tree, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Scan:
			table, isStored := n.Table.(catalog.Stored)
			if !isStored || table.Info().Rows == 0 || n.TopK != nil || n.Limit != 0 {
				fit = false
				return
			}
			bytes += table.Info().Rows * int64(1+len(n.Reads)) * bytesPerEarlyValue
			for _, use := range n.JoinFilters {
				needed = append(needed, use.ID)
			}
		case *plan.Join:
			published = append(published, filtersOf(n.AsStarted())...)
			fit = fit && !n.Dependent
		case *plan.Aggregate:
			fit = fit && n.Known == nil
		case *plan.Filter, *plan.Project, *plan.Union, *plan.Values:
		default:
			fit = false
		}
	})
	isPending := func(id int32) bool { return e.filters[id] == nil && !slices.Contains(published, id) }
	return fit && bytes > 0 && bytes <= e.Memory.Limit()/(earlyMemoryParts*mostEarlyRuns) &&
		!slices.ContainsFunc(needed, isPending) && !plan.IsVolatile(tree)
}

// laterBuildSides lists the build sides of the joins through which a probe side's rows stream, in the order of their turns.
func laterBuildSides(probe plan.Node) (builds []plan.Node) {
	for {
		switch n := probe.(type) {
		case *plan.Filter:
			probe = n.Input
		case *plan.Project:
			probe = n.Input
		case *plan.Join:
			if n.Dependent {
				return builds
			}
			var build plan.Node
			probe, build = n.AsStarted().Sides()
			builds = append(builds, build)
		default:
			return builds
		}
	}
}
