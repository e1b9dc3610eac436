package syntax

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/types"
)

// TargetDatabase returns the database that a statement writes before the name of the relation that it creates or changes,
// or of the first of them. It is empty if the statement has no such name.
func TargetDatabase(node *pg.Node) string {
	if node == nil {
		return ""
	}
	switch n := StatementOf(node).(type) {
	case *pg.ExplainStmt:
		return TargetDatabase(n.Query)
	case *pg.SelectStmt:
		for _, item := range n.WithClause.GetCtes() {
			if database := TargetDatabase(item.GetCommonTableExpr().Ctequery); database != "" {
				return database
			}
		}
	case *pg.CallStmt:
		// The gateway's procedures take a table's name first, as text.
		if arguments := n.Funccall.Args; len(arguments) > 0 {
			if words, _ := types.SplitIdentifiers(ConstantText(arguments[0]), '.'); len(words) == 3 {
				return words[0]
			}
		}
	case *pg.CopyStmt:
		return n.Relation.GetCatalogname() + TargetDatabase(n.Query)
	case *pg.CreateTableAsStmt:
		return n.Into.Rel.Catalogname
	case *pg.CreateForeignTableStmt:
		return n.BaseStmt.Relation.Catalogname
	case *pg.ViewStmt:
		return n.View.Catalogname
	case *pg.CreateFunctionStmt:
		return databaseIn(pg.MakeListNode(n.Funcname), 3)
	case interface{ GetSequence() *pg.RangeVar }:
		return n.GetSequence().GetCatalogname()
	case *pg.TruncateStmt:
		return n.Relations[0].GetRangeVar().GetCatalogname()
	case *pg.LockStmt:
		return n.Relations[0].GetRangeVar().GetCatalogname()
	case *pg.GrantStmt:
		return n.Objects[0].GetRangeVar().GetCatalogname()
	case *pg.VacuumStmt:
		if len(n.Rels) > 0 {
			return n.Rels[0].GetVacuumRelation().GetRelation().GetCatalogname()
		}
	case *pg.DropStmt:
		return databaseIn(n.Objects[0], 3)
	case *pg.CommentStmt:
		if n.Objtype == pg.ObjectType_OBJECT_COLUMN || n.Objtype == pg.ObjectType_OBJECT_TABCONSTRAINT {
			return databaseIn(n.Object, 4)
		}
		return databaseIn(n.Object, 3)
	case interface{ GetRelation() *pg.RangeVar }:
		return n.GetRelation().GetCatalogname()
	}
	return ""
}

// databaseIn returns the first word of a dotted name that has all its parts.
func databaseIn(name *pg.Node, parts int) string {
	if words := name.GetList().GetItems(); len(words) == parts {
		return ConstantText(words[0])
	}
	return ""
}
