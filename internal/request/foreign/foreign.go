package foreign

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/files"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/statement"
)

const (
	// A foreign table is stored as a view with this property, which holds a record.
	propertyKey = catalog.OwnPrefix + "foreign-table"
	format      = 1
	// placeholderSQL fails in any other engine, which must not take the view for an empty table.
	placeholderSQL = `SELECT * FROM "files that only pggateway reads"`
)

type record struct {
	Format  int               `json:"format"`
	Options map[string]string `json:"options"`
	// Inferred says that the columns' types were taken from the files, and so may not suit a later one.
	Inferred bool `json:"inferred,omitempty"`
	// Granted, if set, lists the only folders that the table's creator could use.
	Granted []string `json:"granted,omitempty"`
}

// Folders says which files foreign tables may read.
type Folders struct {
	// Served are absolute paths, or folders in object stores.
	// Private lists files and folders within them that no foreign table may read.
	Served, Private []string
	Caches          storage.Caches
	Store           storage.Store
}

// IsTable reports whether a stored view stands for a foreign table.
func IsTable(view *catalog.View) bool { return view.Properties[propertyKey] != "" }

// Present returns a transaction whose Lookup gives a foreign table in place of the view that stores it.
func (f *Folders) Present(s *statement.Context, tx catalog.Transaction) catalog.Transaction {
	return &presenter{Transaction: tx, folders: f, statement: s}
}

type presenter struct {
	catalog.Transaction
	folders   *Folders
	statement *statement.Context
}

func (p *presenter) Lookup(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	relation, err := p.Transaction.Lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	return p.folders.asTable(ctx, p.statement, relation)
}

// fileSet returns an empty set with a foreign table's options, and the path to add to it.
func (f *Folders) fileSet(ctx context.Context, options map[string]string) (set *files.Set, path string, err error) {
	set = &files.Set{Caches: f.Caches, Store: f.Store.Caching(f.Caches.Disk, "foreign tables")}
	for name, value := range options {
		if name == "path" || name == "filename" {
			path = value
		} else if err := set.Options.Set(name, value); err != nil {
			return nil, "", err
		}
	}
	if path == "" {
		return nil, "", pgerr.New(pgerr.InvalidParameterValue, "a foreign table needs OPTIONS (path '...')")
	}
	if isAbsolute(path) || len(f.Served) == 0 {
		return set, path, nil
	}
	for _, folder := range f.Served {
		if len(f.Served) > 1 && f.exists(ctx, within(folder, path)) {
			return set, within(folder, path), nil
		}
	}
	return set, within(f.Served[0], path), nil
}

func isAbsolute(path string) bool { return filepath.IsAbs(path) || storage.IsRemote(path) }

func within(folder, path string) string { return storage.Normalize(folder + "/" + path) }

func (f *Folders) exists(ctx context.Context, path string) bool {
	if !storage.IsRemote(path) {
		_, err := os.Stat(path)
		return err == nil
	}
	probe := files.Set{Store: f.Store}
	return probe.Add(ctx, path, f.fileSearch(nil)) == nil
}

func (f *Folders) fileSearch(granted []string) files.Search {
	return files.Search{Within: append([]string{}, f.Served...), Granted: granted, Private: f.Private, NumberFolders: true}
}

// granted returns the only folders over which a user may create a foreign table, or nil for all that the server reads.
func (f *Folders) granted(user access.User) (folders []string, err error) {
	if user.Admin || slices.Contains(user.Files, "*") {
		return nil, nil
	}
	for _, grant := range user.Files {
		if isAbsolute(grant) {
			folders = append(folders, grant)
			continue
		}
		for _, root := range f.Served {
			folders = append(folders, within(root, grant))
		}
	}
	if folders == nil {
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied for foreign server files").
			WithHint("Creating a foreign table needs admin, or files in the user's configuration.")
	}
	return folders, nil
}

// warner returns what passes a set's notices to the client of a statement, from any goroutine.
// A statement may scan a table many times, or a great many files, so it gets each notice once, and only the first few.
func warner(s *statement.Context) func(format string, args ...any) {
	const mostWarnings = 20
	var mu sync.Mutex
	told := map[string]bool{}
	return func(format string, args ...any) {
		mu.Lock()
		defer mu.Unlock()
		text := fmt.Sprintf(format, args...)
		if told[text] || len(told) == mostWarnings {
			return
		}
		told[text] = true
		s.Warn(pgerr.New(pgerr.Warning, "%s", text))
	}
}

// asTable returns the table that a stored view stands for, and any other relation as it is.
func (f *Folders) asTable(ctx context.Context, s *statement.Context, relation catalog.Relation) (catalog.Relation, error) {
	view, _ := relation.(*catalog.View)
	if view == nil || !IsTable(view) {
		return relation, nil
	}
	var stored record
	if json.Unmarshal([]byte(view.Properties[propertyKey]), &stored) != nil || stored.Format != format {
		refused := *view
		refused.Refusal = pgerr.New(
			pgerr.FeatureNotSupported,
			`the definition of foreign table "%s" is damaged, or was written by a later version`,
			view.ViewName,
		)
		return &refused, nil
	}
	set, path, err := f.fileSet(ctx, stored.Options)
	if err != nil {
		return nil, err
	}
	set.Declared, set.Notice = !stored.Inferred, warner(s)
	return files.NewTable(ctx, view, stored.Options, set, path, f.fileSearch(stored.Granted)), nil
}

// Create stores a foreign table. With no columns, it takes them from the files.
func (f *Folders) Create(
	ctx context.Context, s *statement.Context, name catalog.Name, columns []catalog.Column, options map[string]string,
) error {
	granted, err := f.granted(s.Rights.Own().Configured())
	if err != nil {
		return err
	}
	set, path, err := f.fileSet(ctx, options)
	if err != nil {
		return err
	}
	set.Notice = warner(s)
	if err := set.Add(ctx, path, f.fileSearch(granted)); err != nil {
		return err
	}
	if slices.ContainsFunc(columns, func(c catalog.Column) bool { return c.Type.Collation().IsLinguistic() }) {
		return pgerr.Unsupported("a linguistic collation on a foreign table's column").WithHint("Write COLLATE in the query, or in a view.")
	}
	stored := record{Format: format, Options: options, Inferred: columns == nil, Granted: granted}
	if stored.Inferred {
		if columns, err = set.Columns(ctx); err != nil {
			return err
		}
		// Each file is later read by itself, and may not show what the others proved.
		if order := set.Usage().Order; order != 0 && options["date_format"] == "" {
			options["date_format"] = order.String()
		}
		if set.Usage().Decimal == ',' && options["decimal"] == "" {
			options["decimal"] = ","
		}
	}
	return s.Tx.CreateView(ctx, &catalog.View{
		ViewName:      name,
		ViewColumns:   columns,
		DefaultSchema: name.Schema,
		SQL:           placeholderSQL,
		Properties:    map[string]string{propertyKey: catalog.JSON(stored)},
	})
}
