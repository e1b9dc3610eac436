package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/files"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/sqlparse"
)

// kindOf returns the word that statements use for a relation.
func kindOf(relation catalog.Relation) pg.ObjectType {
	if _, isForeign := relation.(*files.Table); isForeign {
		return pg.ObjectType_OBJECT_FOREIGN_TABLE
	}
	if view, isView := relation.(*catalog.View); isView && view.Sequence != nil {
		return pg.ObjectType_OBJECT_SEQUENCE
	}
	if _, isView := relation.(*catalog.View); isView {
		return pg.ObjectType_OBJECT_VIEW
	}
	if reflection.Is(relation) {
		return pg.ObjectType_OBJECT_MATVIEW
	}
	return pg.ObjectType_OBJECT_TABLE
}

func kindName(kind pg.ObjectType) string { return strings.ToLower(sqlparse.ObjectName(kind)) }

func isRelationKind(kind pg.ObjectType) bool {
	switch kind {
	case pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_MATVIEW, pg.ObjectType_OBJECT_FOREIGN_TABLE,
		pg.ObjectType_OBJECT_SEQUENCE:
		return true
	}
	return false
}

func checkKind(relation catalog.Relation, kind pg.ObjectType) *pgerr.Error {
	if kindOf(relation) == kind {
		return nil
	}
	return pgerr.New(pgerr.WrongObjectType, `"%s" is not a %s`, relation.Name().Relation, kindName(kind))
}

func drop(ctx context.Context, s *Context, node *pg.DropStmt) (string, error) {
	kind := node.RemoveType
	cascade := node.Behavior == pg.DropBehavior_DROP_CASCADE
	tag := "DROP " + strings.ToUpper(kindName(kind))
	switch {
	case kind == pg.ObjectType_OBJECT_SCHEMA:
		return tag, dropSchemas(ctx, s, node, cascade)
	case kind == pg.ObjectType_OBJECT_INDEX:
		return tag, dropIndexes(ctx, s, node, cascade)
	case kind == pg.ObjectType_OBJECT_FUNCTION || kind == pg.ObjectType_OBJECT_ROUTINE:
		return tag, dropFunctions(ctx, s, node, cascade)
	case !isRelationKind(kind):
		return "", pgerr.Unsupported("%s", tag)
	}
	var (
		relations []catalog.Relation
		dropped   []acl.Object
	)
	for _, object := range node.Objects {
		name, err := syntax.ListedName(object.GetList().GetItems())
		if err != nil {
			return "", err
		}
		relation, err := s.Lookup(ctx, syntax.NameOf(name), nil)
		if pgerr.Is(err, pgerr.UndefinedFile) || pgerr.Is(err, pgerr.DataCorrupted) {
			return "", pgerr.From(err).WithHint("Restore the file, or remove the table's entry from its catalog.")
		}
		switch {
		case err != nil:
			return "", err
		case relation == nil && node.MissingOk:
			s.Notice(`%s "%s" does not exist, skipping`, kindName(kind), name.Relname)
		case relation == nil:
			return "", pgerr.New(pgerr.UndefinedTable, `%s "%s" does not exist`, kindName(kind), name.Relname)
		case kindOf(relation) != kind:
			actual := kindName(kindOf(relation))
			return "", checkKind(relation, kind).WithHint("Use DROP %s to remove a %s.", strings.ToUpper(actual), actual)
		default:
			if err := s.Rights.CheckDrop(acl.OfRelation(relation)); err != nil {
				return "", err
			}
			relations = append(relations, relation)
			dropped = append(dropped, acl.OfRelation(relation))
		}
	}
	if cascade && !s.Rights.IsAdmin() {
		s.Rights.AllowCascade(dropped)
	}
	return tag, dropRelations(ctx, s, relations, cascade)
}

func dropIndexes(ctx context.Context, s *Context, node *pg.DropStmt, cascade bool) error {
	for _, object := range node.Objects {
		name, err := syntax.ListedName(object.GetList().GetItems())
		if err == nil {
			err = s.Constraints.DropIndex(ctx, name, cascade)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dropRelations drops relations, and with cascade the views and Reflections that depend on
// them. A Reflection does not hold its sources back: it goes stale.
func dropRelations(ctx context.Context, s *Context, relations []catalog.Relation, cascade bool) error {
	for i := 0; i < len(relations); i++ {
		relation := relations[i]
		if slices.ContainsFunc(relations[:i], func(r catalog.Relation) bool { return catalog.SameRelation(r, relation) }) {
			continue
		}
		dependents, err := s.Dependents.Find(ctx, s.System, relation.Name())
		if err != nil {
			return err
		}
		for _, view := range dependents {
			if slices.ContainsFunc(relations, func(r catalog.Relation) bool { return catalog.SameRelation(r, view) }) {
				continue
			}
			kind := kindName(kindOf(relation))
			if !cascade || !s.Rights.MayCascadeTo(view.ViewName.Schema) {
				return errDependent(s, "drop "+kind+" "+relation.Name().Relation, view.ViewName, kind+" "+relation.Name().String()).
					WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
			}
			s.Notice("drop cascades to view %s", view.ViewName)
			relations = append(relations, view)
		}
		if cascade {
			reflections, err := s.Reflections.CascadesTo(ctx, relation.Name())
			if err != nil {
				return err
			}
			for _, r := range reflections {
				relations = append(relations, r.Table)
			}
		}
		if err := s.Constraints.ReleaseTable(ctx, relation.Name(), relations, cascade); err != nil {
			return err
		}
		if err := s.Tx.Drop(ctx, relation.Name()); err != nil {
			return err
		}
	}
	return nil
}

func dropSchemas(ctx context.Context, s *Context, node *pg.DropStmt, cascade bool) error {
	for _, object := range node.Objects {
		schema := syntax.ConstantText(object)
		s.Rights.Renew() // What the last schema allowed ends here.
		exists, err := s.Tx.HasSchema(ctx, schema)
		if err != nil {
			return err
		}
		if !exists && node.MissingOk {
			s.Notice(`schema "%s" does not exist, skipping`, schema)
			continue
		}
		if exists {
			if err := s.Rights.CheckAlter(acl.OfSchema(schema)); err != nil {
				return err
			}
			if cascade && !s.Rights.IsAdmin() {
				s.Rights.AllowCascade([]acl.Object{acl.OfSchema(schema)})
			}
			if err := dropFunctionsIn(ctx, s, schema, cascade); err != nil {
				return err
			}
		}
		if cascade && exists {
			relations, err := relationsIn(ctx, s, schema)
			if err == nil {
				err = dropRelations(ctx, s, relations, true)
			}
			if err != nil {
				return err
			}
		}
		if err := s.Tx.DropSchema(ctx, schema); err != nil {
			return err
		}
	}
	return nil
}

func relationsIn(ctx context.Context, s *Context, schema string) (relations []catalog.Relation, err error) {
	listings, err := s.Tx.Relations(ctx, schema)
	for _, listing := range listings {
		relation, err := s.Tx.Lookup(ctx, catalog.Name{Schema: schema, Relation: listing.Name})
		if err != nil {
			return nil, err
		}
		if relation != nil {
			relations = append(relations, relation)
		}
	}
	return relations, err
}
