package vector

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/types"
)

var (
	pair      = types.RecordOf([]types.Field{{Type: types.Numeric}, {Type: types.ArrayOf(types.Text)}})
	someTypes = []types.Type{
		types.Bool, types.Int8, types.Float8, types.Text, types.Bpchar, types.Numeric, types.Interval,
		types.ArrayOf(types.Int8), types.ArrayOf(types.Text), types.ArrayOf(types.Numeric), pair, types.ArrayOf(pair),
	}
)

// generator makes values. Its mood stays the same for a whole vector, so that every layout comes up.
type generator struct {
	*rand.Rand
	mood int
}

func (g generator) value(t types.Type) any {
	if g.mood == 0 || g.mood%2 == 1 && g.IntN(4) == 0 {
		return nil
	}
	isOdd := g.mood > 5 && g.IntN(8) == 0
	switch t.Layout() {
	case types.LayoutBool:
		return g.IntN(2) == 0
	case types.LayoutInt:
		return g.Int64N(5) - 2
	case types.LayoutFloat:
		return []float64{math.NaN(), 0, 1.5, -2}[g.IntN(4)]
	case types.LayoutString:
		return strings.Repeat("ab", g.IntN(9)) + []string{"", " ", "c", "é"}[g.IntN(4)]
	case types.LayoutDecimal:
		return g.decimal(isOdd)
	case types.LayoutDuration:
		return types.Duration{Months: g.Int32N(3) - 1, Days: g.Int32N(3) - 1, Micros: g.Int64N(3) - 1 + types.BoolToInt(isOdd)<<60}
	case types.LayoutList:
		elements := make([]any, g.IntN(4))
		for i := range elements {
			elements[i] = g.value(t.Element())
		}
		return types.Array{Elements: elements, Shift: int(types.BoolToInt(isOdd && len(elements) > 0))}
	}
	return types.Row{g.value(t.Fields()[0].Type), g.value(t.Fields()[1].Type)}
}

func (g generator) decimal(isOdd bool) types.Decimal {
	d := types.NewDecimal(g.Int64N(7)-3, 2)
	switch {
	case isOdd:
		huge := types.NewBigDecimal(types.BigPow10(50), 1)
		return []types.Decimal{types.DecimalNaN(), types.DecimalInf(-1), huge, huge.Neg(), d.Round(5), d.Round(30)}[g.IntN(6)]
	case g.mood == 4 || g.mood == 5:
		return d.Round(25)
	}
	return d
}

// randomVector returns a vector in some layout, which may be a part of a larger one, and the values that it stands for.
func randomVector(r *rand.Rand, t types.Type) (*Vector, []any) {
	g := generator{r, r.IntN(8)}
	values := make([]any, 1+r.IntN(200))
	for i := range values {
		values[i] = g.value(t)
	}
	v := FromValues(t, values...)
	made := new(Vector)
	rows := randomRows(r, len(values))
	switch r.IntN(5) {
	case 0:
		from := r.IntN(len(values))
		made.Slice(v, from, len(values))
		return made, values[from:]
	case 1:
		made.Gather(v, rows)
		return made, pick(values, rows)
	case 2:
		made.Repeat(v, int(rows[0]), len(rows))
		return made, slices.Repeat(pick(values, rows[:1]), len(rows))
	case 3:
		if t.Layout() == types.LayoutString {
			made.ResetCodes(t, v, len(rows))
			copy(made.Codes, rows)
			made.GatherValid(v, rows)
			return made, pick(values, rows)
		}
	}
	return v, values
}

func randomRows(r *rand.Rand, n int) []uint32 {
	rows := make([]uint32, 1+r.IntN(150))
	for i := range rows {
		rows[i] = r.Uint32N(uint32(n))
	}
	return rows
}

func pick(values []any, rows []uint32) (picked []any) {
	for _, row := range rows {
		picked = append(picked, values[row])
	}
	return picked
}

func checkRows(t *testing.T, step string, v *Vector, want []any) {
	t.Helper()
	if v.Len != len(want) {
		t.Fatalf("%s of %s has %d rows, want %d", step, v.Type, v.Len, len(want))
	}
	for i, value := range want {
		if got := v.Value(i); fmt.Sprint(got) != fmt.Sprint(value) {
			t.Fatalf("row %d of %s of %s is %v, want %v", i, step, v.Type, got, value)
		}
	}
}

func TestCopiesHoldTheSameValues(t *testing.T) {
	layouts := map[types.Layout]bool{}
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 1))
		kind := someTypes[r.IntN(len(someTypes))]
		var (
			parts []*Vector
			all   []any
		)
		grown := New(kind)
		for range 1 + r.IntN(4) {
			v, values := randomVector(r, kind)
			checkRows(t, "a vector", v, values)
			layouts[v.Layout] = true
			rows := randomRows(r, v.Len)
			part := New(kind)
			part.Retain(v, rows)
			parts = append(parts, v, part)
			all = slices.Concat(all, values, pick(values, rows))
			grown.Append(v, nil)
			grown.Retain(v, rows)
		}
		checkRows(t, "Append", grown, all)
		joined := Concat(kind, parts)
		joined.AppendValue(nil)
		checkRows(t, "Concat", joined, append(slices.Clone(all), nil))

		scattered := new(Vector)
		want := make([]any, len(all))
		scattered.Reset(kind, len(all))
		places := Sequence(nil, 0, len(all))
		r.Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
		for i, place := range places {
			want[place] = all[i]
		}
		for _, part := range parts {
			scattered.Scatter(part, places[:part.Len])
			places = places[part.Len:]
		}
		scattered.Narrow()
		checkRows(t, "Scatter", scattered, want)
	}
	if len(layouts) != int(types.LayoutEncoded)+1 {
		t.Errorf("only the layouts %v came up", layouts)
	}
}

func TestRowsCompareAndPrintAsTheirValuesDo(t *testing.T) {
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 2))
		kind := someTypes[r.IntN(len(someTypes))]
		a, aValues := randomVector(r, kind)
		b, bValues := randomVector(r, kind)
		for i, x := range aValues {
			j := r.IntN(b.Len)
			if x == nil || bValues[j] == nil {
				continue
			}
			want := types.Compare(kind, x, bValues[j])
			byKeys := bytes.Compare(a.AppendKey(nil, i), b.AppendKey(nil, j))
			if got := cmp.Compare(CompareRows(a, i, b, j), 0); got != want || byKeys != want {
				t.Fatalf("%v and %v compare as %d, and by their keys as %d, want %d", x, bValues[j], got, byKeys, want)
			}
			if got, want := a.AppendText(nil, kind, i, nil), types.AppendText(nil, kind, x, nil); !bytes.Equal(got, want) {
				t.Fatalf("the text is %s, want %s", got, want)
			}
			if got, want := a.AppendBinary(nil, kind, i), types.AppendBinary(nil, kind, x); !bytes.Equal(got, want) {
				t.Fatalf("the binary form of %v is %x, want %x", x, got, want)
			}
		}
	}
}

func TestKeptStringsOutliveTheirBatch(t *testing.T) {
	want := []string{"short", "a string that is too long for its view"}
	v := FromValues(types.Text, want[0], want[1])
	unpacked := slices.Clone(Unpack[string](v, new(Unpacked)))
	texts := []string{v.Text(0), v.Text(1)}
	v.Reset(types.Text, 2)
	v.SetString(0, "other")
	v.SetString(1, strings.Repeat("x", len(want[1])))
	if !slices.Equal(unpacked, want) || !slices.Equal(texts, want) {
		t.Errorf("they became %q and %q", unpacked, texts)
	}
}

func TestABatchOfRepeatedValuesIsAsLargeAsItsCopy(t *testing.T) {
	const valueBytes = 1 << 16
	long := strings.Repeat("x", valueBytes)
	for kind, value := range map[*types.Type]any{&types.Text: long, &someTypes[8]: types.Array{Elements: []any{long}}} {
		b := NewBatch([]types.Type{*kind})
		b.Len = DefaultBatchSize
		b.Columns[0].Fill(*kind, value, b.Len)
		if rows := b.RowsThatFit(); rows < BatchBytes/valueBytes-1 || rows > BatchBytes/valueBytes {
			t.Errorf("%d rows of %s fit", rows, kind)
		}
	}
}

func TestBitmapsAgreeWithBooleans(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		marks := make([]bool, 1+r.IntN(300))
		b := make(Bitmap, Words(len(marks)))
		for i := range marks {
			marks[i], b[i/64] = r.IntN(2) == 0, r.Uint64()
		}
		b.Pack(marks)
		from := r.IntN(len(marks))
		to := from + 1 + r.IntN(len(marks)-from)
		at := r.IntN(len(marks) - (to - from) + 1)
		b.Deposit(b.Extract(make(Bitmap, len(b)), from, to), at, at+to-from)
		copy(marks[at:], marks[from:to])
		value := r.IntN(2) == 0
		b.Fill(from, to, value)
		fill(marks[from:to], value)

		got := make([]bool, len(marks))
		b.Unpack(got)
		ones := slices.Collect(b.Ones(len(marks)))
		zeros := slices.Collect(b.Zeros(len(marks)))
		wrongPlace := slices.ContainsFunc(ones, func(i int) bool { return !marks[i] }) ||
			slices.ContainsFunc(zeros, func(i int) bool { return marks[i] })
		if !slices.Equal(got, marks) || wrongPlace || len(ones)+len(zeros) != len(marks) || b.Count(len(marks)) != len(ones) {
			t.Fatalf("the bitmap is %b, want %v", b, marks)
		}
	}
}
