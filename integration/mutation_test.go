package integration

import (
	"bytes"
	"flag"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/sqlparse"
)

var (
	mutants        = flag.Int("mutants", 150, "how many altered queries to make from each SQL file")
	compareMutants = flag.Bool(
		"compare-mutants",
		false,
		"also report where PostgreSQL answers an altered query differently, for reading by a person",
	)
)

var sqlToken = regexp.MustCompile(`'(?:[^']|'')*'|"[^"]*"|[\w.]+|::|[-+*/<>=~!@#%^&|?]+|\S`)

// mutate replaces or removes a few tokens, until the grammar accepts the result.
func mutate(random *rand.Rand, sql string) string {
	for range 100 {
		tokens := sqlToken.FindAllString(sql, -1)
		for range 1 + random.IntN(2) {
			at := 1 + random.IntN(len(tokens)-2)
			other := random.IntN(len(tokens) - 1)
			switch random.IntN(5) {
			case 0:
				clear(tokens[at:min(at+1+random.IntN(6), len(tokens)-1)])
			case 1:
				tokens[at] = []string{"NULL", "0", "-1", "1.5", "''", "true", "count(*)", "(SELECT 1)", "DISTINCT " + tokens[at], "NOT " + tokens[at]}[random.IntN(10)]
			default:
				tokens[at] = tokens[other]
			}
		}
		mutant := strings.Join(tokens, " ")
		if _, err := sqlparse.Parse(mutant); err == nil {
			return mutant
		}
	}
	return sql
}

// TestAlteredQueriesNeverFailInside looks for internal errors near the queries of the SQL files.
func TestAlteredQueriesNeverFailInside(t *testing.T) {
	for _, name := range strings.Fields("aggregates arrays catalog collations datetime idioms json numbers odds_and_ends queries sql_json strings tools") {
		t.Run(name, func(t *testing.T) {
			servers := []database{connect(t, startGateway(t).url)}
			if *compareMutants {
				servers = append(servers, connect(t, testenv.Postgres(t)))
			}
			statements := readSQLFile(t, "testdata/sql/"+name+".sql").statements
			for _, db := range servers {
				for _, s := range statements {
					if !s.mustFail && (strings.HasPrefix(s.sql, "CREATE") || strings.HasPrefix(s.sql, "INSERT") || strings.HasPrefix(s.sql, "COMMENT")) {
						db.exec(t, s.sql)
					}
				}
				db.exec(t, "SET statement_timeout = 300")
			}
			statements = slices.DeleteFunc(statements, func(s *statement) bool {
				return !strings.HasPrefix(s.sql, "SELECT") && !strings.HasPrefix(s.sql, "WITH")
			})
			random := seededBy(name, *mutants)
			for range *mutants {
				sql := mutate(random, statements[random.IntN(len(statements))].sql)
				got := servers[0].run(sql)
				if got.err != nil && (got.err.Code == "XX000" || got.err.Code == "client") {
					t.Errorf("%s\n%s", sql, got.outcome())
				} else if *compareMutants {
					want := servers[1].run(sql)
					if found := difference(got, want, false); found != "" && want.err == nil && (got.err == nil || got.err.Code != "57014") {
						t.Errorf("%s\n%s", sql, found)
					}
				}
			}
		})
	}
}

// TestAlteredMessagesNeverFailInside changes bytes in the bodies of valid messages.
func TestAlteredMessagesNeverFailInside(t *testing.T) {
	g := startGateway(t)
	random := rand.New(rand.NewPCG(5, 5))
	connect(t, g.url).exec(t, "CREATE TABLE t (x bigint, v text)")
	for range *mutants {
		var data []byte
		for _, message := range conversations[random.IntN(len(conversations))].sent {
			encoded, err := message.Encode(nil)
			must(t, err)
			if len(encoded) > 5 && random.IntN(4) == 0 {
				encoded[5+random.IntN(len(encoded)-5)] = []byte{0, 1, 0x7f, 0xff, byte(random.Uint32())}[random.IntN(5)]
			}
			data = append(data, encoded...)
		}
		conn := connect(t, g.url+"&statement_timeout=1000").Conn()
		_, err := conn.Write(append(data, "c\x00\x00\x00\x04X\x00\x00\x00\x04"...))
		must(t, err)
		replies, _ := io.ReadAll(conn) // The server may hang up before it has read everything.
		must(t, conn.Close())
		if bytes.Contains(replies, []byte("CXX000\x00")) {
			t.Fatalf("%q gave %q", data, replies)
		}
	}
	testenv.Eventually(t, "the sessions end", func() bool { return g.engine.Totals().Sessions == 1 })
}
