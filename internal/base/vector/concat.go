package vector

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Concat copies vectors into one, which has room for one more row. It is dictionary-coded if the parts' dictionaries
// together have far fewer entries than it has rows.
func Concat(t types.Type, parts []*Vector) *Vector {
	v, rows := New(t), 0
	for _, part := range parts {
		rows += part.Len
	}
	if slices.ContainsFunc(parts, func(part *Vector) bool { return part.Valid != nil }) {
		resize(&v.own.Valid, Words(rows+1))
	}
	if t.Layout() == types.LayoutString && v.concatCodes(parts, rows) {
		return v
	}
	if first := slices.IndexFunc(parts, func(part *Vector) bool { return !part.AllNull() }); first >= 0 {
		v.reset(t, parts[first].Layout, 0, rows+1)
	}
	v.Reset(t, 0)
	for _, part := range parts {
		v.Append(part, nil)
	}
	return v
}

// Recycle gives a vector's arrays back for reuse. No other vector may alias or slice it, or have it as a dictionary.
func (v *Vector) Recycle() {
	memory.Recycle((*[]uint64)(&v.own.Valid))
	memory.Recycle((*[]uint64)(&v.own.Bools))
	memory.Recycle(&v.own.Ints)
	memory.Recycle(&v.own.Floats)
	memory.Recycle(&v.own.Wides)
	memory.Recycle(&v.own.Views)
	memory.Recycle(&v.own.Codes)
	memory.Recycle(&v.own.Offsets)
	memory.Recycle(&v.own.Sizes)
	for _, child := range v.own.Children {
		child.Recycle()
	}
	v.Arrays = Arrays{}
}

// concatCodes makes one dictionary of the parts' own and of their flat strings, if that pays.
func (v *Vector) concatCodes(parts []*Vector, rows int) bool {
	starts := map[*Vector]uint32{}
	entries := 0
	var sources []*Vector
	for _, part := range parts {
		source := part.entries()
		if _, known := starts[source]; !known {
			starts[source] = uint32(entries)
			entries += source.Len
			sources = append(sources, source)
		}
	}
	if entries == 0 || 2*entries > rows {
		return false
	}
	dict := sources[0]
	if len(sources) > 1 {
		dict = New(v.Type)
		dict.reset(v.Type, types.LayoutString, 0, entries)
		dict.Reset(v.Type, 0)
		for _, source := range sources {
			dict.Append(source, nil)
		}
	}
	resize(&v.own.Codes, rows+1)
	v.ResetCodes(v.Type, dict, rows)
	at := 0
	for _, part := range parts {
		codes, start := part.Codes, starts[part.entries()]
		if part.Dict == nil {
			codes = AllRows(part.Len)
		}
		for i, code := range codes[:part.Len] {
			v.Codes[at+i] = start + code
		}
		if part.Valid != nil {
			v.WritableValid().Deposit(part.Valid, at, at+part.Len)
		}
		at += part.Len
	}
	return true
}
