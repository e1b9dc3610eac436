package integration

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

type messages = []pgproto3.FrontendMessage

func parse(name, sql string, oids ...uint32) pgproto3.FrontendMessage {
	return &pgproto3.Parse{Name: name, Query: sql, ParameterOIDs: oids}
}

func bind(portal, statement string, values ...string) *pgproto3.Bind {
	message := &pgproto3.Bind{DestinationPortal: portal, PreparedStatement: statement}
	for _, value := range values {
		message.Parameters = append(message.Parameters, []byte(value))
	}
	return message
}

func execute(portal string, rows uint32) pgproto3.FrontendMessage {
	return &pgproto3.Execute{Portal: portal, MaxRows: rows}
}

func describe(kind byte, name string) pgproto3.FrontendMessage {
	return &pgproto3.Describe{ObjectType: kind, Name: name}
}

func query(sql string) pgproto3.FrontendMessage { return &pgproto3.Query{String: sql} }

func copyData(data string) pgproto3.FrontendMessage { return &pgproto3.CopyData{Data: []byte(data)} }

var syncMessage, copyDone = &pgproto3.Sync{}, &pgproto3.CopyDone{}

const fiveRows = "SELECT * FROM generate_series(1, 5)"

var conversations = []struct {
	name string
	sent messages
}{
	{
		"empty queries",
		messages{query(""), query("-- ping"), query(";"), parse("", ""), bind("", ""), describe('P', ""), execute("", 0), syncMessage},
	},
	{"row limits", messages{parse("", fiveRows), bind("", ""), execute("", 2), execute("", 3), execute("", 2), execute("", 2), syncMessage}},
	{
		"returned rows",
		messages{
			query("CREATE TEMP TABLE r (x bigint PRIMARY KEY, v text)"),
			parse("s", "INSERT INTO r SELECT generate_series(1, $1::int), $2 ON CONFLICT (x) DO UPDATE SET v = $2 || r.v RETURNING x + 1, v || ''"),
			describe('S', "s"), bind("", "s", "3", "a"), describe('P', ""), execute("", 0), syncMessage,
			bind("", "s", "4", "b"), execute("", 1), syncMessage,
			bind("", "s", "5", "c"), execute("", 2), execute("", 2), execute("", 2), execute("", 2), syncMessage,
			query("BEGIN"), bind("p", "s", "3", "d"), execute("p", 1), syncMessage, query("TABLE r ORDER BY 1"), execute("p", 0), syncMessage,
			query("COMMIT"),
			parse("", "WITH gone AS (DELETE FROM r WHERE x > $1 RETURNING x) SELECT x + 0 FROM gone ORDER BY 1"),
			bind("", "", "3"), describe('P', ""), execute("", 5), syncMessage,
			parse("", "MERGE INTO r USING (SELECT $1::int AS n) s ON x = n WHEN MATCHED THEN UPDATE SET v = $2"),
			describe('S', ""), bind("", "", "1", "e"), execute("", 1), syncMessage,
			query("COPY (UPDATE r SET v = 'f' WHERE x = 2 RETURNING *) TO STDOUT; UPDATE r SET v = 'g' WHERE x = 3 RETURNING x + 0"),
			query("COPY (DELETE FROM r) TO STDOUT"),
			query("COPY r FROM STDIN WHERE r.x > 3 AND v <> 'no'"), copyData("1\th\n4\tno\n5\ti\n6\t\\N\n"), copyDone,
			query("COPY r FROM STDIN WHERE x IN (SELECT 1)"),
			query("SELECT x + 0, v || '' FROM r ORDER BY 1; DROP TABLE r"),
		},
	},
	{
		"portals side by side",
		messages{
			query("BEGIN"),
			parse("s", fiveRows),
			bind("a", "s"),
			bind("b", "s"),
			execute("a", 2),
			syncMessage,
			execute(
				"b",
				1,
			),
			parse("", "SELECT 1"),
			bind("", ""),
			execute("", 0),
			execute("a", 0),
			query("FETCH 2 FROM b"),
			bind("b", "s"),
			syncMessage,
			query("ROLLBACK"),
		},
	},
	{
		"portals end with the transaction",
		messages{parse("", fiveRows), bind("p", ""), execute("p", 1), syncMessage, execute("p", 1), syncMessage},
	},
	{
		"an error skips to Sync",
		messages{parse("", "INSERT INTO t VALUES (1)"), bind("", ""), execute("", 0), parse("", "SELECT nothing"), bind("", ""), execute("", 0),
			syncMessage, query("SELECT count(*) FROM t")},
	},
	{"a failed transaction", messages{query("BEGIN; SAVEPOINT a"), bind("", "missing"), syncMessage, parse("", "SELECT 1"), syncMessage,
		parse("", "ROLLBACK TO a"), bind("", ""), execute("", 0), syncMessage, query("COMMIT")}},
	{
		"inferred parameters",
		messages{
			parse("a", "SELECT x + $1, $2, v FROM t WHERE x = ANY($3) AND v LIKE $4 LIMIT $5"),
			describe('S', "a"),
			parse(
				"b",
				"INSERT INTO t VALUES ($1, $2)",
				21,
			),
			describe('S', "b"),
			parse("c", "UPDATE t SET v = $2 WHERE x > $1::int2"),
			describe('S', "c"),
			parse("d", "SELECT $1::text::date - $2, $3 IS NULL", 0, 23, 25),
			describe('S', "d"),
			syncMessage,
			parse("", "SELECT $2::int"),
			syncMessage,
		},
	},
	{
		"bad binds",
		messages{
			parse("s", "SELECT $1::int"),
			syncMessage,
			bind("", "s"),
			syncMessage,
			bind("", "s", "x"),
			syncMessage,
			bind("", "s", "\xff"),
			syncMessage,
			&pgproto3.Bind{PreparedStatement: "s", ParameterFormatCodes: []int16{1}, Parameters: [][]byte{{1, 2, 3, 4, 5}}},
			syncMessage,
			&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{nil}, ResultFormatCodes: []int16{0, 1}},
			syncMessage,
		},
	},
	{
		"names are shared with PREPARE",
		messages{
			parse("s", "SELECT 1"),
			syncMessage,
			parse("s", "SELECT 2"),
			syncMessage,
			query("EXECUTE s; DEALLOCATE s; PREPARE q AS SELECT $1::int"),
			bind(
				"",
				"q",
				"4",
			),
			execute("", 0),
			&pgproto3.Close{ObjectType: 'S', Name: "q"},
			&pgproto3.Close{ObjectType: 'P', Name: "none"},
			describe('S', "q"),
			syncMessage,
		},
	},
	{"two statements in Parse", messages{parse("", "SELECT 1; SELECT 2"), syncMessage}},
	{
		"the unnamed statement outlives Sync",
		messages{parse("", "SHOW DateStyle"), describe('S', ""), syncMessage, bind("", ""), execute("", 0), syncMessage},
	},
	{
		"a changed table",
		messages{
			query("CREATE TABLE changing (x int)"),
			parse("all", "SELECT * FROM changing"),
			parse("one", "SELECT x FROM changing"),
			syncMessage,
			query("ALTER TABLE changing ADD y text"),
			bind("", "one"),
			execute("", 0),
			bind("", "all"),
			execute("", 0),
			syncMessage,
		},
	},
	{
		"settings are reported",
		messages{
			query("SET application_name = 'a'"),
			query("BEGIN; SET TimeZone = 'Asia/Tokyo'"),
			query("ROLLBACK"),
			query("SELECT set_config('DateStyle', 'dmy', false)"),
		},
	},
	{
		"another encoding",
		messages{
			query("SET client_encoding = 'windows-1252'"),
			query("SELECT '\xe9\x80' AS \xe9, ascii('\x80'), NULL"),
			query("SELECT chr(955)"),
			query("SELECT pg_client_encoding()"),
			parse(
				"",
				"SELECT upper($1), length($1)",
			),
			bind("", "", "\xe9"),
			execute("", 0),
			syncMessage,
			query("BEGIN; COPY t (v) FROM STDIN"),
			copyData("\xfc\n"),
			copyDone,
			query("COPY (SELECT v, ascii(v) FROM t) TO STDOUT; COPY t TO STDOUT (ENCODING 'utf8'); ROLLBACK"),
		},
	},
	{
		"notices",
		messages{query("COMMIT"), query("DROP TABLE IF EXISTS none"), query("SET client_min_messages = error; DROP TABLE IF EXISTS none")},
	},
	{"positions count characters", messages{query("SELECT 'é'; SELECT 'ü', nothing")}},
	{
		"a cursor with parameters",
		messages{
			query("BEGIN"),
			parse("", "DECLARE c CURSOR FOR SELECT generate_series(1, $1)", 23),
			bind("", "", "3"),
			describe('P', ""),
			execute("", 0),
			parse(
				"",
				"FETCH 2 FROM c",
			),
			bind("", ""),
			describe('P', ""),
			execute("", 0),
			syncMessage,
			query("DECLARE b BINARY CURSOR FOR SELECT 1; FETCH b; COMMIT"),
		},
	},
	{
		"COPY",
		messages{
			query("COPY t FROM STDIN"),
			copyData("1\ta\\tb\\\\\n2\t\\N\n3\t"),
			copyData("\\x41\\101\n\\.\n"),
			copyDone,
			query("COPY t (v, x) FROM STDIN (FORMAT csv, HEADER)"),
			copyData("v,x\r\n\"a,\"\"\nb\",4\r\n\"\",5\r\n,6"),
			copyDone,
			query(
				"COPY t (x) FROM STDIN BINARY",
			),
			copyData("PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x08\x00\x00\x00\x00\x00\x00\x00\x07\xff\xff"),
			copyDone,
			query(
				"COPY (SELECT * FROM t ORDER BY x) TO STDOUT",
			),
			query("COPY (SELECT * FROM t ORDER BY x) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE (x), NULL 'none', DELIMITER ';')"),
			query("COPY (SELECT * FROM t ORDER BY x) TO STDOUT (FORMAT binary)"),
			query("TRUNCATE t; COPY t (v) TO STDOUT CSV HEADER"),
		},
	},
	{
		"COPY and line ends",
		messages{
			query(
				"COPY t (v) FROM STDIN",
			),
			copyData("a\rb\\\rc\r"),
			copyDone,
			query("COPY t FROM STDIN CSV HEADER"),
			copyData("x,v\r1,\"d\r\ne\"\r2,f"),
			copyDone,
			query("COPY t (v) FROM STDIN"),
			copyData("g\\\r\nh\\\ni\n"),
			copyDone,
			query("COPY t (v) FROM STDIN"),
			copyData("a\nb\rc\n"),
			copyDone,
			query("COPY t (v) FROM STDIN CSV"),
			copyData("a\rb\nc\r"),
			copyDone,
			query("COPY t (v) FROM STDIN"),
			copyData("a\\.b\n"),
			copyDone,
			query("COPY t FROM STDIN BINARY"),
			copyData("PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xffmore"),
			copyDone,
			query(`SELECT * FROM t ORDER BY v COLLATE "C"; TRUNCATE t`),
		},
	},
	{"COPY options that do not fit", messages{
		query("COPY t (x) FROM STDIN (FORMAT csv, FORCE_NOT_NULL (v))"),
		query("COPY t FROM STDIN (FORMAT csv, FORCE_QUOTE *)"), query("COPY t TO STDOUT (FORMAT csv, FORCE_NULL (v))"),
		query("COPY t TO STDOUT (HEADER match)"), query(`COPY t TO STDOUT (FORMAT csv, NULL '"')`)}},
	{
		"no columns",
		messages{
			parse("", "SELECT FROM generate_series(1, 2)"),
			describe('S', ""),
			bind("", ""),
			describe('P', ""),
			execute("", 0),
			syncMessage,
			query("SELECT"),
		},
	},
	{
		"a parameter declared unknown",
		messages{parse("", "SELECT $1 + 1", 705), describe('S', ""), bind("", "", "2"), execute("", 0), syncMessage},
	},
	{
		"COPY fails whole",
		messages{
			query("COPY t FROM STDIN"),
			copyData("1\ta\nx\tb\n"),
			copyData("3\tc\n"),
			copyDone,
			query("COPY t FROM STDIN"),
			copyData("1\n"),
			copyDone,
			query(
				"COPY t FROM STDIN CSV",
			),
			copyData("1,\"a"),
			copyDone,
			query("COPY t FROM STDIN"),
			copyData("1\ta\n"),
			&pgproto3.CopyFail{Message: "no"},
			query(
				"COPY t FROM STDIN BINARY",
			),
			copyData("nonsense, and long enough"),
			copyDone,
			query("COPY t (none) FROM STDIN"),
			query("COPY t TO STDOUT (DELIMITER 'ab')"),
			query("SELECT count(*) FROM t"),
		},
	},
}

// TestConversations sends the same messages to both servers, and compares every reply.
func TestConversations(t *testing.T) {
	urls := []string{startGateway(t).url, testenv.Postgres(t)}
	for _, url := range urls {
		connect(t, url).exec(t, "CREATE TABLE t (x bigint, v text)")
	}
	for _, c := range conversations {
		t.Run(c.name, func(t *testing.T) {
			if got, want := converse(t, urls[0], c.sent), converse(t, urls[1], c.sent); got != want {
				t.Error(firstDifference(got, want))
			}
		})
	}
}

func TestASessionIsNotIdleDuringCopy(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TABLE t (x int); SET idle_session_timeout = 500")
	data, client := io.Pipe()
	time.AfterFunc(time.Second, func() { _ = client.Close() })
	_, err := db.CopyFrom(context.Background(), data, "COPY t FROM STDIN")
	must(t, err)
}

func firstDifference(got, want string) string {
	gotLines := strings.Split(got+"\n(end)", "\n")
	wantLines := strings.Split(want+"\n(end)", "\n")
	at := 0
	for at < len(gotLines)-1 && at < len(wantLines)-1 && gotLines[at] == wantLines[at] {
		at++
	}
	excerpt := func(lines []string) string { return strings.Join(lines[max(at-2, 0):min(at+3, len(lines))], "\n") }
	return fmt.Sprintf("line %d: got\n%s\nwant\n%s", at+1, excerpt(gotLines), excerpt(wantLines))
}

func converse(t *testing.T, url string, sent messages) string {
	conn := connect(t, url)
	pending := 0
	for _, message := range sent {
		conn.Frontend().Send(message)
		switch message.(type) {
		case *pgproto3.Query, *pgproto3.Sync:
			pending++
		}
	}
	must(t, conn.Frontend().Flush())
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	var transcript []string
	for pending > 0 {
		message, err := conn.ReceiveMessage(ctx)
		if err != nil {
			t.Fatalf("%v after\n%s", err, strings.Join(transcript, "\n"))
		}
		line := fmt.Sprintf("%T %v", message, message)
		switch m := message.(type) {
		case *pgproto3.ReadyForQuery:
			pending--
		case *pgproto3.ErrorResponse:
			line = fmt.Sprint(m.Severity, " ", m.Code, " at ", m.Position)
		case *pgproto3.NoticeResponse:
			line = fmt.Sprint(m.Severity, " ", m.Code, " ", m.Message)
		case *pgproto3.RowDescription:
			line = "columns"
			for _, f := range m.Fields {
				line += fmt.Sprint(
					" ",
					string(f.Name),
					[]any{f.TableOID != 0, f.TableAttributeNumber, f.DataTypeOID, f.DataTypeSize, f.TypeModifier, f.Format},
				)
			}
		}
		transcript = append(transcript, line)
	}
	return strings.Join(transcript, "\n")
}

var typeSamples = map[string][]string{
	"bool": {
		"t",
		"f",
	},
	"int2":   {"-32768"},
	"int4":   {"2147483647"},
	"int8":   {"-9223372036854775808"},
	"oid":    {"4294967295"},
	`"char"`: {"x", ""},
	"float4": {
		"1.5",
		"NaN",
		"-0",
		"3.4e38",
	},
	"float8":  {"0.1", "-Infinity", "NaN", "1e-310"},
	"name":    {"n"},
	"text":    {"", "é\n"},
	"varchar": {"v "},
	"bpchar":  {"c "},
	"numeric": {
		"0",
		"0.000",
		"-12345.678",
		"1e30",
		"0.00000001",
		"10000",
		"123456789012345678901234567890.0123456789",
		"NaN",
		"Infinity",
		"-Infinity",
	},
	"bytea": {
		`\x`,
		`\x00ff`,
	},
	"uuid":        {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	"date":        {"1999-12-31", "0001-01-01 BC", "infinity"},
	"time":        {"24:00", "01:02:03.000004"},
	"timetz":      {"01:02:03-05:30"},
	"timestamp":   {"1969-12-31 23:59:59.999999", "-infinity"},
	"timestamptz": {"2024-06-01 12:00+02"},
	"interval": {
		"-1 year 2 days -00:00:03.5",
		"infinity",
	},
	"json":    {`{"b": 1,"a":2}`},
	"jsonb":   {`{"b": 1,"a":[2.0]}`},
	"regtype": {"integer"},
	"xid":     {"7"},
	"int4[]": {
		"{}",
		"{1,NULL}",
		"{{1,2},{3,4}}",
		"[0:0]={5}",
	},
	"text[]":        {`{"a b",""}`},
	"numeric[]":     {"{1.50}"},
	"timestamptz[]": {"{2024-01-01}"},
	"bytea[]":       {`{"\\x01"}`},
	"varbit":        {"", "1", "101100111"},
	"int2vector":    {"1 2"},
	"oidvector":     {"", "3"},
}

// TestEveryTypeBothWays sends each value in each format, and gets it back in both at once.
func TestEveryTypeBothWays(t *testing.T) {
	gateway, postgres := both(t)
	for name, samples := range typeSamples {
		sql := fmt.Sprintf("SELECT $1::%s, $1, ROW($1, 1)", name)
		for _, sample := range samples {
			value := []byte(sample)
			for format := range int16(2) {
				send := func(db database) result {
					return readResult(db.ExecParams(context.Background(), sql, [][]byte{value}, nil, []int16{format}, []int16{0, 1, format}))
				}
				want := send(postgres)
				if want.err != nil && name == "oidvector" {
					continue // PostgreSQL cannot receive the empty vector that it sends.
				}
				if want.err != nil {
					t.Fatalf("%s %q: %v", name, sample, want.err)
				}
				if found := difference(send(gateway), want, true); found != "" {
					t.Errorf("%s %q in format %d: %s", name, sample, format, found)
				}
				value = []byte(want.rows[0][1])
			}
		}
	}
}

func TestAChangedResultNamesTheRoutineThatDriversLookFor(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TABLE t (a int); PREPARE everything AS TABLE t")
	db.exec(t, "ALTER TABLE t ADD b int")
	if routine := db.fails(t, "0A000", "EXECUTE everything").Routine; routine != "RevalidateCachedQuery" {
		t.Errorf("the error names the routine %q", routine)
	}
}
