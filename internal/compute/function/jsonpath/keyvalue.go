package jsonpath

import (
	"encoding/binary"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// The keyvalue method gives each object an id. As in PostgreSQL, that is the number of the object's base times
// idsPerBase, plus the offset at which PostgreSQL's binary form of the base would hold the object.
const idsPerBase = 10_000_000_000

// variablesNumber is the number of the base that holds the variables. The document's is 0.
const variablesNumber = 1

// base is the document, the variables, or an object that keyvalue made.
type base struct {
	root   *value
	number int64
	// offsets has the offset of each array or object, by the address of its first item. It is made when first needed.
	offsets map[*value]int
}

func (s scope) keyValues(n *node, object value) error {
	if object.Kind != types.JSONObject {
		return mismatch(pgerr.JSONObjectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	if len(object.Items) == 0 {
		return nil
	}
	if s.base.offsets == nil {
		s.base.offsets = map[*value]int{}
		s.base.place(s.Meter, *s.base.root, 0)
	}
	id := number(types.NewDecimal(s.base.number*idsPerBase+int64(s.base.offsets[&object.Items[0]]), 0))
	for i, key := range object.Keys {
		pair := value{Kind: types.JSONObject, Keys: pairKeys, Items: []value{id, text(key), object.Items[i]}}
		s.made++
		s.base = &base{root: &pair, number: variablesNumber + s.made}
		if err := s.pass(n, pair); err != nil {
			return err
		}
	}
	return nil
}

var pairKeys = []string{"id", "key", "value"}

// place records the offsets within a value that follows the given offset, and returns where the value ends.
func (b *base) place(m *meter.Meter, item value, offset int) int {
	const word = 4
	m.Step(itemSteps)
	aligned := (offset + word - 1) / word * word
	switch item.Kind {
	case types.JSONNull, types.JSONBoolean:
		return offset
	case types.JSONString:
		return offset + len(item.Text)
	case types.JSONNumber:
		return aligned + word + storedNumberBytes(item.Number())
	}
	if len(item.Items) > 0 {
		b.offsets[&item.Items[0]] = aligned
	}
	offset = aligned + word*(1+len(item.Keys)+len(item.Items))
	for _, key := range item.Keys {
		offset += len(key)
	}
	for _, part := range item.Items {
		offset = b.place(m, part, offset)
	}
	return offset
}

// storedNumberBytes is the size of a number's digits and header, which is short if the weight and scale fit six bits.
func storedNumberBytes(d types.Decimal) int {
	const wireHeader, shortHeader, longHeader = 8, 2, 4
	wire := d.AppendWire(nil)
	weight := int16(binary.BigEndian.Uint16(wire[2:]))
	if d.Scale() < 64 && weight >= -64 && weight < 64 {
		return len(wire) - wireHeader + shortHeader
	}
	return len(wire) - wireHeader + longHeader
}
