package integration

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
)

var callsPerFunction = flag.Int("calls", 12, "how many calls of each function to compare with PostgreSQL")

// incomparable are the topics and functions whose answers belong to one server, or are endless,
// or that only syntax can call. The SQL files try the templates, for which these samples are noise.
var incomparable = strings.Fields(
	"generate_series current_timestamp current_date current_time localtime localtimestamp now transaction_timestamp " +
		"json_populate_record jsonb_populate_record json_populate_recordset jsonb_populate_recordset jsonb_populate_record_valid " +
		"json_to_record jsonb_to_record json_to_recordset jsonb_to_recordset json_build_array_strict jsonb_build_array_strict _pg_expandarray to_char to_number",
)

// sample writes a value of a declared type. Polymorphic types stand for integers.
func sample(random *rand.Rand, t types.Type, small bool) (string, bool) {
	switch t.Kind {
	case types.KindAny:
		t = []types.Type{types.Text, types.Numeric, types.TimestampTZ, types.Bool}[random.IntN(4)]
	case types.KindAnyElement, types.KindAnyNonArray, types.KindAnyCompatible:
		t = types.Int4
	case types.KindAnyArray, types.KindAnyCompatibleArray:
		t = types.ArrayOf(types.Int4)
	}
	values := testenv.Samples[t.Name()]
	if small && t.Kind == types.KindInt4 {
		values = values[:len(values)-2]
	}
	if values == nil || random.IntN(25) == 0 {
		return fmt.Sprintf(`NULL::"%s"`, t.Name()), values != nil
	}
	return fmt.Sprintf(`'%s'::"%s"`, values[random.IntN(len(values))], t.Name()), true
}

func sampleCall(random *rand.Rand, f *function.Function) (sql string, ok bool) {
	rows := 1
	if f.Kind == function.Aggregate || f.Kind == function.OrderedSet {
		rows = 1 + random.IntN(3)
	}
	var args, values []string
	for range rows {
		args = nil
		for _, t := range f.Args {
			text, known := sample(random, t, slices.Contains([]string{"repeat", "lpad", "rpad", "right"}, f.Name))
			args = append(args, text)
			if !known {
				return "", false
			}
		}
		values = append(values, "("+strings.Join(args, ", ")+")")
	}
	from := " FROM (VALUES " + strings.Join(values, ", ") + ") v"
	switch {
	case f.IsOperator():
		return "SELECT " + strings.Join(slices.Insert(args, len(args)-1, f.Name), " "), true
	case f.Kind == function.OrderedSet:
		return fmt.Sprintf(
			"SELECT %s(%s) WITHIN GROUP (ORDER BY column%d)%s",
			f.Name,
			strings.Join(args[:len(args)-1], ""),
			len(args),
			from,
		), true
	case f.Kind == function.Aggregate:
		return fmt.Sprintf("SELECT %s(%s)%s", f.Name, strings.Join([]string{"column1", "column2"}[:len(args)], ", "), from), len(args) > 0
	}
	return fmt.Sprintf(`SELECT "%s"(%s)`, f.Name, strings.Join(args, ", ")), f.Kind != function.Window
}

// seededBy gives each function its own values, which declaring another does not change.
func seededBy(parts ...any) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE(fmt.Append(nil, parts...))), 0))
}

// TestEveryFunction calls each overload and each cast with sample values, on both servers.
func TestEveryFunction(t *testing.T) {
	gateway, postgres := both(t)
	gateway.exec(t, "SET TimeZone = 'America/New_York'")
	postgres.exec(t, "SET TimeZone = 'America/New_York'")
	failed := map[string]int{}
	compare := func(name, sql string) {
		got := gateway.run(sql)
		want := postgres.run(sql)
		// PostgreSQL skips checking a unit or a zone for an infinite time, and its float aggregates
		// overflow in sums that they do not use.
		lenient := got.err != nil && (got.err.Code == "0A000" || got.err.Code == "22023" && strings.Contains(sql, "infinity")) ||
			strings.Contains(sql, "VALUES") && strings.Contains(sql, "1e308")
		// Of several faults in the arguments, either may be found first.
		bothRefuse := got.err != nil && want.err != nil && got.err.Code[:2] == "22" && want.err.Code[:2] == "22" && !*compareMessages
		if lenient || bothRefuse || failed[name] > 1 {
			return
		}
		if found := difference(got, want, true); found != "" {
			failed[name]++
			t.Errorf("%s: %s", sql, found)
		}
	}
	for _, topic := range function.Topics() {
		if slices.Contains([]string{"Connection and server", "The catalog", "Rights", function.ExtensionTopic}, topic.Title) {
			continue
		}
		for _, f := range topic.Functions {
			random := seededBy(f.Name, f.Args)
			for range *callsPerFunction {
				if sql, ok := sampleCall(random, f); ok && f.Volatility != function.Volatile && !slices.Contains(incomparable, f.Name) {
					compare(f.Name, sql)
				}
			}
		}
	}
	for _, from := range types.Builtins() {
		for _, to := range types.Builtins() {
			random := seededBy(from, to)
			for i := 0; i < *callsPerFunction/4 && testenv.Samples[to.Name()] != nil && to.Kind != types.KindJSONPath; i++ {
				if value, ok := sample(random, from, false); ok && !from.IsPseudo() && from.Kind != types.KindJSONPath {
					compare(to.Name(), fmt.Sprintf(`SELECT %s::"%s"`, value, to.Name()))
				}
			}
		}
	}
}
