package operators

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Query is a plan and what it runs with.
type Query struct {
	Plan   *plan.Plan
	Env    function.Env
	Memory *memory.Account
	// Writers take the change of a plan that writes.
	Writers *Writers
	// SpillDir is where rows go when memory runs short. Empty means the system's temporary folder.
	SpillDir string
	// OperatorMemory, if positive, makes each operator spill once it holds so many bytes. It is for tests.
	OperatorMemory int64
	// Threads defaults to 1, and BatchSize to a size that suits the processor's caches.
	Threads, BatchSize       int
	StaticPruning, DataCache bool
	// Profile receives what each node that has an entry did. It may be nil.
	Profile map[plan.Node]*profile.Node
	// Emit receives the plan's outputs, one borrowed batch at a time and never two at once.
	Emit func(*vector.Batch) error
	// Inspect, if set, is shown every batch that any node emits, on the worker that made it. It is for tests.
	Inspect func(plan.Node, *vector.Batch)
}

// Run executes a query.
func Run(ctx context.Context, query Query) error {
	query.Threads = max(query.Threads, 1)
	if query.BatchSize <= 0 {
		query.BatchSize = vector.DefaultBatchSize
	}
	e := &execution{
		Query: query, ctx: ctx,
		filters: map[int32]joinFilter{}, boundaries: map[int32]*prune.Boundary{}, ctes: map[int32]*cte{},
		earlyRuns: map[plan.Node]*earlyRun{},
		rounds:    map[int32]*round{}, groupLimits: map[int32]*groupLimit{}, rowsRead: new(atomic.Int64),
	}
	defer e.prepareEarlyFetches()()
	var emitting sync.Mutex
	result := sink{push: func(_ int, b *vector.Batch) error {
		emitting.Lock()
		defer emitting.Unlock()
		return query.Emit(b)
	}}
	return scheduler.RunQuery(func() error {
		return e.runBranch(plan.Branch{Input: query.Plan.Root, Outputs: query.Plan.OutputColumns()}, result)
	})
}

// execution is the state of one run. Its maps change only between pipelines.
type execution struct {
	Query
	ctx        context.Context
	filters    map[int32]joinFilter
	boundaries map[int32]*prune.Boundary
	ctes       map[int32]*cte
	// rounds and groupLimits are by the id of the boundary that their KeyLimit publishes.
	rounds      map[int32]*round
	groupLimits map[int32]*groupLimit
	// rowsRead adds up what the finished scans have read.
	rowsRead *atomic.Int64
	// earlyRuns is nil in the execution of an early run, which starts no others.
	earlyRuns map[plan.Node]*earlyRun
	// earlyFetches is nil unless the query has something to fetch early.
	earlyFetches *earlyFetches
}

// sink takes a node's output.
type sink struct {
	// push takes a borrowed batch of at least one row. Calls for different workers may overlap.
	push func(worker int, b *vector.Batch) error
	// serial asks for a single worker, and so for rows in the source's order.
	serial bool
}

// through returns the sink of a streaming operator that feeds s.
func (s sink) through(push func(worker int, b *vector.Batch) error) sink {
	return sink{push: push, serial: s.serial}
}

// source is anything that can push its rows: a node, or rows that were spilled.
type source func(out sink) error

func (e *execution) source(n plan.Node) source {
	return func(out sink) error { return e.run(n, out) }
}

// locals holds a value for each worker, made when the worker first needs it.
type locals[T any] struct {
	values []*T
	create func() *T
}

func perWorker[T any](e *execution, create func() *T) locals[T] {
	return locals[T]{values: make([]*T, e.Threads), create: create}
}

func (l locals[T]) of(worker int) *T {
	if l.values[worker] == nil {
		l.values[worker] = l.create()
	}
	return l.values[worker]
}

// made returns the values that exist, once no worker is running.
func (l locals[T]) made() []*T {
	return slices.DeleteFunc(slices.Clone(l.values), func(value *T) bool { return value == nil })
}

// parallelRows is the fewest rows that are worth waking a second worker for.
const parallelRows = 1 << 14

// workers returns how many should share the given rows on their way to out.
func (e *execution) workers(rows int, out sink) int {
	if out.serial || rows < min(parallelRows, 8*e.BatchSize) {
		return 1
	}
	return e.Threads
}

// longPassRows is how many rows take long enough to pass over that a cancel should not wait for it.
const longPassRows = 1 << 19

// inPasses runs work that passes over all of some rows without looking for a cancel, as a sort does. If there are
// many, a cancel abandons the work instead of waiting for it. So nothing but the operator may refer to the rows.
func inPasses[T any](e *execution, rows int, work func() (T, error)) (T, error) {
	if rows < longPassRows {
		return work()
	}
	return scheduler.Abandonable(e.ctx, work)
}

// inBatches calls emit for each batch-sized range of rows, in parallel where that pays.
func (e *execution) inBatches(rows int, out sink, emit func(worker, from, to int) error) error {
	return scheduler.Each(e.ctx, e.workers(rows, out), (rows+e.BatchSize-1)/e.BatchSize, func(_ context.Context, worker, task int) error {
		return emit(worker, task*e.BatchSize, min(rows, (task+1)*e.BatchSize))
	})
}

func (e *execution) metrics(n plan.Node) *profile.Metrics {
	if record := e.Profile[n]; record != nil {
		return &record.Metrics
	}
	return new(profile.Metrics)
}

// run pushes a node's rows, and records their number and the time spent outside out.
func (e *execution) run(n plan.Node, out sink) error {
	if early := e.earlyRuns[n]; early != nil {
		delete(e.earlyRuns, n)
		early.out = out
		return early.Finish()
	}
	out = boundBytes(n, out)
	if e.Inspect != nil {
		out = e.inspecting(n, out)
	}
	record := e.Profile[n]
	if record == nil {
		return e.dispatch(n, out)
	}
	loop := record.Begin(e.Threads)
	defer loop.End()
	return e.dispatch(n, out.through(func(worker int, b *vector.Batch) error {
		loop.Leave(worker, b.Len)
		defer loop.Return(worker)
		return out.push(worker, b)
	}))
}

func (e *execution) inspecting(n plan.Node, out sink) sink {
	return out.through(func(worker int, b *vector.Batch) error {
		e.Inspect(n, b)
		return out.push(worker, b)
	})
}

func (e *execution) dispatch(n plan.Node, out sink) error {
	switch n := n.(type) {
	case *plan.Scan:
		return e.scan(n, out)
	case *plan.Values:
		return e.values(n, out)
	case *plan.Filter:
		return e.filter(n, out)
	case *plan.Project:
		return e.run(n.Input, e.projecting(n.Outputs.Exprs(), n.Input.Columns(), out))
	case *plan.Expand:
		return e.expand(n, out)
	case *plan.Limit:
		return e.limit(n, out)
	case *plan.Sort:
		return e.sort(n, out)
	case *plan.TopN:
		return e.topN(n, out)
	case *plan.KeyLimit:
		return e.keyLimit(n, out)
	case *plan.Rounds:
		return e.inRounds(n, out)
	case *plan.Aggregate:
		return e.aggregate(n, out)
	case *plan.Window:
		return e.window(n, out)
	case *plan.Join:
		return e.join(n, out)
	case *plan.Union:
		return e.union(n, out)
	case *plan.With:
		return e.with(n, out)
	case *plan.CTEScan:
		return e.scanCTE(n, out)
	case *plan.Recursive:
		return e.recursive(n, out)
	case *plan.Write:
		return e.write(n, out)
	}
	return fmt.Errorf("no operator for %T", n)
}

func positionOf(layout []*expr.Column, column *expr.Column) int {
	return slices.IndexFunc(layout, func(other *expr.Column) bool { return other.ID == column.ID })
}

func newBatch(layout []*expr.Column) *vector.Batch { return vector.NewBatch(expr.Types(layout)) }

func sized[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n)
	}
	return buffer[:n]
}
