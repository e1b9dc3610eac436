package command

import (
	"context"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/kept"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// Modifies reports whether a statement is an INSERT, an UPDATE, a DELETE or a MERGE, or a query with one in its WITH.
func Modifies(node *pg.Node) bool { return modifierName(node) != "" }

func modifierName(node *pg.Node) string {
	switch node.GetNode().(type) {
	case *pg.Node_InsertStmt:
		return "INSERT"
	case *pg.Node_UpdateStmt:
		return "UPDATE"
	case *pg.Node_DeleteStmt:
		return "DELETE"
	case *pg.Node_MergeStmt:
		return "MERGE"
	}
	if binder.ChangesInWith(node) {
		return "SELECT"
	}
	return ""
}

// returnsRows is for a query, or a statement that Modifies.
func returnsRows(node *pg.Node) bool {
	change, isChange := syntax.StatementOf(node).(interface{ GetReturningList() []*pg.Node })
	return !isChange || change.GetReturningList() != nil
}

// modifyCommand returns the command of a statement that Modifies.
func modifyCommand(node *pg.Node) Command {
	c := Command{Name: modifierName(node)}
	tag := c.Name + " "
	if node.GetInsertStmt() != nil {
		tag += "0 "
	}
	result := &Result{}
	if returnsRows(node) {
		c.Result = result
	}
	c.Run = func(ctx context.Context, s *Context) (string, error) {
		if c.Result == nil {
			defer result.Close()
		}
		steps, err := bindSteps(ctx, s, query.Binder(ctx, s.Context), node, result.reset(s))
		if err != nil {
			return "", err
		}
		result.rows = mainStep(steps).Result
		rows, err := runSteps(ctx, s, steps)
		return tag + strconv.FormatInt(rows, 10), err
	}
	return c
}

// DescribeModifying binds a statement that Modifies, and returns its columns. They are nil if it returns no rows.
func DescribeModifying(ctx context.Context, s *Context, b *binder.Binder, node *pg.Node) ([]rowformat.Column, error) {
	steps, err := bindSteps(ctx, s, b, node, nil)
	if err != nil || !returnsRows(node) {
		return nil, err
	}
	return query.Columns(s.Context, mainStep(steps).Query), nil
}

func bindSteps(ctx context.Context, s *Context, b *binder.Binder, node *pg.Node, store *kept.Store) ([]*binder.Step, error) {
	return b.Steps(node, func(name *pg.RangeVar) (catalog.Table, error) { return writtenTable(ctx, s, name) }, store)
}

// mainStep returns the step of the statement proper.
func mainStep(steps []*binder.Step) *binder.Step {
	return steps[slices.IndexFunc(steps, func(step *binder.Step) bool { return step.Name == "" })]
}

// runSteps carries out a bound statement, and counts the rows that the statement proper changes or, as a query, gives.
func runSteps(ctx context.Context, s *Context, steps []*binder.Step) (int64, error) {
	planned, err := planSteps(ctx, s, steps)
	if err != nil {
		return 0, err
	}
	s.Entry.HoldsRows = s.Entry.HoldsRows || len(steps) > 1
	var runs []statement.Step
	for _, step := range planned {
		s.Reflections.CountHits(step.plan)
		runs = append(runs, statement.Step{Plan: step.plan, Emit: step.take})
	}
	if err := s.RunSteps(ctx, wholePlan(planned), runs...); err != nil {
		return 0, err
	}
	rows := planned[slices.Index(steps, mainStep(steps))].rows
	s.Entry.SetRows(rows)
	return rows, followKeys(ctx, s, planned)
}

// wholePlan returns the plan that EXPLAIN shows for some steps.
func wholePlan(steps []*plannedStep) *plan.Plan {
	whole := steps[slices.IndexFunc(steps, func(step *plannedStep) bool { return step.Name == "" })].plan
	for _, step := range slices.Backward(steps) {
		if step.Name != "" {
			whole = whole.Beside(step.Name, step.plan)
		}
	}
	return whole
}

// take receives the rows of a step's plan.
func (p *plannedStep) take(b *vector.Batch) error {
	p.rows += int64(b.Len)
	if width := len(p.Result.Columns()); width > 0 || p.Change == nil {
		if err := p.Result.Add(&vector.Batch{Len: b.Len, Columns: b.Columns[:width]}); err != nil {
			return err
		}
	}
	for _, watch := range p.watches {
		if err := watch.take(b); err != nil {
			return err
		}
	}
	return nil
}

// followKeys makes the changes that foreign keys ask for, after steps that have run.
func followKeys(ctx context.Context, s *Context, steps []*plannedStep) error {
	cascade := func(b *binder.Binder, table catalog.Table, node *pg.Node) error {
		bound, err := b.Steps(node, func(*pg.RangeVar) (catalog.Table, error) { return table, nil }, nil)
		if err != nil {
			return err
		}
		planned, err := planSteps(ctx, s, bound)
		if err != nil {
			return err
		}
		if err := s.RunAside(ctx, planned[0].plan, planned[0].take); err != nil {
			return err
		}
		return followKeys(ctx, s, planned)
	}
	for _, step := range steps {
		for _, watch := range step.watches {
			if err := s.Constraints.FollowKeys(ctx, watch.keys, cascade); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeQuery appends a query's rows to a table, and counts them.
func writeQuery(ctx context.Context, s *Context, name catalog.Name, bound *plan.Plan, options catalog.WriteOptions) (rows int64, _ error) {
	table, err := s.Tx.Lookup(ctx, name)
	if err != nil {
		return 0, err
	}
	if options.Columns == nil {
		options.Columns = visiblePositions(table)
	}
	rewritten, positions := keepingNanos(table, bound, options.Columns, len(bound.Outputs))
	options.Columns = positions
	planned, err := s.Queries.Plan(ctx, rewritten)
	if err != nil {
		return 0, err
	}
	err = s.Queries.Run(ctx, planned.Inserting(name, options), func(written *vector.Batch) error {
		rows += int64(written.Len)
		return nil
	})
	s.Entry.SetRows(rows)
	return rows, err
}

func truncate(ctx context.Context, s *Context, node *pg.TruncateStmt) (string, error) {
	var names []catalog.Name
	for _, name := range node.Relations {
		table, err := writtenTable(ctx, s, name.GetRangeVar())
		if err != nil {
			return "", err
		}
		names = append(names, table.Name())
	}
	names, err := s.Constraints.TruncatedWith(ctx, names, node.Behavior == pg.DropBehavior_DROP_CASCADE)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		table, err := s.System.Lookup(ctx, name)
		if err != nil {
			return "", err
		}
		if err := s.Rights.Permit(s.Rights.Own(), &plan.Need{Relation: table, Privilege: acl.Truncate}); err != nil {
			return "", err
		}
		if err := s.WriteNothing(ctx, name, catalog.WriteOptions{Truncate: true}); err != nil {
			return "", err
		}
		if node.RestartSeqs {
			if err := restartIdentity(ctx, s, name); err != nil {
				return "", err
			}
		}
	}
	return "", nil
}
