package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// prober turns one worker's matches into a join's output.
type prober struct {
	*matcher
	out     sink
	keys    *eval.Projection
	guards  *selector
	result  *pairing
	history *probeHistory
	// unknownInAll and unknownInNullable find the rows for which a Mark join's test is NULL.
	unknownInAll, unknownInNullable *matcher

	matched, unknown, buildMatched []bool
	rows, others                   []uint32
	fresh                          pairs
}

func (j *hashJoin) newProber(table *joinTable, history *probeHistory, out sink) *prober {
	p := &prober{
		out: out, history: history, keys: eval.CompileAll(j.probeKeys, j.probeLayout, j.Env),
		guards: j.newSelector(j.probeLayout, j.guards...), result: j.newPairing(j.node.Columns()),
	}
	conditions := slices.Clip(j.residual)
	if test := j.node.Test; test != nil {
		isUnknown := append(conditions, &expr.IsNull{Arg: test})
		p.unknownInAll = j.newMatcher(table, table.all, isUnknown...)
		if table.nullable != nil {
			p.unknownInNullable = j.newMatcher(table, table.nullable, isUnknown...)
		} else {
			conditions = append(conditions, test)
		}
	}
	p.matcher = j.newMatcher(table, table.index, conditions...)
	if j.tracksBuild() {
		p.buildMatched = make([]bool, table.len+1)
	}
	return p
}

func (p *prober) probe(worker int, b *vector.Batch) error {
	live, err := p.guards.passing(b, nil)
	if err != nil {
		return err
	}
	keys, err := p.keys.Eval(b)
	if err != nil {
		return err
	}
	p.find(b, keys.Columns, live)
	switch {
	case p.node.Kind.OutputsRight() && p.history != nil:
		return p.emitPairsOfPart(worker, b)
	case p.node.Kind.OutputsRight():
		return p.emitPairs(worker, b)
	case p.node.BuildLeft:
		return p.markBuild(b, p.buildMatched)
	}
	p.matched = sized(p.matched, b.Len)
	if p.node.Test != nil {
		p.unknown = sized(p.unknown, b.Len)
	}
	p.history.recall(worker, p.matched, p.unknown)
	if err := p.mark(b, p.matched); err != nil {
		return err
	}
	if p.node.Test != nil {
		if err := p.markUnknown(b, keys.Columns, live); err != nil {
			return err
		}
	}
	p.history.note(worker, p.matched, p.unknown)
	rows := p.output(p.matched, 0)
	if len(rows) == 0 || !p.history.isFinal() {
		return nil
	}
	return p.out.push(worker, p.marked(p.result.gather(b, nil, pairs{probe: rows}, len(rows) == b.Len), p.matched))
}

func (p *prober) emitPairs(worker int, b *vector.Batch) error {
	previous := -1
	return p.each(b, p.keepsProbe, nil, func(found pairs, whole bool) error {
		if p.node.Kind == plan.Single && !whole {
			for _, row := range found.probe {
				if int(row) == previous {
					return errSecondRow()
				}
				previous = int(row)
			}
		}
		return p.emit(worker, b, found, whole)
	})
}

// emitPairsOfPart is emitPairs for one part of the build side. Only the last pads a row, and only if none has matched it.
func (p *prober) emitPairsOfPart(worker int, b *vector.Batch) error {
	p.matched = sized(p.matched, b.Len)
	p.history.recall(worker, p.matched, nil)
	defer p.history.note(worker, p.matched, nil)
	return p.each(b, p.history.isFinal(), nil, func(found pairs, _ bool) error {
		p.fresh = pairs{p.fresh.probe[:0], p.fresh.build[:0]}
		for i, row := range found.probe {
			isMatch := found.build[i] != uint32(p.table.len)
			if isMatch && p.matched[row] && p.node.Kind == plan.Single {
				return errSecondRow()
			}
			if isMatch || !p.matched[row] {
				p.fresh = pairs{append(p.fresh.probe, row), append(p.fresh.build, found.build[i])}
				p.matched[row] = isMatch
			}
		}
		if len(p.fresh.probe) == 0 {
			return nil
		}
		return p.emit(worker, b, p.fresh, false)
	})
}

func errSecondRow() error {
	return pgerr.New(pgerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
}

func (p *prober) emit(worker int, b *vector.Batch, found pairs, whole bool) error {
	if p.buildMatched != nil {
		for _, row := range found.build {
			p.buildMatched[row] = true
		}
	}
	return p.out.push(worker, p.result.gather(b, p.table.rows, found, whole))
}

// markUnknown finds the unmatched rows for which the test is NULL against some build row. A row with
// no NULL among the test's keys can be so only against a build row that has one.
func (p *prober) markUnknown(b *vector.Batch, keys []*vector.Vector, live []uint32) error {
	p.rows = p.rows[:0]
	p.others = p.others[:0]
	hasNulls := func(key *vector.Vector) bool { return key.Valid != nil }
	if p.unknownInNullable != nil && p.table.nullable.empty() && !slices.ContainsFunc(keys, hasNulls) {
		return nil
	}
	for _, row := range live {
		switch {
		case p.matched[row]:
		case p.unknownInNullable == nil || anyNull(keys[len(p.node.Keys):], int(row)):
			p.rows = append(p.rows, row)
		default:
			p.others = append(p.others, row)
		}
	}
	search := func(m *matcher, rows []uint32) error {
		if len(rows) == 0 {
			return nil
		}
		m.find(b, keys, rows)
		return m.mark(b, p.unknown)
	}
	if err := search(p.unknownInAll, p.rows); err != nil {
		return err
	}
	return search(p.unknownInNullable, p.others)
}

// output lists the rows, numbered from first, that the join outputs by themselves.
func (p *prober) output(matched []bool, first int) []uint32 {
	rows := sized(p.rows, len(matched))
	n := 0
	all := p.node.Kind == plan.Mark
	wanted := p.node.Kind == plan.Semi
	for i, has := range matched {
		rows[n] = uint32(first + i)
		if all || has == wanted {
			n++
		}
	}
	p.rows = rows
	return rows[:n]
}

// marked fills in a Mark join's column.
func (p *prober) marked(result *vector.Batch, matched []bool) *vector.Batch {
	if p.node.Kind != plan.Mark {
		return result
	}
	if at := positionOf(p.node.Columns(), p.node.Mark); at >= 0 {
		mark := result.Columns[at]
		mark.Reset(types.Bool, result.Len)
		mark.Bools.Pack(matched)
		if p.unknown != nil {
			valid := mark.WritableValid()
			valid.Pack(p.unknown)
			valid.Invert(valid)
		}
	}
	return result
}

// emitBuild outputs a range of the build rows, once all matches are known.
func (p *prober) emitBuild(worker int, matched []bool, from, to int) error {
	rows := p.output(matched[from:to], from)
	if len(rows) == 0 {
		return nil
	}
	return p.out.push(worker, p.marked(p.result.gather(nil, p.table.rows, pairs{build: rows}, false), matched[from:to]))
}
