package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/files"
	"github.com/pggateway/pggateway/internal/pgerr"
)

func init() { defineChange("CREATE FOREIGN TABLE", (*Session).createForeignTable) }

const (
	// A foreign table is stored as a view with this property, which holds a foreignRecord.
	foreignKey    = catalog.OwnPrefix + "foreign-table"
	foreignFormat = 1
	// foreignSQL fails in any other engine, which must not take the view for an empty table.
	foreignSQL = `SELECT * FROM "files that only pggateway reads"`
)

type foreignRecord struct {
	Format  int               `json:"format"`
	Options map[string]string `json:"options"`
}

// fileSet returns an empty set with a foreign table's options, and the path to add to it.
func (e *Engine) fileSet(options map[string]string) (set *files.Set, path string, err error) {
	set = &files.Set{Caches: e.config.Caches}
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
	if filepath.IsAbs(path) || len(e.config.Files) == 0 {
		return set, path, nil
	}
	for _, folder := range e.config.Files {
		if _, err := os.Stat(filepath.Join(folder, path)); err == nil {
			return set, filepath.Join(folder, path), nil
		}
	}
	return set, filepath.Join(e.config.Files[0], path), nil
}

func (e *Engine) fileSearch() files.Search {
	return files.Search{Within: append([]string{}, e.config.Files...), NumberFolders: true}
}

// asForeignTable returns the table that a stored view stands for, and any other relation as it is.
func (e *Engine) asForeignTable(relation catalog.Relation) (catalog.Relation, error) {
	view, _ := relation.(*catalog.View)
	if view == nil || view.Properties[foreignKey] == "" {
		return relation, nil
	}
	var record foreignRecord
	if json.Unmarshal([]byte(view.Properties[foreignKey]), &record) != nil || record.Format != foreignFormat {
		refused := *view
		refused.Refusal = pgerr.New(pgerr.FeatureNotSupported, `the definition of foreign table "%s" is damaged, or was written by a later version`, view.ViewName)
		return &refused, nil
	}
	set, path, err := e.fileSet(record.Options)
	if err != nil {
		return nil, err
	}
	return files.NewTable(view, record.Options, set, path, e.fileSearch()), nil
}

func (s *Session) createForeignTable(ctx context.Context, r *request, node *pg.CreateForeignTableStmt) (string, error) {
	if node.Servername != "files" {
		return "", pgerr.New(pgerr.UndefinedObject, `server "%s" does not exist`, node.Servername).WithHint("Write SERVER files.")
	}
	name, isNew, err := s.newName(ctx, node.BaseStmt.Relation, node.BaseStmt.IfNotExists)
	if !isNew {
		return "", err
	}
	if existing, err := s.tx.Lookup(ctx, name); existing != nil || err != nil {
		return "", cmp.Or[error](err, pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists`, name.Relation))
	}
	options, err := propertiesOf(node.Options)
	if err != nil {
		return "", err
	}
	set, path, err := s.engine.fileSet(options)
	if err != nil {
		return "", err
	}
	if err := set.Add(path, s.engine.fileSearch()); err != nil {
		return "", err
	}
	view := &catalog.View{ViewName: name, DefaultSchema: name.Schema, SQL: foreignSQL}
	if view.ViewColumns, err = s.tableColumns(ctx, r, node.BaseStmt.TableElts); err == nil && view.ViewColumns == nil {
		// Each file is later read by itself, and may not show the order that the others proved.
		if view.ViewColumns, err = set.Columns(ctx); err == nil && set.DateOrder() != 0 && options["date_format"] == "" {
			options["date_format"] = set.DateOrder().String()
		}
	}
	if err != nil {
		return "", err
	}
	view.Properties = map[string]string{foreignKey: toJSON(foreignRecord{Format: foreignFormat, Options: options})}
	return "", s.tx.CreateView(ctx, view)
}
