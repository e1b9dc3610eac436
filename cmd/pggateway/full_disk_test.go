package main

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A limit on the size of files stands in for a full disk, which would take privileges to mount.
func TestAWriteThatRunsOutOfRoomLeavesNothingBehind(t *testing.T) {
	warehouse := t.TempDir()
	succeed(t, "query", "--warehouse", warehouse, "CREATE TABLE t WITH (partition_by = 'big') AS SELECT false AS big, 'a' AS s")
	files := func() (paths []string) {
		must(t, filepath.WalkDir(filepath.Join(warehouse, "public"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				paths = append(paths, path)
			}
			return err
		}))
		return paths
	}
	before := files()
	insert := process("query", "--warehouse", warehouse, "INSERT INTO t SELECT i > 10, md5(i::text) FROM generate_series(1, 50000) AS i")
	limited := exec.Command("sh", append([]string{"-c", `ulimit -f 256 && exec "$@"`, "sh"}, insert.Args...)...)
	limited.Env = insert.Env
	if output, err := limited.CombinedOutput(); err == nil || !strings.Contains(string(output), "could not write file") {
		t.Fatalf("the insert gave %v: %s", err, output)
	}
	if after := files(); !slices.Equal(after, before) {
		t.Errorf("the files were %q and are %q", before, after)
	}
	if count := rows(t, warehouse, "SELECT count(*) FROM t"); count != "1" {
		t.Errorf("the table has %s rows", count)
	}
}
