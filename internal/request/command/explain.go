package command

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/planning/explain"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// ExplainOptions are those of an EXPLAIN statement.
type ExplainOptions struct {
	Analyze bool

	isJSON                          bool
	verbose, costs, timing, summary bool
}

// ReadExplainOptions reads what stands between EXPLAIN and its statement.
func ReadExplainOptions(nodes []*pg.Node) (ExplainOptions, error) {
	var options ExplainOptions
	given := map[string]bool{"costs": true, "timing": true}
	for _, node := range nodes {
		option := node.GetDefElem()
		value := syntax.ConstantText(option.Arg)
		switch option.Defname {
		case "format":
			if value == "xml" || value == "yaml" {
				return options, pgerr.Unsupported("EXPLAIN in the format %s", value).At(option.Location)
			}
			if value != "json" && value != "text" {
				return options, pgerr.New(pgerr.InvalidParameterValue, `unrecognized value for EXPLAIN option "format": "%s"`, value).
					At(option.Location)
			}
			options.isJSON = value == "json"
		case "analyze", "verbose", "costs", "timing", "summary", "buffers", "settings", "wal", "memory":
			on, valid := types.ParseBool(value)
			if !valid && option.Arg != nil {
				return options, pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value", option.Defname)
			}
			given[option.Defname] = on || option.Arg == nil
		case "generic_plan", "serialize":
			return options, pgerr.Unsupported("the EXPLAIN option %s", option.Defname).At(option.Location)
		default:
			return options, pgerr.New(pgerr.SyntaxError, `unrecognized EXPLAIN option "%s"`, option.Defname).At(option.Location)
		}
	}
	options.Analyze = given["analyze"]
	options.verbose = given["verbose"]
	options.costs = given["costs"]
	options.timing = given["timing"]
	summary, isGiven := given["summary"]
	options.summary = summary || !isGiven && (options.Analyze || options.isJSON)
	return options, nil
}

// Columns describes the result of EXPLAIN.
func (o ExplainOptions) Columns() []rowformat.Column {
	columns := rowformat.TextColumns([]string{"QUERY PLAN"})
	if o.isJSON {
		columns[0].Type = types.JSON
	}
	return columns
}

// Rows returns the result of EXPLAIN.
func (o ExplainOptions) Rows(report explain.Report) (rows [][]any, _ error) {
	report.Verbose = o.verbose
	report.Costs = o.costs
	report.Timing = o.timing
	report.Summary = o.summary
	if o.isJSON {
		text, err := report.JSON()
		return [][]any{{string(text)}}, err
	}
	for _, line := range report.Text() {
		rows = append(rows, []any{line})
	}
	return rows, nil
}

// Plan plans a statement that EXPLAIN takes, and changes nothing. For CREATE TABLE AS it plans only the query.
func Plan(ctx context.Context, s *Context, node *pg.Node) (*plan.Plan, error) {
	b := query.Binder(ctx, s.Context)
	if Modifies(node) {
		steps, err := bindSteps(ctx, s, b, node, nil)
		if err != nil {
			return nil, err
		}
		planned, err := planSteps(ctx, s, steps)
		if err != nil {
			return nil, err
		}
		return wholePlan(planned), nil
	}
	switch n := syntax.StatementOf(node).(type) {
	case *pg.SelectStmt:
		bound, err := b.Query(n)
		if err != nil {
			return nil, err
		}
		return s.Queries.Plan(ctx, bound)
	case *pg.CreateTableAsStmt:
		return Plan(ctx, s, n.Query)
	case *pg.DeclareCursorStmt:
		return Plan(ctx, s, n.Query)
	}
	return nil, pgerr.Unsupported("EXPLAIN of this statement")
}
