package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

// openRelease serves a copy of the warehouse that a release wrote.
func openRelease(t *testing.T, release string) database {
	t.Helper()
	archive := testenv.Shared(t, "releases", release, "lake.tar.gz")
	folder := t.TempDir()
	if output, err := exec.Command("tar", "-xzf", archive, "-C", folder).CombinedOutput(); err != nil {
		t.Fatalf("unpacking %s: %v: %s", archive, err, output)
	}
	return connect(t, startGateway(t, inWarehouse(filepath.Join(folder, "warehouse")), readingFiles(filepath.Join(folder, "files"))).url)
}

func TestEveryReleasesWarehouseGivesItsAnswers(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testenv.Shared(t, "releases"), "*", "answers.json"))
	must(t, err)
	if len(files) == 0 {
		t.Fatal("there is no warehouse of an earlier release")
	}
	for _, file := range files {
		release := filepath.Base(filepath.Dir(file))
		t.Run(release, func(t *testing.T) {
			text, err := os.ReadFile(file)
			must(t, err)
			var answers []struct {
				SQL  string
				Rows [][]*string
			}
			must(t, json.Unmarshal(text, &answers))
			db := openRelease(t, release)
			for _, answer := range answers {
				got := db.exec(t, answer.SQL).rows
				if want := withNulls(answer.Rows); !slices.EqualFunc(got, want, slices.Equal) {
					t.Errorf("%s gave %q, want %q", answer.SQL, got, want)
				}
			}
		})
	}
}

func TestAReleasesReflectionStillServes(t *testing.T) {
	db := openRelease(t, "8173daa")
	for _, change := range []string{
		"SET TimeZone = 'Etc/UTC'",
		"INSERT INTO shop.orders (id, made, price) VALUES (9001, '2025-06-01', 2)",
		"UPDATE shop.orders SET price = 3 WHERE id = 5",
		"REFRESH MATERIALIZED VIEW shop.by_day",
	} {
		db.exec(t, change)
		db.expectReflections(t, "SELECT to_char(made, 'YYYY-MM'), sum(price), count(*) FROM shop.orders GROUP BY 1", "by_day")
	}
}

func withNulls(rows [][]*string) [][]string {
	texts := make([][]string, len(rows))
	for i, row := range rows {
		texts[i] = slices.Repeat([]string{null}, len(row))
		for j, value := range row {
			if value != nil {
				texts[i][j] = *value
			}
		}
	}
	return texts
}

// repair runs the statement that the hint of a refusal gives.
func (db database) repair(t *testing.T, refused string) {
	t.Helper()
	hint := db.fails(t, "0A000", refused).Hint
	_, statement, found := strings.Cut(hint, "run: ")
	if !found {
		t.Fatalf("%s has the hint %q, which names no statement", refused, hint)
	}
	db.exec(t, statement)
}

func TestAReleasesMisplacedDefaultsAreRefusedUntilRepaired(t *testing.T) {
	const insert = "INSERT INTO shop.after_array (tags) VALUES ('{x}')"
	db := openRelease(t, "8173daa")
	db.exec(t, "INSERT INTO shop.after_array VALUES ('{y}', 1, 2, 3)")
	db.repair(t, insert)
	db.exec(t, insert)
	db.expect(t, "SELECT a, b, c FROM shop.after_array ORDER BY a", "1|2|3;5|7|9")
}

// withOldProperties plays a script that makes table t, and serves the warehouse anew with properties
// added to the table's metadata files: the first text to the first file, and so on.
func withOldProperties(t *testing.T, script string, properties ...string) database {
	t.Helper()
	warehouse := t.TempDir()
	db := connect(t, startGateway(t, inWarehouse(warehouse)).url)
	playOn(t, db, db, script)
	for i, added := range properties {
		paths, err := filepath.Glob(filepath.Join(warehouse, "public", "t", "metadata", fmt.Sprintf("%05d-*.metadata.json", i)))
		if err != nil || len(paths) != 1 {
			t.Fatalf("metadata file %d is %q, %v", i, paths, err)
		}
		text, err := os.ReadFile(paths[0])
		must(t, err)
		edited := strings.Replace(string(text), `"properties":{`, `"properties":{`+added, 1)
		must(t, os.WriteFile(paths[0], []byte(edited), 0o666))
	}
	return connect(t, startGateway(t, inWarehouse(warehouse)).url)
}

func TestPropertiesThatWereStoredByPosition(t *testing.T) {
	const (
		create  = "CREATE TABLE t (tags text[], a int, b int, c int)\n"
		altered = create + `ALTER TABLE t SET ("write.metadata.previous-versions-max" = 1)`
		insert  = "INSERT INTO t (tags) VALUES (NULL)"
	)
	t.Run("a default from ALTER is right", func(t *testing.T) {
		db := withOldProperties(t, altered, "", `"pggateway.default.3":"1:5",`)
		for range 3 {
			db.exec(t, insert)
		}
		db.expect(t, "SELECT DISTINCT a, b, c FROM t", "5|NULL|NULL")
	})
	t.Run("a default from CREATE is not", func(t *testing.T) {
		db := withOldProperties(t, create, `"pggateway.default.3":"1:5",`)
		db.exec(t, "ALTER TABLE t RENAME b TO d; ALTER TABLE t ALTER a DROP DEFAULT; INSERT INTO t (d) VALUES (1)")
		db.repair(t, insert)
		db.exec(t, insert)
		db.expect(t, "SELECT a, d, c FROM t ORDER BY d", "NULL|1|NULL;NULL|5|NULL")
	})
	t.Run("ALTER overwrote one from CREATE", func(t *testing.T) {
		db := withOldProperties(t, altered, `"pggateway.default.3":"1:7",`, `"pggateway.default.3":"1:5",`)
		db.repair(t, insert)
		db.exec(t, insert)
		db.expect(t, "SELECT a, b, c FROM t", "5|7|NULL")
	})
	t.Run("a precision", func(t *testing.T) {
		const insert = "INSERT INTO t VALUES (NULL, '2020-01-01 00:00:00.6', '2020-01-01 00:00:00.6')"
		db := withOldProperties(t, "CREATE TABLE t (tags text[], exact timestamp, whole timestamp)", `"pggateway.precision.3":"1:0",`)
		db.repair(t, insert)
		db.exec(t, insert)
		db.expect(t, "SELECT exact, whole FROM t", "2020-01-01 00:00:00.6|2020-01-01 00:00:01")
	})
}
