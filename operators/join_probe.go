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
	out    sink
	keys   *eval.Projection
	guards *selector
	result *pairing
	// unknownInAll and unknownInNullable find the rows for which a Mark join's test is NULL.
	unknownInAll, unknownInNullable *matcher

	matched, unknown, buildMatched []bool
	rows, others                   []uint32
}

func (j *hashJoin) newProber(table *joinTable, out sink) *prober {
	p := &prober{
		out: out, keys: eval.CompileAll(j.probeKeys, j.probeLayout, j.Env),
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
	case p.node.Kind.OutputsRight():
		return p.emitPairs(worker, b)
	case p.node.BuildLeft:
		return p.markBuild(b, p.buildMatched)
	}
	p.matched = sized(p.matched, b.Len)
	clear(p.matched)
	if err := p.mark(b, p.matched); err != nil {
		return err
	}
	if p.node.Test != nil {
		if err := p.markUnknown(b, keys.Columns, live); err != nil {
			return err
		}
	}
	rows := p.output(p.matched, 0)
	if len(rows) == 0 {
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
					return pgerr.New(pgerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
				}
				previous = int(row)
			}
		}
		if p.buildMatched != nil {
			for _, row := range found.build {
				p.buildMatched[row] = true
			}
		}
		return p.out.push(worker, p.result.gather(b, p.table.rows, found, whole))
	})
}

// markUnknown finds the unmatched rows for which the test is NULL against some build row. A row with
// no NULL among the test's keys can be so only against a build row that has one.
func (p *prober) markUnknown(b *vector.Batch, keys []*vector.Vector, live []uint32) error {
	p.unknown = sized(p.unknown, b.Len)
	p.rows = p.rows[:0]
	p.others = p.others[:0]
	clear(p.unknown)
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
