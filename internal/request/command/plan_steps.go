package command

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/constraint"
)

// plannedStep is a step that is ready to run. Its plan outputs the step's result, and then what the watches need.
type plannedStep struct {
	*binder.Step
	plan    *plan.Plan
	watches []clauseWatch
	// rows counts those that the plan has given.
	rows int64
}

// planSteps plans a statement. Its writes to one table share their options, and make one change between them.
func planSteps(ctx context.Context, s *Context, steps []*binder.Step) (planned []*plannedStep, err error) {
	writes := map[catalog.Name][]*plan.Write{}
	options := map[catalog.Name]*catalog.WriteOptions{}
	for i, step := range steps {
		// EXPLAIN shows the plans together, so no two may have a column id in common.
		if i > 0 {
			step.Query.IDs = planned[i-1].plan.IDs
		}
		next := &plannedStep{Step: step}
		planned = append(planned, next)
		if step.Change == nil {
			query, _ := keepingNanos(nil, step.Query, nil, exactOutputs(step))
			if next.plan, err = s.Queries.Plan(ctx, query); err != nil {
				return nil, err
			}
			continue
		}
		name := step.Change.Table.Name()
		if options[name] == nil {
			if err := refuseSecondBranch(step.Change.Table, steps[:i]); err != nil {
				return nil, err
			}
			options[name] = &catalog.WriteOptions{Shapes: []catalog.RowShape{}}
		}
		if err := next.planWrite(ctx, s, options[name]); err != nil {
			return nil, err
		}
		writes[name] = append(writes[name], next.plan.Root.(*plan.Write))
	}
	for name, list := range writes {
		for i, write := range list {
			write.Options = *options[name]
			write.Continues = i < len(list)-1
		}
	}
	return planned, nil
}

// refuseSecondBranch fails if one of some steps changes the same table under another name.
func refuseSecondBranch(table catalog.Table, steps []*binder.Step) error {
	stored, isStored := table.(catalog.Stored)
	for _, step := range steps {
		if step.Change == nil || !isStored {
			continue
		}
		if other, ok := step.Change.Table.(catalog.Stored); ok && other.Info().UUID == stored.Info().UUID {
			return pgerr.Unsupported(`changing both "%s" and "%s" in one statement`, other.Name().Relation, table.Name().Relation)
		}
	}
	return nil
}

// exactOutputs returns how many of a step's outputs must not lose nanoseconds: all of them, unless they go to the client.
func exactOutputs(step *binder.Step) int {
	if !step.IsStored {
		return 0
	}
	return len(step.Query.Outputs)
}

var rowCommands = map[plan.WriteAction]catalog.RowCommand{
	plan.Update: catalog.UpdateCommand,
	plan.Upsert: catalog.UpdateCommand,
	plan.Delete: catalog.DeleteCommand,
	plan.Merge:  catalog.MergeCommand,
}

// planWrite optimizes a step's query, and puts on top of it the node that writes its rows. It adds to options what that needs.
func (p *plannedStep) planWrite(ctx context.Context, s *Context, options *catalog.WriteOptions) error {
	change := p.Change
	_, constraints, err := s.Constraints.Of(ctx, change.Table.Name())
	if err == nil && change.Old != nil {
		err = s.DependOnRows(ctx, change.Table.Name())
	}
	if err != nil {
		return err
	}
	write := &plan.Write{Action: change.Action, Table: change.Table.Name(), Choice: change.Choice, Claims: change.Claims}
	if slices.ContainsFunc(change.Clauses, func(clause binder.Clause) bool { return clause.Action != plan.Insert }) {
		options.Commands = append(options.Commands, rowCommands[change.Action])
		write.Place = pickColumns(change.Old, catalog.PlaceColumns(change.Table))
	}
	watched, err := p.watchKeys(ctx, s, write.Place)
	if err != nil {
		return err
	}
	var (
		shapes    []catalog.RowShape
		values    []*expr.Column
		positions []int
	)
	for _, clause := range change.Clauses {
		shape := newRowShape(change.Table, clause, constraints)
		shapes = append(shapes, shape)
		positions = append(positions, shape.Columns...)
		if clause.Action != plan.Delete {
			values = append(values, pickColumns(slices.Concat(clause.Values, hiddenPart(change)), shape.Columns)...)
		}
	}
	// The query outputs the new rows, what the step passes on, and what only the Write reads.
	passedOn := slices.Concat(p.Query.OutputColumns(), watched)
	read := slices.Concat(write.Place, change.Claims, change.Proposed)
	if change.Choice != nil {
		read = append(read, change.Choice)
	}
	query := *p.Query
	query.Outputs = outputsOf(slices.Concat(values, passedOn, read))
	rewritten, positions := keepingNanos(change.Table, &query, positions, len(values)+exactOutputs(p.Step))
	optimized, err := s.Queries.Plan(ctx, rewritten)
	if err != nil {
		return err
	}
	columns := optimized.OutputColumns()
	for i, shape := range shapes {
		width := len(shape.Columns)
		shape.Columns = append([]int{}, positions[:width]...)
		write.Clauses = append(
			write.Clauses,
			plan.WriteClause{Action: change.Clauses[i].Action, Values: columns[:width], Shape: len(options.Shapes)},
		)
		options.Shapes = append(options.Shapes, shape)
		positions = positions[width:]
		columns = columns[width:]
	}
	if change.Proposed != nil {
		write.Proposed = &plan.WriteClause{Action: plan.Insert, Values: change.Proposed, Shape: len(options.Shapes)}
		options.Shapes = append(options.Shapes, catalog.RowShape{Columns: visiblePositions(change.Table), IsProposal: true})
	}
	p.plan = optimized.Writing(write, outputsOf(columns[:len(passedOn)]))
	return nil
}

// hiddenPart returns the old row's hidden columns, which follow the visible ones.
func hiddenPart(change *binder.Change) []*expr.Column {
	if change.Old == nil {
		return nil
	}
	return change.Old[len(visiblePositions(change.Table)):]
}

func visiblePositions(table catalog.Relation) []int {
	positions := []int{}
	for i, column := range table.Columns() {
		if !column.Hidden {
			positions = append(positions, i)
		}
	}
	return positions
}

func pickColumns(columns []*expr.Column, positions []int) (picked []*expr.Column) {
	for _, position := range positions {
		picked = append(picked, columns[position])
	}
	return picked
}

func outputsOf(columns []*expr.Column) (outputs []plan.Output) {
	for _, column := range columns {
		outputs = append(outputs, plan.Output{Name: column.Name, Column: column})
	}
	return outputs
}

// newRowShape chooses the columns of a clause's new rows. An update copies one that it does not assign as it is stored, and
// keeps the row's id.
func newRowShape(table catalog.Table, clause binder.Clause, constraints catalog.Constraints) (shape catalog.RowShape) {
	switch clause.Action {
	case plan.Delete:
		return shape
	case plan.Insert:
		return catalog.RowShape{Columns: visiblePositions(table)}
	}
	shape.Assigned = assignedFields(table, clause)
	for i, column := range table.Columns() {
		isCopied := column.Exact != 0 && !slices.Contains(clause.Assigned, i)
		if isCopied {
			shape.Columns = append(shape.Columns, column.Exact)
		}
		// A constraint is checked on a column's visible form.
		isChecked := slices.ContainsFunc(constraints.Own, func(c catalog.Constraint) bool { return slices.Contains(c.Columns, column.FieldID) })
		if column.FieldID == catalog.RowIDField || !column.Hidden && (!isCopied || isChecked && column.Nanos == nil) {
			shape.Columns = append(shape.Columns, i)
		}
	}
	return shape
}

func assignedFields(table catalog.Table, clause binder.Clause) (ids []int) {
	for _, position := range clause.Assigned {
		ids = append(ids, table.Columns()[position].FieldID)
	}
	return ids
}

// clauseWatch shows the foreign keys that point to a table the rows which one clause updates or deletes.
type clauseWatch struct {
	keys *constraint.KeyWatch
	// from and to delimit the columns that keys takes. If hasChoice is set, the Write's Choice follows them.
	from, to  int
	hasChoice bool
	clause    int64
}

// watchKeys sets the step's watches, and returns the columns that its plan must output for them.
func (p *plannedStep) watchKeys(ctx context.Context, s *Context, place []*expr.Column) (columns []*expr.Column, _ error) {
	change := p.Change
	for i, clause := range change.Clauses {
		if clause.Action == plan.Insert {
			continue
		}
		keys, err := s.Constraints.WatchKeys(ctx, change.Table, assignedFields(change.Table, clause))
		if err != nil {
			return nil, err
		}
		if keys.IsEmpty() {
			continue
		}
		watch := clauseWatch{keys: keys, from: len(p.Query.Outputs) + len(columns), hasChoice: change.Choice != nil, clause: int64(i)}
		columns = slices.Concat(columns, place, pickColumns(clause.Values, keys.Positions))
		watch.to = len(p.Query.Outputs) + len(columns)
		if watch.hasChoice {
			columns = append(columns, change.Choice)
		}
		p.watches = append(p.watches, watch)
	}
	return columns, nil
}

func (w clauseWatch) take(b *vector.Batch) error {
	changed := &vector.Batch{Len: b.Len, Columns: b.Columns[w.from:w.to]}
	if !w.hasChoice {
		return w.keys.Add(changed)
	}
	rows := slices.DeleteFunc(vector.Sequence(nil, 0, b.Len), func(row uint32) bool { return b.Columns[w.to].Ints[row] != w.clause })
	if len(rows) == 0 {
		return nil
	}
	return w.keys.Add(gathered(changed, rows))
}
