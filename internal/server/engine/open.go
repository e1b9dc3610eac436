package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/explain"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/command"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/sqlparse"
)

// open sets a portal's columns and the way to produce its rows. A query is planned here.
func (s *Session) open(ctx context.Context, p *Portal, source sqlparse.Statement) error {
	source.Node = syntax.SelectInto(source.Node)
	if command.Modifies(source.Node) {
		return s.openCommand(ctx, p, source.Node)
	}
	switch node := syntax.StatementOf(source.Node).(type) {
	case *pg.SelectStmt:
		return s.openQuery(ctx, p, node)
	case *pg.ExecuteStmt:
		prepared, err := s.takeArguments(ctx, p.x, node)
		if err != nil {
			return err
		}
		if err := s.open(ctx, p, prepared.statement); err != nil {
			return pgerr.WithoutPosition(err)
		}
		return prepared.checkResult(p.Columns)
	case *pg.ExplainStmt:
		return s.openExplain(ctx, p, node)
	case *pg.VariableShowStmt:
		names, rows, err := s.settings.Show(node.Name)
		p.Columns = rowformat.TextColumns(names)
		p.produce = func(_ context.Context, emit statement.Emit) (string, error) {
			return "SHOW", emit(rowformat.BatchOf(p.Columns, rows))
		}
		return err
	case *pg.FetchStmt:
		return s.openFetch(p, node)
	}
	if name, run := s.sessionCommandFor(p.x, source); run != nil {
		p.x.Entry.Command = name
		p.produce = func(ctx context.Context, _ statement.Emit) (string, error) {
			tag, err := run(ctx)
			return cmp.Or(tag, name), err
		}
		return nil
	}
	return s.openCommand(ctx, p, source.Node)
}

func (s *Session) openCommand(ctx context.Context, p *Portal, node *pg.Node) error {
	c, err := command.For(node)
	p.x.Entry.Command = c.Name
	p.x.Entry.UsesTables = err == nil
	p.produce = func(ctx context.Context, _ statement.Emit) (string, error) {
		return s.runChange(ctx, p.x, c, node)
	}
	if c.Result != nil {
		p.result = c.Result
		p.Columns, err = s.describe(ctx, p.x, query.Binder(ctx, p.x.Context), node)
		c = returning(c, p.Columns)
	}
	return err
}

func (s *Session) openQuery(ctx context.Context, p *Portal, node *pg.SelectStmt) error {
	var planned *query.Planned
	err := s.startQuery(ctx, func() (err error) {
		planned, err = s.keptPlans.Plan(ctx, p.x.Queries, node)
		if errors.Is(err, catalog.ErrStale) {
			return err
		}
		// A plan that was kept has not been confirmed, and a failure may come of seeing half a commit.
		return cmp.Or(s.tx.Confirm(ctx), err)
	})
	if err != nil {
		return err
	}
	p.Columns = planned.Columns
	if p.x.Entry.UsesTables {
		p.x.Entry.Query = history.Query{
			Tree: node, Database: s.database, Setting: p.x.Settings.Get, ParameterTypes: p.x.Parameters.Types, Parameters: p.x.Parameters.Values,
		}
	}
	p.isRepeatable = p.x.Entry.UsesTables && p.cursor == nil && !plan.IsVolatile(planned.Plan.Root)
	if p.cursor != nil {
		p.cursor.hold(planned.Plan)
		p.cursor.freshReads = planned.FreshReads()
	}
	p.produce = func(ctx context.Context, emit statement.Emit) (string, error) {
		return "SELECT", p.x.Queries.Run(ctx, planned.Plan, emit)
	}
	return nil
}

func (s *Session) openExplain(ctx context.Context, p *Portal, node *pg.ExplainStmt) error {
	options, err := command.ReadExplainOptions(node.Options)
	if err != nil {
		return err
	}
	explained := node.Query
	if execute := explained.GetExecuteStmt(); execute != nil {
		prepared, err := s.takeArguments(ctx, p.x, execute)
		if err != nil {
			return err
		}
		explained = prepared.statement.Node
	}
	explained = syntax.SelectInto(explained)
	p.Columns = options.Columns()
	p.x.Entry.UsesTables = true
	p.produce = func(ctx context.Context, emit statement.Emit) (_ string, err error) {
		var report explain.Report
		if options.Analyze && writesRows(explained) {
			report, err = s.analyzeChange(ctx, p.x, explained)
		} else {
			report, err = s.explainPlan(ctx, p.x, explained, options.Analyze)
		}
		if err != nil || report.Plan == nil {
			return "EXPLAIN", err
		}
		rows, err := options.Rows(report)
		if err != nil {
			return "", err
		}
		return "EXPLAIN", emit(rowformat.BatchOf(p.Columns, rows))
	}
	return nil
}

// writesRows reports whether a statement is a change that has a plan. EXECUTE can name any other, which EXPLAIN must not run.
func writesRows(node *pg.Node) bool {
	switch syntax.StatementOf(node).(type) {
	case *pg.CreateTableAsStmt, *pg.RefreshMatViewStmt:
		return true
	}
	return command.Modifies(node)
}

// explainPlan plans a statement, and if asked runs the plan, which must then be a query's.
func (s *Session) explainPlan(ctx context.Context, x *execution, node *pg.Node, analyze bool) (report explain.Report, _ error) {
	started := time.Now()
	err := s.startQuery(ctx, func() (err error) {
		report.Plan, err = command.Plan(ctx, s.atTarget(x, node), node)
		return err
	})
	planning := time.Since(started)
	if err == nil && analyze {
		err = x.Queries.Run(ctx, report.Plan, statement.Discard)
		report, _ = x.Entry.Report()
	}
	report.Planning = planning
	report.Withholds = x.Entry.IsLent
	return report, err
}

// analyzeChange carries a statement out. The report has no Plan if it ran none, as when IF NOT EXISTS finds its table.
func (s *Session) analyzeChange(ctx context.Context, x *execution, node *pg.Node) (explain.Report, error) {
	c, err := command.For(node)
	if err != nil {
		return explain.Report{}, err
	}
	defer c.Result.Close()
	c.TalksToClient = true
	x.Entry.Command = c.Name
	_, err = s.runChange(ctx, x, c, node)
	report, _ := x.Entry.Report()
	return report, err
}
