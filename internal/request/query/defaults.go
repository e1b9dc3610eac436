package query

import (
	"context"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// Defaults computes the defaults of the columns that a loader's rows lack. It is for one goroutine.
type Defaults struct {
	ctx       context.Context
	statement *statement.Context
	programs  map[*catalog.ComputedDefault]*eval.Program
}

// NewDefaults returns those of a statement.
func NewDefaults(ctx context.Context, s *statement.Context) *Defaults {
	return &Defaults{ctx: ctx, statement: s, programs: map[*catalog.ComputedDefault]*eval.Program{}}
}

// Fill gives a vector so many values of a column whose default is Computed.
func (d *Defaults) Fill(values *vector.Vector, column catalog.Column, rows int) error {
	program := d.programs[column.Computed]
	if program == nil {
		e, err := StoredBinder(d.ctx, d.statement).Default(column)
		if err != nil {
			return err
		}
		program = eval.Compile(e, nil, d.statement)
		d.programs[column.Computed] = program
	}
	computed, err := program.Eval(&vector.Batch{Len: rows}, nil)
	if err != nil {
		return err
	}
	*values = *vector.New(column.Type)
	values.Append(computed, nil)
	return nil
}
