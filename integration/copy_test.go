package integration

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// The data is several times the size of the chunks that are parsed in parallel.
func TestALargeCopyKeepsItsOrderAndItsLineNumbers(t *testing.T) {
	const rows = 100_000
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TABLE t (n int, note text, tags int[], fixed text DEFAULT 'yes')")
	var data strings.Builder
	data.WriteString("n,note,tags\n")
	for n := 1; n <= rows; n++ {
		fmt.Fprintf(&data, "%d,\"two lines\nof \"\"%[1]d\"\"\",\"{%[1]d,NULL}\"\n", n)
	}
	good := data.String()
	more := strings.TrimPrefix(good, "n,note,tags\n")
	copyIn := func(data io.Reader) error {
		_, err := db.CopyFrom(t.Context(), data, "COPY t (n, note, tags) FROM STDIN (FORMAT csv, HEADER)")
		return err
	}
	for where, data := range map[string]io.Reader{
		"COPY t, line 100002, column n":    strings.NewReader(good + "x,,\n" + more + "y,,\n"),
		"COPY t, line 100002, column note": strings.NewReader(good + "1,\xff,\n"),
		"COPY t, line 200002":              strings.NewReader(good + more + "1,2\n" + more),
		"COPY t, line 100002":              io.MultiReader(strings.NewReader(good), iotest.ErrReader(errors.New("the client failed"))),
	} {
		if err := copyIn(data); err == nil || asPgError(err).Where != where {
			t.Errorf("got %#v, want an error at %s", err, where)
		}
	}
	must(t, copyIn(strings.NewReader(good+"\\.\nignored\n"+more)))
	db.exec(t, "SET pggateway.threads = 1")
	db.expect(t, `SELECT count(*), bool_and(n = place AND note = format(E'two lines\nof "%s"', n) AND tags = ARRAY[n, NULL] AND fixed = 'yes')
		FROM (SELECT *, row_number() OVER () AS place FROM t) AS numbered`, "100000|t")
}
