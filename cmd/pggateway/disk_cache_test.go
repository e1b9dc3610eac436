package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pggateway/pggateway/internal/base/storage"
)

func TestTheCacheFlagsAreChecked(t *testing.T) {
	query := []string{"query", "--warehouse", t.TempDir(), "SELECT 1"}
	fail(t, "--cache-size: invalid size", append(query, "--cache-size", "much")...)
	notAFolder := tempFile(t, "file", "")
	fail(t, "--cache-dir", append(query, "--cache-dir", notAFolder)...)
	succeed(t, append(query, "--cache-dir", notAFolder, "--cache-size", "0")...)
}

func TestLocalTablesLeaveTheDefaultCacheFolderAlone(t *testing.T) {
	home := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", home)
	t.Setenv("PGGATEWAY_CACHE_DIR", "")
	succeed(t, "query", "--warehouse", t.TempDir(), "CREATE TABLE t AS SELECT 1 AS a; TABLE t")
	if entries, err := os.ReadDir(home); err != nil || len(entries) > 0 {
		t.Errorf("the folder has %v, %v", entries, err)
	}
}

func TestNoForeignTableReadsTheCache(t *testing.T) {
	home := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", home)
	chosen := filepath.Join(home, "chosen")
	readFrom := func(served, folder string) []string {
		must(t, os.MkdirAll(folder, 0o700))
		path := filepath.Join(folder, "rows.csv")
		must(t, os.WriteFile(path, []byte("a\n1\n"), 0o600))
		return []string{"query", "--warehouse", t.TempDir(), "--cache-dir", chosen, "--files", served,
			"CREATE FOREIGN TABLE f () SERVER files OPTIONS (path '" + path + "'); TABLE f"}
	}
	succeed(t, readFrom(home, filepath.Join(home, "other"))...)
	for _, cache := range []string{chosen, filepath.Join(home, "pggateway")} {
		inner := storage.DiskFolder(cache)
		for _, args := range [][]string{readFrom(home, cache), readFrom(home, inner), readFrom(inner, inner)} {
			fail(t, "belongs to the server", args...)
		}
	}
}
