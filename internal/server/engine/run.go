package engine

import (
	"context"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/sqlparse"
)

// Receiver takes the results of a simple query, one statement after another.
type Receiver interface {
	// Describe comes first, for a statement that returns rows.
	Describe(portal *Portal) error
	// Rows gets a batch that is valid during the call.
	Rows(batch *vector.Batch) error
	// Complete gets the command tag, or an empty one for a text with no statement.
	Complete(tag string) error
}

// Run executes the statements of a text, in one transaction unless they say otherwise, and stops
// at the first error.
func (s *Session) Run(ctx context.Context, sql string, receiver Receiver) error {
	s.setBusy(true)
	defer s.publishIdle()
	delete(s.prepared, "")
	statements, err := sqlparse.Parse(sql)
	switch {
	case err != nil:
		s.recordFailure(s.newExecution(sql), err)
	case len(statements) == 0:
		err = receiver.Complete("")
	default:
		err = s.runStatements(ctx, sql, statements, receiver)
	}
	if err != nil {
		s.Abort()
	}
	return err
}

func (s *Session) runStatements(ctx context.Context, sql string, statements []sqlparse.Statement, receiver Receiver) error {
	defer func() { s.block.multiStatement = false }()
	s.block.multiStatement = len(statements) > 1
	for i, source := range statements {
		p, err := s.Bind(ctx, "", &Prepared{SQL: sql, statement: source}, nil)
		if err != nil {
			return err
		}
		if p.Columns != nil {
			if err := receiver.Describe(p); err != nil {
				return err
			}
		}
		outcome, err := s.Execute(ctx, p, 0, receiver.Rows)
		s.removePortal(p)
		if err == nil && i == len(statements)-1 {
			err = s.Sync(ctx)
		}
		if err == nil && outcome.Provisional {
			outcome, err = s.Answer(ctx, receiver.Rows)
		}
		if err == nil {
			err = receiver.Complete(outcome.Tag)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Result is all that one statement returned.
type Result struct {
	// Columns is nil for a statement that returns no rows.
	Columns []rowformat.Column
	Rows    [][]any
	// Style says how to write the values as text.
	Style *types.Style
	Tag   string
}

// Collect is Run for results that are small enough to hold. It returns that of the last statement.
func (s *Session) Collect(ctx context.Context, sql string) (Result, error) {
	var c collector
	err := s.Run(ctx, sql, &c)
	return c.last, err
}

type collector struct{ open, last Result }

func (c *collector) Describe(portal *Portal) error {
	c.open = Result{Columns: portal.Columns, Style: portal.Style()}
	return nil
}

func (c *collector) Rows(batch *vector.Batch) error {
	for i := range batch.Len {
		row := make([]any, len(batch.Columns))
		for j, column := range batch.Columns {
			row[j] = column.Value(i)
		}
		c.open.Rows = append(c.open.Rows, row)
	}
	return nil
}

func (c *collector) Complete(tag string) error {
	c.last = c.open
	c.open = Result{}
	c.last.Tag = tag
	return nil
}
