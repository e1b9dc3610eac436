package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/request/command"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// change is a statement that uses the catalog.
//
// One that is all of its transaction commits before the client gets its rows and its tag. If that commit loses to
// another, the statement is run again on the tables as they are then, and the client hears only of the
// run that counted. A statement whose tag has been sent is never run again: it might find other rows.
type change struct {
	command command.Command
	// node is nil for a change that is not SQL.
	node       *pg.Node
	parameters statement.Parameters
	tag        string
	// portal is that of an Execute which has yet to be answered, with at most limit rows.
	portal *Portal
	limit  int64
	// conflicts is how often it has lost so far.
	conflicts int
	pauses    backoff.ExponentialBackOff
}

// runChange runs a command that uses the catalog.
func (s *Session) runChange(ctx context.Context, x *execution, c command.Command, node *pg.Node) (string, error) {
	isAlone := !s.block.explicit && !s.block.frozen && !s.block.hasChanged && !c.TalksToClient
	s.block.hasChanged = true
	current := &change{command: c, node: node, parameters: x.Parameters}
	current.pauses = backoff.ExponentialBackOff{
		InitialInterval:     time.Millisecond,
		MaxInterval:         125 * time.Millisecond,
		Multiplier:          1.3,
		RandomizationFactor: 1,
	}
	err := s.attempt(ctx, x, current)
	if !isAlone {
		return current.tag, err
	}
	if pgerr.Is(err, pgerr.SerializationFailure) {
		err = s.runAgain(ctx, x, current)
	}
	if err == nil {
		s.unanswered = current
	}
	return current.tag, err
}

// attempt runs a change once, on a new snapshot.
func (s *Session) attempt(ctx context.Context, x *execution, c *change) error {
	x.Parameters = c.parameters
	x = s.atTarget(x, c.node)
	s.lockIfSecond(x)
	x.Rights.Renew()
	x.Rights.Command = c.command.Name
	x.Rights.ReadOnly = s.settings.ReadOnly
	// Catching up would gain an INSERT of constants nothing, and cost a batch of them much.
	if !s.settings.Repeatable && s.checks.IsEmpty() && readsNoTable(c.node.GetInsertStmt()) {
		s.refreshNames()
	} else if err := s.takeSnapshot(ctx); err != nil {
		return err
	}
	return s.inOneState(ctx, func() error {
		tag, err := c.command.Run(ctx, x)
		c.tag = cmp.Or(tag, c.command.Name)
		return x.Constraints.EndStatement(ctx, err)
	})
}

func readsNoTable(insert *pg.InsertStmt) bool {
	return insert != nil && insert.OnConflictClause == nil &&
		!syntax.NamesRelation(insert.SelectStmt, insert.WithClause, &pg.List{Items: insert.ReturningList})
}

// runAgain undoes a change that has lost to another commit, and attempts it until it meets no conflict
// before its own.
func (s *Session) runAgain(ctx context.Context, x *execution, c *change) error {
	// After so many conflicts, this process's other commits to its tables wait for it.
	const conflictsBeforeTurn = 2
	for {
		s.discardChanges(ctx)
		c.conflicts++
		select {
		case <-time.After(c.pauses.NextBackOff()):
		case <-ctx.Done():
			return ctx.Err()
		}
		if c.conflicts >= conflictsBeforeTurn {
			if err := s.awaitTurn(ctx); err != nil {
				return err
			}
		}
		if err := s.attempt(ctx, x, c); !pgerr.Is(err, pgerr.SerializationFailure) {
			return err
		}
	}
}

// commitChanges commits, and runs an unanswered change again for as long as it loses to others.
func (s *Session) commitChanges(ctx context.Context, x *execution) error {
	for {
		err := s.runDeferredChecks(ctx, x)
		if err == nil {
			err = s.dependents.RefuseNew(ctx, s.atChanges(x).System)
		}
		if err == nil {
			err = s.awaitTurn(ctx)
		}
		if err == nil {
			err = s.tx.Commit(ctx)
		}
		// If another took the name first, IF NOT EXISTS and OR REPLACE have yet to have their say.
		lost := pgerr.Is(err, pgerr.SerializationFailure) || pgerr.Is(err, pgerr.DuplicateTable)
		if !lost || s.unanswered == nil {
			return err
		}
		if err := s.runAgain(ctx, x, s.unanswered); err != nil {
			return pgerr.WithoutPosition(err)
		}
	}
}

func (s *Session) runDeferredChecks(ctx context.Context, x *execution) error {
	if !s.checks.HasDeferred() {
		return nil
	}
	if err := s.takeSnapshot(ctx); err != nil {
		return err
	}
	return s.atChanges(x).Constraints.RunDeferred(ctx)
}

// awaitTurn is the one wait that lock_timeout bounds.
func (s *Session) awaitTurn(ctx context.Context) error {
	limited := ctx
	if limit := s.settings.LockTimeout; limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	err := s.tx.AwaitTurn(limited)
	if err != nil && ctx.Err() == nil {
		return pgerr.New(pgerr.LockNotAvailable, "canceling statement due to lock timeout")
	}
	return err
}

// Answer completes the Execute whose Outcome was Provisional. From then on its statement is not run again.
func (s *Session) Answer(ctx context.Context, emit statement.Emit) (Outcome, error) {
	c := s.unanswered
	s.unanswered = nil
	p := c.portal
	p.tag = c.tag
	if p.result == nil {
		return Outcome{Tag: p.tag}, nil
	}
	if s.portals[p.name] != p {
		defer p.result.Close() // The commit has closed the portal.
	}
	p.x.Enter(ctx)
	rows, err := p.result.Take(c.limit, emit)
	return p.outcome(rows, c.limit), err
}

// returning makes a command fail if its rows are not what the client has been told, as after another's ALTER TABLE.
func returning(c command.Command, columns []rowformat.Column) command.Command {
	run := c.Run
	c.Run = func(ctx context.Context, x *execution) (string, error) {
		tag, err := run(ctx, x)
		if err == nil && !c.Result.Fits(columns) {
			err = errResultChanged()
		}
		return tag, err
	}
	return c
}

// Change runs work as a statement and transaction of its own, with the session's rights and the tables'
// constraints. It is for loaders that have rows and no SQL. After a conflict, work is called again.
func (s *Session) Change(ctx context.Context, name string, work func(context.Context, *statement.Context) error) error {
	c := command.Command{Name: name, Run: func(ctx context.Context, x *execution) (string, error) {
		return "", work(ctx, x.Context)
	}}
	x := s.newExecution(name)
	defer x.Memory.Close()
	err := s.step(ctx, x, func(ctx context.Context) error {
		_, err := s.runChange(ctx, x, c, nil)
		return err
	})
	if err != nil {
		s.Abort()
		return err
	}
	err = s.Sync(ctx)
	s.unanswered = nil
	return err
}
