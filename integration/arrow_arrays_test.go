package integration

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/integration/internal/randomsql"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/arrowformat"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

// arrowFault says why a vector is not a valid Arrow array that shares its buffers and reads back the same, or is nil.
func arrowFault(v *vector.Vector) (fault error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault = fmt.Errorf("panic: %v", cause)
		}
	}()
	a := arrowformat.ToArray(v)
	if err := array.ValidateFull(a); err != nil {
		return err
	}
	back, err := arrowformat.FromArray(v.Type, a)
	if err != nil {
		return err
	}
	for _, side := range []*vector.Vector{v, back} {
		if err := sharingFault(side, a.Data()); err != nil {
			return err
		}
	}
	for i := range v.Len {
		// Thousands of rows may share one long list. Its buffers are the same on both sides, so its length will do.
		const longList = 1000
		if v.Layout == types.LayoutList && v.ListLen(i) > longList && back.ListLen(i) == v.ListLen(i) {
			continue
		}
		// NaN does not equal itself, but prints the same.
		if got, want := back.Value(i), v.Value(i); !reflect.DeepEqual(got, want) && fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("row %d is %v, and comes back as %v", i, want, got)
		}
	}
	return nil
}

func addressOf[S ~[]T, T any](values S) unsafe.Pointer {
	return unsafe.Pointer(unsafe.SliceData(values))
}

// addresses returns where a vector's buffers start, in Arrow's order, after the validity bitmap.
func addresses(v *vector.Vector) (starts []unsafe.Pointer) {
	switch {
	case v.Dict != nil:
		return append(starts, addressOf(v.Codes))
	case v.HasViews():
		starts = append(starts, addressOf(v.Views))
		for _, buffer := range v.Buffers {
			starts = append(starts, addressOf(buffer))
		}
		return starts
	}
	return map[types.Layout][]unsafe.Pointer{
		types.LayoutBool: {addressOf(v.Bools)}, types.LayoutFloat: {addressOf(v.Floats)},
		types.LayoutInt: {addressOf(v.Ints)}, types.LayoutScaled: {addressOf(v.Ints)},
		types.LayoutLong: {addressOf(v.Wides)}, types.LayoutDuration: {addressOf(v.Wides)},
		types.LayoutList: {addressOf(v.Offsets), addressOf(v.Sizes)},
	}[v.Layout]
}

// sharingFault also checks the digits of decimals, which Arrow's format limits and arrow-go's validation does not.
func sharingFault(v *vector.Vector, data arrow.ArrayData) error {
	if v.Len == 0 {
		return nil
	}
	buffers, starts := data.Buffers(), addresses(v)
	if v.NullCount() > 0 && addressOf(buffers[0].Bytes()) != addressOf(v.Valid) || len(buffers) != 1+len(starts) {
		return fmt.Errorf("%s has other buffers than the vector", data.DataType())
	}
	for i, start := range starts {
		if addressOf(buffers[1+i].Bytes()) != start {
			return fmt.Errorf("buffer %d of %s is a copy", 1+i, data.DataType())
		}
	}
	if t, isDecimal := data.DataType().(arrow.DecimalType); isDecimal {
		for i := range v.Len {
			if _, err := v.Decimal(i).Fit(int(t.GetPrecision()), int(t.GetScale())); err != nil && !v.IsNull(i) {
				return fmt.Errorf("%s cannot hold %s", t, v.Decimal(i))
			}
		}
	}
	if v.Dict != nil {
		return sharingFault(v.Dict, data.Dictionary())
	}
	for i, child := range data.Children() {
		if err := sharingFault(v.Children[i], child); err != nil {
			return err
		}
	}
	return nil
}

// inspector checks each vector that an operator emits, and notes what it has seen.
type inspector struct {
	mu      sync.Mutex
	vectors int
	// seen has the names of kinds of nodes, and of Arrow types.
	seen   map[string]bool
	faults []string
}

func (in *inspector) attach(_ *iceberg.Options, config *engine.Config, _ *wire.Config) {
	config.Inspect = in.inspect
}

func (in *inspector) inspect(node plan.Node, batch *vector.Batch) {
	for _, v := range batch.Columns {
		fault := arrowFault(v)
		if v.Len != batch.Len {
			fault = fmt.Errorf("it has %d rows in a batch of %d", v.Len, batch.Len)
		}
		in.mu.Lock()
		in.vectors++
		if fault != nil {
			in.faults = append(in.faults, fmt.Sprintf("%T emits a vector of %s in layout %d: %v", node, v.Type, v.Layout, fault))
		} else {
			t := arrowformat.ToArray(v).DataType()
			in.seen[t.Name()] = true
			if extension, ok := t.(arrow.ExtensionType); ok {
				in.seen[extension.ExtensionName()] = true
			}
			in.seen[reflect.TypeOf(node).Elem().Name()] = true
		}
		in.mu.Unlock()
	}
}

// run ignores a statement's own outcome, which other tests check.
func (in *inspector) run(t *testing.T, db database, sql string) {
	db.run(sql)
	in.report(t, sql)
}

// report gives the first fault of the statement that has just run.
func (in *inspector) report(t *testing.T, sql string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.faults) > 0 {
		t.Errorf("%.300s\n%s", sql, in.faults[0])
	}
	in.faults = nil
}

func TestEveryVectorIsAnArrowArray(t *testing.T) {
	in := &inspector{seen: map[string]bool{}}
	for _, file := range readSQLFiles(t) {
		for _, variant := range []string{"default", "batch_size"} {
			t.Run(file.name+"/"+variant, func(t *testing.T) {
				db := connect(t, startGateway(t, in.attach).url+variants[variant])
				for _, s := range file.statements {
					in.run(t, db, s.sql)
				}
			})
		}
	}
	t.Run("random", func(t *testing.T) {
		db := connect(t, startGateway(t, in.attach).url)
		for seed := *randomSeed; seed < *randomSeed+uint64(*randomQueries/queriesPerSchema/3); seed++ {
			g, steps := randomsql.New(seed)
			r := rand.New(rand.NewPCG(seed, 2))
			db.exec(t, fmt.Sprintf("SET statement_timeout = 0; %s; CREATE SCHEMA s%d; SET search_path = s%[2]d", g.Settings(), seed))
			for _, step := range steps {
				db.exec(t, step.Gateway)
			}
			db.exec(t, "SET statement_timeout = '500ms'") // A few random joins are vast.
			for i := range queriesPerSchema {
				in.run(t, db, randomSettings(r)+g.Query().SQL)
				if i%20 == 19 {
					write, _ := g.Write()
					in.run(t, db, write)
				}
			}
		}
	})
	t.Run("spilled", func(t *testing.T) {
		db := connect(t, startGateway(t, in.attach).url)
		db.exec(t, `CREATE TABLE a AS SELECT i, nullif(i % 9000, 7) AS k, md5(i::text) AS s, (i % 5)::text AS coded, i / 8.0 AS n, i % 3 = 0 AS b,
			(i || '00000000000000000000')::numeric(30) AS long, i * interval '1 hour' AS d, ARRAY[i::text, NULL] AS list
			FROM generate_series(1, 20000) i; SET pggateway.memory_limit = '3MB'`)
		for _, sql := range []string{
			"SELECT *, ROW(k, s) FROM a ORDER BY s",
			"SELECT s, coded, list, b, long, sum(n), max(d) FROM a GROUP BY 1, 2, 3, 4, 5",
			"SELECT * FROM a FULL JOIN a b ON a.s = b.s AND a.k > 5",
			"SELECT *, lag(list) OVER (PARTITION BY k ORDER BY i) FROM a",
			"WITH shared AS MATERIALIZED (TABLE a) SELECT * FROM shared UNION ALL SELECT * FROM shared",
		} {
			if db.profiled(t, sql).total("SPILLED_BYTES") == 0 {
				t.Errorf("%s\ndid not spill", sql)
			}
			in.report(t, sql)
		}
	})
	t.Logf("checked %d vectors", in.vectors)
	const expected = `Scan Values Filter Project Expand Limit Sort TopN KeyLimit Rounds Aggregate Window Join Union With CTEScan Recursive
		bool int64 float64 string_view binary_view dictionary decimal64 decimal month_day_nano_interval list_view struct
		pggateway.numeric pggateway.encoded pggateway.scaled64`
	for name := range strings.FieldsSeq(expected) {
		if !in.seen[name] {
			t.Errorf("no vector was seen of %s", name)
		}
	}
}

func TestTheCheckOfVectorsFindsFaults(t *testing.T) {
	const long = "a string too long for its view"
	for name, spoil := range map[string]func() *vector.Vector{
		"a prefix that is not the string's": func() *vector.Vector {
			v := vector.FromValues(types.Text, long)
			v.Views[0].Head ^= 1 << 32
			return v
		},
		"padding that is not zero": func() *vector.Vector {
			v := vector.FromValues(types.Text, "a")
			v.Views[0].Tail = 1
			return v
		},
		"text that is not UTF-8": func() *vector.Vector { return vector.FromValues(types.Text, "\xff") },
		"a code past the dictionary": func() *vector.Vector {
			v := new(vector.Vector)
			v.ResetCodes(types.Text, vector.FromValues(types.Text, long), 1)
			v.Codes[0] = 1
			return v
		},
		"a list past its child": func() *vector.Vector {
			v := vector.FromValues(types.ArrayOf(types.Int4), types.Array{Elements: []any{int64(1)}})
			v.Sizes[0] = 2
			return v
		},
		"a NULL that is not safe to read": func() *vector.Vector {
			v := vector.FromValues(types.Text, long, nil)
			v.Views[1] = vector.View{Head: 100, Tail: 7}
			return v
		},
		"more digits than the type has": func() *vector.Vector {
			return vector.FromValues(types.NumericOf(5, 0), types.NewDecimal(types.Pow10[18], 0))
		},
	} {
		if arrowFault(spoil()) == nil {
			t.Errorf("%s was not found", name)
		}
	}
	v := vector.FromValues(types.Int8, int64(1))
	if sharingFault(v, arrowformat.ToArray(vector.FromValues(types.Int8, int64(1))).Data()) == nil {
		t.Error("a copied buffer was not found")
	}
}
