package integration

import (
	"fmt"
	"testing"
)

// Many workers merge groups by partition, start small trees early, and share the encoding of each batch.
func TestManyWorkersGiveWhatOneGives(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE facts AS SELECT i AS id, i * 7 % 20011 AS a, i % 50 AS b, i % 30 AS c FROM generate_series(1, 120000) i;
		CREATE TABLE bs AS SELECT i AS id, i % 7 AS kind FROM generate_series(1, 50) i;
		CREATE TABLE cs AS SELECT i AS id, i % 4 AS kind FROM generate_series(1, 3000) i`)
	for _, sql := range []string{
		"SELECT a, count(*), sum(id), count(DISTINCT b), mode() WITHIN GROUP (ORDER BY c) FROM facts GROUP BY a ORDER BY a",
		"SELECT a, sum(id), max(b::text), mode() WITHIN GROUP (ORDER BY c) FROM facts GROUP BY a ORDER BY a",
		"SELECT DISTINCT ON (a) a, id FROM facts ORDER BY a, b DESC, id",
		"SELECT cs.id, count(f.id) FROM cs LEFT JOIN facts f ON f.a = cs.id * 9 GROUP BY 1 ORDER BY 1",
		"SELECT bs.kind, cs.kind, sum(f.id) FROM facts f JOIN bs ON f.b = bs.id JOIN cs ON f.c = cs.id GROUP BY 1, 2 ORDER BY 1, 2",
		"SELECT sum(id) FROM facts UNION ALL SELECT id FROM bs UNION ALL SELECT sum(id) FROM cs UNION ALL SELECT kind FROM bs",
		// The second branch fails, but its turn never comes.
		"SELECT kind FROM bs UNION ALL SELECT sum(1 / kind) FROM cs LIMIT 3",
		"SELECT kind FROM bs UNION ALL SELECT sum(1 / kind) FROM cs",
		`WITH RECURSIVE r (n) AS (SELECT 1 UNION
			SELECT f.b + 1 FROM r JOIN facts f ON f.id = r.n JOIN bs ON bs.id = f.b JOIN cs ON cs.id = bs.id) SELECT * FROM r ORDER BY n`,
		"SELECT id, repeat('x', id % 900), id / 7.0 FROM facts WHERE id < 5000 ORDER BY id",
	} {
		want := db.run("SET pggateway.threads = 1; " + sql)
		for _, threads := range []int{2, 32} {
			got := db.run(fmt.Sprintf("SET pggateway.threads = %d; %s", threads, sql))
			if problem := difference(got, want, true); problem != "" {
				t.Errorf("with %d threads, %s\n%s", threads, sql, problem)
			}
		}
		if want.err != nil && want.err.Code != "22012" {
			t.Errorf("%s: %v", sql, want.err)
		}
	}
}
