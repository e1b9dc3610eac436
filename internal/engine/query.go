package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pggateway/pggateway/internal/explain"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/profile"
	"github.com/pggateway/pggateway/internal/vector"
	"github.com/pggateway/pggateway/operators"
	"github.com/pggateway/pggateway/optimizer"
)

// planQuery optimizes a bound plan under the running statement's settings.
func (s *Session) planQuery(ctx context.Context, bound *plan.Plan) (*plan.Plan, error) {
	env := s.current.env
	return optimizer.Optimize(ctx, optimizer.Query{
		Plan: bound, Env: env, TopKPruning: env.settings.topKPruning, StaticPruning: env.settings.staticPruning,
		JoinFilters: env.settings.joinFilters, JoinReorder: env.settings.joinReorder,
	})
}

// runQuery executes a plan for the running statement. Batches hold p.Outputs in order and are
// borrowed, and emit is never called concurrently.
func (s *Session) runQuery(ctx context.Context, p *plan.Plan, emit func(*vector.Batch) error) error {
	_, err := s.runProfiled(ctx, p, emit)
	return err
}

// runProfiled is runQuery that also says what each node did.
func (s *Session) runProfiled(ctx context.Context, p *plan.Plan, emit func(*vector.Batch) error) (explain.Report, error) {
	x, started := s.current, time.Now()
	report := explain.Report{Plan: p, Profile: map[plan.Node]*profile.Node{}, Planning: started.Sub(x.started), Costs: true, Timing: true, Summary: true}
	plan.Walk(p.Root, func(n plan.Node) { report.Profile[n] = new(profile.Node) })
	var elapsed atomic.Int64
	soFar := func() explain.Report {
		current := report
		if current.Execution = time.Duration(elapsed.Load()); current.Execution == 0 {
			current.Execution = time.Since(started)
		}
		return current
	}
	x.setProfile(func() []byte {
		// A report holds only values that JSON can write.
		text, _ := soFar().JSON()
		return text
	})
	settings := x.env.settings
	err := operators.Run(ctx, operators.Query{
		Plan: p, Env: x.env, Memory: x.memory, SpillDir: s.engine.config.TempDir, Threads: settings.threads, BatchSize: settings.batchSize,
		StaticPruning: settings.staticPruning, DataCache: settings.dataCache, Profile: report.Profile, Emit: emit,
	})
	elapsed.Store(int64(time.Since(started)))
	return soFar(), err
}
