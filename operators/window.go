package operators

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// windowing sorts rows by partition and order, cuts them into chunks of whole partitions, and
// computes each call over a whole chunk at once.
type windowing struct {
	*ordering
	node  *plan.Window
	calls []windowCall
}

// windowCall is a call with the positions of its inputs among the stored columns, or -1.
type windowCall struct {
	plan.WindowCall
	args              []int
	filter, key       int
	offsets, rangeEnd [2]int
}

func (e *execution) window(n *plan.Window, out sink) error {
	if n.KeepsFirstRows() {
		return e.firstOfEach(n, out)
	}
	var keys []expr.SortKey
	for _, value := range n.PartitionBy {
		keys = append(keys, expr.SortKey{Expr: value})
	}
	w := &windowing{ordering: e.newOrdering(n.Input, append(keys, n.OrderBy...)), node: n}
	optional := func(value expr.Expr) int {
		if value == nil {
			return -1
		}
		return w.add(value)
	}
	for _, call := range n.Calls {
		args, frame := call.Args, call.Frame
		if call.Filter != nil {
			args = expr.Map(args, func(arg expr.Expr) expr.Expr { return expr.If(call.Filter, arg, expr.Null(arg.Type())) })
		}
		w.calls = append(w.calls, windowCall{
			WindowCall: call, args: w.addAll(args), filter: optional(call.Filter), key: optional(frame.Key),
			offsets:  [2]int{optional(frame.Start.Offset), optional(frame.End.Offset)},
			rangeEnd: [2]int{optional(frame.Start.Value), optional(frame.End.Value)},
		})
	}
	input := e.extended(w.extension)
	if n.Limit > 0 {
		input = w.limited(input)
	}
	return w.compute(input, 0, out)
}

// bytesPerWindowRow covers a row's bounds, its results and its share of the accumulators.
const bytesPerWindowRow = 96

func (w *windowing) compute(input source, depth int, out sink) error {
	partitionKeys := w.positions[:len(w.node.PartitionBy)]
	spilled := w.newPartitioner(w.layout, depth, w.metrics(w.node))
	defer spilled.close()
	stored := &buffer{
		execution: w.execution, layout: w.layout, held: w.reserve("a window's partition"), perRow: bytesPerWindowRow,
		spill: spilled.addingBy(partitionKeys),
	}
	defer stored.held.release()
	if err := stored.fill(input); err != nil {
		return err
	}
	if stored.overflowed.Load() {
		return spilled.each(func(list int) error { return w.compute(spilled.list(list), depth+1, out) })
	}
	rows, order, err := w.orderAll(stored.take())
	if err != nil {
		return err
	}
	var chunks [][]uint32
	for keys, rest := pick(rows, partitionKeys), order; len(rest) > 0; {
		n := min(4*w.BatchSize, len(rest))
		beyond, _ := slices.BinarySearchFunc(rest[n:], rest[n-1], func(row, last uint32) int {
			return 2*sorting.Compare(w.keys[:len(keys)], keys, int(row), keys, int(last)) - 1
		})
		chunks = append(chunks, rest[:n+beyond])
		rest = rest[n+beyond:]
	}
	scratch := perWorker(w.execution, func() *vector.Batch { return newBatch(w.layout) })
	return scheduler.Each(w.ctx, w.workers(len(order), out), len(chunks), func(_ context.Context, worker, i int) error {
		own := scratch.of(worker)
		result, err := inPasses(w.execution, len(chunks[i]), func() (*vector.Batch, error) {
			own.Gather(rows, chunks[i])
			return w.newChunk(own).results()
		})
		if err != nil {
			return err
		}
		part := newBatch(w.node.Columns())
		return w.inBatches(result.Len, sink{serial: true}, func(_, from, to int) error {
			part.Slice(result, from, to)
			return out.push(worker, part)
		})
	})
}

// results returns the chunk's own columns, and one for each call.
func (c *chunk) results() (*vector.Batch, error) {
	result := leading(c.rows, c.own)
	for _, call := range c.calls {
		column := vector.New(call.Column.T)
		if err := c.ctx.Err(); err != nil {
			return nil, err
		}
		if err := c.compute(call, column); err != nil {
			return nil, err
		}
		result.Columns = append(result.Columns, column)
	}
	return result, nil
}

type span = function.Span

// chunk is whole partitions in order.
type chunk struct {
	*windowing
	rows *vector.Batch
	// partition and peers give, for each row, the rows that equal it on the partition's keys and on all.
	partition, peers []span
}

func (w *windowing) newChunk(rows *vector.Batch) *chunk {
	c := &chunk{windowing: w, rows: rows}
	starts := make([]bool, rows.Len)
	keys := pick(rows, w.positions)
	split := len(w.node.PartitionBy)
	c.partition = spansOf(keys[:split], starts)
	c.peers = spansOf(keys[split:], starts)
	return c
}

// spansOf marks in starts the rows where a key changes, and returns each row's run between marks.
func spansOf(keys []*vector.Vector, starts []bool) []span {
	var scratch vector.Vector
	for _, key := range keys {
		ints := key.AtOneScale(&scratch).OrderedInts(&scratch)
		for i := 1; i < len(starts); i++ {
			switch null := key.IsNull(i); {
			case starts[i]:
			case null || key.IsNull(i-1):
				starts[i] = null != key.IsNull(i-1)
			case ints != nil:
				starts[i] = ints[i] != ints[i-1]
			case key.Dict != nil && key.Codes[i] == key.Codes[i-1]:
			default:
				starts[i] = vector.CompareRows(key, i, key, i-1) != 0
			}
		}
	}
	spans := make([]span, len(starts))
	for from, to := 0, 1; from < len(starts); to++ {
		if to == len(starts) || starts[to] {
			for run := (span{From: int32(from), To: int32(to)}); from < to; from++ {
				spans[from] = run
			}
		}
	}
	return spans
}
