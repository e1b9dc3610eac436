package parquet

import (
	"slices"
	"testing"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// member encodes a struct's field whose id is so much above the last one's.
func member(delta, kind byte, value ...byte) []byte { return append([]byte{delta<<4 | kind}, value...) }

func TestAVendorsFieldsAreSkipped(t *testing.T) {
	encoded := slices.Concat(
		member(5, thriftI64, 2*3),                              // 5: the count of values
		member(10, thriftList, 1<<4|thriftStruct, 0),           // 15: a list, where the format has a length
		member(5, thriftMap, 1, thriftI32<<4|thriftTrue, 2, 1), // 20
		[]byte{0})
	var chunk Chunk
	reader := thrift{rest: encoded, next: thriftStruct}
	chunk.readMetadata(&reader)
	if reader.failed || len(reader.rest) > 0 || chunk.values != 3 {
		t.Errorf("read %+v, with %d bytes left and failed = %t", chunk, len(reader.rest), reader.failed)
	}
}

func TestAColumnThatCannotBeReadFailsAlone(t *testing.T) {
	footer := &Footer{Root: &Node{physical: physicalGroup, children: []*Node{
		{name: "plain", physical: physicalInt32},
		{name: "secret", physical: physicalInt32},
		{name: "span", physical: physicalFixed, length: 12, logical: logicalOther},
	}}}
	footer.leaves = footer.Root.children
	plain := slices.Concat(member(3, thriftStruct, slices.Concat(member(5, thriftI64, 2), []byte{0})...), []byte{0})
	secret := slices.Concat(member(8, thriftStruct, 0), []byte{0})
	chunks := slices.Concat([]byte{3<<4 | thriftStruct}, plain, secret, plain)
	reader := thrift{rest: slices.Concat(member(1, thriftList, chunks...), member(2, thriftI64, 2), []byte{0}), next: thriftStruct}
	footer.readRowGroup(&reader)
	if reader.failed {
		t.Fatal("the row group is taken for malformed")
	}
	for i, field := range footer.Fields() {
		_, err := footer.Column(footer.leaves[i], &field)
		if refused := pgerr.Is(err, pgerr.FeatureNotSupported); refused != (i > 0) {
			t.Errorf("column %s gave %v", field.Name, err)
		}
	}
}

func TestAMapWithoutValuesIsAMap(t *testing.T) {
	key := &Node{name: "key", physical: physicalInt32}
	entries := &Node{physical: physicalGroup, repeats: repetitionRepeated, children: []*Node{key}}
	field := (&Node{physical: physicalGroup, logical: logicalMap, children: []*Node{entries}}).field(false)
	var text vector.Vector
	pairs := vector.FromValues(field.AsVerbatim().Type, types.Array{Elements: []any{types.Row{int64(1), nil}}})
	new(jsonWriter).convert(&field, pairs, &text)
	if got := text.String(0); !field.Map || got != `{"1": null}` {
		t.Errorf("it is of type %s, and reads as %s", field.Type, got)
	}
}
