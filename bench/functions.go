package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const functionRows = 100_000

// argumentTable has a column of each common type, with values that seldom repeat. Both engines can run it.
const argumentTable = `CREATE TEMP TABLE arguments AS
SELECT *, words::bytea AS bytes, document::json AS as_json, document::jsonb AS as_jsonb FROM (SELECT (i * 7919 %% 1000003)::integer AS whole, i * 104729 AS big, (1 + i %% 9)::integer AS few, i %% 3 = 0 AS flag,
  (i * 7919 %% 1000003 + 1)::float8 / 1000005 AS fraction, ((i * 7919 %% 1000003 + 1) * 0.01)::numeric(12, 2) AS amount,
  'https://example.com/' || md5(i::text) || '/page?n=' || i::text AS words, (i * 7919)::text AS digits,
  '{"a": ' || i::text || ', "b": ["x", "y"], "c": "some text"}' AS document,
  date '1990-01-01' + (i * 7 %% 40000)::integer AS day, timestamp '2020-01-01' + i * interval '617 seconds' AS moment,
  timestamptz '2020-01-01 00:00:00+00' + i * interval '617 seconds' AS instant, i * interval '61 seconds' AS span,
  ARRAY[(i %% 7)::integer, (i %% 11)::integer, (i %% 1000)::integer] AS list
FROM generate_series(1::bigint, %d) AS series(i)) AS plain`

// arguments lists what is tried for a parameter of each type. The first of each is a column. A function with a
// parameter of another type is not timed.
var arguments = map[string][]string{
	"boolean": {"flag"}, "integer": {"few", "2"}, "bigint": {"big", "2"},
	"double precision": {"fraction", "2.5::float8"}, "numeric": {"amount", "2.5"},
	"text":  {"words", "digits", "'a'", "'day'", "'hex'", "'UTC'", "'i'"},
	"bytea": {"bytes"}, "json": {"as_json"}, "jsonb": {"as_jsonb"},
	"date": {"day"}, "timestamp without time zone": {"moment"}, "timestamp with time zone": {"instant"},
	"interval": {"interval '1 day'", "span"},
	"anyarray": {"list"}, "anycompatiblearray": {"list"}, "anycompatible": {"few"}, "anyelement": {"whole"},
	"anynonarray": {"whole"}, `"any"`: {"words"},
}

// declarations lists each function, operator and cast as a pattern for its arguments, and their types.
const declarations = `SELECT CASE prokind WHEN 'a' THEN proname || '(%s)' ELSE 'count(' || proname || '(%s))' END, ', ',
  array_to_string(proargtypes::regtype[], ';')
FROM pg_proc WHERE prokind IN ('a', 'f') AND NOT proretset AND pronargs BETWEEN 1 AND 4 AND proname !~ '^(pg_|has_|to_reg|_)'
UNION ALL SELECT 'count(%s)', ' ' || oprname || ' ', oprleft::regtype || ';' || oprright::regtype FROM pg_operator WHERE oprkind = 'b'
UNION ALL SELECT 'count((%s)::' || casttarget::regtype || ')', '', castsource::regtype::text FROM pg_cast
UNION ALL SELECT 'count((%s)::text)', '', unnest(ARRAY['integer', 'double precision', 'numeric', 'date', 'timestamp with time zone'])
UNION ALL SELECT 'count(document::' || unnest(ARRAY['json', 'jsonb']) || '%s)', '', ''
UNION ALL SELECT 'count(digits::' || unnest(ARRAY['bigint', 'double precision', 'numeric(18, 2)']) || '%s)', '', ''`

// functionTime is nanoseconds of wall time for each row. duck is 0 if DuckDB has no such call.
type functionTime struct {
	call       string
	ours, duck float64
}

// functions times one call of each function that the gateway declares, on one thread, beside the same call in DuckDB.
func (b *bench) functions(ctx context.Context) error {
	warehouse, err := os.MkdirTemp("", "pggateway-functions-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(warehouse) //nolint:errcheck // It is empty but for a catalog.
	single := *b
	single.threads = 1
	p := &pair{warehouse: warehouse}
	defer p.close()
	if err := single.start(ctx, p, &dataset{schema: "public"}, ""); err != nil {
		return err
	}
	// The table is one connection's own. DuckDB would otherwise answer a count from its statistics.
	p.duck.db.SetMaxOpenConns(1)
	create := fmt.Sprintf(argumentTable, functionRows)
	if err := p.duck.exec(ctx, "SET disabled_optimizers = 'statistics_propagation'; CREATE TYPE jsonb AS json; "+create); err != nil {
		return err
	}
	declared, err := p.client.query(ctx, create+"; "+declarations)
	if err != nil {
		return err
	}
	var times []functionTime
	for _, row := range declared {
		call, found := workingCall(ctx, p.client, fmt.Sprint(row[0]), fmt.Sprint(row[1]), fmt.Sprint(row[2]))
		if found && b.only.MatchString(call) && !slices.ContainsFunc(times, func(t functionTime) bool { return t.call == call }) {
			times = append(times, functionTime{call, b.perRow(ctx, p.client.query, call), b.perRow(ctx, p.duck.query, call)})
		}
	}
	printFunctionTimes(times)
	return ctx.Err()
}

// workingCall returns the first call with some column among its arguments that the gateway can answer. It prefers
// constants for text after the first argument.
func workingCall(ctx context.Context, c client, pattern, separator, parameters string) (call string, found bool) {
	lists := [][]string{nil}
	for i, parameter := range strings.FieldsFunc(parameters, func(r rune) bool { return r == ';' }) {
		choices := arguments[parameter]
		if parameter == "text" && i > 0 {
			choices = slices.Concat(choices[2:], choices[:2])
		}
		var longer [][]string
		for _, list := range lists {
			for _, choice := range choices {
				longer = append(longer, append(slices.Clone(list), choice))
			}
		}
		lists = longer
	}
	for _, list := range lists {
		isColumn := func(argument string) bool { return !strings.ContainsAny(argument, "'2") }
		if list != nil && !slices.ContainsFunc(list, isColumn) {
			continue
		}
		call = strings.Replace(pattern, "%s", strings.Join(list, separator), 1)
		if _, err := c.query(ctx, "SELECT "+call+" FROM (SELECT * FROM arguments LIMIT 100) AS some_rows"); err == nil {
			return call, true
		}
	}
	return "", false
}

// perRow returns the best of -runs times, or 0 if the engine cannot answer.
func (b *bench) perRow(ctx context.Context, e engine, call string) float64 {
	best := time.Hour
	for range b.runs {
		started := time.Now()
		if _, err := e(ctx, "SELECT "+call+" IS NULL FROM arguments"); err != nil {
			return 0
		}
		best = min(best, time.Since(started))
	}
	return float64(best.Nanoseconds()) / functionRows
}

func printFunctionTimes(times []functionTime) {
	times = slices.DeleteFunc(times, func(t functionTime) bool { return t.ours == 0 })
	slices.SortFunc(times, func(a, b functionTime) int { return cmp.Compare(b.ours-b.duck, a.ours-a.duck) })
	fmt.Print("\n### Functions, in nanoseconds a row on one thread, the worst gap first\n\n")
	fmt.Print("| Call | Gateway | DuckDB |\n|---|--:|--:|\n")
	var ratios []float64
	for _, t := range times {
		duck := "none"
		if t.duck > 0 {
			duck = fmt.Sprintf("%.1f", t.duck)
			ratios = append(ratios, t.ours/t.duck)
		}
		fmt.Printf("| `%s` | %.1f | %s |\n", strings.ReplaceAll(t.call, "|", `\|`), t.ours, duck)
	}
	fmt.Printf("\nOf %d calls, DuckDB has %d. The geometric mean of their ratios is %.2f.\n", len(times), len(ratios), geometricMean(ratios))
}
