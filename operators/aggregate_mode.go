package operators

import (
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
)

// modeAccumulator finds each group's most frequent value by counting, with no sort. Of values that are as frequent, it
// gives the first in the call's order.
type modeAccumulator struct {
	descending bool
	// entries numbers each pair of a group and a value. values, counts and previous go by that number.
	entries *hashtable.Table
	values  *vector.Vector
	bytes   int64
	counts  []int64
	// The entries of a group are chained from its latest back to its first. Links hold an entry's number plus one, so that
	// 0 ends a chain.
	latest, previous []uint32

	ids     *vector.Vector
	numbers []uint32
}

func newModeAccumulator(t types.Type, descending bool) *modeAccumulator {
	return &modeAccumulator{
		descending: descending,
		entries:    hashtable.New([]types.Type{types.Int8, t}),
		values:     vector.New(t),
		ids:        vector.New(types.Int8),
	}
}

func (m *modeAccumulator) takesCodes() {}

func (m *modeAccumulator) Resize(groups int) {
	m.latest = append(m.latest, make([]uint32, groups-len(m.latest))...)
}

func (m *modeAccumulator) Size() int64 {
	return m.entries.Size() + m.bytes + int64(8*cap(m.counts)+4*cap(m.previous)+4*cap(m.latest))
}

func (m *modeAccumulator) Release() {
	m.entries.Release()
	m.values.Recycle()
}

// enter returns the entry of each row, and makes those that are new.
func (m *modeAccumulator) enter(groups []uint32, values *vector.Vector, n int) []uint32 {
	setGroupIDs(m.ids, groups, n)
	m.numbers = sized(m.numbers, n)
	m.entries.Insert([]*vector.Vector{m.ids, values}, m.numbers)
	fresh := m.entries.Fresh()
	if len(fresh) > 0 {
		m.bytes += m.values.Retain(values, fresh)
	}
	for _, row := range fresh {
		group := m.ids.Ints[row]
		m.counts = append(m.counts, 0)
		m.previous = append(m.previous, m.latest[group])
		m.latest[group] = uint32(len(m.previous))
	}
	return m.numbers
}

func (m *modeAccumulator) Update(groups []uint32, args []*vector.Vector, n int) error {
	for _, entry := range m.enter(groups, args[0], n) {
		m.counts[entry]++
	}
	return nil
}

func (m *modeAccumulator) Merge(other function.Accumulator, from, into []uint32) error {
	o := other.(*modeAccumulator)
	values := vector.New(m.values.Type)
	var entries, groups []uint32
	flush := func() {
		values.Gather(o.values, entries)
		for i, entry := range m.enter(groups, values, len(entries)) {
			m.counts[entry] += o.counts[entries[i]]
		}
		entries = entries[:0]
		groups = groups[:0]
	}
	for i, group := range from {
		for link := o.latest[group]; link != 0; link = o.previous[link-1] {
			entries = append(entries, link-1)
			groups = append(groups, into[i])
			if len(entries) == vector.DefaultBatchSize {
				flush()
			}
		}
	}
	if len(entries) > 0 {
		flush()
	}
	return nil
}

func (m *modeAccumulator) Results(groups []uint32, out *vector.Vector) error {
	if m.values.Len == 0 {
		out.Fill(m.values.Type, nil, len(groups))
		return nil
	}
	modes := make([]uint32, len(groups))
	for i, group := range groups {
		modes[i] = noRow
		for link := m.latest[group]; link != 0; link = m.previous[link-1] {
			if entry := link - 1; !m.values.IsNull(int(entry)) && (modes[i] == noRow || m.beats(entry, modes[i])) {
				modes[i] = entry
			}
		}
	}
	gatherOrNull(out, m.values, modes)
	return nil
}

func (m *modeAccumulator) beats(entry, other uint32) bool {
	if m.counts[entry] != m.counts[other] {
		return m.counts[entry] > m.counts[other]
	}
	return vector.CompareRows(m.values, int(entry), m.values, int(other)) < 0 != m.descending
}
