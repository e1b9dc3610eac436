package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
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
		r.columns[i], _, _ = strings.Cut(column, "(")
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

func TestRandomQueriesAgreeWithPostgreSQL(t *testing.T) {
	gateway, postgres := both(t)
	postgres.exec(t, "SET statement_timeout = '500ms'")
	gateway.exec(t, "SET statement_timeout = '30s'")
	compared, withRows, failures := 0, 0, 0
	for seed := *randomSeed; compared < *randomQueries; seed++ {
		g, steps := randomsql.New(seed)
		enter := fmt.Sprintf("CREATE SCHEMA s%d; SET search_path = s%[1]d", seed)
		for _, step := range slices.Insert(steps, 0, randomsql.Step{SQL: enter}) {
			gateway.exec(t, step.SQL+step.Layout)
			postgres.exec(t, step.SQL)
		}
		postgres.exec(t, "ANALYZE t0, t1, t2, t3, large")
		r, before := rand.New(rand.NewPCG(seed, 2)), compared
		for range queriesPerSchema {
			q, settings := g.Query(), randomSettings(r)
			want := withoutOpenChoices(postgres.run(q.SQL))
			if want.err != nil && want.err.Code == "57014" {
				continue
			}
			got := withoutOpenChoices(gateway.run(settings + q.SQL))
			if !comparable(got, want) {
				continue
			}
			compared, withRows = compared+1, withRows+min(len(want.rows), 1)
			if problem := difference(got, want, q.Ordered); problem != "" {
				if got.err != nil {
					problem += "\n" + got.err.Detail
				}
				if t.Errorf("seed %d: %s\n%s\n%s", seed, settings, q.SQL, problem); failures == 30 {
					t.FailNow()
				}
				failures++
			}
		}
		if compared-before < queriesPerSchema/2 {
			t.Fatalf("seed %d: only %d of %d queries could be compared", seed, compared-before, queriesPerSchema)
		}
		gateway.exec(t, fmt.Sprintf("DROP SCHEMA s%d CASCADE", seed))
		postgres.exec(t, fmt.Sprintf("DROP SCHEMA s%d CASCADE", seed))
	}
	if t.Logf("compared %d queries, of which %d gave rows", compared, withRows); withRows < compared/2 {
		t.Error("too few queries gave rows")
	}
}
