package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/sketch"
)

// distinctWithin binds approx_distinct(x, e). It counts exactly if e is less than the estimate's standard error.
func (b *Binder) distinctWithin(n *pg.FuncCall, at *site) expr.Expr {
	value, _ := b.constant(b.expr(n.Args[1], at), types.Float8)
	allowed, _ := value.(float64)
	if !(allowed > 0) {
		panic(errorAt(location(n.Args[1]), pgerr.InvalidParameterValue, "the standard error of approx_distinct must be a positive constant"))
	}
	call := proto.CloneOf(n)
	call.Args = call.Args[:1]
	if allowed < sketch.StandardError {
		call.Funcname = []*pg.Node{pg.MakeStrNode("count")}
		call.AggDistinct = true
	}
	return b.call(call, at)
}

// firstBy binds the form of max_by and min_by that gives an array.
//
//	max_by(x, key, n)   ⇒   (array_agg(x ORDER BY key DESC, x) FILTER (WHERE key IS NOT NULL))[:n]
func (b *Binder) firstBy(n *pg.FuncCall, name string, at *site) expr.Expr {
	if n.Over != nil || n.AggDistinct {
		panic(unsupported(n.Location, "%s with a count, and with OVER or DISTINCT,", name))
	}
	value := n.Args[0]
	key := n.Args[1]
	direction := pg.SortByDir_SORTBY_ASC
	if name == "max_by" {
		direction = pg.SortByDir_SORTBY_DESC
	}
	null := &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true, Location: nowhere}}}
	filter := operatorNode(pg.A_Expr_Kind_AEXPR_DISTINCT, "=", key, null)
	if n.AggFilter != nil {
		filter = pg.MakeBoolExprNode(pg.BoolExprType_AND_EXPR, []*pg.Node{n.AggFilter, filter}, nowhere)
	}
	all := b.call(&pg.FuncCall{
		Funcname: []*pg.Node{pg.MakeStrNode("array_agg")}, Args: []*pg.Node{value}, AggFilter: filter, Location: n.Location,
		AggOrder: []*pg.Node{
			pg.MakeSortByNode(key, direction, pg.SortByNulls_SORTBY_NULLS_DEFAULT, nowhere),
			pg.MakeSortByNode(value, pg.SortByDir_SORTBY_ASC, pg.SortByNulls_SORTBY_NULLS_DEFAULT, nowhere),
		},
	}, at)
	first := &pg.Node{Node: &pg.Node_AIndices{AIndices: &pg.A_Indices{IsSlice: true, Uidx: n.Args[2]}}}
	return b.subscript(all, []*pg.Node{first}, n.Location, at)
}
