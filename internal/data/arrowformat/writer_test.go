package arrowformat

import (
	"bytes"
	"testing"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func streamOfVector(t *testing.T, v *vector.Vector) []byte {
	var out bytes.Buffer
	w := NewWriter(&out, []types.Field{{Name: "v", Type: v.Type}})
	w.Append(&vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}})
	must(t, w.Flush())
	must(t, w.Finish())
	return out.Bytes()
}

// Two vectors that have the same rows must give the same bytes, whatever else their buffers hold.
func TestOnlyTheRowsAreWritten(t *testing.T) {
	list := func(elements ...any) any { return types.Array{Elements: elements} }
	pair := types.RecordOf([]types.Field{{Name: "n", Type: types.Int8}, {Name: "s", Type: types.Text}})
	for _, c := range []struct {
		t             types.Type
		shown, secret any
	}{
		{types.Bool, false, true},
		{types.Int2, int64(1), int64(2)},
		{types.Int8, int64(1), int64(2)},
		{types.Float4, 1.0, 2.0},
		{types.NumericOf(5, 1), types.NewDecimal(1, 1), types.NewDecimal(2, 1)},
		{types.Interval, types.Duration{Days: 1}, types.Duration{Days: 2}},
		{types.UUID, "0123456789abcdef", "a secret of 16 b"},
		{types.Text, "a", "secret"},
		{types.Text, longText, "a secret that is too long for a view"},
		{types.ArrayOf(types.Int4), list(int64(1)), list(int64(2), int64(3))},
		{pair, types.Row{int64(1), "a"}, types.Row{int64(2), "secret"}},
	} {
		whole := vector.FromValues(c.t, c.shown, c.secret, c.secret)
		whole.SetNull(1)
		var part vector.Vector
		part.Slice(whole, 0, 2)
		want := streamOfVector(t, vector.FromValues(c.t, c.shown, nil))
		if !bytes.Equal(streamOfVector(t, &part), want) {
			t.Errorf("a stream of %s depends on more than its rows", c.t)
		}
		if c.t.Kind != types.KindText {
			continue
		}
		part.ResetCodes(c.t, whole, 2)
		copy(part.Codes, []uint32{0, 2})
		part.SetNull(1)
		if !bytes.Equal(streamOfVector(t, &part), want) {
			t.Error("a stream depends on the entries of a dictionary that no row has")
		}
	}
}
