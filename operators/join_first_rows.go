package operators

import (
	"errors"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// joinFirstRows tries to spare a join under a boundary its hash table. It builds the probe side's first few rows instead,
// and their keys filter the scans of the build side. It returns the probe side's rows that remain to be joined, or nil if
// the boundary rules them all out.
func (j *hashJoin) joinFirstRows(out sink) (rest source, err error) {
	first := j.node.FirstRows
	probe, _ := j.node.Sides()
	if first == nil || out.serial || j.boundaries[first.Boundary] == nil {
		return j.source(probe), nil
	}
	wanted := j.boundaries[first.Boundary]
	last, err := j.buildFirstRows(first, out)
	j.boundaries[first.Boundary] = wanted
	switch {
	case errors.Is(err, errTooManyFirstRows):
		return j.source(probe), nil
	case err != nil || last == nil || wanted.EndsBy(last):
		return nil, err
	}
	return func(out sink) error {
		return j.execution.run(probe, j.filtering([]expr.Expr{last.Excludes(first.Keys)}, j.probeLayout, out))
	}, nil
}

// errTooManyFirstRows says that the first rows have so many ties that nothing is gained by building them.
var errTooManyFirstRows = errors.New("a join's first rows have outgrown their room")

// buildFirstRows runs the join for the first rows. Meanwhile the probe side's scans obey those rows' own boundary. It returns
// the key of the last, or nil if they are all that the probe side has.
func (j *hashJoin) buildFirstRows(first *plan.JoinFirstRows, out sink) (last *prune.Cutoff, err error) {
	top := &plan.TopN{Input: j.node.Left, Keys: first.Keys, Count: first.Count, WithTies: true}
	rows := j.newTopRows(top, j.newOrdering(top.Input, top.Keys), top.Count, first.Boundary)
	rows.most = int(first.Most)
	rows.outgrown = errTooManyFirstRows
	j.counters.Add(profile.BuildSideSwaps, 1)
	swapped := j.newHashJoin(j.node.SwappedWith(first.Swap), j.counters)
	defer swapped.withdrawFilters()
	build := func(out sink) error { return rows.run(top, j.projecting(swapped.build.exprs, j.probeLayout, out)) }
	err = swapped.run(build, j.source(j.node.Right), 0, out)
	return rows.cutoff.Load(), err
}
