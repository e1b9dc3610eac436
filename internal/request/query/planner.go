package query

import (
	"context"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/pgcatalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// BinderOptions returns what a binder needs for a statement's own text.
func BinderOptions(ctx context.Context, s *statement.Context) binder.Options {
	return binder.Options{
		Env:         s,
		ParamTypes:  s.Parameters.Types,
		ParamValues: s.Parameters.Values,
		Neighbors:   func(schema string) []catalog.Name { return s.Neighbors(ctx, schema) },
		Permit:      func(needs []*plan.Need) error { return Permit(ctx, s, needs) },
		Lookup: func(name catalog.Name, view *catalog.View) (catalog.Relation, error) {
			s.PreloadOwnText(ctx)
			relation, err := s.Reach(ctx, name, view)
			if found, isView := relation.(*catalog.View); isView {
				s.PreloadSources(ctx, found)
			}
			if err == nil {
				err = reflection.CheckPopulated(relation)
			}
			if err != nil {
				return nil, err
			}
			return reflection.AsResult(relation)
		},
	}
}

// Binder returns a binder that knows the statement's parameters.
func Binder(ctx context.Context, s *statement.Context) *binder.Binder {
	return binder.New(BinderOptions(ctx, s))
}

// StoredBinder returns a binder for a query that is or will be stored, and so can have no parameters.
// It needs no privilege on the tables, and its plan must not be run.
func StoredBinder(ctx context.Context, s *statement.Context) *binder.Binder {
	options := BinderOptions(ctx, s)
	options.ParamTypes = nil
	options.ParamValues = nil
	options.Permit = nil
	return binder.New(options)
}

// Planner plans and runs the queries of one statement.
type Planner struct {
	Statement   *statement.Context
	Reflections *reflection.Store
}

// Plan optimizes a bound query.
func (p Planner) Plan(ctx context.Context, bound *plan.Plan) (*plan.Plan, error) {
	if err := p.Statement.Use(ctx, bound.Reads); err != nil {
		return nil, err
	}
	return p.Statement.Optimize(ctx, bound, p.Reflections.CandidatesFor(ctx, bound))
}

// Run executes the statement's plan.
func (p Planner) Run(ctx context.Context, planned *plan.Plan, emit statement.Emit) error {
	p.Reflections.CountHits(planned)
	return p.Statement.Run(ctx, planned, emit)
}

// Columns describes a plan's result to a client.
func Columns(s *statement.Context, p *plan.Plan) []rowformat.Column {
	columns := make([]rowformat.Column, len(p.Outputs))
	for i, output := range p.Outputs {
		columns[i] = rowformat.Column{Name: output.Name, Type: output.Column.T, Scale: KnownScale(p, output.Column)}
		relation := output.Relation
		// An OID means something only in the connection's database.
		if relation != nil && !relation.Columns()[output.Index].Hidden && relation.Name().In(s.Connected).Database == s.Connected {
			columns[i].Table = pgcatalog.RelationOID(relation.Name())
			columns[i].Number = int16(output.Index + 1)
		}
	}
	return columns
}

// KnownScale returns the scale of an output that is a numeric of no declared one, if that is known before
// the query runs and leaves a decimal room for whole digits.
func KnownScale(p *plan.Plan, output *expr.Column) *int {
	if !output.T.Equal(types.Numeric) {
		return nil
	}
	if scale := plan.WidestScale(p.Root, output); scale >= 0 && scale < types.MaxInt128Digits {
		return &scale
	}
	return nil
}
