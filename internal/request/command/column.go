package command

import (
	"context"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/pgcatalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/internal/request/views"
)

var serialTypes = map[string]types.Type{
	"smallserial": types.Int2,
	"serial2":     types.Int2,
	"serial":      types.Int4,
	"serial4":     types.Int4,
	"bigserial":   types.Int8,
	"serial8":     types.Int8,
}

// columnOf describes a new column.
func columnOf(ctx context.Context, s *Context, node *pg.ColumnDef) (column catalog.Column, err error) {
	column.Name = node.Colname
	if t, isSerial := serialTypes[strings.Join(syntax.Texts(node.TypeName.GetNames()), ".")]; isSerial {
		if node.TypeName.ArrayBounds != nil {
			return column, pgerr.Unsupported("an array of serial").At(node.TypeName.Location)
		}
		column.Type = t
		err = giveSequence(&column, "", nil)
	} else {
		column.Type, err = binder.ColumnType(node)
	}
	for _, item := range node.Constraints {
		c := item.GetConstraint()
		switch {
		case err != nil:
			return column, err
		case c.Contype == pg.ConstrType_CONSTR_NOTNULL:
			column.NotNull = true
		case c.Contype != pg.ConstrType_CONSTR_DEFAULT && c.Contype != pg.ConstrType_CONSTR_IDENTITY:
		case column.HasDefault():
			err = pgerr.New(pgerr.SyntaxError, `multiple default values specified for column "%s"`, column.Name).At(c.Location)
		case c.Contype == pg.ConstrType_CONSTR_DEFAULT:
			err = setDefault(ctx, s, &column, c.RawExpr)
		default:
			err = giveSequence(&column, c.GeneratedWhen, c.Options)
		}
	}
	return column, err
}

// giveSequence makes a column serial, or an identity column.
func giveSequence(column *catalog.Column, identity string, options []*pg.Node) error {
	if !column.Type.IsInteger() {
		return pgerr.New(pgerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
	}
	sequence, err := newSequence(column.Type, options)
	column.Computed = &catalog.ComputedDefault{Sequence: sequence, Identity: identity}
	column.NotNull = true
	return err
}

// setDefault gives a column the default that an expression describes, or none for nil.
func setDefault(ctx context.Context, s *Context, column *catalog.Column, node *pg.Node) error {
	column.Default = nil
	column.Computed = nil
	column.BadDefault = nil
	if node == nil {
		return nil
	}
	e, err := query.StoredBinder(ctx, s.Context).Scalar(node, column.Type, "DEFAULT")
	if err != nil {
		return err
	}
	if !expr.Contains(e, mayChange) {
		value, err := eval.Constant(e, s.Context)
		if value != nil && err == nil {
			column.Default, err = types.ApplyMod(column.Type, value, false)
		}
		return err
	}
	text, err := views.StoreExpression(query.StoredBinder(ctx, s.Context), s.Context, node)
	column.Computed = &catalog.ComputedDefault{SQL: text}
	return err
}

func mayChange(e expr.Expr) bool {
	call, isCall := e.(*expr.Call)
	return isCall && call.Function.Volatility != function.Immutable && !call.Function.IsCast
}

// The parser's bits for INCLUDING DEFAULTS and INCLUDING IDENTITY.
const likeDefaults, likeIdentity = 1 << 3, 1 << 5

// columnLike describes the column that LIKE makes of another.
func columnLike(model catalog.Column, options uint32) (catalog.Column, error) {
	column := catalog.Column{Name: model.Name, Type: model.Type, NotNull: model.NotNull}
	sequence := model.OwnSequence()
	switch {
	case model.Identity() != "":
		if options&likeIdentity != 0 {
			column.Computed = &catalog.ComputedDefault{Sequence: restarted(*sequence), Identity: model.Identity()}
		}
	case options&likeDefaults == 0:
	case sequence != nil:
		column.Computed = &catalog.ComputedDefault{SQL: pgcatalog.NextValueSQL(sequence, true)}
	default:
		column.Default, column.Computed = model.Default, model.Computed
		return column, model.BadDefault
	}
	return column, nil
}
