package engine

import (
	"context"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/binder"
	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/explain"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

// explain gives the rows of an EXPLAIN statement.
func (s *Session) explain(ctx context.Context, r *request, node *pg.ExplainStmt) ([]string, error) {
	options, err := explainOptions(node.Options)
	if err != nil {
		return nil, err
	}
	if options["analyze"] && selectInto(node.Query).GetSelectStmt() == nil {
		return nil, pgerr.Unsupported("EXPLAIN ANALYZE of a statement other than a query").WithHint("Explain the query inside it.")
	}
	started := time.Now()
	p, err := s.bindRows(ctx, s.binder(ctx, r), node.Query)
	if err == nil {
		p, err = s.planQuery(ctx, p)
	}
	report, planning := explain.Report{Plan: p}, time.Since(started)
	if err == nil && options["analyze"] {
		report, err = s.runProfiled(ctx, s.current.env, p, func(*vector.Batch) error { return nil })
	}
	if err != nil {
		return nil, err
	}
	report.Planning, report.Costs, report.Timing = planning, options["costs"], options["timing"]
	if report.Summary, report.Verbose = options["summary"], options["verbose"]; !options["json"] {
		return report.Text(), nil
	}
	text, err := report.JSON()
	return []string{string(text)}, err
}

// explainOptions returns each option's value, with "json" for the format.
func explainOptions(nodes []*pg.Node) (map[string]bool, error) {
	options := map[string]bool{"costs": true, "timing": true}
	for _, node := range nodes {
		option := node.GetDefElem()
		switch value := constantText(option.Arg); option.Defname {
		case "format":
			if options["json"] = value == "json"; value == "xml" || value == "yaml" {
				return nil, pgerr.Unsupported("EXPLAIN in the format %s", value).At(option.Location)
			} else if value != "json" && value != "text" {
				return nil, pgerr.New(pgerr.InvalidParameterValue, `unrecognized value for EXPLAIN option "format": "%s"`, value).At(option.Location)
			}
		case "analyze", "verbose", "costs", "timing", "summary", "buffers", "settings", "wal", "memory":
			on, valid := types.ParseBool(value)
			if options[option.Defname] = on || option.Arg == nil; !valid && option.Arg != nil {
				return nil, pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value", option.Defname)
			}
		case "generic_plan", "serialize":
			return nil, pgerr.Unsupported("the EXPLAIN option %s", option.Defname).At(option.Location)
		default:
			return nil, pgerr.New(pgerr.SyntaxError, `unrecognized EXPLAIN option "%s"`, option.Defname).At(option.Location)
		}
	}
	if _, given := options["summary"]; !given {
		options["summary"] = options["analyze"] || options["json"]
	}
	return options, nil
}

// bindRows binds a query, or the query that finds the rows that a statement would write.
func (s *Session) bindRows(ctx context.Context, b *binder.Binder, node *pg.Node) (*plan.Plan, error) {
	target := func(name *pg.RangeVar, bind func(catalog.Table) (*plan.Plan, error)) (*plan.Plan, error) {
		relation, err := s.relation(ctx, name)
		if table, ok := relation.(catalog.Table); ok {
			return bind(table)
		} else if err == nil {
			err = pgerr.Unsupported(`changing the rows of view "%s"`, name.Relname)
		}
		return nil, err
	}
	switch n := statementOf(node).(type) {
	case *pg.SelectStmt:
		return b.Query(n)
	case *pg.CreateTableAsStmt:
		return s.bindRows(ctx, b, n.Query)
	case *pg.DeclareCursorStmt:
		return s.bindRows(ctx, b, n.Query)
	case *pg.InsertStmt:
		return target(n.Relation, func(t catalog.Table) (*plan.Plan, error) { return b.Insert(n, t) })
	case *pg.UpdateStmt:
		return target(n.Relation, func(t catalog.Table) (*plan.Plan, error) { return b.Update(n, t) })
	case *pg.DeleteStmt:
		return target(n.Relation, func(t catalog.Table) (*plan.Plan, error) { return b.Delete(n, t) })
	}
	return nil, pgerr.Unsupported("EXPLAIN of this statement")
}
