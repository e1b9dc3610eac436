package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/request/command"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/sqlparse"
)

// Prepared is a statement whose parameters and result are known. It holds no plan: each use binds
// it again, to the tables as they are then and with its parameters as constants, so that they prune.
type Prepared struct {
	// SQL is the text to which the positions in errors refer.
	SQL        string
	ParamTypes []types.Type
	// Columns is nil for a statement that returns no rows.
	Columns []rowformat.Column

	// statement has no Node if the text is empty.
	statement sqlparse.Statement
	// style is that with which its literals were first read, and are read each time that it is bound.
	style   *types.Style
	created time.Time
	fromSQL bool
}

// maxPrepared bounds the statements, and also the cursors, that one connection keeps.
const maxPrepared = 50_000

// Prepare parses and describes one statement, and keeps it under a name. The types of parameters
// that are missing or Unknown are inferred.
func (s *Session) Prepare(ctx context.Context, name, sql string, paramTypes []types.Type) error {
	if name == "" {
		delete(s.prepared, name)
	}
	x := s.newExecution(sql)
	err := s.step(ctx, x, func(ctx context.Context) error {
		statements, err := sqlparse.Parse(sql)
		p := &Prepared{SQL: sql, ParamTypes: paramTypes}
		switch {
		case err != nil:
			return err
		case len(statements) > 1:
			return pgerr.New(pgerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
		case len(statements) == 1:
			p.statement = statements[0]
			x.Tree = p.statement.Node
			if err := s.checkUsable(p.statement.Node); err != nil {
				return err
			}
		}
		return s.keep(ctx, x, name, p)
	})
	if err != nil {
		s.recordFailure(x, err)
		s.Abort()
	}
	return err
}

func (s *Session) keep(ctx context.Context, x *execution, name string, p *Prepared) (err error) {
	if s.prepared[name] != nil {
		return pgerr.New(pgerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	if len(s.prepared) >= maxPrepared {
		return pgerr.New(pgerr.ProgramLimitExceeded, "a connection can have at most %d prepared statements", maxPrepared)
	}
	if p.statement.Node != nil {
		options := query.BinderOptions(ctx, x.Context)
		options.ParamTypes = p.ParamTypes
		options.ParamValues = nil
		options.Describe = true
		b := binder.New(options)
		if p.Columns, err = s.describe(ctx, x, b, syntax.SelectInto(p.statement.Node)); err != nil {
			return err
		}
		if p.ParamTypes, err = b.ParamTypes(); err != nil {
			return err
		}
	}
	style := s.settings.Style
	style.Now = x.Now()
	p.style = &style
	p.created = x.Entry.Started
	s.prepared[name] = p
	return nil
}

// describe returns a statement's columns, and binds whatever in it may hold parameters.
func (s *Session) describe(ctx context.Context, x *execution, b *binder.Binder, node *pg.Node) ([]rowformat.Column, error) {
	if command.Modifies(node) {
		s.refreshNames()
		return command.DescribeModifying(ctx, s.atTarget(x, node), b, node)
	}
	var err error
	switch n := syntax.StatementOf(node).(type) {
	case *pg.SelectStmt:
		s.refreshNames()
		if columns, found := s.keptPlans.ConstantColumns(n); found {
			return columns, nil
		}
		bound, err := b.Query(n)
		if err != nil {
			return nil, err
		}
		return query.Columns(x.Context, bound), nil
	case *pg.CallStmt:
		err = command.DescribeCall(b, n)
	case *pg.CreateTableAsStmt:
		_, err = s.describe(ctx, x, b, n.Query)
	case *pg.DeclareCursorStmt:
		_, err = s.describe(ctx, x, b, n.Query)
	case *pg.ExplainStmt:
		options, err := command.ReadExplainOptions(n.Options)
		if err == nil {
			_, err = s.describe(ctx, x, b, n.Query)
		}
		return options.Columns(), err
	case *pg.VariableShowStmt:
		names, _, err := s.settings.Show(n.Name)
		return rowformat.TextColumns(names), err
	case *pg.FetchStmt:
		if cursor := s.portals[n.Portalname]; cursor != nil && !n.Ismove {
			return cursor.Columns, nil
		}
	case *pg.ExecuteStmt:
		if p := s.prepared[n.Name]; p != nil {
			return p.Columns, nil
		}
	}
	return nil, err
}

// Statement returns a prepared statement by name.
func (s *Session) Statement(name string) (*Prepared, error) {
	if p := s.prepared[name]; p != nil {
		return p, nil
	}
	if name == "" {
		return nil, pgerr.New(pgerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, pgerr.New(pgerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

// CloseStatement forgets a prepared statement, if there is one.
func (s *Session) CloseStatement(name string) { delete(s.prepared, name) }

// checkResult fails if binding a statement again has given it other columns than its client expects.
func (p *Prepared) checkResult(columns []rowformat.Column) error {
	if (p.statement.Node.GetSelectStmt() != nil || command.Modifies(p.statement.Node)) && !p.created.IsZero() &&
		!slices.EqualFunc(p.Columns, columns, func(a, b rowformat.Column) bool { return a.Type.OID() == b.Type.OID() && a.Name == b.Name }) {
		return errResultChanged()
	}
	return nil
}

func errResultChanged() error {
	// pgJDBC, asyncpg and Rails prepare the statement again only if they see this Routine.
	changed := pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type")
	changed.Routine = "RevalidateCachedQuery"
	return changed
}

func (s *Session) prepareFromSQL(ctx context.Context, x *execution, source sqlparse.Statement, node *pg.PrepareStmt) error {
	source.Node = node.Query
	p := &Prepared{SQL: source.Text, statement: source, fromSQL: true}
	for _, name := range node.Argtypes {
		t, err := binder.TypeOf(name.GetTypeName())
		if err != nil {
			return err
		}
		p.ParamTypes = append(p.ParamTypes, t.WithoutMod())
	}
	return s.keep(ctx, x, node.Name, p)
}

// takeArguments returns the statement that an EXECUTE names, and makes its arguments the parameters of the execution.
func (s *Session) takeArguments(ctx context.Context, x *execution, node *pg.ExecuteStmt) (*Prepared, error) {
	p, err := s.Statement(node.Name)
	if err != nil {
		return nil, err
	}
	if len(node.Params) != len(p.ParamTypes) && len(p.ParamTypes) > 0 {
		return nil, pgerr.New(pgerr.SyntaxError, `wrong number of parameters for prepared statement "%s"`, node.Name).
			WithDetail("Expected %d parameters but got %d.", len(p.ParamTypes), len(node.Params))
	}
	if p.statement.Node == nil || p.statement.Node.GetExecuteStmt() != nil {
		return nil, pgerr.Unsupported("EXECUTE of an empty statement or of another EXECUTE")
	}
	x.Entry.NoteExecuted(p.SQL)
	values := make([]any, len(p.ParamTypes))
	for i, t := range p.ParamTypes {
		argument, err := query.Binder(ctx, x.Context).Scalar(node.Params[i], t, "EXECUTE")
		if err == nil {
			values[i], err = eval.Constant(argument, x.Context)
		}
		if err != nil {
			return nil, err
		}
	}
	x.Parameters = statement.Parameters{Types: p.ParamTypes, Values: values, Style: p.style}
	return p, nil
}

func (s *Session) deallocate(node *pg.DeallocateStmt) (string, error) {
	if node.Isall {
		s.deallocateAll()
		return "DEALLOCATE ALL", nil
	}
	_, err := s.Statement(node.Name)
	s.CloseStatement(node.Name)
	return "", err
}

func (s *Session) deallocateAll() {
	maps.DeleteFunc(s.prepared, func(name string, _ *Prepared) bool { return name != "" })
}
