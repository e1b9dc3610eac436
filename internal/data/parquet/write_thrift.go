package parquet

import "encoding/binary"

// thriftWriter writes Thrift's compact protocol. A struct's fields must be written in the order of their ids.
type thriftWriter struct {
	data []byte
	// last is the id of the previous field of the current struct.
	last int
}

func (t *thriftWriter) field(id int, kind byte) {
	if step := id - t.last; step <= 15 {
		t.data = append(t.data, byte(step)<<4|kind)
	} else {
		t.data = binary.AppendVarint(append(t.data, kind), int64(id))
	}
	t.last = id
}

func (t *thriftWriter) int(id, value int) {
	t.field(id, thriftI32)
	t.number(int64(value))
}

func (t *thriftWriter) int64(id int, value int64) {
	t.field(id, thriftI64)
	t.number(value)
}

func (t *thriftWriter) bool(id int, value bool) { t.field(id, thriftBool(value)) }

func thriftBool(value bool) byte {
	if value {
		return thriftTrue
	}
	return thriftFalse
}

func (t *thriftWriter) string(id int, value string) {
	t.field(id, thriftBinary)
	t.text(value)
}

func (t *thriftWriter) structure(id int, fields func()) {
	t.field(id, thriftStruct)
	t.message(fields)
}

// list calls element for each of n members, which writes it with number, text or message.
func (t *thriftWriter) list(id int, kind byte, n int, element func(i int)) {
	t.field(id, thriftList)
	t.data = append(t.data, byte(min(n, 15))<<4|kind)
	if n >= 15 {
		t.data = binary.AppendUvarint(t.data, uint64(n))
	}
	for i := range n {
		element(i)
	}
}

func (t *thriftWriter) number(value int64) { t.data = binary.AppendVarint(t.data, value) }

func (t *thriftWriter) text(value string) {
	t.data = append(binary.AppendUvarint(t.data, uint64(len(value))), value...)
}

// message writes a struct that is not a field.
func (t *thriftWriter) message(fields func()) {
	outer := t.last
	t.last = 0
	fields()
	t.data = append(t.data, 0)
	t.last = outer
}

func noFields() {}
