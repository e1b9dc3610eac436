package integration

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

var (
	scheduleSeed  = flag.Uint64("schedule-seed", 1, "the seed of the first random schedule")
	scheduleCount = flag.Int("schedules", 24, "how many random schedules to run on each catalog")
)

// TestRandomSchedules interleaves the statements of two or three connections to two gateways, and checks
// each outcome against a model of PostgreSQL's isolation levels. Where PostgreSQL would make one
// transaction wait or fail, the gateway may answer 40001, and must not let both pass.
func TestRandomSchedules(t *testing.T) {
	catalogs := map[string]func(*testing.T) option{
		"embedded":   func(t *testing.T) option { return inWarehouse(t.TempDir()) },
		"PostgreSQL": func(t *testing.T) option { return onCatalog(testenv.Postgres(t, "fsync=off"), t.TempDir(), nil) },
	}
	for name, open := range catalogs {
		t.Run(name, func(t *testing.T) { runSchedules(t, open(t), false) })
	}
}

// runSchedules runs them on one catalog. Iceberg's Java handlers have no format version 3, and with them the gateway may refuse
// a transaction that it cannot commit atomically.
func runSchedules(t *testing.T, catalog option, onJava bool) {
	urls := []string{startGateway(t, catalog).url, startGateway(t, catalog).url}
	connections := []database{connect(t, urls[0]), connect(t, urls[1]), connect(t, urls[0]), connect(t, urls[1])}
	outcomes := map[string]int{}
	for seed := *scheduleSeed; seed < *scheduleSeed+uint64(*scheduleCount); seed++ {
		s := &schedule{T: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), observer: connections[3], outcomes: outcomes, onJava: onJava}
		s.run(connections[:2+seed%2])
	}
	t.Log(outcomes)
	if outcomes["commit past another"] == 0 || outcomes["40001"] == 0 || outcomes["23505"] == 0 {
		t.Errorf("the schedules were too tame: %v", outcomes)
	}
}

// modelTables all have the columns id and v. In the last, id is the primary key.
var modelTables = []string{"a", "b", "k"}

// modelRow is one version of a row. An UPDATE deletes one and inserts another.
type modelRow struct {
	table          string
	version, id, v int
}

// modelState is what has been committed. It is never changed.
type modelState struct {
	rows []modelRow
	// changes counts the commits that changed each table's rows or definition.
	changes map[string]int
	// locks counts those of them that held a lock which keeps writers out.
	locks   map[string]int
	commits int
}

// modelTransaction is an open transaction.
type modelTransaction struct {
	level string
	// first is the state at its first statement, and seen at its last.
	first, seen       *modelState
	inserted, deleted []modelRow
	// These have the table's count of changes when it was read or locked, or of locks when it was written.
	read, locked, written map[string]int
	// overruled has the tables that it has written while it held the lock.
	redefined, overruled map[string]bool
}

func newModelTransaction(level string) *modelTransaction {
	return &modelTransaction{
		level: level, read: map[string]int{}, locked: map[string]int{}, written: map[string]int{},
		redefined: map[string]bool{}, overruled: map[string]bool{},
	}
}

// over returns a state's rows with the transaction's changes.
func (x *modelTransaction) over(state *modelState) []modelRow {
	return slices.DeleteFunc(slices.Concat(state.rows, x.inserted), func(r modelRow) bool { return slices.Contains(x.deleted, r) })
}

// scan returns the rows of a table that the statement sees and that pass a test.
func (x *modelTransaction) scan(table string, passes func(modelRow) bool) []modelRow {
	noteFirst(x.read, table, x.seen.changes[table])
	return slices.DeleteFunc(x.over(x.seen), func(r modelRow) bool { return r.table != table || !passes(r) })
}

func noteFirst(counts map[string]int, table string, count int) {
	if _, known := counts[table]; !known {
		counts[table] = count
	}
}

func (x *modelTransaction) lock(table string) { noteFirst(x.locked, table, x.seen.changes[table]) }

func (x *modelTransaction) change(deleted, inserted []modelRow) {
	x.deleted = append(x.deleted, deleted...)
	x.inserted = append(x.inserted, inserted...)
	for _, row := range slices.Concat(deleted, inserted) {
		x.write(row.table)
	}
}

func (x *modelTransaction) write(table string) {
	noteFirst(x.written, table, x.seen.locks[table])
	if _, isLocked := x.locked[table]; isLocked {
		x.overruled[table] = true
	}
}

// conflict says why PostgreSQL would not have let the transaction pass over a state, or returns "".
func (x *modelTransaction) conflict(state *modelState, committing bool) string {
	for _, row := range x.deleted {
		if !slices.Contains(state.rows, row) && !slices.Contains(x.inserted, row) {
			return fmt.Sprint("another changed the row ", row)
		}
	}
	for _, table := range modelTables {
		if then, isLocked := x.locked[table]; isLocked && then != state.changes[table] {
			return "another changed the locked table " + table
		}
		if then, isWritten := x.written[table]; isWritten && then != state.locks[table] {
			return "another locked and changed the written table " + table
		}
		if then, isRead := x.read[table]; isRead && committing && x.level == "SERIALIZABLE" && then != state.changes[table] {
			return "another changed the read table " + table
		}
	}
	if hasDuplicateKey(x.over(state)) {
		return "another inserted the same key"
	}
	return ""
}

func hasDuplicateKey(rows []modelRow) bool {
	seen := map[int]bool{}
	for _, row := range rows {
		if row.table == "k" {
			if seen[row.id] {
				return true
			}
			seen[row.id] = true
		}
	}
	return false
}

// schedule is one run.
type schedule struct {
	*testing.T
	seed      uint64
	onJava    bool
	random    *rand.Rand
	observer  database
	outcomes  map[string]int
	committed *modelState
	versions  int
	log       []string
}

func (s *schedule) fail(format string, args ...any) {
	s.Helper()
	s.Fatalf("seed %d: %s, after\n%s", s.seed, fmt.Sprintf(format, args...), strings.Join(s.log, "\n"))
}

func (s *schedule) send(i int, db database, sql string) result {
	r := db.run(sql)
	s.log = append(s.log, fmt.Sprintf("%d: %s -- %s", i, sql, r.outcome()))
	return r
}

func (s *schedule) run(connections []database) {
	const steps = 45
	version := map[bool]string{false: "3", true: "2"}[s.onJava]
	s.observer.exec(s, "DROP TABLE IF EXISTS a, b, k")
	s.observer.exec(s, "CREATE TABLE a (id int, v int) WITH ("+copyOnWrite+")")
	s.observer.exec(s, `CREATE TABLE b (id int, v int) WITH ("format-version" = `+version+`, partition_by = 'id')`)
	s.observer.exec(s, "CREATE TABLE k (id int PRIMARY KEY, v int)")
	s.committed = &modelState{changes: map[string]int{}, locks: map[string]int{}}
	open := make([]*modelTransaction, len(connections))
	for range steps {
		i := s.random.IntN(len(connections))
		db := connections[i]
		level := []string{"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"}[s.random.IntN(3)]
		switch choice := s.random.IntN(10); {
		case open[i] == nil && choice < 5:
			s.send(i, db, "BEGIN ISOLATION LEVEL "+level)
			open[i] = newModelTransaction(level)
		case open[i] == nil:
			if x := newModelTransaction("autocommit"); s.statement(i, db, x) {
				s.commit(x)
			}
		case choice < 3:
			if s.passed(open[i], s.send(i, db, "COMMIT")) {
				s.commit(open[i])
			}
			open[i] = nil
		case !s.statement(i, db, open[i]):
			s.send(i, db, "ROLLBACK")
			open[i] = nil
		}
	}
	for _, db := range connections {
		db.exec(s, "ROLLBACK")
	}
}

// passed checks that a statement succeeded, or lost to a commit that came during its transaction.
func (s *schedule) passed(x *modelTransaction, r result) bool {
	if r.err == nil {
		return true
	}
	isRefused := s.onJava && r.err.Code == "0A000" && x.level != "autocommit"
	if !isRefused && (r.err.Code != "40001" || x.first.commits == s.committed.commits) {
		s.fail("nothing explains %s", r.outcome())
	}
	s.outcomes[r.err.Code]++
	return false
}

const selectAll = `SELECT 'a', id, v FROM a UNION ALL SELECT 'b', id, v FROM b UNION ALL SELECT 'k', id, v FROM k`

func textOf(rows []modelRow) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, fmt.Sprintf("%s %d %d", row.table, row.id, row.v))
	}
	return strings.Join(slices.Sorted(slices.Values(lines)), ";")
}

func answerOf(r result) string {
	if r.columns == nil {
		return r.tag
	}
	var lines []string
	for _, row := range r.rows {
		lines = append(lines, strings.Join(row, " "))
	}
	return strings.Join(slices.Sorted(slices.Values(lines)), ";")
}

// commit checks a commit that has succeeded.
func (s *schedule) commit(x *modelTransaction) {
	next := &modelState{rows: x.over(s.committed), changes: maps.Clone(s.committed.changes), locks: maps.Clone(s.committed.locks)}
	next.commits = s.committed.commits + 1
	// A transaction that changes nothing is as if it had come before the others.
	if len(x.written)+len(x.redefined) > 0 {
		if reason := x.conflict(s.committed, true); reason != "" {
			s.fail("a transaction committed although %s", reason)
		}
		if x.first.commits != s.committed.commits {
			s.outcomes["commit past another"]++
		}
	}
	for _, table := range modelTables {
		_, isWritten := x.written[table]
		if isWritten || x.redefined[table] {
			next.changes[table]++
		}
		if x.overruled[table] {
			next.locks[table]++
		}
	}
	s.committed = next
	if got, want := answerOf(s.observer.exec(s, selectAll)), textOf(next.rows); got != want {
		s.fail("the tables hold %s, want %s", got, want)
	}
}

// statement runs a random one, and reports whether it succeeded.
func (s *schedule) statement(i int, db database, x *modelTransaction) bool {
	if x.first == nil {
		x.first = s.committed
		x.seen = s.committed
	}
	if x.level == "READ COMMITTED" {
		x.seen = s.committed
	}
	conflict := x.conflict(x.seen, false)
	sql, want := s.draw(x)
	r := s.send(i, db, sql)
	isDuplicate := hasDuplicateKey(x.over(x.seen))
	if r.err != nil && r.err.Code == "23505" && isDuplicate {
		s.outcomes[r.err.Code]++
		return false
	}
	if !s.passed(x, r) {
		return false
	}
	// An INSERT of constants shows nothing of the tables, so its conflict can wait for the commit.
	if conflict != "" && !strings.Contains(sql, "VALUES") {
		s.fail("a statement succeeded although %s", conflict)
	}
	if got := answerOf(r); got != want || isDuplicate {
		s.fail("got %s, want %s, or 23505: %t", got, want, isDuplicate)
	}
	return true
}

func (s *schedule) newRow(table string, id, v int) modelRow {
	s.versions++
	return modelRow{table: table, version: s.versions, id: id, v: v}
}

// draw makes up a statement and runs it on the model. It returns the statement's rows or tag.
func (s *schedule) draw(x *modelTransaction) (sql, answer string) {
	table, other := modelTables[s.random.IntN(3)], modelTables[s.random.IntN(3)]
	id := s.random.IntN(5)
	hasID := func(r modelRow) bool { return r.id == id }
	anyRow := func(modelRow) bool { return true }
	var deleted, inserted []modelRow
	defer func() { x.change(deleted, inserted) }()
	switch choice := s.random.IntN(30); {
	case choice < 5:
		inserted = []modelRow{s.newRow(table, id, 0)}
		return fmt.Sprintf("INSERT INTO %s (id, v) VALUES (%d, 0)", table, id), "INSERT 0 1"
	case choice < 8:
		if len(x.scan(other, hasID)) == 0 {
			inserted = []modelRow{s.newRow(table, id, 50)}
		}
		return fmt.Sprintf("INSERT INTO %s (id, v) SELECT %d, 50 WHERE NOT EXISTS (SELECT FROM %s WHERE id = %[2]d)", table, id, other),
			"INSERT 0 " + strconv.Itoa(len(inserted))
	case choice < 12:
		deleted = x.scan(table, func(r modelRow) bool { return r.id >= id })
		for _, row := range deleted {
			inserted = append(inserted, s.newRow(table, row.id, row.v+1+len(x.scan(other, anyRow))))
		}
		return fmt.Sprintf(
				"UPDATE %s SET v = v + 1 + (SELECT count(*) FROM %s) WHERE id >= %d",
				table,
				other,
				id,
			), "UPDATE " + strconv.Itoa(
				len(deleted),
			)
	case choice < 14:
		id = -1
		for _, row := range x.scan(table, anyRow) {
			id = max(id, row.id)
		}
		deleted = x.scan(table, hasID)
		return fmt.Sprintf("DELETE FROM %s WHERE id = (SELECT max(id) FROM %[1]s)", table), "DELETE " + strconv.Itoa(len(deleted))
	case choice < 16:
		return fmt.Sprintf("SELECT '%s', id, v FROM %[1]s", table), textOf(x.scan(table, anyRow))
	case choice == 16:
		x.lock(table)
		x.write(table)
		deleted = x.scan(table, anyRow)
		return "TRUNCATE " + table, "TRUNCATE TABLE"
	case choice == 17 && x.level != "autocommit":
		x.lock(table)
		return "LOCK " + table, "LOCK TABLE"
	case choice == 18:
		x.lock(table)
		x.redefined[table] = true
		return fmt.Sprintf("ALTER TABLE %s ADD c%d int", table, len(s.log)), "ALTER TABLE"
	case choice == 19 && table != "k":
		x.lock(table)
		x.redefined[table] = true
		return fmt.Sprintf("ALTER TABLE %s RENAME TO old; CREATE TABLE %[1]s AS SELECT id, v FROM old; DROP TABLE old", table), "DROP TABLE"
	case choice == 20:
		return "CLUSTER " + table, "CLUSTER"
	case choice == 21 || choice == 22:
		deleted = x.scan(table, hasID)
		for _, row := range deleted {
			if row.v < 50 {
				inserted = append(inserted, s.newRow(table, id, row.v+20))
			}
		}
		if len(deleted) == 0 {
			inserted = []modelRow{s.newRow(table, id, 20)}
		}
		return fmt.Sprintf(`MERGE INTO %s USING (SELECT %d AS n) s ON id = n WHEN MATCHED AND v < 50 THEN UPDATE SET v = v + 20
			WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, v) VALUES (n, 20)`, table, id), "MERGE " + strconv.Itoa(max(len(deleted), 1))
	case choice == 23 || choice == 24:
		deleted = x.scan("k", hasID)
		inserted = []modelRow{s.newRow("k", id, 7)}
		if len(deleted) > 0 {
			inserted[0].v += deleted[0].v
		}
		return fmt.Sprintf(
				"INSERT INTO k (id, v) SELECT %d, 7 ON CONFLICT (id) DO UPDATE SET v = k.v + 7 RETURNING 'k', id, v",
				id,
			), textOf(
				inserted,
			)
	case choice == 25:
		if len(x.scan("k", hasID)) == 0 {
			inserted = []modelRow{s.newRow("k", id, 9)}
		}
		return fmt.Sprintf("INSERT INTO k (id, v) SELECT %d, 9 ON CONFLICT DO NOTHING", id), "INSERT 0 " + strconv.Itoa(len(inserted))
	case choice == 26:
		deleted = x.scan(other, hasID)
		for _, row := range deleted {
			inserted = append(inserted, s.newRow(table, row.id, row.v))
		}
		return fmt.Sprintf(
				"WITH moved AS (DELETE FROM %s WHERE id = %d RETURNING id, v) INSERT INTO %s (id, v) TABLE moved RETURNING '%[3]s', id, v",
				other,
				id,
				table,
			), textOf(
				inserted,
			)
	}
	return selectAll, textOf(slices.Concat(x.scan("a", anyRow), x.scan("b", anyRow), x.scan("k", anyRow)))
}
