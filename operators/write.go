package operators

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Writers has the changes that one statement's plans have begun, and not finished.
type Writers struct {
	Tx   catalog.Transaction
	open map[catalog.Name]catalog.Writer
}

// Close discards the changes that were not finished.
func (w *Writers) Close() {
	for _, writer := range w.open {
		writer.Close()
	}
}

func (e *execution) writerFor(n *plan.Write) (catalog.Writer, error) {
	if writer := e.Writers.open[n.Table]; writer != nil {
		return writer, nil
	}
	options := n.Options
	options.Resources = catalog.Resources{Memory: e.Memory, Threads: e.Threads, SpillDir: e.SpillDir}
	writer, err := e.Writers.Tx.Write(e.ctx, n.Table, options)
	if err != nil {
		return nil, err
	}
	if e.Writers.open == nil {
		e.Writers.open = map[catalog.Name]catalog.Writer{}
	}
	e.Writers.open[n.Table] = writer
	return writer, nil
}

// writing is the state of one Write. Each worker hands its own batches to the table's writer.
type writing struct {
	*execution
	node   *plan.Write
	writer catalog.Writer
	layout []*expr.Column
	// claimed has, for each of the node's Claims, the numbers that are taken.
	claimed []bitset.BitSet
}

// write adds a change to the query's transaction.
func (e *execution) write(n *plan.Write, out sink) error {
	writer, err := e.writerFor(n)
	if err != nil {
		return err
	}
	w := &writing{execution: e, node: n, writer: writer, layout: n.Input.Columns(), claimed: make([]bitset.BitSet, len(n.Claims))}
	workers := perWorker(e, w.newWorker)
	input := out.through(func(worker int, b *vector.Batch) error {
		returned, err := workers.of(worker).write(b)
		if err != nil || returned.Len == 0 {
			return err
		}
		return out.push(worker, returned)
	})
	input.serial = input.serial || len(n.Claims) > 0
	if err := e.run(n.Input, input); err != nil || n.Continues {
		return err
	}
	delete(e.Writers.open, n.Table)
	defer writer.Close()
	return writer.Finish(e.ctx)
}

// picker takes some columns from some rows of the input's batches.
type picker struct {
	positions []int
	gathered  *vector.Batch
}

func (w *writing) newPicker(columns []*expr.Column) picker {
	p := picker{gathered: newBatch(columns)}
	for _, column := range columns {
		p.positions = append(p.positions, positionOf(w.layout, column))
	}
	return p
}

func (p picker) all(b *vector.Batch) *vector.Batch {
	return &vector.Batch{Len: b.Len, Columns: pick(b, p.positions)}
}

// some takes rows in ascending order. The result is valid until the next call.
func (p picker) some(b *vector.Batch, rows []uint32) *vector.Batch {
	switch len(rows) {
	case 0:
		return &vector.Batch{}
	case b.Len:
		return p.all(b)
	}
	p.gathered.Gather(p.all(b), rows)
	return p.gathered
}

// writeWorker is one worker's scratch space.
type writeWorker struct {
	*writing
	place, claims, proposed, returning picker
	values                             []picker
	// acting has the rows of a batch that are acted on, and byClause those that take each clause.
	acting, fresh []uint32
	byClause      [][]uint32
}

func (w *writing) newWorker() *writeWorker {
	n := w.node
	worker := &writeWorker{
		writing: w, place: w.newPicker(n.Place), claims: w.newPicker(n.Claims), returning: w.newPicker(n.Returning),
		byClause: make([][]uint32, len(n.Clauses)),
	}
	if n.Proposed != nil {
		worker.proposed = w.newPicker(n.Proposed.Values)
	}
	for _, clause := range n.Clauses {
		worker.values = append(worker.values, w.newPicker(clause.Values))
	}
	return worker
}

// write acts on a batch, and returns what is to be passed on.
func (w *writeWorker) write(b *vector.Batch) (*vector.Batch, error) {
	if proposed := w.node.Proposed; proposed != nil {
		if err := w.writer.AppendAs(w.ctx, proposed.Shape, w.proposed.all(b)); err != nil {
			return nil, err
		}
	}
	if err := w.chooseClauses(b); err != nil {
		return nil, err
	}
	for i, clause := range w.node.Clauses {
		rows := w.byClause[i]
		if clause.Action != plan.Insert && len(rows) > 0 {
			place := w.place.some(b, rows)
			w.fresh = w.writer.Delete(place.Columns[0], place.Columns[1], w.fresh[:0])
			if len(w.fresh) < len(rows) {
				if w.node.Choice != nil {
					return nil, errAffectedTwice(w.node.Action)
				}
				rows = w.fresh
				w.acting = append(w.acting[:0], w.fresh...)
			}
		}
		if clause.Action != plan.Delete && len(rows) > 0 {
			if err := w.writer.AppendAs(w.ctx, clause.Shape, w.values[i].some(b, rows)); err != nil {
				return nil, err
			}
		}
	}
	return w.returning.some(b, w.acting), nil
}

// chooseClauses sets acting and byClause.
func (w *writeWorker) chooseClauses(b *vector.Batch) error {
	if w.node.Choice == nil {
		w.acting = vector.Sequence(w.acting[:0], 0, b.Len)
		w.byClause[0] = w.acting
		return nil
	}
	w.acting = w.acting[:0]
	for i := range w.byClause {
		w.byClause[i] = w.byClause[i][:0]
	}
	choices := b.Columns[positionOf(w.layout, w.node.Choice)]
	claims := w.claims.all(b).Columns
	for row := range b.Len {
		isClaimed := w.isClaimed(claims, row)
		if isClaimed && w.node.Action == plan.Upsert {
			return errAffectedTwice(plan.Upsert)
		}
		if isClaimed || choices.IsNull(row) {
			continue
		}
		w.claim(claims, row)
		w.acting = append(w.acting, uint32(row))
		w.byClause[choices.Ints[row]] = append(w.byClause[choices.Ints[row]], uint32(row))
	}
	return nil
}

func (w *writing) isClaimed(claims []*vector.Vector, row int) bool {
	for i, numbers := range claims {
		if !numbers.IsNull(row) && w.claimed[i].Test(uint(numbers.Ints[row])) {
			return true
		}
	}
	return false
}

func (w *writing) claim(claims []*vector.Vector, row int) {
	for i, numbers := range claims {
		if !numbers.IsNull(row) {
			w.claimed[i].Set(uint(numbers.Ints[row]))
		}
	}
}

func errAffectedTwice(action plan.WriteAction) error {
	if action == plan.Merge {
		return pgerr.New(pgerr.CardinalityViolation, "MERGE command cannot affect row a second time").
			WithHint("Ensure that not more than one source row matches any one target row.")
	}
	return pgerr.New(pgerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
		WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")
}
