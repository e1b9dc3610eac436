package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/csv"
	"github.com/pggateway/pggateway/internal/data/files"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// importFlags are those of import beyond the lakehouse's and the files' options.
type importFlags struct {
	table, partitionBy, sortBy string
	properties, types          []string
	replace                    bool
}

func importCommand() *cobra.Command {
	c := &config{}
	flags := &importFlags{}
	cmd := &cobra.Command{
		Use:     "import --table SCHEMA.TABLE FILE...",
		Short:   "Create or append to a table from Parquet, Arrow, CSV or JSON Lines, in one commit",
		Long:    "Create or append to a table from Parquet, Arrow, CSV or JSON Lines, in one commit.\nA FILE may be a folder, a pattern, a URI such as s3://bucket/path, or - for standard input.",
		Example: "  pggateway import --warehouse ./warehouse --table air.flights --partition-by 'day(date)' --sort-by date flights.parquet",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := c.load(cmd, os.Environ()); err != nil {
				return err
			}
			if flags.table == "" || len(paths) == 0 || c.warehouse == "" && c.catalog == "" {
				return errors.New("import needs --warehouse DIR (or --catalog URI), --table SCHEMA.TABLE and at least one file")
			}
			return flags.run(cmd, c, paths)
		},
	}
	f := cmd.Flags()
	c.addStorageFlags(f)
	f.StringVar(&flags.table, "table", "", "the `SCHEMA.TABLE` to create or append to")
	f.StringVar(&flags.partitionBy, "partition-by", "", "a new table's partitions, such as 'region, day(ts), bucket(16, id)'")
	f.StringVar(&flags.sortBy, "sort-by", "", "a new table's sort order, such as 'ts DESC, id'")
	f.StringArrayVar(&flags.properties, "property", nil, "a table property, as `KEY=VALUE` (repeatable)")
	f.StringArrayVar(&flags.types, "type", nil, "a column's type, as `COLUMN=TYPE`, such as 'price=numeric(12,2)' (repeatable)")
	f.BoolVar(&flags.replace, "replace", false, "replace the rows of a table that exists, in the same commit")
	for _, option := range files.OptionDocs {
		f.String(flagFor(option[0]), "", option[1])
	}
	f.Lookup("header").NoOptDefVal = "true"
	f.Lookup("trim").NoOptDefVal = "true"
	return cmd
}

func flagFor(option string) string { return strings.ReplaceAll(option, "_", "-") }

func (f *importFlags) run(cmd *cobra.Command, c *config, paths []string) error {
	definition, err := f.definition()
	if err != nil {
		return err
	}
	set := &files.Set{Notice: func(format string, args ...any) { report(cmd.ErrOrStderr(), "NOTICE", fmt.Errorf(format, args...)) }}
	set.Store = iceberg.NewStore(c.Properties)
	if set.Types, err = f.statedTypes(); err != nil {
		return err
	}
	for _, option := range files.OptionDocs {
		if flag := cmd.Flags().Lookup(flagFor(option[0])); flag.Changed {
			if err := set.Options.Set(option[0], flag.Value.String()); err != nil {
				return err
			}
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			// A file may be read twice, which a pipe cannot be.
			if path, err = spool(cmd.InOrStdin(), path, c.tempDir); err != nil {
				return err
			}
			defer func() { _ = os.Remove(path) }() // it is in the temporary folder
		}
		if err := set.Add(cmd.Context(), path, files.Search{}); err != nil {
			return err
		}
	}
	return c.with(cmd.Context(), func(l *lakehouse) error {
		started := time.Now()
		set.Caches = storage.Caches{Metadata: l.caches.Metadata, Data: l.caches.Data}
		bar := newProgressBar(cmd.ErrOrStderr(), 2*set.Bytes())
		set.Progress = func(bytes int64) { _ = bar.Add64(bytes) } // a bar that cannot be drawn stops nothing
		rows, err := l.importFiles(cmd.Context(), set, definition, f.replace)
		_ = bar.Clear()
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Imported %d rows into %s in %.1f s.\n", rows, definition.Name, time.Since(started).Seconds())
		}
		return err
	})
}

// statedTypes returns the types of --type, by the columns' plain names.
func (f *importFlags) statedTypes() (map[string]types.Type, error) {
	stated := map[string]types.Type{}
	for _, flag := range f.types {
		at := strings.LastIndexByte(flag, '=')
		name := csv.PlainName(flag[:max(at, 0)])
		if name == "" {
			return nil, fmt.Errorf("--type must be COLUMN=TYPE, not %q", flag)
		}
		if _, repeated := stated[name]; repeated {
			return nil, fmt.Errorf("--type names column %q twice", name)
		}
		t, err := binder.ParseType(flag[at+1:])
		if err != nil {
			return nil, fmt.Errorf("--type %s: %w", flag, err)
		}
		stated[name] = t
	}
	return stated, nil
}

func newProgressBar(w io.Writer, total int64) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total+total/20+1, progressbar.OptionSetWriter(w), progressbar.OptionSetVisibility(isTerminal(w)),
		progressbar.OptionSetDescription("importing"), progressbar.OptionThrottle(200*time.Millisecond), progressbar.OptionSetPredictTime(true))
}

func spool(in io.Reader, path, dir string) (string, error) {
	if path != "-" {
		pipe, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer func() { _ = pipe.Close() }() // nothing was written
		in = pipe
	}
	if dir != "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", fmt.Errorf("--temp-dir: %w", err)
		}
	}
	file, err := os.CreateTemp(dir, "pggateway-input-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, in)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func (f *importFlags) definition() (d catalog.TableDefinition, _ error) {
	parts, ok := types.SplitIdentifiers(f.table, '.')
	if len(parts) == 1 {
		parts = []string{"public", parts[0]}
	}
	if !ok || len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return d, fmt.Errorf("--table must be SCHEMA.TABLE, not %q", f.table)
	}
	d.Name = (catalog.Name{Schema: parts[len(parts)-2], Relation: parts[len(parts)-1]})
	if len(parts) == 3 {
		d.Name.Database = parts[0]
	}
	if schema := d.Name.Schema; strings.HasPrefix(schema, "pg_") || schema == "information_schema" || schema == "pggateway" {
		return d, fmt.Errorf("the schema %q is reserved", schema)
	}
	if types.CutName(d.Name.Schema) != d.Name.Schema || types.CutName(d.Name.Relation) != d.Name.Relation {
		return d, errors.New("a schema's or a table's name may have at most 63 bytes, or SQL could not name it")
	}
	d.Properties = map[string]string{catalog.PartitionBy: f.partitionBy, catalog.SortBy: f.sortBy}
	maps.DeleteFunc(d.Properties, func(_, value string) bool { return value == "" })
	for _, property := range f.properties {
		key, value, ok := strings.Cut(property, "=")
		if !ok || key == "" {
			return d, fmt.Errorf("--property must be KEY=VALUE, not %q", property)
		}
		d.Properties[key] = value
	}
	return d, catalog.RefuseReserved(maps.Keys(d.Properties))
}

// importFiles loads the files in one commit. If another import creates the table first, it starts again as an append.
func (l *lakehouse) importFiles(
	ctx context.Context,
	set *files.Set,
	definition catalog.TableDefinition,
	replace bool,
) (rows int64, err error) {
	e, err := l.newEngine(signon.Config{}, nil)
	if err != nil {
		return 0, err
	}
	// An import may take as long as it needs, whatever the configuration allows a connection.
	unlimited := map[string]string{"statement_timeout": "0", "transaction_timeout": "0", "default_transaction_read_only": "off"}
	session, err := e.Connect(engine.Login{User: acl.Server, Database: definition.Name.Database, Settings: unlimited})
	if err != nil {
		return 0, err
	}
	defer session.Close()
	err = session.Change(ctx, "import", func(ctx context.Context, s *statement.Context) error {
		set.Defaults = query.NewDefaults(ctx, s).Fill
		undo := s.Tx.Savepoint()
		return set.Load(ctx, func() (err error) {
			rows, err = l.stageImport(ctx, s.Tx, set, definition, replace)
			return err
		}, func() { undo(ctx) })
	})
	return rows, err
}

func (l *lakehouse) stageImport(
	ctx context.Context,
	tx catalog.Transaction,
	set *files.Set,
	definition catalog.TableDefinition,
	replace bool,
) (rows int64, err error) {
	options := catalog.WriteOptions{Resources: l.resources(), Truncate: replace, Replace: replace}
	defer options.Memory.Close()
	set.Memory, set.Threads = options.Memory, options.Threads
	table, err := importTarget(ctx, tx, set, definition)
	if err != nil {
		return 0, err
	}
	var columns []catalog.Column
	columns, options.Columns = files.Targets(table)
	w, err := tx.Write(ctx, table.Name(), options)
	if err != nil {
		return 0, err
	}
	defer w.Close()
	err = set.Read(ctx, columns, func(b *vector.Batch) error {
		rows += int64(b.Len)
		return w.Append(ctx, b)
	})
	if err != nil {
		return 0, err
	}
	return rows, w.Finish(ctx)
}

// importTarget creates the table, or gives the one that exists the properties asked for. Its layout
// stays as it is: asking for another is a mistake more often than not.
func importTarget(
	ctx context.Context,
	tx catalog.Transaction,
	set *files.Set,
	definition catalog.TableDefinition,
) (catalog.Relation, error) {
	name := definition.Name
	existing, err := tx.Lookup(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case existing == nil:
		if definition.Columns, err = set.Columns(ctx); err != nil {
			return nil, err
		}
		if err := tx.CreateSchema(ctx, name.Schema); err != nil && !pgerr.Is(err, pgerr.DuplicateSchema) {
			return nil, err
		}
		err = tx.CreateTable(ctx, definition)
	case len(definition.Properties) > 0:
		undo := tx.Savepoint()
		if err := tx.Alter(ctx, name, catalog.Alteration{Set: definition.Properties}); err != nil {
			return nil, err
		}
		altered, err := tx.Lookup(ctx, name)
		if err != nil {
			return nil, err
		}
		before := existing.(catalog.Stored).Info().Properties
		after := altered.(catalog.Stored).Info().Properties
		for _, key := range []string{catalog.PartitionBy, catalog.SortBy} {
			if before[key] != after[key] {
				return nil, pgerr.New(pgerr.InvalidParameterValue, "table %s exists with %s = '%s', not '%s'", name, key, before[key], after[key]).
					WithHint("Leave the flag out, or change the table first with ALTER TABLE ... SET (%s = '...').", key)
			}
		}
		if maps.Equal(before, after) && len(existing.Columns()) == len(altered.Columns()) {
			undo(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	return tx.Lookup(ctx, name)
}
