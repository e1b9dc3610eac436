package operators

import (
	"context"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// hashJoin runs every kind of join. One with no keys is a table with a single bucket.
type hashJoin struct {
	*execution
	node     *plan.Join
	counters *profile.Metrics
	// keys are the node's, followed by the equalities of a Mark join's test if it has nothing else.
	keys []plan.JoinKey
	// alternatives has the keys of each term of an OR among the conditions.
	alternatives [][]plan.JoinKey
	probeLayout  []*expr.Column
	probeKeys    []expr.Expr
	build        *extension
	// buildKeys are positions in build.
	buildKeys []int
	// guards are the conditions that read only the probe side, and residual the others.
	guards, residual []expr.Expr
	// keepsProbe and keepsBuild say that a row of that side is output although it has no match.
	keepsProbe, keepsBuild bool
}

func (e *execution) join(n *plan.Join, out sink) error {
	if n.Dependent {
		return e.apply(n, out)
	}
	counters := e.metrics(n)
	// A serial sink needs the rows in the order of the probe side.
	if n.Swap != nil && !out.serial {
		counters.Add(profile.BuildSideSwaps, 1)
		n = n.AsStarted()
	}
	j := e.newHashJoin(n, counters)
	probe, _ := n.Sides()
	// If the join runs again, an early run must not take the filters of this time.
	defer j.withdrawFilters()
	defer e.startEarly(laterBuildSides(probe))()
	rest, err := j.joinFirstRows(out)
	if rest == nil {
		return err
	}
	return j.run(e.extended(j.build), rest, 0, out)
}

func (e *execution) newHashJoin(n *plan.Join, counters *profile.Metrics) *hashJoin {
	probe, build := n.Sides()
	j := &hashJoin{execution: e, node: n, probeLayout: probe.Columns(), build: extend(build), counters: counters}
	j.keys = slices.Concat(n.Keys, n.TestKeys())
	for _, key := range j.keys {
		probeKey, buildKey := key.Sides(n.BuildLeft)
		j.probeKeys, j.buildKeys = append(j.probeKeys, probeKey), append(j.buildKeys, j.build.add(buildKey))
	}
	j.alternatives = n.Alternatives()
	probeColumns := expr.SetOf(j.probeLayout)
	for _, condition := range n.Conditions {
		// A condition that can fail must not meet the right rows that match nothing, nor rows that an earlier one drops.
		mayComeFirst := !expr.CanFail(condition) || j.residual == nil && !n.BuildLeft
		if mayComeFirst && expr.Columns(condition).SubsetOf(probeColumns) && !expr.IsVolatile(condition) {
			j.guards = append(j.guards, condition)
		} else {
			j.residual = append(j.residual, condition)
		}
	}
	keepsLeft := n.Kind != plan.Inner && n.Kind != plan.Semi
	j.keepsProbe = n.Kind == plan.Full || keepsLeft && !n.BuildLeft
	j.keepsBuild = n.Kind == plan.Full || keepsLeft && n.BuildLeft
	return j
}

// bytesPerBuildRow covers a row's share of the hash table, its bucket and its stored keys.
const bytesPerBuildRow = 64

// newBuildBuffer returns a buffer for the build side, which as yet has nowhere to spill.
func (j *hashJoin) newBuildBuffer() *buffer {
	return &buffer{
		execution: j.execution, layout: j.build.layout, held: j.reserve("a join's hash table", j.metrics(j.node)),
		perRow: bytesPerBuildRow * int64(1+len(j.alternatives)),
	}
}

// run joins two inputs: the node's, or at a depth above 0 one spilled partition of each.
func (j *hashJoin) run(build, probe source, depth int, out sink) error {
	spilled := &joinPartitioner{partitioner: j.newPartitioner(j.build.layout, depth, j.counters), join: j}
	defer spilled.close()
	stored := j.newBuildBuffer()
	stored.spill = spilled.addBuild
	defer stored.held.release()
	j.withdrawFilters()
	if err := stored.fill(build); err != nil {
		return j.failIfNeeded(err, probe, out)
	}
	if stored.overflowed.Load() {
		return j.runPartitions(spilled, probe, out)
	}
	if j.shouldSwap(stored.len, depth, out) {
		batches := stored.take()
		return j.runSwapped(func(out sink) error { return j.replay(batches, j.build.layout, out) }, out)
	}
	if stored.len == 0 && !j.keepsProbe {
		return nil
	}
	table, err := j.buildTable(stored.take(), depth == 0)
	if err != nil {
		return err
	}
	defer table.release()
	return j.probeTable(table, probe, nil, out)
}

// buildTable indexes the build side, and meanwhile makes its join filters if those are wanted.
func (j *hashJoin) buildTable(batches []*vector.Batch, filtered bool) (table *joinTable, err error) {
	rows, err := j.concat(j.build.layout, batches)
	if err != nil {
		return nil, err
	}
	err = scheduler.Each(j.ctx, j.workers(rows.Len, sink{}), 2, func(_ context.Context, _, task int) (err error) {
		if task == 0 {
			table, err = inPasses(j.execution, rows.Len, func() (*joinTable, error) { return j.newJoinTable(rows) })
		} else if filtered {
			err = j.publishFilters(rows)
		}
		return err
	})
	if err == nil && j.keepsProbe && j.node.Kind.OutputsRight() {
		for _, column := range rows.Columns {
			column.AppendValue(nil)
		}
	}
	return table, err
}

// probeTable joins a table with the probe side. history is nil unless the table is only one part of the build side.
func (j *hashJoin) probeTable(table *joinTable, probe source, history *probeHistory, out sink) error {
	probers := perWorker(j.execution, func() *prober { return j.newProber(table, history, out) })
	input := out.through(func(worker int, b *vector.Batch) error { return probers.of(worker).probe(worker, b) })
	if j.node.BuildLeft && !j.node.Kind.OutputsRight() {
		input.serial = false
	}
	if err := probe(input); err != nil || !j.tracksBuild() {
		return err
	}
	matched := probers.of(0).buildMatched
	others := probers.made()[1:]
	return j.inBatches(table.len, out, func(worker, from, to int) error {
		for _, p := range others {
			for i, seen := range p.buildMatched[from:to] {
				if seen {
					matched[from+i] = true
				}
			}
		}
		return probers.of(worker).emitBuild(worker, matched, from, to)
	})
}

// tracksBuild reports whether the output depends on which build rows found a match.
func (j *hashJoin) tracksBuild() bool {
	return j.keepsBuild || j.node.BuildLeft && j.node.Kind == plan.Semi
}

// failIfNeeded handles an error in the build side. PostgreSQL runs a subquery only once a row needs
// it, so a fault in its data counts only if some probe row passes the guards.
func (j *hashJoin) failIfNeeded(err error, probe source, out sink) error {
	code := pgerr.From(err).Code
	inData := code == pgerr.CardinalityViolation || strings.HasPrefix(string(code), "22")
	if !inData || j.node.BuildLeft || j.node.Kind == plan.Full {
		return err
	}
	guards := perWorker(j.execution, func() *selector { return j.newSelector(j.probeLayout, j.guards...) })
	empty, canceled := j.buildTable(nil, false)
	if canceled != nil {
		return canceled
	}
	return j.probeTable(empty, func(out sink) error {
		return probe(out.through(func(worker int, b *vector.Batch) error {
			if rows, guardErr := guards.of(worker).passing(b, nil); guardErr != nil {
				return guardErr
			} else if len(rows) > 0 {
				return err
			}
			return out.push(worker, b)
		}))
	}, nil, out)
}
