package engine

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/request/command"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// Portal is a statement that is ready to run, or a cursor.
type Portal struct {
	// SQL is the text to which the positions in errors refer.
	SQL string
	// Columns is nil for a statement that returns no rows.
	Columns []rowformat.Column
	// Binary says for each column whether the client wants it in binary. Nil means text.
	Binary []bool

	name string
	node *pg.Node
	x    *execution
	// produce runs the statement. For one that returns rows, the tag is without their count.
	produce func(ctx context.Context, emit statement.Emit) (tag string, err error)
	tag     string
	// result is set for a change that returns rows. They wait there, and produce emits none.
	result *command.Result
	// stream is set once the client has asked for only some of the rows.
	stream *stream
	cursor *cursor
	epoch  uint64
	// hold lets a cursor outlive its transaction, which it has done once committed is set.
	hold, committed bool
	running, done   bool
	// isRepeatable says that the statement changes nothing, so that it may be stopped before its first row and run again.
	isRepeatable bool
}

// Outcome is how far Execute got. The zero value means that the statement was empty.
type Outcome struct {
	Tag       string
	Suspended bool
	// Provisional says that Sync may run the statement again, which may change its rows and its tag. The caller must get
	// those from Answer: after a Sync that succeeds, if one comes next, and otherwise before anything else.
	Provisional bool
}

// Style says how the portal's values are written as text.
func (p *Portal) Style() *types.Style { return p.x.Style() }

// Threads is the most workers that may share the work on the portal's rows.
func (p *Portal) Threads() int { return p.x.Settings.Threads }

// Bind makes a portal of a prepared statement. arguments gives the values of its parameters.
func (s *Session) Bind(ctx context.Context, name string, prepared *Prepared, arguments func(*types.Style) ([]any, error)) (*Portal, error) {
	if name == "" {
		s.ClosePortal(name)
	}
	p := &Portal{SQL: prepared.SQL, name: name, node: prepared.statement.Node, x: s.newExecution(prepared.statement.Text)}
	p.x.Tree = p.node
	p.x.Parameters = statement.Parameters{Types: prepared.ParamTypes, Style: prepared.style}
	if !s.block.multiStatement {
		p.x.Entry.Text = prepared.SQL
	}
	s.setBusy(true)
	s.engine.history.Open(p.x.Entry)
	err := s.step(ctx, p.x, func(ctx context.Context) (err error) {
		if err := s.checkPortalName(name); err != nil || p.node == nil {
			return err
		}
		if err := cmp.Or(s.checkUsable(p.node), checkRole(p.x, p.node)); err != nil {
			return err
		}
		if arguments != nil {
			p.x.Parameters.Values, err = arguments(p.Style())
			p.x.Entry.NoteParameters(len(prepared.ParamTypes), p.x.Parameters.Values)
			if err != nil {
				return err
			}
		}
		if err := s.open(ctx, p, prepared.statement); err != nil {
			return err
		}
		return prepared.checkResult(p.Columns)
	})
	if err != nil {
		s.endExecution(p.x, err)
		s.Abort()
		return nil, err
	}
	s.epoch++
	p.epoch, s.portals[name] = s.epoch, p
	return p, nil
}

func (s *Session) checkPortalName(name string) error {
	if s.portals[name] != nil {
		return pgerr.New(pgerr.DuplicateCursor, `cursor "%s" already exists`, name)
	}
	if len(s.portals) >= maxPrepared {
		return pgerr.New(pgerr.ProgramLimitExceeded, "a connection can have at most %d open cursors", maxPrepared)
	}
	return nil
}

// Execute runs a portal, and stops after limit rows if that is positive.
func (s *Session) Execute(ctx context.Context, p *Portal, limit int64, emit statement.Emit) (outcome Outcome, err error) {
	if p.node == nil {
		return outcome, nil
	}
	s.begin()
	s.epoch++
	var rows int64
	err = s.step(ctx, p.x, func(ctx context.Context) (err error) {
		if err := s.checkUsable(p.node); err != nil {
			return err
		}
		if p.done && p.Columns == nil {
			return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, p.name)
		}
		rows, err = s.advance(ctx, p, limit, emit)
		if err == nil && p.result != nil && s.unanswered == nil {
			rows, err = p.result.Take(limit, emit)
		}
		return err
	})
	s.setBusy(s.block.multiStatement)
	if err != nil {
		s.finish(p, err)
		s.removePortal(p)
		s.Abort()
		return outcome, err
	}
	outcome = p.outcome(rows, limit)
	if s.unanswered != nil {
		s.unanswered.portal = p
		s.unanswered.limit = limit
		outcome = Outcome{Provisional: true}
	}
	if p.done && s.block.started.IsZero() && !p.hold {
		s.removePortal(p)
	}
	return outcome, nil
}

// outcome describes an Execute that has sent some rows.
func (p *Portal) outcome(rows, limit int64) Outcome {
	switch {
	case p.Columns != nil && limit > 0 && rows == limit:
		return Outcome{Suspended: true}
	case p.result != nil:
		// As in PostgreSQL, the tag counts the rows of this Execute.
		return Outcome{Tag: strings.TrimRight(p.tag, "0123456789") + strconv.FormatInt(rows, 10)}
	case p.tag == "SELECT" || p.tag == "FETCH":
		return Outcome{Tag: p.tag + " " + strconv.FormatInt(rows, 10)}
	}
	return Outcome{Tag: p.tag}
}

// advance takes up to limit rows from a portal, or all of them for 0.
func (s *Session) advance(ctx context.Context, p *Portal, limit int64, emit statement.Emit) (int64, error) {
	if p.done {
		return 0, nil
	}
	p.running = true
	defer func() { p.running = false }()
	p.x.Entry.SetState(history.Running)
	for mayTry := p.isRepeatable && p.stream == nil; ; mayTry = false {
		place, err := s.engine.admission.enter(ctx, p.x, mayTry)
		if err != nil {
			return 0, err
		}
		if !place.isTrial {
			return s.takeRows(ctx, p, place, limit, emit)
		}
		if rows, err := s.tryToTakeRows(ctx, p, place, limit, emit); !errors.Is(err, errTrialOver) {
			return rows, err
		}
	}
}

// tryToTakeRows is takeRows for a query that is stopped, with errTrialOver, unless it soon gives a row or ends.
func (s *Session) tryToTakeRows(ctx context.Context, p *Portal, place place, limit int64, emit statement.Emit) (int64, error) {
	trial, pass, end := startTrial(ctx)
	defer end()
	defer p.x.Enter(ctx)
	rows, err := s.takeRows(trial, p, place, limit, func(batch *vector.Batch) error {
		if !pass() {
			return errTrialOver
		}
		return emit(batch)
	})
	if err == nil || pass() {
		return rows, err
	}
	if p.stream != nil {
		p.stream.stop()
		p.stream = nil
	}
	return 0, cmp.Or(ctx.Err(), errTrialOver)
}

// takeRows runs a portal that has a place, and then gives that up.
func (s *Session) takeRows(ctx context.Context, p *Portal, place place, limit int64, emit statement.Emit) (rows int64, err error) {
	defer place.leave()
	p.x.ReleaseTurn = place.leave
	if p.x.Entry.UsesTables {
		var end func()
		ctx, end = scheduler.Favor(ctx)
		defer end()
	}
	p.x.Enter(ctx)
	count := func(batch *vector.Batch) error {
		if p.x.Entry.UsesTables {
			defer time.AfterFunc(slowClient, place.leave).Stop()
		}
		if err := emit(batch); err != nil {
			return err
		}
		rows += int64(batch.Len)
		p.x.Entry.AddRows(int64(batch.Len))
		return nil
	}
	if p.stream == nil && (limit <= 0 || p.Columns == nil || p.result != nil) {
		p.tag, err = p.produce(ctx, count)
	} else {
		if p.stream == nil {
			p.stream = startStream(ctx, p.Columns, func(ctx context.Context, emit statement.Emit) (string, error) {
				p.x.Pin(ctx)
				return p.produce(ctx, emit)
			})
		}
		if err = p.stream.take(ctx, limit, count); err == nil && !p.stream.ended {
			p.x.Entry.SetState(history.Suspended)
			return rows, nil
		}
		p.tag = p.stream.tag
	}
	if err == nil {
		s.finish(p, nil)
	}
	return rows, err
}

// finish ends a portal's execution, whether or not it has given all its rows.
func (s *Session) finish(p *Portal, err error) {
	if p.stream != nil {
		p.stream.stop()
	}
	if !p.done {
		p.done = true
		s.endExecution(p.x, err)
	}
}

// Portal returns an open portal or cursor by name.
func (s *Session) Portal(name string) (*Portal, error) {
	if p := s.portals[name]; p != nil {
		return p, nil
	}
	return nil, pgerr.New(pgerr.InvalidCursorName, `portal "%s" does not exist`, name)
}

// ClosePortal stops and forgets a portal, if there is one.
func (s *Session) ClosePortal(name string) {
	if p := s.portals[name]; p != nil {
		s.removePortal(p)
	}
}

func (s *Session) removePortal(p *Portal) {
	s.finish(p, nil)
	if p.cursor != nil {
		p.cursor.release()
	}
	if s.unanswered == nil || s.unanswered.portal != p {
		p.result.Close()
	}
	if s.portals[p.name] == p {
		delete(s.portals, p.name)
	}
}

func (s *Session) closePortals(chosen func(*Portal) bool) {
	// A suspended FETCH keeps its cursor running, so the cursor may be chosen only once that is closed.
	for closed := true; closed; {
		closed = false
		for _, p := range s.portals {
			if chosen(p) {
				s.removePortal(p)
				closed = true
			}
		}
	}
}
