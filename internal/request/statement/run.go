package statement

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/explain"
	"github.com/pggateway/pggateway/internal/planning/nanoseconds"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/operators"
	"github.com/pggateway/pggateway/optimizer"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// Emit receives rows, in a batch that is valid during the call. It is never called concurrently.
type Emit func(*vector.Batch) error

// Discard is the Emit that wants no rows.
func Discard(*vector.Batch) error { return nil }

// Optimize plans a bound query, which may then use one of some Reflections or go to Trino.
func (s *Context) Optimize(ctx context.Context, bound *plan.Plan, reflections []matview.Reflection) (*plan.Plan, error) {
	bound = nanoseconds.ForReading(bound)
	preloadForPlanning(ctx, bound)
	offload, err := s.offload(ctx, bound)
	if err != nil {
		return nil, err
	}
	planned, err := s.optimize(ctx, bound, reflections, offload)
	// Matching Reflections makes the last of a statement's lookups.
	return planned, cmp.Or(s.Tx.Confirm(ctx), err)
}

// OptimizeAside plans a query that the gateway asks itself, to run here and on the very tables that it was bound to.
func (s *Context) OptimizeAside(ctx context.Context, bound *plan.Plan) (*plan.Plan, error) {
	return s.optimize(ctx, nanoseconds.ForReading(bound), nil, nil)
}

func (s *Context) optimize(
	ctx context.Context, bound *plan.Plan, reflections []matview.Reflection, offload *optimizer.Offload,
) (*plan.Plan, error) {
	return optimizer.Optimize(ctx, optimizer.Query{
		Plan:          bound,
		Env:           s,
		TopKPruning:   s.Settings.TopKPruning,
		StaticPruning: s.Settings.StaticPruning,
		JoinFilters:   s.Settings.JoinFilters,
		JoinReorder:   s.Settings.JoinReorder,
		Reflections:   reflections,
		Offload:       offload,
	})
}

// Run executes the statement's plan, and records what each node does in its Entry. Batches hold p.Outputs in order.
func (s *Context) Run(ctx context.Context, p *plan.Plan, emit Emit) error {
	return s.RunSteps(ctx, p, Step{Plan: p, Emit: emit})
}

// Step is one of a statement's plans, and what takes its rows.
type Step struct {
	Plan *plan.Plan
	Emit Emit
}

// RunSteps is Run for a statement whose plans run one after another. p shows them all.
func (s *Context) RunSteps(ctx context.Context, p *plan.Plan, steps ...Step) error {
	started := time.Now()
	report := explain.Report{
		Plan:     p,
		Profile:  newProfile(steps...),
		Planning: started.Sub(s.Entry.Started),
		Costs:    true,
		Timing:   true,
		Summary:  true,

		Withholds: s.Entry.IsLent,
	}
	// Planning takes memory only to compute a large constant.
	s.Entry.HoldsRows = s.Entry.HoldsRows || s.Memory.Peak() > 0
	var elapsed atomic.Int64
	s.Entry.SetReport(func() explain.Report {
		soFar := report
		soFar.Execution = cmp.Or(time.Duration(elapsed.Load()), time.Since(started))
		return soFar
	})
	err := s.operate(ctx, report.Profile, steps...)
	elapsed.Store(int64(time.Since(started)))
	return err
}

// RunAside is Run for a plan that the gateway adds to the statement, such as a constraint's check. It leaves the Entry alone.
func (s *Context) RunAside(ctx context.Context, p *plan.Plan, emit Emit) error {
	step := Step{Plan: p, Emit: emit}
	return s.operate(ctx, newProfile(step), step)
}

func newProfile(steps ...Step) map[plan.Node]*profile.Node {
	nodes := map[plan.Node]*profile.Node{}
	for _, step := range steps {
		plan.Walk(step.Plan.Root, func(n plan.Node) { nodes[n] = new(profile.Node) })
	}
	return nodes
}

func (s *Context) operate(ctx context.Context, nodes map[plan.Node]*profile.Node, steps ...Step) error {
	writers := &operators.Writers{Tx: s.Tx}
	defer writers.Close()
	for _, step := range steps {
		err := operators.Run(ctx, operators.Query{
			Plan:           step.Plan,
			Env:            s,
			Writers:        writers,
			Memory:         s.Memory,
			SpillDir:       s.Server.TempDir,
			OperatorMemory: s.Settings.OperatorMemory,
			Threads:        s.Settings.Threads,
			BatchSize:      s.Settings.BatchSize,
			StaticPruning:  s.Settings.StaticPruning,
			DataCache:      s.Settings.DataCache,
			Profile:        nodes,
			Emit:           step.Emit,
			Inspect:        s.Server.Inspect,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// WriteNothing makes a change that appends no rows, such as one that only truncates.
func (s *Context) WriteNothing(ctx context.Context, name catalog.Name, options catalog.WriteOptions) error {
	options.Resources = s.Resources()
	writer, err := s.Tx.Write(ctx, name, options)
	if err != nil {
		return err
	}
	defer writer.Close()
	return writer.Finish(ctx)
}
