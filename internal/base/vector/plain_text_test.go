package vector

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pggateway/pggateway/internal/base/types"
)

func TestSetTextReadsArraysAsParseTextDoes(t *testing.T) {
	pieces := []string{"1", "25", "1.5", "NULL", "null", "é", ",", ",", ",", " ", `"`, `\`, "{", "}"}
	elements := []types.Type{types.Int2, types.Text, types.Float4, types.NumericOf(3, 2)}
	random := rand.New(rand.NewPCG(1, 1))
	var v Vector
	for range 30_000 {
		text := "{"
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		text += "}"
		array := types.ArrayOf(elements[random.IntN(len(elements))])
		want, wantErr := types.ParseText(array, text, nil)
		v.Reset(array, 1)
		if err := v.SetText(0, text, nil); fmt.Sprint(v.Value(0), err) != fmt.Sprint(want, wantErr) {
			t.Fatalf("%s as %s is %v, %v, and not %v, %v", text, array, v.Value(0), err, want, wantErr)
		}
	}
}
