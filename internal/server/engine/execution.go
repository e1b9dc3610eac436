package engine

import (
	"context"
	"errors"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/request/command"
	"github.com/pggateway/pggateway/internal/request/constraint"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// execution is one statement from binding to its last row. A suspended one outlives later statements.
type execution = command.Context

// newExecution puts together what a statement works with.
func (s *Session) newExecution(text string) *execution {
	s.begin()
	account := s.engine.config.Memory.NewAccount(s.settings.MemoryLimit)
	base := statement.New(statement.Context{
		Server:      s.engine.servers[s.database],
		Connection:  (*connection)(s),
		User:        s.settings.User,
		Database:    s.login.Database,
		Connected:   s.database,
		Settings:    s.settings,
		System:      s.tx,
		Drawn:       &s.drawn,
		Memory:      account,
		Entry:       &history.Entry{PID: s.pid, User: s.login.User, Text: text, Command: "SELECT", Started: time.Now(), Memory: account},
		IsScheduled: s.scheduled,
	}, s.block.started)
	base.Rights = s.newRights(base)
	base.Rights.ReadOnly = s.settings.ReadOnly
	return s.equip(base)
}

// equip gives a statement its Tx and its services. This is the one place that stacks the catalog's guards.
func (s *Session) equip(base *statement.Context) *execution {
	x := &execution{
		Context:     base,
		Reflections: s.engine.reflections.For(base),
		Constraints: s.checks.For(base),
		Dependents:  &s.dependents,
		Folders:     &s.engine.folders,
		Client:      s.login.Client,
	}
	x.Queries = query.Planner{Statement: base, Reflections: x.Reflections}
	tx := x.Rights.Guard(base.System)
	tx = x.Constraints.Watch(tx)
	tx = x.Folders.Present(base, tx)
	x.Tx = x.Reflections.Guard(tx)
	return x
}

// endExecution releases a statement's memory, and records how it has ended.
func (s *Session) endExecution(x *execution, err error) {
	x.Memory.Close()
	record := s.engine.history.Close(x.Entry, err)
	served, plain := s.engine.workload.Add(record, x.Entry.Query)
	s.engine.reflections.NoteSaving(served, plain, record.Duration)
}

// recordFailure is for a statement that fails before it has been listed as running.
func (s *Session) recordFailure(x *execution, err error) {
	s.engine.history.Open(x.Entry)
	s.endExecution(x, err)
}

// checkAside is the constraints' way to run their queries between two statements.
func (s *Session) checkAside(ctx context.Context, work func(*constraint.Enforcer) error) error {
	x := s.newExecution("")
	defer x.Memory.Close()
	x.Enter(ctx)
	return work(s.atChanges(x).Constraints)
}

// connection is a Session as a statement.Connection.
type connection Session

func (c *connection) Tell(severity string, message *pgerr.Error) {
	(*Session)(c).tell(severity, message)
}

func (c *connection) InBlock() bool { return c.block.explicit || c.block.multiStatement }

func (c *connection) IsSerializable() bool { return c.block.serializable }

func (c *connection) SystemView(s *statement.Context) statement.SystemView {
	return &systemView{session: (*Session)(c), statement: s}
}

// step does part of a statement's work, such that it can be canceled, times out, and survives a
// panic. A failure aborts the transaction.
func (s *Session) step(ctx context.Context, x *execution, work func(ctx context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if timeout := s.settings.StatementTimeout; timeout > 0 {
		defer time.AfterFunc(timeout, func() { cancel(errTimeout) }).Stop()
	}
	if left := s.transactionTimeLeft(); left > 0 {
		defer time.AfterFunc(left, func() { s.terminate(errTransactionTimeout) }).Stop()
	}
	x.Enter(ctx)
	s.publishActive(x, cancel)
	err := context.Cause(s.life)
	if err == nil {
		err = scheduler.Protect(func() error { return work(ctx) })
	}
	if err == nil {
		err = s.applyDeferred(x)
	}
	var cause *pgerr.Error
	// That a commit may have happened matters more than why it was given up.
	if err != nil && !pgerr.Is(err, pgerr.CompletionUnknown) && errors.As(context.Cause(ctx), &cause) {
		err = cause
	}
	if err != nil {
		return x.Entry.WithoutHiddenValues(err)
	}
	return nil
}
