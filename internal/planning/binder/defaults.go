package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Default binds the value that a column takes when a write gives it none.
func (b *Binder) Default(column catalog.Column) (expr.Expr, error) {
	return catch(func() expr.Expr { return b.defaultOf(column) })
}

func (b *Binder) defaultOf(column catalog.Column) expr.Expr {
	check(column.BadDefault, nowhere)
	if column.Computed == nil {
		return &expr.Const{Value: column.Default, T: column.Type}
	}
	if sequence := column.Computed.Sequence; sequence != nil {
		return b.cast(&expr.Call{Function: nextOf(sequence), T: types.Int8}, column.Type, function.Assignment, nowhere)
	}
	stored := &catalog.View{SQL: "SELECT " + column.Computed.SQL, DefaultSchema: "pg_catalog"}
	return within(b, stored, `the default of column "`+column.Name+`"`, nowhere, func(query *pg.SelectStmt) expr.Expr {
		at := &site{scope: newLevel(nil), clause: "DEFAULT expressions"}
		return b.require(b.expr(query.TargetList[0].GetResTarget().GetVal(), at), column.Type, "DEFAULT", nowhere)
	})
}

// nextOf is nextval for one sequence.
func nextOf(sequence *catalog.Sequence) *function.Function {
	kernel := func(call *function.Call, _ []*vector.Vector, out *vector.Vector) error {
		return call.Env.(catalog.Sequences).NextValues(sequence, out.Ints[:out.Len])
	}
	return &function.Function{Name: "nextval", Result: types.Int8, Volatility: function.Volatile, Kernel: kernel}
}

// overridden lets an INSERT that has an OVERRIDING clause give values to identity columns.
func overridden(targets []catalog.Column, override pg.OverridingKind) []catalog.Column {
	for i, column := range targets {
		if column.Identity() == "a" && override > pg.OverridingKind_OVERRIDING_NOT_SET {
			targets[i].Computed = &catalog.ComputedDefault{Sequence: column.Computed.Sequence, Identity: "d"}
		}
	}
	return targets
}

func errGeneratedAlways(format string, column catalog.Column) *pgerr.Error {
	return pgerr.New(pgerr.GeneratedAlways, format, column.Name).
		WithDetail(`Column "%s" is an identity column defined as GENERATED ALWAYS.`, column.Name)
}

// checkInsertable comes before a column is given anything but its default.
func checkInsertable(column catalog.Column) {
	if column.Identity() == "a" {
		err := errGeneratedAlways(`cannot insert a non-DEFAULT value into column "%s"`, column)
		check(err.WithHint("Use OVERRIDING SYSTEM VALUE to override."), nowhere)
	}
}

func checkUpdatable(column catalog.Column, target *pg.ResTarget) {
	if column.Identity() == "a" && target.Val.GetSetToDefault() == nil && target.Val.GetMultiAssignRef() == nil {
		check(errGeneratedAlways(`column "%s" can only be updated to DEFAULT`, column), nowhere)
	}
}
