package integration

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// visitsAndPeople has a file of visits for each of 25 days. The last day's visitors are all in group 0, so a filter on the
// group makes the estimate of the rows that a join needs far too low.
const visitsAndPeople = `
	CREATE TABLE visits WITH (partition_by = 'day(at)', "write.parquet.page-row-limit" = 1000) AS
		SELECT i AS id, CASE WHEN i % 9001 > 0 THEN timestamp '2024-01-01' + i / 3 * interval '1 minute' END AS at,
			nullif(CASE WHEN i > 103680 THEN i * 4 ELSE i * 7919 END % 21000, 8) AS person, i % 50 AS place
		FROM generate_series(1, 107999) i ORDER BY i * 31 % 1009;
	CREATE TABLE people WITH ("write.parquet.page-row-limit" = 100) AS
		SELECT i % 20000 AS person, 'name ' || i AS name, i % 4 AS "group" FROM generate_series(0, 20999) i;
	CREATE TABLE places AS SELECT i AS place, i % 3 AS kind FROM generate_series(0, 9999) i`

func TestAJoinUnderABoundaryReadsFewPagesOfItsBuildSide(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, visitsAndPeople)
	plan := db.profiled(t, "SELECT id, name FROM visits JOIN people USING (person) ORDER BY at LIMIT 3")
	if pages := plan.total("PAGES_READ"); plan.total("BUILD_SIDE_SWAPS") != 1 || pages > 100 {
		t.Errorf("read %d pages, where the two columns of people have 420", pages)
	}
}

func TestAJoinDoesNotRunAGroupingTwiceOnAGuess(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, visitsAndPeople)
	// The three keys depend on each other, so there are 300 groups where 30,000 are expected.
	db.exec(t, "CREATE TABLE trips AS SELECT i % 300 AS person, i % 150 AS start, i % 100 AS stop FROM generate_series(1, 30000) i")
	for groups, swaps := range map[string]int64{
		"SELECT person, count(*) FROM trips GROUP BY person, start, stop": 0,
		"SELECT person, count(*) FROM people GROUP BY person":             1,
	} {
		plan := db.profiled(t, "SELECT id, count FROM visits JOIN ("+groups+") g USING (person) ORDER BY at LIMIT 3")
		if got := plan.total("BUILD_SIDE_SWAPS"); got != swaps {
			t.Errorf("%s: the first rows were built %d times, want %d", groups, got, swaps)
		}
	}
}

var firstRowsShapes = []string{
	"SELECT id, name FROM visits JOIN people USING (person) WHERE $people ORDER BY $key, id, name $limit",
	"SELECT id, name FROM visits JOIN people USING (person) WHERE $people ORDER BY $key, name, id $limit",
	"SELECT id, name FROM visits JOIN people USING (person) WHERE place > \"group\" * 15 ORDER BY $key, id, name $limit",
	"SELECT id FROM visits WHERE person IN (SELECT person FROM people WHERE $people) ORDER BY $key, id $limit",
	"SELECT id FROM visits v WHERE NOT EXISTS (SELECT FROM people WHERE person = v.person AND $people) ORDER BY $key, id $limit",
	"SELECT id, name FROM visits JOIN people USING (person) JOIN places USING (place) WHERE $people ORDER BY $key, id, name $limit",
	"SELECT id, name FROM (SELECT * FROM visits WHERE place < 9 UNION ALL SELECT * FROM visits WHERE place > 30) v " +
		"JOIN people USING (person) WHERE $people ORDER BY $key, id, name $limit",
	"SELECT sum(id) FROM (SELECT id FROM visits JOIN people USING (person) WHERE $people ORDER BY $key FETCH FIRST 4 ROWS WITH TIES) v",
	"SELECT name, max(at) FROM visits JOIN people USING (person) WHERE $people GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1 $limit",
	"SELECT max(at) FROM visits JOIN people USING (person) WHERE $people",
}

func TestJoinsOfFirstRowsAgreeWithPruningOff(t *testing.T) {
	g := startGateway(t)
	plain := connect(t, g.url+"&pggateway.topk_pruning=off&pggateway.join_filters=off")
	plain.exec(t, visitsAndPeople)
	readers := []database{connect(t, g.url), connect(t, g.url+"&pggateway.batch_size=50&pggateway.threads=3")}
	r := rand.New(rand.NewPCG(*tableSeed, 2))
	const queries = 150
	var tried int64
	for range queries {
		query := strings.NewReplacer(
			"$people", oneOf(r, "true", "true", `"group" = 0`, `"group" > 1`, "name LIKE '%1%'"),
			"$key", oneOf(r, "at", "at DESC", "at DESC NULLS LAST", "at::date DESC NULLS LAST", "date_trunc('hour', at)", "place % 2, at"),
			"$limit", fmt.Sprintf("LIMIT %d OFFSET %d", oneOf(r, 1, 5, 100), oneOf(r, 0, 0, 30)),
		).Replace(oneOf(r, firstRowsShapes...))
		want := plain.exec(t, query)
		for i, reader := range readers {
			if found := difference(reader.run(query), want, true); found != "" {
				t.Fatalf("reader %d: %s\n%s", i, query, found)
			}
		}
		tried += min(readers[0].profiled(t, query).total("BUILD_SIDE_SWAPS"), 1)
	}
	if tried < queries/3 {
		t.Errorf("only %d of %d queries built their first rows", tried, queries)
	}
}
