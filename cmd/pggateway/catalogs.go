package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/types"
)

// addedCatalog is a database beside the default one. Its fields mean what --catalog, --warehouse, --attach and the file's
// properties do for that one, and it takes nothing from them: one catalog's credentials are never sent to another.
type addedCatalog struct {
	URI, Warehouse string
	Attach         []string
	Properties     map[string]string
	// StoredName is its name in a SQL catalog's rows, if that is not the database's.
	StoredName string `yaml:"catalog-name"`
}

// storedNames lets a warehouse that has been a default database be added under any name, and the reverse.
func (added addedCatalog) storedNames(database string) []string {
	if added.URI == "" && added.StoredName == "" {
		return []string{database, iceberg.DefaultName}
	}
	return []string{cmp.Or(added.StoredName, database)}
}

func (c *config) checkCatalogs() error {
	for name, added := range c.Catalogs {
		err := cmp.Or(checkURI(added.URI), checkPropertyNames(added.Properties))
		switch {
		case name == c.name:
			err = errors.New("that is the name of the default database")
		case name == "" || types.CutName(name) != name || strings.ContainsAny(name, ".*\x00"):
			err = errors.New("a database's name must have 1 to 63 bytes, and no . or *")
		case added.URI == "" && added.Warehouse == "" && len(added.Attach) == 0:
			err = errors.New("give its uri, its warehouse or a folder to attach")
		}
		if err != nil {
			return fmt.Errorf("catalog %q: %w", name, err)
		}
	}
	return nil
}

// openCatalogs opens the default catalog, and then the added ones in the order of their names.
func (l *lakehouse) openCatalogs(ctx context.Context) (err error) {
	c := l.config
	l.Catalog, err = iceberg.Open(ctx, iceberg.Options{Name: c.name, Warehouse: c.warehouse, Catalog: c.catalog, Attach: c.attach,
		Properties: c.Properties, MinRetention: c.minRetention, Caches: l.caches})
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Catalogs)) {
		added := c.Catalogs[name]
		opened, err := iceberg.Open(ctx, iceberg.Options{Name: name, StoredNames: added.storedNames(name),
			Warehouse: added.Warehouse, Catalog: added.URI, Attach: added.Attach,
			Properties: added.Properties, MinRetention: c.minRetention, Caches: l.caches})
		if err != nil {
			return errors.Join(fmt.Errorf("catalog %q: %w", name, err), l.closeCatalogs())
		}
		l.added = append(l.added, opened)
	}
	return nil
}

func (l *lakehouse) catalogs() []*iceberg.Catalog {
	return append([]*iceberg.Catalog{l.Catalog}, l.added...)
}

func (l *lakehouse) closeCatalogs() (err error) {
	for _, c := range l.catalogs() {
		err = errors.Join(err, c.Close())
	}
	return err
}
