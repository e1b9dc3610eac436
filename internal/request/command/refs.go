package command

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

func createTag(ctx context.Context, s *Context, arguments []string) error {
	return changeRef(ctx, s, arguments[0], catalog.RefChange{Action: catalog.CreateTag, Ref: arguments[1], To: arguments[2]})
}

func createBranch(ctx context.Context, s *Context, arguments []string) error {
	return changeRef(ctx, s, arguments[0], catalog.RefChange{Action: catalog.CreateBranch, Ref: arguments[1], To: arguments[2]})
}

func fastForward(ctx context.Context, s *Context, arguments []string) error {
	return changeRef(ctx, s, arguments[0], catalog.RefChange{Action: catalog.FastForward, Ref: arguments[1], To: arguments[2]})
}

func rollBack(ctx context.Context, s *Context, arguments []string) error {
	return changeRef(ctx, s, arguments[0], catalog.RefChange{Action: catalog.Rollback, Ref: catalog.MainBranch, To: arguments[1]})
}

func dropRef(ctx context.Context, s *Context, arguments []string) error {
	return changeRef(ctx, s, arguments[0], catalog.RefChange{Action: catalog.DropRef, Ref: arguments[1]})
}

// changeRef changes a ref of the table that some text names. A rollback may name a branch, as table@branch.
func changeRef(ctx context.Context, s *Context, text string, change catalog.RefChange) error {
	name, err := binder.ParseTableName(text)
	if err != nil {
		return err
	}
	found, err := s.Table(
		ctx,
		&pg.RangeVar{Catalogname: name.Database, Schemaname: name.Schema, Relname: name.Relation, Location: syntax.Nowhere},
	)
	if err != nil {
		return err
	}
	table, ok := found.(catalog.Versioned)
	switch {
	case !ok:
		return pgerr.New(pgerr.WrongObjectType, `"%s" is not an Iceberg table`, name.Relation)
	case change.Action == catalog.Rollback && table.Info().Branch != "":
		change.Ref = table.Info().Branch
		return s.Tx.ChangeRef(ctx, table.Info().BranchOf, change)
	case change.To == catalog.MainBranch && table.Info().SnapshotID == 0:
		// A ref names a snapshot, and a table that has never had a row has none yet.
		if err := s.WriteNothing(ctx, table.Name(), catalog.WriteOptions{Summary: map[string]string{}}); err != nil {
			return err
		}
	}
	return s.Tx.ChangeRef(ctx, table.Name(), change)
}

// writtenTable finds the table whose rows a statement changes. table@main is the table itself.
func writtenTable(ctx context.Context, s *Context, name *pg.RangeVar) (catalog.Table, error) {
	table, err := s.Table(ctx, name)
	if stored, ok := table.(catalog.Stored); ok && stored.Info().Branch == catalog.MainBranch {
		return s.Table(ctx, syntax.Relation(stored.Info().BranchOf))
	}
	return table, err
}
