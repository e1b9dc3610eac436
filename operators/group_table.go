package operators

import (
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// groupTable is one worker's groups.
type groupTable struct {
	*aggregation
	// table is nil when there are no keys, and so one group.
	table   *hashtable.Table
	calls   []*callState
	filters []*callFilter
	// values computes the keys, then the inputs of the calls that have no filter. keyValues computes
	// the keys alone, and is nil unless the table has set rows aside.
	values, keyValues *eval.Projection
	groups            []uint32
	// rowsSince counts the rows added since the table had groupsBefore groups.
	rowsSince, groupsBefore int
	// radix is set while new rows go to partitions in memory, and not into this table.
	radix *radixBatches
	// full says that the table takes no new groups.
	full     bool
	finder   *hashtable.Finder
	reserved int64
	// owned lists the groups to output, once the tables are merged.
	owned []uint32

	known, knownValues *vector.Batch
	found, missing     []uint32
}

// callState is one aggregate call in one table.
type callState struct {
	function.Accumulator
	// A call's inputs are at positions among the table's values or, under a filter, from programs.
	positions []int
	filter    *callFilter
	programs  []*eval.Program
	args      []*vector.Vector
	flat      []vector.Vector
}

// callFilter is a FILTER that some calls share, with the rows of the current batch that pass and their groups.
type callFilter struct {
	condition    expr.Expr
	selector     *selector
	rows, groups []uint32
}

func (a *aggregation) newGroupTable() *groupTable { return a.newGroupTableOf(a.newAccumulator) }

func (a *aggregation) newGroupTableOf(newAccumulator func(plan.AggregateCall) (function.Accumulator, []expr.Expr)) *groupTable {
	t := &groupTable{aggregation: a}
	values := append([]expr.Expr(nil), a.keys...)
	if len(a.keys) > 0 {
		t.table = hashtable.New(expr.Types(a.keys))
	}
	for _, call := range a.node.Calls {
		accumulator, inputs := newAccumulator(call)
		c := &callState{Accumulator: accumulator, args: make([]*vector.Vector, len(inputs)), flat: make([]vector.Vector, len(inputs))}
		if call.Filter != nil {
			c.filter = t.filterOf(call.Filter)
		}
		for _, input := range inputs {
			if c.filter != nil {
				c.programs = append(c.programs, eval.Compile(input, a.layout, a.Env))
			} else {
				c.positions = append(c.positions, len(values))
				values = append(values, input)
			}
		}
		c.Resize(t.len())
		t.calls = append(t.calls, c)
	}
	t.values = eval.CompileAll(values, a.layout, a.Env)
	return t
}

func (t *groupTable) filterOf(condition expr.Expr) *callFilter {
	for _, f := range t.filters {
		if expr.Equal(f.condition, condition) && !expr.IsVolatile(condition) {
			return f
		}
	}
	t.filters = append(t.filters, &callFilter{condition: condition, selector: t.newSelector(t.layout, condition)})
	return t.filters[len(t.filters)-1]
}

// newAccumulator returns a call's state, and what each row must give it.
func (e *execution) newAccumulator(call plan.AggregateCall) (function.Accumulator, []expr.Expr) {
	plain := func() function.Accumulator { return call.Function.NewAccumulator(e.useOf(call)) }
	descending := len(call.OrderBy) > 0 && call.OrderBy[0].Descending
	if start := call.Function.NewUnordered; start != nil {
		if unordered := start(e.useOf(call), descending); unordered != nil {
			return unordered, call.Args
		}
	}
	switch {
	case call.Function.IsMode && expr.Equal(call.OrderBy[0].Expr, call.Args[0]):
		return newModeAccumulator(call.Column.T, descending), call.Args
	case call.OrderBy == nil && !call.Distinct:
		return plain(), call.Args
	case call.OrderBy == nil && call.IgnoresOrder():
		return newDistinctAccumulator(plain(), expr.Types(call.Args)), call.Args
	}
	return e.newSortingAccumulator(call, plain)
}

func (e *execution) useOf(call plan.AggregateCall) *function.Call {
	return &function.Call{Env: e.Env, Args: expr.Types(call.Args), Result: call.Column.T}
}

// canSpill reports whether the table may stop taking new groups.
func (t *groupTable) canSpill() bool {
	return t.table != nil && t.outgrown == nil && t.spilled.depth < maxDepth
}

func (t *groupTable) len() int {
	if t.table == nil {
		return 1
	}
	return t.table.Len()
}

func (t *groupTable) release() {
	if t.table != nil {
		t.table.Release()
	}
	for _, c := range t.calls {
		c.Release()
	}
}

func (t *groupTable) add(b *vector.Batch) error {
	if t.radix != nil {
		return t.keyValues.Stream(b, t.partition)
	}
	return t.values.Stream(b, t.addValues)
}

func (t *groupTable) addValues(b, values *vector.Batch) error {
	if t.full {
		return t.addKnown(b, values)
	}
	t.rowsSince += b.Len
	if t.table != nil {
		t.groups = sized(t.groups, b.Len)
		t.table.Insert(values.Columns[:len(t.keys)], t.groups)
	}
	if err := t.update(b, values, t.groups); err != nil {
		return err
	}
	// The next time that its arrays grow, the table takes as much again.
	t.full = t.canSpill() && t.held.shouldSpill(t.reserved/2)
	if !t.full && t.isWorthPartitioning(values.Columns[:len(t.keys)]) {
		t.startPartitioning(b)
	}
	return nil
}

// addKnown adds the rows whose groups exist, and spills the others.
func (t *groupTable) addKnown(b, values *vector.Batch) error {
	if t.finder == nil {
		t.finder = t.table.NewFinder()
		t.known = newBatch(t.layout)
		t.knownValues = vector.NewBatch(typesOf(values))
	}
	t.groups = sized(t.groups, b.Len)
	t.found = t.found[:0]
	t.missing = t.missing[:0]
	t.finder.Find(values.Columns[:len(t.keys)], t.groups)
	for row, group := range t.groups {
		if group == hashtable.Missing {
			t.missing = append(t.missing, uint32(row))
		} else {
			t.groups[len(t.found)] = group
			t.found = append(t.found, uint32(row))
		}
	}
	if len(t.found) > 0 {
		t.knownValues.Gather(values, t.found)
		t.known.Gather(b, t.found)
		if err := t.update(t.known, t.knownValues, t.groups[:len(t.found)]); err != nil {
			return err
		}
	}
	if len(t.missing) == 0 {
		return nil
	}
	return t.spilled.add(b, values.Columns[:len(t.keys)], t.missing)
}

func (t *groupTable) update(b, values *vector.Batch, groups []uint32) error {
	for _, f := range t.filters {
		if err := f.apply(b, groups); err != nil {
			return err
		}
	}
	for _, c := range t.calls {
		c.Resize(t.len())
		if err := c.update(b, values, groups); err != nil {
			return err
		}
	}
	return t.account()
}

func (t *groupTable) account() error {
	var size int64
	if t.table != nil {
		size = t.table.Size()
	}
	for _, c := range t.calls {
		size += c.Size()
	}
	if size <= t.reserved {
		return nil
	}
	more := size - t.reserved
	t.reserved = size
	switch {
	case t.outgrown != nil && !t.held.take(more):
		return t.outgrown
	case t.outgrown != nil:
		return nil
	case t.canSpill() && !t.full:
		// The table is about to stop growing if this was too much.
		t.held.charge(more)
		return nil
	}
	return t.held.need(more)
}

func (c *callState) update(b, values *vector.Batch, groups []uint32) error {
	if c.filter == nil {
		for i, position := range c.positions {
			c.args[i] = c.prepared(i, values.Columns[position])
		}
		return c.Update(groups, c.args, b.Len)
	}
	rows := c.filter.rows
	if len(rows) == 0 {
		return nil
	}
	for i, program := range c.programs {
		arg, err := program.Eval(b, rows)
		if err != nil {
			return err
		}
		c.args[i] = c.prepared(i, arg)
	}
	return c.Update(c.filter.groups, c.args, len(rows))
}

// codeTaker marks an accumulator whose arguments need not be flat: it takes strings as dictionary codes too.
type codeTaker interface{ takesCodes() }

// prepared returns the call's argument number i in a form that its accumulator takes.
func (c *callState) prepared(i int, arg *vector.Vector) *vector.Vector {
	if _, ok := c.Accumulator.(codeTaker); ok {
		return arg
	}
	return arg.Flat(&c.flat[i])
}

func (f *callFilter) apply(b *vector.Batch, groups []uint32) (err error) {
	if f.rows, err = f.selector.passing(b, nil); err == nil && groups != nil {
		f.groups = sized(f.groups, len(f.rows))
		for i, row := range f.rows {
			f.groups[i] = groups[row]
		}
	}
	return err
}

// results resets out to the keys and values of some groups. It is safe for concurrent use.
func (t *groupTable) results(groups []uint32, out *vector.Batch) error {
	out.Len = len(groups)
	if t.table != nil {
		t.table.Load(groups, out.Columns)
	}
	for i, c := range t.calls {
		if rows, ok := c.Accumulator.(*firstRows); ok {
			rows.gather(groups, out.Columns[len(t.keys):])
		} else if err := c.Results(groups, out.Columns[len(t.keys)+i]); err != nil {
			return err
		}
	}
	return nil
}
