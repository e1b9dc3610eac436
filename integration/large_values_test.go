package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

// withPool has a gateway and its caches take their memory from a pool.
func withPool(pool *memory.Pool) func(*iceberg.Options, *engine.Config, *wire.Config) {
	return func(tables *iceberg.Options, sessions *engine.Config, _ *wire.Config) {
		tables.Caches = storage.NewCaches(pool)
		sessions.Memory = pool
	}
}

// Each of these would run for minutes or hours, nearly all of it within one call of a function. One that cannot be stopped
// outlasts the client's patience, and so gives no 57014.
func TestLoopsOverAValueObeyTheTimeout(t *testing.T) {
	const numbers = "(SELECT array_agg(i) a, jsonb_agg(i) j, jsonb_agg(-i) FILTER (WHERE i > 0) negated, " +
		"jsonb_agg(i ORDER BY i DESC) reversed, array_agg('k' || i) keys, jsonb_object_agg('k' || i, i) object " +
		"FROM generate_series(1, 200000) i) numbers"
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TEMPORARY TABLE numbers AS SELECT * FROM "+numbers+"; SET statement_timeout = '150ms'")
	for _, query := range []string{
		"j @> reversed FROM numbers",
		"object ?& keys FROM numbers",
		"object - keys FROM numbers",
		"jsonb_path_match(j, '$[*] == $other[*]', jsonb_build_object('other', negated)) FROM numbers",
		"jsonb_path_exists(j, '$[*] ? (exists($[*] ? (@ < 0)))') FROM numbers",
		"jsonb_path_exists((repeat('[', 2000) || repeat(']', 2000))::jsonb, 'strict $.**.**.**.**.missing')",
		"count(*) FROM generate_series(1, 100000) i WHERE -i > ANY (array_fill(0, ARRAY[5000000]))",
		"count(array_position(array_fill(0, ARRAY[5000000]), i)) FROM generate_series(1, 100000) i",
		"repeat('a', 3000000) LIKE '%' || repeat('a_', 50000) || 'b%'",
		"repeat('a', 3000000) ILIKE '%' || repeat('_', 50000) || 'b%'",
		"repeat('a', 3000000) SIMILAR TO repeat('%a', 5000) || 'b'",
		"regexp_match(repeat('a', 20000000), repeat('(a*)', 300) || '[bc]')",
		"regexp_count(repeat('a', 3000000), 'a*b|a')",
		"regexp_replace(repeat('a', 3000000), 'a*b|a', '', 'g')",
		"count(*) FROM regexp_matches(repeat('a', 3000000), 'a*b|a', 'g')",
		"count(*) FROM regexp_split_to_table(repeat('a', 3000000), 'a*b|a')",
		"translate(repeat('a', 3000000), repeat('b', 300000), '')",
		"ltrim(repeat('é', 3000000), repeat('ü', 300000) || 'é')",
		"sum(strpos(repeat('ab', 20000000), 'aba' || i)) FROM generate_series(1, 100000) i",
		"count(md5(repeat('a', 20000000 + i))) FROM generate_series(1, 100000) i",
		"count(factorial(32000 - i % 7 + 0 * random()::int)) FROM generate_series(1, 100000) i",
		"count(power(i + 1.5, 9000)) FROM generate_series(1, 1000000) i",
		"count(ln(i + (0.1 || repeat('7', 16000))::numeric)) FROM generate_series(1, 100000) i",
		"count(gcd(repeat('7', 100000)::numeric + i, repeat('31', 49000)::numeric)) FROM generate_series(1, 100000) i",
		"count(*) FROM generate_series(1, 1e30)",
		"count(*) FROM generate_series(timestamp '2000-01-01', '200000-01-01', '1 second')",
	} {
		if r := db.run("SELECT " + query); r.err == nil || r.err.Code != "57014" {
			t.Errorf("%s\ngave %.200s", query, r.outcome())
		}
	}
}

// The gateway has 48 MB. A query fails only if one of its values does not fit in that.
func TestFunctionsResultsAreCounted(t *testing.T) {
	const rows, tooLarge = " FROM generate_series(1, 2048) i", "53200"
	pool := memory.NewPool(48 << 20)
	db := connect(t, startGateway(t, withPool(pool)).url)
	for _, c := range []struct{ query, want string }{
		{"repeat('a', 100000000)", tooLarge},
		{"lpad('a', 100000000)", tooLarge},
		{"replace(repeat('a', 10000), 'a', repeat('b', 10000))", tooLarge},
		{"regexp_replace(repeat('a', 10000), 'a', repeat('b', 10000), 'g')", tooLarge},
		{`regexp_replace(repeat('a', 100000), '.*', repeat('\&', 1000))`, tooLarge},
		{"format(repeat('%1$s', 10000), repeat('a', 10000))", tooLarge},
		{"array_to_string(array_fill(1, ARRAY[10000]), repeat('a', 10000))", tooLarge},
		{"array_fill(1, ARRAY[10000000])", tooLarge},
		{"array_fill(repeat('a', 10000), ARRAY[10000])", tooLarge},
		{"string_to_array(repeat('a,', 5000000), ',')", tooLarge},
		{"regexp_split_to_array(repeat('a,', 5000000), ',')", tooLarge},
		{"('{' || repeat('1,', 3000000) || '1}')::text[]", tooLarge},
		{"jsonb_strip_nulls(('[' || repeat('1,', 400000) || '1]')::jsonb)", tooLarge},
		{"jsonb_pretty((repeat('[', 5000) || repeat(']', 5000))::jsonb)", tooLarge},
		{"jsonb_path_query_array((repeat('[', 2000) || repeat(']', 2000))::jsonb, 'strict $.**.**')", tooLarge},

		{"count(*) FROM regexp_split_to_table(repeat('ab ', 2000000), ' ')", "2000001"},
		{"count(*) FROM regexp_matches(repeat('ab ', 1000000), '(a)(b)', 'g')", "1000000"},
		{"count(*) FROM string_to_table(repeat('ab ', 3000000), ' ')", "3000001"},
		{"count(*) FROM json_array_elements(('[' || repeat('1,', 2000000) || '1]')::json)", "2000001"},
		{"regexp_count(repeat('ab ', 3000000), 'b')", "3000000"},
		{"a @> a AND NOT a && ARRAY(SELECT generate_series(-100, 0)) FROM (SELECT ARRAY(SELECT generate_series(1, 200000)) a) x", "t"},

		// A batch's results are far more than the limit, and each row's are not.
		{"sum(octet_length(repeat('a', 1000000 + i)))" + rows, "2050098176"},
		{"sum(octet_length(rpad(i::text, 100000, 'ab')))" + rows, "204800000"},
		{"sum(octet_length(upper(repeat('a', 100000) || i)))" + rows, "204807085"},
		{"sum(octet_length(translate(repeat('a', 40000), 'a', (i % 10)::text)))" + rows, "81920000"},
		{"sum(cardinality(array_fill(i, ARRAY[10000])))" + rows, "20480000"},
		{"sum(cardinality(array_fill(0, ARRAY[10000]) || i))" + rows, "20482048"},
		{"sum(cardinality(array_remove(array_fill(0, ARRAY[10000]), i)))" + rows, "20480000"},
		{"sum(i)" + rows + " WHERE i % 2 = 0 AND octet_length(repeat('a', 200000 + i)) % 4 = 0 AND i < 2000", "499000"},
		{"sum(CASE WHEN i % 2 = 0 THEN octet_length(repeat('a', 200000 + i)) - 200000 ELSE 0 END)" + rows, "1049600"},
		{"sum(octet_length(concat(repeat('a', 50000), i)))" + rows, "102407085"},
		{"right(max(repeat('a', 200000) || i), 4)" + rows, "a999"},
		{"sum(octet_length(s)) FROM (SELECT repeat('a', 1000000 + i) s" + rows + " OFFSET 2046) x", "2004095"},
	} {
		r := db.run("SELECT " + c.query)
		if r.err != nil && r.err.Code != c.want || r.err == nil && r.rows[0][0] != c.want {
			t.Errorf("%s\ngave %.200s, want %s", c.query, r.outcome(), c.want)
		}
	}
	db.exec(t, "SELECT")
	if pool.Used() != 0 {
		t.Errorf("%d bytes are still reserved", pool.Used())
	}
}

func TestAWideTableIsWrittenAnalyzedAndReadInLittleMemory(t *testing.T) {
	var columns []string
	for c := range 1000 {
		columns = append(columns, fmt.Sprintf("i::bigint * %d %% 10007 c%d", c+1, c))
	}
	db := connect(t, startGateway(t, withPool(memory.NewPool(200<<20))).url)
	db.exec(t, "CREATE TABLE w AS SELECT "+strings.Join(columns, ", ")+" FROM generate_series(1, 10007) i")
	db.exec(t, "ANALYZE w; CREATE TABLE copy AS SELECT * FROM w")
	if sums := db.value(t, "SELECT sum(c0) || ' ' || sum(c999) FROM copy"); sums != "50065021 50065021" {
		t.Errorf("the copy has the sums %s", sums)
	}
	var groups int
	_, estimate, _ := strings.Cut(db.exec(t, "EXPLAIN SELECT DISTINCT c500 FROM w").rows[0][0], "rows=")
	if _, err := fmt.Sscan(estimate, &groups); err != nil || groups < 9000 || groups > 11000 {
		t.Errorf("10,007 values are estimated as %s", estimate)
	}
	db.exec(t, "SET pggateway.memory_limit = '8MB'")
	db.fails(t, "53200", "ANALYZE w")
}
