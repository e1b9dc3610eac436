package integration

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var sparkPython = flag.String("spark", "", "a Python that has pyspark, with which to confirm Spark's views; that takes minutes")

// sparkAnswer is what Spark gives for a query in one of its modes.
type sparkAnswer struct {
	Columns []string
	Rows    [][]*string
}

func askSpark(t *testing.T, warehouse string, queries []string) (answers [][]sparkAnswer) {
	script, err := filepath.Abs("testdata/views/spark.py")
	must(t, err)
	input, err := json.Marshal(queries)
	must(t, err)
	var log bytes.Buffer
	spark := exec.Command(*sparkPython, script, warehouse, viewZone, "t", "u", "p")
	spark.Dir = t.TempDir()
	spark.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "PYSPARK_PYTHON="+*sparkPython)
	spark.Stdin = bytes.NewReader(input)
	spark.Stderr = &log
	output, err := spark.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, log.Bytes()[max(log.Len()-4000, 0):])
	}
	for line := range bytes.Lines(output) {
		answers = append(answers, nil)
		must(t, json.Unmarshal(line, &answers[len(answers)-1]))
	}
	return answers
}

// sparkExpressions crosses the translated operators, casts and functions with operands of every type.
func sparkExpressions() (expressions []string) {
	numbers := []string{"id", "k", "n", "f", "r", "3", "-2.50", "1.5e0"}
	moments := []string{"d", "ts", "tz"}
	texts := []string{"s", "'12'", "'-1.75'", "'2024-02-29'"}
	all := slices.Concat(numbers, moments, texts, []string{"b", "NULL"})
	cross := func(operands []string, forms string) {
		for form := range strings.SplitSeq(forms, "; ") {
			for _, a := range operands {
				for _, b := range operands {
					expressions = append(expressions, strings.NewReplacer("$1", a, "$2", b).Replace(form))
				}
			}
		}
	}
	cross(numbers, "$1 + $2; $1 * $2; $1 / $2; $1 % $2; $1 < $2; coalesce($1, $2); greatest($1, $2); nullif($1, $2)")
	cross(moments, "$1 <= $2; datediff($1, $2); least($1, $2)")
	for name := range strings.FieldsSeq("smallint int bigint float double decimal decimal(5,1) string boolean date timestamp timestamp_ntz") {
		cross(all, "CAST($1 AS "+name+")")
	}
	cross(numbers, "-($1); abs($1); floor($1); ceil($1); round($1); round($1, 1); $1 IN (1, 2.5, NULL); $1 BETWEEN -3 AND 2")
	cross(numbers, "sum($1) OVER (); avg($1) OVER (); min($1) OVER (); rank() OVER (ORDER BY $1); rank() OVER (ORDER BY $1 DESC)")
	cross(numbers, "lag($1) OVER (ORDER BY id); last_value($1) OVER (ORDER BY k, id); sum($1) OVER (ORDER BY k)")
	for name := range strings.FieldsSeq("year quarter month day hour minute second weekofyear dayofyear to_date date") {
		cross(moments, name+"($1)")
	}
	for unit := range strings.FieldsSeq("YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND") {
		cross(moments, fmt.Sprintf("date_trunc('%[1]s', $1); extract(%[1]s FROM $1); $1 + INTERVAL 11 %[1]s; $1 - INTERVAL '1' %[1]s", unit))
	}
	cross(moments, "date_add($1, id); date_sub($1, 40); $1 > '2024-01-07'; $1 = '2024-01-07 10:00:00'")
	cross([]string{"-9", "-2", "0", "1", "3", "k"}, "substr(s, $1, $2); substr(s, $1); lpad(s, $1, 'xy'); rpad(s, $1, ''); tags[$1]")
	cross([]string{"s", "''", "'a'", `"\\"`, "'_'", "NULL"}, "instr($1, $2); replace(s, $1, $2); $1 || $2; $1 LIKE $2; $1 < $2; nvl($1, $2)")
	cross(texts, "trim($1); ltrim($1); lower($1); length($1); reverse($1); concat($1, id); $1 LIKE '%\\_%'; if(b, $1, 'x')")
	return slices.Compact(slices.Sorted(slices.Values(expressions)))
}

// TestSparkConfirmsItsViews checks the expected rows against Spark. It then takes Trino's cases and many expressions as
// Spark's: the gateway must give Spark's rows, in whichever mode Spark has some, or else fail.
func TestSparkConfirmsItsViews(t *testing.T) {
	if *sparkPython == "" {
		t.Skip("it needs -spark")
	}
	warehouse := t.TempDir()
	db := connect(t, startGateway(t, inWarehouse(warehouse)).url)
	db.exec(t, viewTables+"; SET TimeZone = '"+viewZone+"'")
	expected := slices.DeleteFunc(readForeignViews(t, "spark"), func(view foreignView) bool { return view.want[0] == '!' })
	var queries []string
	for _, view := range slices.Concat(expected, readForeignViews(t, "trino")) {
		queries = append(queries, view.sql)
	}
	for _, expression := range sparkExpressions() {
		queries = append(queries, "SELECT id, "+expression+" AS x FROM t")
	}
	var views []foreignView
	for i, answers := range askSpark(t, warehouse, queries) {
		if i < len(expected) && len(answers) == 0 {
			t.Errorf("Spark does not answer %s", queries[i])
		}
		for _, answer := range answers {
			want := printedRows(db, answer.Columns, answer.Rows)
			if i < len(expected) && len(answer.Columns) == len(expected[i].columns) && want != expected[i].want {
				t.Errorf("%s\ngave in Spark %s\nwant %s", queries[i], want, expected[i].want)
			}
			if hasPlainColumns(answer) && want[0] == '=' {
				views = append(views, foreignView{dialect: "spark", sql: queries[i], columns: answer.Columns, want: want})
			}
		}
	}
	db = storeForeignViews(t, views, nil)
	answered := 0
	for i, view := range views {
		switch got := db.run(fmt.Sprint("TABLE v", i)); {
		case got.err == nil && sortedRows(got) == view.want:
			answered++
		case got.err == nil || !slices.Contains([]string{"0A000", "22003", "22012"}, got.err.Code):
			t.Errorf("%s, with %s\ngave %s\nwant %s", view.sql, view.columns, sortedRows(got), view.want)
		}
	}
	t.Logf("the gateway gave %d of Spark's %d answers, and refused the others", answered, len(views))
	if answered < len(views)/2 {
		t.Error("want most of them given")
	}
}

// hasPlainColumns reports whether each column has a name and a type that need no translation.
func hasPlainColumns(answer sparkAnswer) bool {
	return !slices.ContainsFunc(answer.Columns, func(column string) bool {
		name, typeName, _ := strings.Cut(column, " ")
		return strings.ContainsAny(name, "(.") || strings.ContainsAny(typeName, "< ")
	})
}
