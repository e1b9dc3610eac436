package plan

import (
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Write changes a table from the rows of its input, and passes on the rows that it has acted on.
// It is only ever the root, and is put there after the optimizer has run.
type Write struct {
	Action  WriteAction
	Table   catalog.Name
	Options catalog.WriteOptions
	Input   Node
	// Clauses are the things that it can do with a row. Choice has the position of the one that a row takes, or NULL
	// for none. If Choice is nil, all rows take the first.
	Clauses []WriteClause
	Choice  *expr.Column
	// Place is the old row's file and position. If several input rows change the same place, an Update or a Delete
	// uses only the first, and any other action fails.
	Place []*expr.Column
	// Claims each hold a number that rows share if they have the same value of one unique key, or NULL. A row that is
	// acted on claims its numbers. A later row with one of those is skipped by an Insert, and fails an Upsert.
	Claims []*expr.Column
	// Proposed, if set, is a row that is checked as if it were inserted, whichever clause is taken.
	Proposed *WriteClause
	// Continues says that a later Write of the statement adds to the same change, and has the same Options.
	Continues bool
	// Returning are the input's columns that it passes on.
	Returning []*expr.Column
}

// WriteClause is an Insert, an Update or a Delete of one row.
type WriteClause struct {
	Action WriteAction
	// Values are the new row, in the shape at position Shape of the Write's options. A Delete has none.
	Values []*expr.Column
	Shape  int
}

// WriteAction is what a Write does. Its value is the word that EXPLAIN shows.
type WriteAction string

// The actions. An Update removes the old row and appends the new one. An Upsert is INSERT with ON CONFLICT DO UPDATE.
const (
	Insert WriteAction = "Insert"
	Update WriteAction = "Update"
	Delete WriteAction = "Delete"
	Merge  WriteAction = "Merge"
	Upsert WriteAction = "Upsert"
)

// Columns implements Node.
func (n *Write) Columns() []*expr.Column { return n.Returning }

func (n *Write) rewrite(r *rewriter) Node {
	clause := func(clause WriteClause) WriteClause {
		clause.Values = r.columns(clause.Values)
		return clause
	}
	c := *n
	c.Input = r.input(n.Input)
	c.Clauses = mapSlice(n.Clauses, clause)
	c.Choice = r.optionalColumn(n.Choice)
	c.Place = r.columns(n.Place)
	c.Claims = r.columns(n.Claims)
	if n.Proposed != nil {
		c.Proposed = new(clause(*n.Proposed))
	}
	c.Returning = r.columns(n.Returning)
	return &c
}

// Inserting puts on top of an optimized plan a Write that appends its rows.
func (p *Plan) Inserting(table catalog.Name, options catalog.WriteOptions) *Plan {
	insert := WriteClause{Action: Insert, Values: p.OutputColumns()}
	return p.Writing(&Write{Action: Insert, Table: table, Options: options, Clauses: []WriteClause{insert}}, nil)
}

// Writing puts a Write on top of an optimized plan, and sets its Input and Returning. The new plan has the given outputs.
func (p *Plan) Writing(write *Write, outputs []Output) *Plan {
	writing := *p
	writing.Root = write
	writing.Outputs = outputs
	write.Input = p.Root
	var seen expr.ColumnSet
	for _, column := range writing.OutputColumns() {
		if !seen.Has(column.ID) {
			seen.Add(column.ID)
			write.Returning = append(write.Returning, column)
		}
	}
	writing.Estimates = func() map[Node]Estimate {
		estimates := maps.Clone(p.Estimates())
		input := estimates[p.Root]
		estimates[write] = Estimate{Rows: input.Rows, Startup: input.Startup, Cost: input.Cost, Source: FromInputs}
		return estimates
	}
	return &writing
}

// Beside returns a plan that shows p with the plan of one of its statement's WITH items, which runs by itself.
// It is for EXPLAIN, and cannot be run.
func (p *Plan) Beside(name string, item *Plan) *Plan {
	both := *p
	both.Root = &With{Name: name, Definition: Branch{Input: item.Root, Outputs: item.OutputColumns()}, Body: p.Root}
	both.Candidates = slices.Concat(item.Candidates, p.Candidates)
	both.Estimates = func() map[Node]Estimate {
		estimates := maps.Clone(p.Estimates())
		maps.Copy(estimates, item.Estimates())
		body := estimates[p.Root]
		before := estimates[item.Root].Cost
		estimates[both.Root] = Estimate{Rows: body.Rows, Startup: before + body.Startup, Cost: before + body.Cost, Source: FromInputs}
		return estimates
	}
	return &both
}
