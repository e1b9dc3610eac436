package command

import (
	"context"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/files"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

func comment(ctx context.Context, s *Context, node *pg.CommentStmt) (string, error) {
	parts := node.Object.GetList().GetItems()
	onColumn := node.Objtype == pg.ObjectType_OBJECT_COLUMN
	switch {
	case node.Objtype == pg.ObjectType_OBJECT_SCHEMA:
		return "", s.Tx.SetSchemaProperty(ctx, syntax.ConstantText(node.Object), catalog.Comment, node.Comment)
	case onColumn:
		parts = parts[:len(parts)-1]
	case !isRelationKind(node.Objtype):
		return "", pgerr.Unsupported("COMMENT ON %s", strings.ToUpper(kindName(node.Objtype)))
	}
	name, err := syntax.ListedName(parts)
	if err != nil {
		return "", err
	}
	relation, err := s.Relation(ctx, name)
	if err != nil {
		return "", err
	}
	var column catalog.Column
	if onColumn {
		if column, err = catalog.FindColumn(relation, syntax.ConstantText(node.Object.GetList().Items[len(parts)])); err != nil {
			return "", err
		}
		column.Doc = node.Comment
	} else if err := checkKind(relation, node.Objtype); err != nil {
		return "", err
	}
	change := catalog.Alteration{Set: map[string]string{catalog.Comment: node.Comment}}
	switch relation.(type) {
	case *catalog.View, *files.Table:
		change = catalog.Alteration{Describe: &catalog.Description{Column: column.Name, Property: catalog.Comment, Text: node.Comment}}
	default:
		if onColumn {
			change = catalog.Alteration{Change: &column}
		}
	}
	return "", s.Tx.Alter(ctx, relation.Name(), change)
}
