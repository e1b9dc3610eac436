package integration

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

// javaCatalog is one of the catalogs that Iceberg's Java handlers serve. It starts empty.
type javaCatalog struct{ url, prefix string }

func newJavaCatalog(url string) javaCatalog { return javaCatalog{url: url, prefix: rand.Text()} }

func (c javaCatalog) option() option {
	return onCatalog(c.url, "", map[string]string{"prefix": c.prefix})
}

// expectRows checks that the Java library reads a table of the schema public as the gateway does.
func (c javaCatalog) expectRows(t *testing.T, db database, table string) {
	t.Helper()
	response, err := http.Get(fmt.Sprintf("%s/v1/%s/namespaces/public/tables/%s/rows", c.url, c.prefix, table))
	must(t, err)
	var answer json.RawMessage
	must(t, json.NewDecoder(response.Body).Decode(&answer))
	must(t, response.Body.Close())
	var got, want []string
	if err := json.Unmarshal(answer, &got); err != nil {
		t.Fatalf("Java could not read %s: %s", table, answer)
	}
	for _, row := range db.exec(t, "TABLE "+table).rows {
		want = append(want, strings.ReplaceAll(strings.Join(row, "|"), null, "NULL"))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("Java read %d rows of %s, starting %.40q. The gateway read %d, starting %.40q",
			len(got), table, got[:min(len(got), 3)], len(want), want[:min(len(want), 3)])
	}
}

// standInCatalog, while it is set, gives each new gateway its catalog in place of the embedded one. That lets a test which
// was written for the embedded catalog run on another.
var standInCatalog func() option

// scriptsBeyondJava need format version 3, or what docs/transactions.md says that a REST catalog cannot do.
var scriptsBeyondJava = []string{"delete and upgrade", "a stored delete and upgrade", "keys", "repeatable read", "serializable"}

// isRefusedTogether reports whether a stand-in catalog could not commit the statements of a text as one transaction.
func isRefusedTogether(r result) bool {
	return standInCatalog != nil && r.err != nil && strings.HasPrefix(r.err.Message, "changing more than one table or view")
}

// runApart runs the statements of a text one by one, and stops at the first that fails.
func (db database) runApart(sql string) (r result) {
	statements, err := pg.SplitWithParser(sql, true)
	if err != nil {
		return result{err: asPgError(err)}
	}
	for _, statement := range statements {
		r = db.runTogether(statement)
		if r.err != nil {
			break
		}
	}
	return r
}

func TestIcebergsJavaHandlers(t *testing.T) {
	server := testenv.StartJavaCatalog(t)
	t.Run("a table's life", func(t *testing.T) {
		a, b := exerciseCatalog(t, newJavaCatalog(server).option(), true)
		exerciseViews(t, a, b)
		exerciseReflections(t, a, b)
	})
	t.Run("replacement", func(t *testing.T) {
		catalog := newJavaCatalog(server)
		a, b := twoGateways(t, catalog.option())
		exerciseReplacement(t, a, b)
		catalog.expectRows(t, a, "t")
		exerciseRenamings(t, a, b)
	})
	t.Run("earlier definitions", func(t *testing.T) { exerciseEarlierDefinitions(t, newJavaCatalog(server)) })
	t.Run("Java reads our changes", func(t *testing.T) { exerciseJavaReader(t, newJavaCatalog(server)) })
	t.Run("Java reads our refs", func(t *testing.T) { exerciseJavaReadsRefs(t, newJavaCatalog(server)) })
	t.Run("racing branches", func(t *testing.T) { exerciseRacingBranches(t, newJavaCatalog(server).option()) })
	t.Run("dbt's statements", func(t *testing.T) { exerciseDbtThreads(t, startGateway(t, newJavaCatalog(server).option())) })
	t.Run("sequences", func(t *testing.T) {
		catalog := newJavaCatalog(server).option()
		exerciseSequences(t, startGateway(t, catalog), startGateway(t, catalog))
	})
	t.Run("grants", func(t *testing.T) { exerciseGrants(t, newJavaCatalog(server).option()) })
	t.Run("joint commits", func(t *testing.T) { exerciseJointCommits(t, newJavaCatalog(server)) })
	t.Run("schedules", func(t *testing.T) { runSchedules(t, newJavaCatalog(server).option(), true) })

	standInCatalog = func() option { return newJavaCatalog(server).option() }
	defer func() { standInCatalog = nil }()
	for _, file := range readSQLFiles(t) {
		t.Run(file.name+".sql", func(t *testing.T) { runFileOnJava(t, file) })
	}
	for name, test := range map[string]func(*testing.T){
		"tags and branches":         TestTagsAndBranches,
		"races":                     TestARaceLosesNothing,
		"views":                     TestAViewKeepsItsMeaning,
		"materialized views":        TestAMaterializedViewKeepsItsMeaning,
		"a Reflection's matches":    TestWhatAReflectionMatches,
		"a Reflection's freshness":  TestAReflectionIsNeverStale,
		"a Reflection's refresh":    TestARefreshReadsOnlyWhatChanged,
		"a Reflection's protection": TestOnlyARefreshChangesAReflection,
		"time travel":               TestTimeTravel,
	} {
		t.Run(name, test)
	}
}

var beyondREST = regexp.MustCompile("^(a foreign key to another table|CREATE SEQUENCE on a REST)")

// runFileOnJava runs a SQL file as far as its first sequence or foreign key to another table, which a REST catalog cannot have.
func runFileOnJava(t *testing.T, file *sqlFile) {
	gateway := connect(t, startGateway(t).url)
	for _, s := range file.statements {
		if strings.HasPrefix(s.sql, "CREATE TABLE s.copy AS") {
			gateway.exec(t, "COMMIT; BEGIN") // Its transaction has written to another table.
		}
		r := gateway.run(s.sql)
		if r.err != nil && beyondREST.MatchString(r.err.Message) {
			return
		}
		s.check(t, r)
	}
}

func twoGateways(t *testing.T, catalog option) (a, b database) {
	return connect(t, startGateway(t, catalog).url), connect(t, startGateway(t, catalog).url)
}

// exerciseEarlierDefinitions goes back to schemas, specs and orders that a table has had, which Java does not add again.
func exerciseEarlierDefinitions(t *testing.T, catalog javaCatalog) {
	db := connect(t, startGateway(t, catalog.option()).url)
	for _, version := range []string{"1", "2"} {
		table := "t" + version
		db.exec(t, "CREATE TABLE "+table+` WITH ("format-version" = `+version+`) AS SELECT ARRAY[1] AS tags, 10 AS a, 'x' AS s`)
		for _, change := range []string{
			"ALTER a SET DEFAULT 1", "ALTER a SET NOT NULL", "ALTER a DROP NOT NULL", "RENAME a TO b", "RENAME b TO a",
			"ALTER s TYPE varchar(10)", "ADD PRIMARY KEY (a)", "DROP CONSTRAINT " + table + "_pkey", "ADD n int", "DROP n", "ADD m int", "DROP tags",
			"SET (partition_by = 'bucket(2, a)')", "RESET (partition_by)", "SET (partition_by = 'truncate(1, s)')", "SET (partition_by = 'bucket(2, a)')",
			"SET (sort_by = 'a')", "SET (sort_by = 'a')", "RESET (sort_by)", "SET (sort_by = 'a')", "ADD o int, DROP o", `SET ("format-version" = 2)`,
		} {
			db.exec(t, "ALTER TABLE "+table+" "+change)
		}
		db.exec(t, "INSERT INTO "+table+" (s, m) VALUES ('y', 2)")
		db.exec(t, "ANALYZE "+table)
		db.exec(t, "CLUSTER "+table)
		db.expect(t, "TABLE "+table+" ORDER BY 1", "1|y|2;10|x|NULL")
		catalog.expectRows(t, db, table)
	}
}

// exerciseJavaReader has Java read tables after long transactions of INSERTs, UPDATEs and DELETEs.
func exerciseJavaReader(t *testing.T, catalog javaCatalog) {
	db := connect(t, startGateway(t, catalog.option()).url)
	deleteFiles := 0
	for i, kind := range []string{`"format-version" = 2`, "partition_by = 'bucket(3, k)', sort_by = 'id DESC'", copyOnWrite, `"format-version" = 1`} {
		db.exec(t, "CREATE TABLE t (id int, k int, v text NOT NULL) WITH ("+kind+")")
		changes := &smallChanges{Rand: seededBy(kind, i)}
		for range 4 {
			db.exec(t, "BEGIN")
			changes.savepoints = 0
			for range 50 {
				if db.run("SAVEPOINT guard; "+changes.next()).err != nil {
					db.exec(t, "ROLLBACK TO guard")
				}
			}
			db.exec(t, "COMMIT")
			catalog.expectRows(t, db, "t")
			deleteFiles += len(db.exec(t, "SELECT FROM t$files WHERE content <> 0").rows)
		}
		db.exec(t, "DROP TABLE t")
	}
	if deleteFiles == 0 {
		t.Error("Java was shown no delete file")
	}
}

func exerciseJointCommits(t *testing.T, catalog javaCatalog) {
	const transfer = "UPDATE a SET n = n - 1; UPDATE b SET n = n + 1"
	writer := connect(t, startGateway(t, catalog.option()).url)
	writer.exec(t, "CREATE TABLE a AS SELECT 10 AS n")
	writer.exec(t, "CREATE TABLE b AS SELECT 0 AS n")

	// The reader's catalog lets a transfer commit just after it has answered for a.
	target, err := url.Parse(catalog.url)
	must(t, err)
	var isArmed atomic.Bool
	transferred := make(chan struct{}, 1)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(response *http.Response) error {
		if strings.HasSuffix(response.Request.URL.Path, "/tables/a") && isArmed.Load() {
			if r := writer.run(transfer); r.err != nil {
				t.Error(r.err)
			}
			transferred <- struct{}{}
		}
		return nil
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/tables/b") && isArmed.Load() {
			<-transferred
			isArmed.Store(false)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	reader := connect(t, startGateway(t, javaCatalog{url: front.URL, prefix: catalog.prefix}.option()).url)
	for _, want := range []string{"9|1", "8|2"} {
		isArmed.Store(true)
		reader.expect(t, "SELECT * FROM a, b", want)
	}
	playOn(t, reader, writer, `BEGIN; `+transfer+`
		B: UPDATE b SET n = n + 100
		COMMIT => !40001
		BEGIN; INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)
		B: INSERT INTO b VALUES (1000)
		COMMIT
		B: SELECT (SELECT sum(n) FROM a), (SELECT sum(n) FROM b) => 9|1103
		B: BEGIN; TRUNCATE a
		BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_sleep(0.002)
		B: COMMIT
		TABLE a => !40001`)
}
