package operators

import (
	"math/bits"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// segmentTree gives an aggregate over any span of some leaves, as the merge of a few groups from left to right. The first
// groups of its accumulator are the leaves. Group j of level k holds leaves j<<k up to (j+1)<<k.
type segmentTree struct {
	function.Accumulator
	leaves int
	// levels has the first group of each.
	levels []uint32
	// from and into are the merges that are still to be made.
	from, into []uint32
}

// newSegmentTree returns a tree for spans of up to widest leaves. The caller fills the leaves, and then calls build.
func (w *windowing) newSegmentTree(call windowCall, leaves, widest int) *segmentTree {
	t := &segmentTree{leaves: leaves}
	t.Accumulator, _ = w.newAccumulator(call.AggregateCall)
	groups := 0
	for level := range max(bits.Len(uint(widest)), 1) {
		t.levels = append(t.levels, uint32(groups))
		groups += leaves >> level
	}
	t.Resize(groups)
	return t
}

func (t *segmentTree) build() error {
	t.makeRoom(2 * t.leaves)
	for level := 1; level < len(t.levels); level++ {
		for j := range uint32(t.leaves >> level) {
			t.from = append(t.from, t.levels[level-1]+2*j, t.levels[level-1]+2*j+1)
			t.into = append(t.into, t.levels[level]+j, t.levels[level]+j)
		}
	}
	return t.mergeInto(t.Accumulator)
}

// cover asks for a span of leaves to be added to a group by the next mergeInto.
func (t *segmentTree) cover(leaves span, group uint32) {
	t.makeRoom(2 * len(t.levels))
	for at := uint32(leaves.From); at < uint32(leaves.To); {
		level := min(bits.TrailingZeros32(at), bits.Len32(uint32(leaves.To)-at)-1)
		t.from = append(t.from, t.levels[level]+at>>level)
		t.into = append(t.into, group)
		at += 1 << level
	}
}

func (t *segmentTree) makeRoom(merges int) {
	if len(t.from)+merges > cap(t.from) {
		t.from = memory.Regrow(t.from, merges)
		t.into = memory.Regrow(t.into, merges)
	}
}

func (t *segmentTree) Release() {
	t.Accumulator.Release()
	memory.Recycle(&t.from)
	memory.Recycle(&t.into)
}

func (t *segmentTree) mergeInto(accumulator function.Accumulator) error {
	err := accumulator.Merge(t.Accumulator, t.from, t.into)
	t.from = t.from[:0]
	t.into = t.into[:0]
	return err
}
