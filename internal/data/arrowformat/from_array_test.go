package arrowformat

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

const longText = "a string that is too long for a view"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fromJSON(t testing.TB, arrowType arrow.DataType, values string) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(memory.DefaultAllocator, arrowType, strings.NewReader(values))
	must(t, err)
	return a
}

func valuesIn(v *vector.Vector) string {
	values := make([]any, v.Len)
	for i := range values {
		values[i] = v.Value(i)
	}
	return fmt.Sprint(values)
}

func TestAnArrayIsReadAtAnyOffset(t *testing.T) {
	const rows = 150
	pair := types.RecordOf([]types.Field{{Name: "flag", Type: types.Bool}, {Name: "words", Type: types.ArrayOf(types.Text)}})
	whole := vector.New(pair)
	for i := range rows {
		if i%7 == 0 {
			whole.AppendValue(nil)
		} else {
			whole.AppendValue(types.Row{i%3 == 0, types.Array{Elements: []any{longText[:i%30], nil}}})
		}
	}
	for from := range rows {
		for _, to := range []int{from, min(from+64, rows), rows} {
			got, err := FromArray(pair, array.NewSlice(ToArray(whole), int64(from), int64(to)))
			must(t, err)
			var want vector.Vector
			want.Slice(whole, from, to)
			if valuesIn(got) != valuesIn(&want) {
				t.Fatalf("rows %d to %d are %s", from, to, valuesIn(got))
			}
		}
	}
}

func TestBuffersThatDoNotSuitAreCopied(t *testing.T) {
	unaligned := append(make([]byte, 1, 32), bufferOf([]int64{5, 6}).Bytes()...)[1:]
	firstIsValid := memory.NewBufferBytes([]byte{1})
	views := vector.FromValues(types.Text, "a", "b").Views
	views[1] = vector.View{Head: 99, Tail: 99}
	coded := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint32, ValueType: arrow.BinaryTypes.StringView}
	entries := fromJSON(t, coded.ValueType, `["a", null]`).Data().(*array.Data)
	for _, c := range []struct {
		t    types.Type
		data *array.Data
		want string
	}{
		{types.Int8, array.NewData(arrow.PrimitiveTypes.Int64, 2, []*memory.Buffer{firstIsValid, memory.NewBufferBytes(unaligned)}, nil, 1, 0), "[5 <nil>]"},
		{types.Text, array.NewData(coded.ValueType, 2, []*memory.Buffer{firstIsValid, bufferOf(views)}, nil, 1, 0), "[a <nil>]"},
		{types.Text, array.NewDataWithDictionary(coded, 2, []*memory.Buffer{firstIsValid, bufferOf([]uint32{0, 99})}, 1, 0, entries), "[a <nil>]"},
		{types.Text, array.NewDataWithDictionary(coded, 2, []*memory.Buffer{nil, bufferOf([]uint32{0, 1})}, 0, 0, entries), "[a <nil>]"},
	} {
		a := array.MakeFromData(c.data)
		must(t, array.ValidateFull(a))
		v, err := FromArray(c.t, a)
		must(t, err)
		copied := vector.New(c.t)
		copied.Retain(v, nil) // This reads the NULL rows too.
		if got := valuesIn(copied); got != c.want {
			t.Errorf("%s gave %s, want %s", a.DataType(), got, c.want)
		}
	}
	if views[1].Len() != 99 {
		t.Error("the array was changed")
	}
	if _, err := FromArray(types.Text, fromJSON(t, arrow.PrimitiveTypes.Int64, "[1]")); err == nil {
		t.Error("integers were taken for text")
	}
}

func TestANumericGetsATypeThatHoldsIt(t *testing.T) {
	long := types.Int128{High: 1}
	for want, value := range map[string]types.Decimal{
		"decimal64(18, 2)":    types.NewDecimal(types.Pow10[18]-1, 2),
		"pggateway.scaled64":  types.NewDecimal(math.MaxInt64, 2),
		"scaled64":            types.NewDecimal(1, 19),
		"decimal(38, 38)":     long.Decimal(38),
		"pggateway.scaled128": long.Decimal(39),
		"pggateway.numeric":   types.DecimalNaN(),
	} {
		a := ToArray(vector.FromValues(types.Numeric, value))
		name := a.DataType().String()
		if extended, ok := a.DataType().(arrow.ExtensionType); ok {
			name = extended.ExtensionName()
		}
		back, err := FromArray(types.Numeric, a)
		must(t, err)
		if !strings.HasSuffix(name, want) || back.Decimal(0).String() != value.String() {
			t.Errorf("%s became %s, and came back as %s", value, name, back.Decimal(0))
		}
	}
}
