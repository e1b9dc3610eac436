package operators

import (
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Hashing a row costs several times what probing with it does. So a join swaps its sides if the finished build side has
// swapRatio times the most rows that the probe side is expected to, and at least swapBatches batches of them.
const swapRatio, swapBatches = 4, 32

// shouldSwap reports whether a finished build side of so many rows had better probe. A serial sink needs the rows in
// the order of the probe side.
func (j *hashJoin) shouldSwap(built, depth int, out sink) bool {
	most := j.node.MostProbeRows
	return depth == 0 && !out.serial && most > 0 && float64(built) > swapRatio*most && built >= swapBatches*j.BatchSize
}

// runSwapped builds the probe side, and probes it with the rows of the build side.
func (j *hashJoin) runSwapped(built source, out sink) error {
	j.counters.Add(profile.BuildSideSwaps, 1)
	swapped := j.newHashJoin(j.node.Swapped(), j.counters)
	withoutKeys := func(out sink) error {
		return built(out.through(func(worker int, b *vector.Batch) error {
			return out.push(worker, &vector.Batch{Len: b.Len, Columns: b.Columns[:j.build.own]})
		}))
	}
	return swapped.run(j.extended(swapped.build), withoutKeys, 0, out)
}
