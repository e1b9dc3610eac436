package operators

import (
	"slices"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
)

// A join whose build side is too large splits both sides by the hash of their keys, and joins each pair of partitions by
// itself. Where that cannot help, as for one very common key or no key at all, join_parts.go takes over.
//
// A Mark join with no key but those of its test, as for an uncorrelated NOT IN, is split by these. A NULL in one of them
// makes the test NULL against rows of any partition, so such rows go to a list of their own, which meets every partition.

// undecided is that list.
const undecided = partitionCount

// joinPartitioner splits one side of a join.
type joinPartitioner struct {
	*partitioner
	join *hashJoin
	// hasUndecided is set once the list has a row.
	hasUndecided atomic.Bool
}

// splitsByTest reports whether the keys that split the join are those of its test.
func (j *hashJoin) splitsByTest() bool { return len(j.node.Keys) == 0 && len(j.keys) > 0 }

// splitKeys returns how many of the keys split the join.
func (j *hashJoin) splitKeys() int {
	if j.splitsByTest() {
		return len(j.keys)
	}
	return len(j.node.Keys)
}

// isPlainTest reports whether one equality is all that is asked of a build row. A NULL on either side then makes the
// test NULL against any row of the other.
func (j *hashJoin) isPlainTest() bool { return len(j.keys) == 1 && j.residual == nil }

func (p *joinPartitioner) addBuild(b *vector.Batch) error {
	keys := pick(b, p.join.buildKeys[:p.join.splitKeys()])
	decided, others := p.separate(keys, b.Len)
	if p.join.isPlainTest() && len(others) > 0 {
		others = others[:1]
		if p.hasUndecided.Swap(true) {
			others = nil
		}
	}
	return p.addBoth(b, keys, decided, others)
}

// separate divides n rows into those that belong in a partition, and the undecided ones.
func (p *joinPartitioner) separate(keys []*vector.Vector, n int) (decided, others []uint32) {
	if !p.join.splitsByTest() || !slices.ContainsFunc(keys, func(key *vector.Vector) bool { return key.Valid != nil }) {
		return vector.AllRows(n), nil
	}
	for row := range n {
		if anyNull(keys, row) {
			others = append(others, uint32(row))
		} else {
			decided = append(decided, uint32(row))
		}
	}
	return decided, others
}

func (p *joinPartitioner) addBoth(b *vector.Batch, keys []*vector.Vector, decided, others []uint32) error {
	if err := p.add(b, keys, decided); err != nil || len(others) == 0 {
		return err
	}
	return p.addTo(undecided, b, others)
}

// addProbe splits all of the probe side.
func (p *joinPartitioner) addProbe(probe source) error {
	j := p.join
	keys := perWorker(j.execution, func() *eval.Projection { return eval.CompileAll(j.probeKeys[:j.splitKeys()], j.probeLayout, j.Env) })
	err := probe(sink{push: func(worker int, b *vector.Batch) error {
		return keys.of(worker).Stream(b, func(rows, values *vector.Batch) error {
			decided, others := p.separate(values.Columns, rows.Len)
			return p.addBoth(rows, values.Columns, decided, others)
		})
	}})
	if err != nil {
		return err
	}
	return p.finish()
}

func (j *hashJoin) runPartitions(build *joinPartitioner, input source, out sink) error {
	if err := build.finish(); err != nil {
		return err
	}
	if all := build.all(); j.shouldSwap(all.len(), build.depth, out) {
		return j.runSwapped(all.run, out)
	}
	probe := &joinPartitioner{partitioner: j.newPartitioner(j.probeLayout, build.depth, build.metrics), join: j}
	defer probe.close()
	if err := probe.addProbe(input); err != nil {
		return err
	}
	all := build.all()
	total := all.len()
	shared := build.list(undecided)
	for list := range partitionCount {
		own := build.list(list)
		rows := spilledRows{own.file, slices.Concat(own.blocks, shared.blocks)}
		probing := probe.list(list)
		var err error
		switch {
		case len(probing.blocks) == 0 && !j.keepsBuild:
		case 2*rows.len() > total || shared.len() > own.len() || build.depth+1 == maxDepth:
			err = j.runInParts(rows, probing, out)
		default:
			err = j.run(rows.run, probing.run, build.depth+1, out)
		}
		if err != nil {
			return err
		}
	}
	if len(probe.list(undecided).blocks) == 0 {
		return nil
	}
	if j.isPlainTest() {
		all.blocks = all.blocks[:1]
	}
	return j.runInParts(all, probe.list(undecided), out)
}
