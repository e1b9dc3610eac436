package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
)

// pairs lists probe rows, in ascending order, each beside a build row.
type pairs struct{ probe, build []uint32 }

// keep reduces the pairs to those at the given positions, which ascend.
func (p *pairs) keep(positions []uint32) {
	for i, position := range positions {
		p.probe[i], p.build[i] = p.probe[position], p.build[position]
	}
	p.probe = p.probe[:len(positions)]
	p.build = p.build[:len(positions)]
}

// pairing turns pairs into a batch of some of the two sides' columns.
type pairing struct {
	// Each column has a position in one side, and -1 in the other. A mark has -1 in both.
	inProbe, inBuild []int
	batch            *vector.Batch
}

func (j *hashJoin) newPairing(layout []*expr.Column) *pairing {
	p := &pairing{batch: newBatch(layout)}
	for _, column := range layout {
		p.inProbe, p.inBuild = append(p.inProbe, positionOf(j.probeLayout, column)), append(p.inBuild, positionOf(j.build.layout, column))
	}
	return p
}

// gather makes the batch. whole says that the pairs hold each probe row once; a nil probe is NULLs.
func (p *pairing) gather(probe, build *vector.Batch, rows pairs, whole bool) *vector.Batch {
	p.batch.Len = max(len(rows.probe), len(rows.build))
	for c, out := range p.batch.Columns {
		switch at := p.inProbe[c]; {
		case at >= 0 && probe == nil:
			out.Fill(out.Type, nil, p.batch.Len)
		case at >= 0 && whole:
			out.Alias(probe.Columns[at])
		case at >= 0:
			out.Gather(probe.Columns[at], rows.probe)
		case p.inBuild[c] >= 0:
			gatherBuild(out, build.Columns[p.inBuild[c]], rows.build)
		}
	}
	return p.batch
}

// gatherBuild gives strings as codes into the build column, so that what follows can work once for
// each build row and not once for each match.
func gatherBuild(out, column *vector.Vector, rows []uint32) {
	switch {
	case column.Len == 1:
		out.Repeat(column, 0, len(rows))
		return
	case column.Layout != types.LayoutString || column.Dict != nil:
		out.Gather(column, rows)
		return
	}
	out.ResetCodes(column.Type, column, len(rows))
	copy(out.Codes, rows)
	out.GatherValid(column, rows)
}

// matcher finds, for one worker, the build rows of an index that match probe rows.
type matcher struct {
	*hashJoin
	table  *joinTable
	index  *joinIndex
	finder *hashtable.Finder
	ranges *rangeFinder
	terms  *alternativeFinder
	// condition, if set, is tested on the candidates' columns in operands.
	condition *selector
	operands  *pairing

	numbers    []uint32
	found      pairs
	real, kept []uint32
}

func (j *hashJoin) newMatcher(table *joinTable, index *joinIndex, conditions ...expr.Expr) *matcher {
	m := &matcher{hashJoin: j, table: table, index: index, ranges: j.newRangeFinder(index), terms: j.newAlternativeFinder(index)}
	if index.table != nil {
		m.finder = index.table.NewFinder()
	}
	if len(conditions) > 0 {
		read := expr.Columns(conditions...)
		layout := slices.DeleteFunc(
			slices.Concat(j.probeLayout, j.build.layout[:j.build.own]),
			func(c *expr.Column) bool { return !read.Has(c.ID) },
		)
		m.condition, m.operands = j.newSelector(layout, conditions...), j.newPairing(layout)
	}
	return m
}

// find looks up the keys of the rows of b that are listed in live. The others match nothing.
func (m *matcher) find(b *vector.Batch, keys []*vector.Vector, live []uint32) {
	m.numbers = sized(m.numbers, b.Len)
	if m.finder == nil {
		clear(m.numbers)
	} else {
		m.finder.Find(keys[:m.index.keys], m.numbers)
	}
	if m.ranges != nil {
		m.ranges.find(b, live)
	}
	if m.terms != nil {
		m.terms.find(b, keys[:m.index.keys])
	}
	if len(live) == b.Len {
		return
	}
	for row := range m.numbers {
		if len(live) > 0 && live[0] == uint32(row) {
			live = live[1:]
		} else {
			m.numbers[row] = hashtable.Missing
		}
	}
}

// each visits the matches of the rows that find looked up, about a batch at a time. With padded, a probe row that has
// no match is paired with the row of NULLs, as an outer join needs. The caller can stop the search for a probe row by
// marking it in settled.
func (m *matcher) each(b *vector.Batch, padded bool, settled []bool, visit func(found pairs, whole bool) error) error {
	if m.index.starts == nil {
		return m.eachUnique(b, padded, visit)
	}
	starts := m.index.starts
	members := m.index.members
	none := uint32(m.table.len)
	// With a condition, whether a row has a match is known only later, so every row is padded at first.
	lastMatched := -1
	for row, done := 0, 0; row < b.Len; {
		probe := sized(m.found.probe, m.BatchSize+1)[:0]
		build := sized(m.found.build, m.BatchSize+1)[:0]
		for ; row < b.Len && len(probe) < m.BatchSize; row, done = row+1, 0 {
			var candidates []uint32
			if number := m.numbers[row]; number != hashtable.Missing && (settled == nil || !settled[row]) {
				candidates = members[starts[number]:starts[number+1]]
				if m.ranges != nil {
					candidates = candidates[m.ranges.from[row]:m.ranges.to[row]]
				}
				if m.terms != nil {
					// One more than fits shows that the row is not finished.
					candidates = m.terms.narrow(row, candidates, done+m.BatchSize+1)
				}
			}
			taken := min(len(candidates)-done, m.BatchSize-len(probe))
			for i := range taken {
				probe = append(probe, uint32(row))
				build = append(build, candidates[done+i])
			}
			done += taken
			if done < len(candidates) {
				break
			}
			if padded && (m.condition != nil || len(candidates) == 0) {
				probe = append(probe, uint32(row))
				build = append(build, none)
			}
		}
		m.found = pairs{probe, build}
		err := m.ctx.Err()
		if err == nil && m.condition != nil {
			err = m.test(b, padded, &lastMatched)
		}
		if err == nil && len(m.found.probe) > 0 {
			err = visit(m.found, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// test keeps the pairs that pass the condition, and the padding of the rows that have none.
func (m *matcher) test(b *vector.Batch, padded bool, lastMatched *int) error {
	if len(m.found.probe) == 0 {
		return nil
	}
	var real []uint32
	none := uint32(m.table.len)
	if padded {
		real = sized(m.real, len(m.found.build))[:0]
		for i, row := range m.found.build {
			if row != none {
				real = append(real, uint32(i))
			}
		}
		m.real = real
	}
	passing, err := m.condition.passing(m.operands.gather(b, m.table.rows, m.found, false), real)
	if err != nil || !padded {
		m.found.keep(passing)
		return err
	}
	m.kept = m.kept[:0]
	for i, row := range m.found.probe {
		if len(passing) > 0 && passing[0] == uint32(i) {
			*lastMatched = int(row)
			passing = passing[1:]
			m.kept = append(m.kept, uint32(i))
		} else if m.found.build[i] == none && *lastMatched != int(row) {
			m.kept = append(m.kept, uint32(i))
		}
	}
	m.found.keep(m.kept)
	return nil
}

// eachUnique does the work of each for an index whose keys are unique. There a key's number is also the number of its
// one row.
func (m *matcher) eachUnique(b *vector.Batch, padded bool, visit func(pairs, bool) error) error {
	probe := sized(m.found.probe, b.Len)
	build := sized(m.found.build, b.Len)
	n := 0
	for row, number := range m.numbers {
		probe[n] = uint32(row)
		build[n] = number
		// The number for a missing key has its top bit set, so this adds 1 for a match without a branch.
		n += int(^number >> 31)
	}
	m.found = (pairs{probe[:n], build[:n]})
	if m.condition != nil && n > 0 {
		passing, err := m.condition.passing(m.operands.gather(b, m.table.rows, m.found, n == b.Len), nil)
		if err != nil {
			return err
		}
		m.found.keep(passing)
	}
	n = len(m.found.probe)
	if padded && n < b.Len {
		for row := range m.numbers {
			m.numbers[row] = uint32(m.table.len)
		}
		for i, row := range m.found.probe {
			m.numbers[row] = m.found.build[i]
		}
		return visit(pairs{vector.AllRows(b.Len), m.numbers}, true)
	}
	if n == 0 {
		return nil
	}
	return visit(m.found, n == b.Len)
}

// mark sets matched for each row that find looked up and that has a match.
func (m *matcher) mark(b *vector.Batch, matched []bool) error {
	starts := m.index.starts
	if m.condition == nil {
		for row, number := range m.numbers {
			if number != hashtable.Missing && (starts == nil || starts[number] < starts[number+1]) {
				matched[row] = true
			}
		}
		return nil
	}
	return m.each(b, false, matched, func(found pairs, _ bool) error {
		for _, row := range found.probe {
			matched[row] = true
		}
		return nil
	})
}

// markBuild sets matched for each build row that one of the rows that find looked up matches.
func (m *matcher) markBuild(b *vector.Batch, matched []bool) error {
	starts, members := m.index.starts, m.index.members
	if m.condition == nil && starts != nil {
		// A key's rows match together, so a key that is seen again costs nothing.
		for _, number := range m.numbers {
			if number != hashtable.Missing && starts[number] < starts[number+1] && !matched[members[starts[number]]] {
				for _, row := range members[starts[number]:starts[number+1]] {
					matched[row] = true
				}
			}
		}
		return nil
	}
	return m.each(b, false, nil, func(found pairs, _ bool) error {
		for _, row := range found.build {
			matched[row] = true
		}
		return nil
	})
}
