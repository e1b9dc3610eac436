package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/integration/internal/randomsql"
)

var (
	randomQueries = flag.Int("random", 3000, "how many random queries to compare with PostgreSQL")
	randomSeed    = flag.Uint64("seed", 1, "the first seed of the random tests")
)

const queriesPerSchema = 300

// randomSettings turns each optimization off now and then.
func randomSettings(r *rand.Rand) string {
	settings := fmt.Sprintf("SET pggateway.batch_size = %d; SET pggateway.threads = %d;", []int{3, 2048}[r.IntN(2)], 1+r.IntN(4))
	for _, name := range []string{"topk_pruning", "static_pruning", "join_filters", "join_reorder"} {
		settings += fmt.Sprintf(" SET pggateway.%s = %t;", name, r.IntN(5) > 0)
	}
	return settings
}

// createdType matches the OID of a composite that PostgreSQL has a name for. To the gateway it is a record.
var createdType = regexp.MustCompile(` \d{5,}$`)

// withoutOpenChoices rewrites what SQL leaves open: which of two equal values, 0 and -0 or 1 and
// 1.00, a grouping or an extreme returns. It also drops types' modifiers, which PostgreSQL may
// learn from folding constants.
func withoutOpenChoices(r result) result {
	for _, row := range r.rows {
		for i, value := range row {
			if strings.Contains(r.columns[i], " 1700(") && strings.Contains(value, ".") {
				row[i] = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
			} else if value == "-0" {
				row[i] = "0"
			}
		}
	}
	for i, column := range r.columns {
		column, _, _ = strings.Cut(column, "(")
		r.columns[i] = createdType.ReplaceAllString(column, " 2249")
	}
	return r
}

// comparable reports whether PostgreSQL's outcome binds us. It may refuse a plan, or fail with 21000
// for min or max under WITH TIES, as no generated subquery can give two rows,
// and either side may meet an overflow in a row that the other never computes.
func comparable(got, want result) bool {
	overflow := func(r result) bool { return r.err != nil && slices.Contains([]string{"22003", "22008"}, r.err.Code) }
	return !overflow(got) && !overflow(want) && (want.err == nil || !slices.Contains([]string{"0A000", "21000"}, want.err.Code))
}

// comparison runs random statements on both servers, and counts what it could compare.
type comparison struct {
	*testing.T
	gateway, postgres database
	seed              uint64
	// optimizations returns the gateway's own settings for a query.
	optimizations func(*rand.Rand) string
	// settings are the statements that gave both connections their present settings.
	settings                                     string
	compared, withRows, writes, served, failures int
}

func TestRandomQueriesAgreeWithPostgreSQL(t *testing.T) {
	c := &comparison{T: t, optimizations: randomSettings}
	c.run(*randomSeed, *randomQueries)
}

// Each operator spills once it has one batch, or a few.
func TestRandomQueriesThatSpillAgreeWithPostgreSQL(t *testing.T) {
	c := &comparison{T: t, optimizations: func(r *rand.Rand) string {
		return randomSettings(r) + fmt.Sprintf(
			" SET pggateway.batch_size = %d; SET pggateway.operator_memory = %d;", []int{2, 7, 40}[r.IntN(3)], []int{1, 1, 5000}[r.IntN(3)])
	}}
	c.run(*randomSeed+1000, *randomQueries/2)
	if c.gateway.profiled(t, "SELECT * FROM generate_series(1, 1000) i ORDER BY -i").total("SPILLED_BYTES") == 0 {
		t.Error("the settings make nothing spill")
	}
}

func (c *comparison) run(firstSeed uint64, queries int) {
	t := c.T
	c.gateway, c.postgres = both(t)
	c.gateway.exec(t, "SET statement_timeout = '30s'")
	for c.seed = firstSeed; c.compared < queries; c.seed++ {
		c.compareSchema()
	}
	t.Logf("compared %d writes and %d queries, of which %d gave rows; Reflections served %d", c.writes, c.compared, c.withRows, c.served)
	if c.withRows < c.compared/2 || c.served < c.compared/100 || c.writes < c.compared/100 {
		t.Error("too few queries gave rows, too few were served by Reflections, or too few writes succeeded")
	}
}

func (c *comparison) execOnBoth(sql string) {
	c.gateway.exec(c, sql)
	c.postgres.exec(c, sql)
}

func (c *comparison) use(settings string) {
	c.settings = settings
	c.execOnBoth(settings)
}

func (c *comparison) compareSchema() {
	g, steps := randomsql.New(c.seed)
	usual := g.Settings()
	c.use(usual)
	c.execOnBoth(fmt.Sprintf("CREATE SCHEMA s%d; SET search_path = s%[1]d", c.seed))
	for _, step := range steps {
		c.gateway.exec(c, step.Gateway)
		c.postgres.exec(c, step.Postgres)
	}
	c.postgres.exec(c, "ANALYZE t0, t1, t2, t3, large; SET statement_timeout = '500ms'")
	reflections := g.Reflections()
	for _, statement := range reflections {
		c.upkeep(statement)
	}
	r := rand.New(rand.NewPCG(c.seed, 2))
	before := c.compared
	for i := range queriesPerSchema {
		// Reflections serve mostly under the settings that they were made with.
		switch i % 50 {
		case 35:
			c.use(g.Settings())
		case 0:
			c.use(usual)
		}
		if i%20 == 19 {
			c.compareWrite(g.Write())
		}
		for j := 0; j < len(reflections) && i%60 == 0; j++ {
			c.upkeep(fmt.Sprint("REFRESH MATERIALIZED VIEW m", j))
		}
		if i == queriesPerSchema/2 {
			c.gateway.exec(c, "ANALYZE large; CLUSTER t0; CLUSTER large")
		}
		c.compareQuery(g.Query(), c.optimizations(r))
	}
	if c.compared-before < queriesPerSchema/2 {
		c.Fatalf("seed %d: only %d of %d queries could be compared", c.seed, c.compared-before, queriesPerSchema)
	}
	hits, err := strconv.Atoi(c.gateway.value(c, "SELECT coalesce(sum(hits), 0) FROM pggateway.reflections"))
	must(c, err)
	c.served += hits
	c.postgres.exec(c, "RESET statement_timeout")
	c.execOnBoth(fmt.Sprintf("DROP SCHEMA s%d CASCADE", c.seed))
}

// upkeep makes or refreshes a Reflection. One whose query overflows is never made.
func (c *comparison) upkeep(statement string) {
	if err := c.gateway.run(statement).err; err != nil && !slices.Contains([]string{"22003", "42P01"}, err.Code) {
		c.report(statement, err.Error())
	}
}

func (c *comparison) compareQuery(q randomsql.Query, optimizations string) {
	want := withoutOpenChoices(c.postgres.run(q.SQL))
	if want.err != nil && want.err.Code == "57014" {
		return
	}
	got := withoutOpenChoices(c.gateway.run(optimizations + q.SQL))
	if !comparable(got, want) {
		return
	}
	c.compared++
	c.withRows += min(len(want.rows), 1)
	if problem := difference(got, want, q.Ordered); problem != "" {
		if got.err != nil {
			problem += "\n" + got.err.Detail
		}
		c.report(optimizations+"\n"+q.SQL, problem)
	}
}

// compareWrite keeps a write only if both servers made it alike, so that their tables stay the same.
func (c *comparison) compareWrite(sql, table string) {
	c.execOnBoth("BEGIN")
	got := c.gateway.run(sql)
	want := c.postgres.run(sql)
	problem := difference(withoutOpenChoices(got), withoutOpenChoices(want), false)
	if problem == "" && got.err == nil {
		got = c.gateway.run("TABLE " + table)
		want = c.postgres.run("TABLE " + table)
		problem = difference(withoutOpenChoices(got), withoutOpenChoices(want), false)
	}
	if problem == "" && got.err == nil {
		c.writes++
		c.execOnBoth("COMMIT")
		return
	}
	c.execOnBoth("ROLLBACK")
	if problem != "" && comparable(got, want) && (want.err == nil || want.err.Code != "57014") {
		c.report(sql, problem)
	}
}

func (c *comparison) report(sql, problem string) {
	c.Errorf("seed %d: %s\n%s\n%s", c.seed, c.settings, sql, problem)
	c.failures++
	if c.failures > 30 {
		c.FailNow()
	}
}
