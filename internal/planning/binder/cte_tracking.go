package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// tracked is a column that SEARCH or CYCLE adds to a recursive query.
type tracked struct {
	name string
	// first is its value in the rows of the first term. next is its value in each later row, and reads
	// the tracked columns of the row that it came from through previous.
	first, next *pg.Node
}

func previousName(name string) string { return "previous " + name }

func previous(name string) *pg.Node { return columnNode(previousName(name)) }

func columnNode(name string) *pg.Node {
	return pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(name)}, nowhere)
}

// rowNode returns ROW(leading..., columns...).
func rowNode(columns []*pg.Node, leading ...*pg.Node) *pg.Node {
	row := &pg.RowExpr{Args: leading, RowFormat: pg.CoercionForm_COERCE_EXPLICIT_CALL, Location: nowhere}
	for _, name := range names(columns) {
		row.Args = append(row.Args, columnNode(name))
	}
	return &pg.Node{Node: &pg.Node_RowExpr{RowExpr: row}}
}

func operatorNode(kind pg.A_Expr_Kind, symbol string, left, right *pg.Node) *pg.Node {
	return pg.MakeAExprNode(kind, []*pg.Node{pg.MakeStrNode(symbol)}, left, right, nowhere)
}

// trackPath starts as ARRAY[ROW(keys)], and goes on as previous || ROW(keys).
func trackPath(name string, keys []*pg.Node) tracked {
	array := &pg.A_ArrayExpr{Elements: []*pg.Node{rowNode(keys)}, Location: nowhere}
	return tracked{
		name:  name,
		first: &pg.Node{Node: &pg.Node_AArrayExpr{AArrayExpr: array}},
		next:  operatorNode(pg.A_Expr_Kind_AEXPR_OP, "||", previous(name), rowNode(keys)),
	}
}

// trackDepth starts as ROW(0::int8, keys), and goes on as ROW((previous).f1 + 1, keys).
func trackDepth(name string, keys []*pg.Node) tracked {
	bigint := &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode("int8")}, Typemod: -1, Location: nowhere}
	cast := &pg.TypeCast{Arg: pg.MakeAConstIntNode(0, nowhere), TypeName: bigint, Location: nowhere}
	zero := &pg.Node{Node: &pg.Node_TypeCast{TypeCast: cast}}
	field := &pg.A_Indirection{Arg: previous(name), Indirection: []*pg.Node{pg.MakeStrNode("f1")}}
	depth := &pg.Node{Node: &pg.Node_AIndirection{AIndirection: field}}
	deeper := operatorNode(pg.A_Expr_Kind_AEXPR_OP, "+", depth, pg.MakeAConstIntNode(1, nowhere))
	return tracked{name: name, first: rowNode(keys, zero), next: rowNode(keys, deeper)}
}

// trackCycle starts as the default mark, and goes on as the other mark where ROW(keys) = ANY (the previous path).
func trackCycle(cycle *pg.CTECycleClause) tracked {
	mark := func(isCycle *pg.Node) *pg.Node {
		arm := pg.MakeCaseWhenNode(isCycle, cycle.CycleMarkValue, nowhere)
		return &pg.Node{
			Node: &pg.Node_CaseExpr{CaseExpr: &pg.CaseExpr{Args: []*pg.Node{arm}, Defresult: cycle.CycleMarkDefault, Location: nowhere}},
		}
	}
	no := &pg.A_Const{Val: &pg.A_Const_Boolval{Boolval: &pg.Boolean{}}, Location: nowhere}
	return tracked{
		name:  cycle.CycleMarkColumn,
		first: mark(&pg.Node{Node: &pg.Node_AConst{AConst: no}}),
		next:  mark(operatorNode(pg.A_Expr_Kind_AEXPR_OP_ANY, "=", rowNode(cycle.CycleColList), previous(cycle.CyclePathColumn))),
	}
}

// trackedColumns also returns the condition that stops the recursion at a cycle, or nil.
func trackedColumns(n *pg.CommonTableExpr) (columns []tracked, filter *pg.Node) {
	if search := n.SearchClause; search != nil && search.SearchBreadthFirst {
		columns = append(columns, trackDepth(search.SearchSeqColumn, search.SearchColList))
	} else if search != nil {
		columns = append(columns, trackPath(search.SearchSeqColumn, search.SearchColList))
	}
	cycle := n.CycleClause
	if cycle == nil {
		return columns, nil
	}
	columns = append(columns, trackCycle(cycle), trackPath(cycle.CyclePathColumn, cycle.CycleColList))
	return columns, operatorNode(pg.A_Expr_Kind_AEXPR_OP, "<>", previous(cycle.CycleMarkColumn), cycle.CycleMarkValue)
}

// selectFromTerm returns SELECT kept FROM (term) term (columns).
func selectFromTerm(term *pg.SelectStmt, columns, kept []string) *pg.SelectStmt {
	alias := &pg.Alias{Aliasname: "term"}
	for _, name := range columns {
		alias.Colnames = append(alias.Colnames, pg.MakeStrNode(name))
	}
	from := &pg.RangeSubselect{Subquery: &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: term}}, Alias: alias}
	outer := &pg.SelectStmt{
		FromClause:  []*pg.Node{{Node: &pg.Node_RangeSubselect{RangeSubselect: from}}},
		LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
		Op:          pg.SetOperation_SETOP_NONE,
	}
	for _, name := range kept {
		outer.TargetList = append(outer.TargetList, pg.MakeResTargetNodeWithVal(columnNode(name), nowhere))
	}
	return outer
}

// withTracking writes SEARCH and CYCLE out, as PostgreSQL's manual does.
//
//	first UNION step   ⇒   SELECT *, seed FROM (first) UNION SELECT columns, next FROM (step, with the last row's tracking)
func (b *Binder) withTracking(n *pg.CommonTableExpr, statement *pg.SelectStmt) *pg.SelectStmt {
	self := selfReference(statement.GetRarg().GetFromClause(), n.Ctename)
	if statement.Op != pg.SetOperation_SETOP_UNION || self == "" {
		panic(
			errorAt(n.Location, pgerr.SyntaxError, "with a SEARCH or CYCLE clause, the right side of a UNION must have the query itself in FROM"),
		)
	}
	own := names(n.Aliascolnames)
	for _, target := range statement.Larg.TargetList[min(len(own), len(statement.Larg.TargetList)):] {
		own = append(own, b.targetName(target.GetResTarget()))
		if endsInStar(append([]*pg.Node{{}}, target.GetResTarget().Val.GetColumnRef().GetFields()...)) {
			panic(unsupported(n.Location, "SEARCH or CYCLE with * and no list of columns"))
		}
	}
	columns, filter := trackedColumns(n)
	result := proto.CloneOf(statement)
	stepColumns := slices.Clone(own)
	for _, c := range columns {
		stepColumns = append(stepColumns, previousName(c.name))
		reference := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(self), pg.MakeStrNode(c.name)}, nowhere)
		result.Rarg.TargetList = append(result.Rarg.TargetList, pg.MakeResTargetNodeWithVal(reference, nowhere))
	}
	result.Larg = selectFromTerm(result.Larg, own, own)
	result.Rarg = selectFromTerm(result.Rarg, stepColumns, own)
	result.Rarg.WhereClause = filter
	for _, c := range columns {
		result.Larg.TargetList = append(result.Larg.TargetList, pg.MakeResTargetNodeWithNameAndVal(c.name, c.first, nowhere))
		result.Rarg.TargetList = append(result.Rarg.TargetList, pg.MakeResTargetNodeWithVal(c.next, nowhere))
	}
	return result
}

// selfReference returns the alias or name by which the FROM items refer to the CTE, or "" if they do not.
func selfReference(items []*pg.Node, cte string) string {
	for _, item := range items {
		if table := item.GetRangeVar(); table != nil && table.Relname == cte && table.Schemaname == "" {
			if table.Alias != nil {
				return table.Alias.Aliasname
			}
			return cte
		}
		if join := item.GetJoinExpr(); join != nil {
			if name := selfReference([]*pg.Node{join.Larg, join.Rarg}, cte); name != "" {
				return name
			}
		}
	}
	return ""
}
