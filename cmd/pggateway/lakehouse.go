package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"

	"github.com/rs/zerolog"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/trino"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// lakehouse is a configuration's catalogs and memory.
type lakehouse struct {
	// trino is set only while serving.
	trino *trino.Cluster
	// hangups, if set, has a server read its users and its certificate again.
	hangups <-chan os.Signal
	// Catalog is the default one.
	*iceberg.Catalog
	added  []*iceberg.Catalog
	config *config
	memory *memory.Pool
	caches storage.Caches
}

func (c *config) open(ctx context.Context) (l *lakehouse, err error) {
	if c.warehouse == "" && c.catalog == "" && len(c.attach) == 0 {
		return nil, errors.New("there are no tables to serve: give --warehouse DIR, --catalog URI or --attach DIR, or try pggateway demo")
	}
	if err := checkURI(c.catalog); err != nil {
		return nil, fmt.Errorf("--catalog: %w", err)
	}
	if c.minRetention <= 0 {
		return nil, errors.New("--min-retention must be positive")
	}
	if c.tempDir != "" {
		if err := os.MkdirAll(c.tempDir, 0o700); err != nil {
			return nil, fmt.Errorf("--temp-dir: %w", err)
		}
	}
	for i, folder := range c.files {
		if storage.IsRemote(folder) {
			c.files[i] = storage.Normalize(folder)
		} else if _, err = os.ReadDir(folder); err == nil {
			c.files[i], err = filepath.Abs(folder)
		}
		if err != nil {
			return nil, fmt.Errorf("--files: %w", err)
		}
	}
	l = &lakehouse{config: c}
	if l.memory, err = newPool(c.memoryLimit); err != nil {
		return nil, err
	}
	l.caches = storage.NewCaches(l.memory)
	if l.caches.Disk, err = c.diskCache(); err != nil {
		return nil, err
	}
	return l, l.openCatalogs(ctx)
}

// with runs a command against the lakehouse.
func (c *config) with(ctx context.Context, use func(*lakehouse) error) (failure error) {
	if c.cpuProfile != "" {
		file, err := os.Create(c.cpuProfile)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			return fmt.Errorf("--cpu-profile: %w", err)
		}
		defer func() {
			pprof.StopCPUProfile()
			failure = cmp.Or(failure, file.Close())
		}()
	}
	l, err := c.open(ctx)
	if err != nil {
		return err
	}
	err = use(l)
	return cmp.Or(err, l.closeCatalogs())
}

func (l *lakehouse) newEngine(users signon.Config, log *zerolog.Logger) (*engine.Engine, error) {
	c := l.config
	var added []catalog.Catalog
	for _, opened := range l.added {
		added = append(added, opened)
	}
	budget, err := parseSize(cmp.Or(c.autoReflections, "0"))
	if err != nil {
		return nil, fmt.Errorf("--auto-reflections: %w", err)
	}
	return engine.New(engine.Config{Catalog: l.Catalog, Added: added, Memory: l.memory, Version: productVersion(), TempDir: c.tempDir,
		Files: c.files, Store: iceberg.NewStore(c.Properties), Private: c.privatePaths(), Caches: l.caches,
		Config: users, MaxQueries: c.maxQueries, AutoReflections: budget, Trino: l.trino, Settings: c.Settings, Log: log})
}

// resources returns what work outside any session may use. Its Memory must be closed.
func (l *lakehouse) resources() catalog.Resources {
	return catalog.Resources{Memory: l.memory.NewAccount(0), Threads: runtime.GOMAXPROCS(0), SpillDir: l.config.tempDir}
}
