package integration

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// prices has a file for each of 100 days, and moments are the times at which a price is wanted.
const prices = `
	CREATE TABLE prices WITH (partition_by = 'day(at)', "write.delete.mode" = 'merge-on-read') AS
		SELECT i AS id, CASE WHEN i % 50000 > 0 THEN timestamp '2024-01-01' + i / 2 * interval '1 minute' END AS at, i % 97 AS price
		FROM generate_series(1, 288000) i;
	DELETE FROM prices WHERE id BETWEEN 86000 AND 86500;
	CREATE TABLE moments AS SELECT * FROM (VALUES (1, timestamp '2024-01-31'), (2, '2024-03-01 12:00:30'), (3, NULL), (4, '2023-01-01'),
		(5, '2024-01-31'), (6, '2030-01-01')) v (n, moment)`

var asOfShapes = []string{
	"SELECT n, (SELECT price FROM prices WHERE $cut ORDER BY $order LIMIT 1) FROM moments ORDER BY n",
	"SELECT n, (SELECT $extreme(at) FROM prices WHERE $cut AND price > 3) FROM moments ORDER BY n",
	"SELECT n, id FROM moments, LATERAL (SELECT id FROM prices WHERE $cut ORDER BY $order LIMIT 3 OFFSET 1) p WHERE id % 3 > 0 ORDER BY 1, 2",
	"SELECT n, id + n FROM moments LEFT JOIN LATERAL (SELECT * FROM prices WHERE $cut ORDER BY $order LIMIT 2) p ON price > n * 9 ORDER BY 1, 2",
	"SELECT n FROM moments m WHERE EXISTS (SELECT FROM moments WHERE n = m.n + 1 AND " +
		"(SELECT price FROM prices WHERE $cut ORDER BY $order LIMIT 1) > m.n) ORDER BY n",
}

func TestAsOfLookupsAgreeWithPruningOff(t *testing.T) {
	g := startGateway(t)
	db := connect(t, g.url)
	plain := connect(t, g.url+"&pggateway.topk_pruning=off")
	db.exec(t, prices)
	const latestBefore = "SELECT (SELECT price FROM prices WHERE at <= moment ORDER BY at DESC LIMIT 1) FROM moments"
	if read := db.profiled(t, latestBefore).total("DATA_FILES_READ"); read > 10 {
		t.Errorf("read %d of 100 files", read)
	}
	r := rand.New(rand.NewPCG(*tableSeed, 3))
	for range 40 {
		query := strings.NewReplacer(
			"$cut", oneOf(r, "at <= moment", "moment < at", "at::date < moment::date", "at >= moment - interval '1 day'"),
			"$order", oneOf(r, "at DESC, id", "at, id"),
			"$extreme", oneOf(r, "min", "max"),
		).Replace(oneOf(r, asOfShapes...))
		if found := difference(db.run(query), plain.exec(t, query), true); found != "" {
			t.Fatalf("%s\n%s", query, found)
		}
	}
}
