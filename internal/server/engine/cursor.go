package engine

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/command"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// The bits of DeclareCursorStmt.Options.
const (
	cursorBinary = 0x01
	cursorScroll = 0x02
	cursorHold   = 0x20
)

// cursor is a portal's place among its rows. A held cursor needs no copy of them: it holds its
// tables, whose snapshots so stay readable after the transaction.
type cursor struct {
	// position is the number of the current row: 0 before the first, and one more than seen after the last.
	position, seen int64
	// rows holds all that were seen, for SCROLL.
	rows *seenRows
	// releases has what releases each table.
	releases []func()
	// freshReads are what VOLATILE functions in the query read.
	freshReads []catalog.Relation
}

func (c *cursor) hold(p *plan.Plan) {
	for _, table := range plan.Tables(p.Root) {
		if stored, ok := table.(catalog.Holdable); ok {
			c.releases = append(c.releases, stored.Hold())
		}
	}
}

func (c *cursor) release() {
	if c.rows != nil {
		c.rows.close()
	}
	for _, release := range c.releases {
		release()
	}
	c.releases = nil
}

func (s *Session) declareCursor(ctx context.Context, x *execution, text string, node *pg.DeclareCursorStmt) error {
	p := &Portal{SQL: text, name: node.Portalname, node: node.Query, hold: node.Options&cursorHold != 0, cursor: &cursor{}, epoch: s.epoch}
	if err := x.RequireBlock("DECLARE CURSOR"); err != nil && !p.hold {
		return err
	}
	if err := s.checkPortalName(p.name); err != nil {
		return err
	}
	if command.Modifies(node.Query) {
		return pgerr.New(pgerr.FeatureNotSupported, "DECLARE CURSOR must not contain data-modifying statements in WITH")
	}
	p.x = s.newExecution(text)
	p.x.Tree = node.Query
	p.x.Parameters = x.Parameters
	p.x.Enter(ctx)
	err := s.openQuery(ctx, p, node.Query.GetSelectStmt())
	if err == nil && p.hold && p.cursor.freshReads != nil {
		// PostgreSQL computes the rest of such a cursor's rows at the commit.
		err = pgerr.Unsupported("WITH HOLD on a cursor whose VOLATILE function reads a table").WithHint("Declare the function STABLE.")
	}
	if err != nil {
		p.cursor.release()
		p.x.Memory.Close()
		return err
	}
	if node.Options&cursorBinary != 0 {
		p.Binary = slices.Repeat([]bool{true}, len(p.Columns))
	}
	if node.Options&cursorScroll != 0 {
		p.cursor.rows = newSeenRows(p.Columns, s.engine.config.Memory.NewAccount(0), s.engine.config.TempDir)
	}
	p.x.Entry.SetState(history.Suspended)
	s.engine.history.Open(p.x.Entry)
	s.portals[p.name] = p
	return nil
}

func (s *Session) findCursor(name string) (*Portal, error) {
	if p := s.portals[name]; p != nil && !p.running {
		return p, nil
	}
	return nil, pgerr.New(pgerr.InvalidCursorName, `cursor "%s" does not exist`, name)
}

func (s *Session) closeCursor(node *pg.ClosePortalStmt) (string, error) {
	if node.Portalname == "" {
		s.closePortals(func(p *Portal) bool { return !p.running })
		return "CLOSE CURSOR ALL", nil
	}
	p, err := s.findCursor(node.Portalname)
	if err == nil {
		s.removePortal(p)
	}
	return "", err
}

func (s *Session) openFetch(p *Portal, node *pg.FetchStmt) error {
	source, err := s.findCursor(node.Portalname)
	if err != nil {
		return err
	}
	if source.node.GetSelectStmt() == nil || source.Columns == nil || source.result != nil {
		return pgerr.Unsupported("FETCH from a portal that is not a query")
	}
	if source.cursor == nil {
		source.cursor = &cursor{}
	}
	if !node.Ismove {
		p.Columns = source.Columns
		p.Binary = source.Binary
	}
	p.produce = func(ctx context.Context, emit statement.Emit) (tag string, err error) {
		if s.portals[source.name] != source {
			return "", pgerr.New(pgerr.InvalidCursorName, `cursor "%s" does not exist`, source.name)
		}
		var moved int64
		tag = "FETCH"
		if node.Ismove {
			emit = func(batch *vector.Batch) error {
				moved += int64(batch.Len)
				return nil
			}
		}
		if err = s.fetch(ctx, source, node.Direction, node.HowMany, emit); err != nil {
			s.finish(source, err)
			s.removePortal(source)
		} else if node.Ismove {
			tag = "MOVE " + strconv.FormatInt(moved, 10)
		}
		return tag, err
	}
	return nil
}

// checkFreshReads fails if the transaction has changed, since a cursor was declared, what a VOLATILE function in it reads.
func (s *Session) checkFreshReads(ctx context.Context, p *Portal) error {
	for _, then := range p.cursor.freshReads {
		name := then.Name()
		tx := p.x.In(name.Database).System
		if name.Schema != catalog.TemporarySchema && !tx.HasChanged(name) {
			continue
		}
		now, err := tx.Lookup(ctx, name)
		if err == nil && now != then {
			err = binder.ErrFreshRead(then)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) fetch(ctx context.Context, p *Portal, direction pg.FetchDirection, count int64, emit statement.Emit) error {
	c := p.cursor
	if err := s.checkFreshReads(ctx, p); err != nil {
		return err
	}
	count = max(count, -math.MaxInt64)
	if direction == pg.FetchDirection_FETCH_BACKWARD {
		direction = pg.FetchDirection_FETCH_FORWARD
		count = -count
	}
	switch forward := direction == pg.FetchDirection_FETCH_FORWARD; {
	case forward && count > 0:
		return s.fetchForward(ctx, p, count, emit)
	case forward && count < 0:
		return c.fetchBackward(ctx, -count, emit)
	case direction != pg.FetchDirection_FETCH_ABSOLUTE:
		count = c.position + min(count, math.MaxInt64-c.position)
	case count < 0:
		if err := s.fetchForward(ctx, p, math.MaxInt64, statement.Discard); err != nil {
			return err
		}
		count += c.position
	}
	// count is now the number of the one row wanted.
	var err error
	if before := max(count-1, 0); before < c.position {
		err = c.fetchBackward(ctx, c.position-before, statement.Discard)
	} else if before > c.position {
		err = s.fetchForward(ctx, p, before-c.position, statement.Discard)
	}
	if err != nil || count < 1 {
		return err
	}
	return s.fetchForward(ctx, p, 1, emit)
}

func (s *Session) fetchForward(ctx context.Context, p *Portal, count int64, emit statement.Emit) error {
	c := p.cursor
	view := rowformat.NewBatch(p.Columns)
	for c.position < c.seen {
		page, from, err := c.rows.locate(c.position)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		view.Slice(page, from, from+int(min(int64(page.Len-from), count)))
		c.position += int64(view.Len)
		count -= int64(view.Len)
		if err := emit(view); err != nil || count == 0 {
			return err
		}
	}
	rows, err := s.advance(ctx, p, count, func(batch *vector.Batch) error {
		if c.rows != nil {
			if err := c.rows.add(batch); err != nil {
				return err
			}
		}
		return emit(batch)
	})
	c.seen += rows
	if rows < count {
		c.position = c.seen + 1
	} else {
		c.position = c.seen
	}
	return err
}

func (c *cursor) fetchBackward(ctx context.Context, count int64, emit statement.Emit) error {
	if c.rows == nil {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
			WithHint("Declare it with SCROLL option to enable backward scan.")
	}
	// The rows wanted are those numbered from the one before the position down to last.
	last := max(c.position-count, 1)
	next := c.position - 1
	c.position = max(c.position-count, 0)
	batch := rowformat.NewBatch(c.rows.columns)
	for ; next >= last; next -= int64(batch.Len) {
		page, row, err := c.rows.locate(next - 1)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		rows := vector.Sequence(nil, int(max(int64(row)-(next-last), 0)), row+1)
		slices.Reverse(rows)
		batch.Gather(page, rows)
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}
