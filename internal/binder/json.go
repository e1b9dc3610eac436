package binder

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/function"
	"github.com/pggateway/pggateway/internal/types"
)

func textConst(s string) expr.Expr { return &expr.Const{Value: s, T: types.Text} }

func (b *Binder) isJSON(n *pg.JsonIsPredicate, at *site) expr.Expr {
	if n.UniqueKeys {
		panic(unsupported(n.Location, "WITH UNIQUE KEYS"))
	}
	kind := strings.ToLower(strings.TrimPrefix(n.ItemType.String(), "JS_TYPE_"))
	text := b.cast(b.expr(n.Expr, at), types.Text, function.Explicit, n.Location)
	return &expr.Call{Function: function.IsJSON, Args: []expr.Expr{text, textConst(kind)}, T: types.Bool}
}
