package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/analysis"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// maintained returns the tables that a statement names, or else all that the user may change.
func maintained(ctx context.Context, s *Context, names []*pg.RangeVar, skips bool) (tables []catalog.Name, err error) {
	for _, name := range names {
		table, err := writtenTable(ctx, s, name)
		if err != nil {
			return nil, err
		}
		// As in PostgreSQL, one that may not be maintained is passed over. The configuration's readers get an error.
		own := s.Rights.Own()
		if skips && !own.ReadsAllOf(table.Name().Schema) && !own.HasAny(acl.OfRelation(table), acl.Maintain) {
			s.Connection.Tell("WARNING", pgerr.New(pgerr.Warning, `permission denied to maintain "%s", skipping it`, name.Relname))
			continue
		}
		tables = append(tables, table.Name())
	}
	if names != nil {
		return tables, s.Rights.Failure()
	}
	schemas, err := s.Tx.Schemas(ctx)
	for _, schema := range schemas {
		listings, err := s.Tx.Relations(ctx, schema)
		if err != nil {
			return nil, err
		}
		for _, listing := range slices.DeleteFunc(listings, func(l catalog.Listing) bool { return l.IsView }) {
			relation, err := s.Tx.Lookup(ctx, catalog.Name{Schema: schema, Relation: listing.Name})
			// A Reflection may be closed to a user who can write to its schema.
			if err != nil && !pgerr.Is(err, pgerr.InsufficientPrivilege) {
				return nil, err
			}
			if stored, ok := relation.(catalog.Stored); ok && !stored.Info().ReadOnly &&
				s.Rights.Own().HasAny(acl.OfRelation(stored), acl.Maintain) {
				tables = append(tables, relation.Name())
			}
		}
	}
	return tables, err
}

// eachMaintained does something to tables. Outside a transaction block it commits after each but the
// last, as not every catalog can commit to several at once.
func eachMaintained(ctx context.Context, s *Context, names []*pg.RangeVar, skips bool, do func(catalog.Name) error) error {
	tables, err := maintained(ctx, s, names, skips)
	alone := !s.Connection.InBlock() && !s.Tx.Changed()
	for i, table := range tables {
		if err == nil && i > 0 && alone {
			err = s.Tx.Commit(ctx)
		}
		if err == nil {
			err = do(table)
		}
	}
	return err
}

func cluster(ctx context.Context, s *Context, node *pg.ClusterStmt) (string, error) {
	if node.Indexname != "" {
		return "", pgerr.Unsupported("CLUSTER ... USING an index").WithHint("Set the order with ALTER TABLE ... SET (sort_by = '...').")
	}
	var names []*pg.RangeVar
	if node.Relation != nil {
		names = append(names, node.Relation)
	}
	return "", eachMaintained(ctx, s, names, false, func(name catalog.Name) error { return s.Tx.Cluster(ctx, name, s.Resources()) })
}

func vacuum(ctx context.Context, s *Context, node *pg.VacuumStmt) (string, error) {
	options, err := syntax.Properties(node.Options)
	if err != nil {
		return "", err
	}
	var names []*pg.RangeVar
	for _, item := range node.Rels {
		names = append(names, item.GetVacuumRelation().Relation)
	}
	if !node.IsVacuumcmd {
		return "", eachMaintained(ctx, s, names, true, func(name catalog.Name) error { return analyze(ctx, s, name) })
	}
	if err := s.RequireNoBlock("VACUUM"); err != nil {
		return "", err
	}
	purgeDropped(ctx, s)
	analyzes, _ := types.ParseBool(options["analyze"])
	return "", eachMaintained(ctx, s, names, true, func(name catalog.Name) error {
		report, err := s.Tx.Vacuum(ctx, name, s.Resources())
		switch {
		case err != nil:
			return err
		case report.Skipped != "":
			s.Connection.Tell("WARNING", pgerr.New(pgerr.Warning, `no file of "%s" was removed, as %s`, name, report.Skipped))
		default:
			s.Notice(`"%s": expired %d snapshots and removed %d files`, name, report.Snapshots, report.Files)
		}
		if analyzes {
			return analyze(ctx, s, name)
		}
		return nil
	})
}

// purgeDropped tells of a failure only in general, as the user may have no right to the table that it names.
func purgeDropped(ctx context.Context, s *Context) {
	if s.Settings.ReadOnly {
		return
	}
	files, err := s.Tx.PurgeDropped(ctx)
	if files > 0 {
		s.Notice("removed %d files of dropped relations", files)
	}
	if err != nil && ctx.Err() == nil {
		s.Server.Log.Warn().Err(err).Msg("the files of a dropped relation could not be removed")
		s.Connection.Tell(
			"WARNING",
			pgerr.New(pgerr.Warning, "some files of dropped relations could not be removed").WithHint("The server's log says why."),
		)
	}
}

func analyze(ctx context.Context, s *Context, name catalog.Name) error {
	relation, err := s.Tx.Lookup(ctx, name)
	table, stored := relation.(catalog.Stored)
	if !stored {
		return err
	}
	// Storing nothing finds out whether the table may be changed, before all of it is read.
	if err := s.Tx.SetStatistics(ctx, table, &catalog.Statistics{}); err != nil {
		return err
	}
	statistics, err := analysis.Analyze(ctx, table, analysis.Fine, s.Resources())
	if err != nil {
		return err
	}
	return s.Tx.SetStatistics(ctx, table, statistics)
}
