package parquet

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet/kernel"
)

// Nested reads a struct, a list or a map of one row group from the leaves that hold it, for one goroutine.
// Its fields are set before the first Read.
type Nested struct {
	Group   int
	Caches  storage.Caches
	Source  *Source
	Decoder *Decoder
	// Counted is told the size of each page that is read.
	Counted func(bytes int64)

	root *assembly
	runs []rowRun
}

// assembly builds one field's vector from the levels of the leaves below it.
//
//	rows          [a, NULL]   NULL   []   [b]
//	repetitions    0   1       0     0     0
//	definitions    3   2       0     1     3
//
// The vector has a row for each level that starts a value of the field. Above, the list has four and its element three.
type assembly struct {
	field *Field
	// outer is the repeated node of the nearest list or map that encloses the field, or nil.
	outer *Node
	// The value is NULL if the definition level is below present. A list or map is empty if the level is below that of
	// the node repeated, and has one more element each time that node repeats.
	present  int32
	repeated *Node
	// children are nil for fields that the file lacks.
	children []*assembly
	leaves   []*leafReader

	// lists holds a map or a list of lists until it is written as JSON.
	lists vector.Vector
	json  jsonWriter
	// firstLevels has the definition level at which each row of the vector starts.
	firstLevels []uint8
}

// Nested prepares to read a nested field.
func (f *Footer) Nested(node *Node, field *Field) (*Nested, error) {
	root, err := f.assemble(node, field, nil)
	return &Nested{root: root}, err
}

func (f *Footer) assemble(node *Node, field *Field, outer *Node) (*assembly, error) {
	a := &assembly{field: field, outer: outer, present: node.definition}
	var members []*Node
	switch {
	case !field.IsNested():
		if node.physical == physicalGroup || node.repeats == repetitionRepeated && node != outer {
			return nil, f.mismatch(node, field)
		}
		column, err := f.leaf(node, field)
		a.leaves = []*leafReader{{column: column}}
		return a, err
	case field.Map:
		a.repeated = node.entries()
		if a.repeated != nil {
			members = make([]*Node, len(field.Children))
			copy(members, a.repeated.children)
		}
	case field.IsList():
		var element *Node
		a.repeated, element = node.element()
		if a.repeated != nil {
			members = []*Node{element}
		}
		if a.repeated == node {
			a.present--
		}
	case node.physical == physicalGroup:
		for i := range field.Children {
			members = append(members, node.Child(&field.Children[i]))
		}
	}
	if members == nil {
		return nil, f.mismatch(node, field)
	}
	a.children = make([]*assembly, len(members))
	for i, member := range members {
		if member != nil {
			child, err := f.assemble(member, &field.Children[i], cmp.Or(a.repeated, outer))
			if err != nil {
				return nil, err
			}
			a.children[i] = child
			a.leaves = append(a.leaves, child.leaves...)
		}
	}
	if len(a.leaves) > 0 {
		return a, nil
	}
	// Only a leaf's definition levels show whether a struct is NULL, so one leaf is read even if no field is wanted.
	if len(node.children) == 0 {
		return nil, f.mismatch(node, field)
	}
	unwanted := node.children[0].field(false)
	witness, err := f.assemble(node.children[0], &unwanted, outer)
	if err == nil {
		a.leaves = witness.leaves
	}
	return a, err
}

// Ranges appends where a row group holds the field. It leaves out the leaves whose pages are all cached.
func (n *Nested) Ranges(dst []storage.Range, caches storage.Caches, group int) []storage.Range {
	for _, leaf := range n.root.leaves {
		list, cached := storage.Peek[*PageList](caches.Metadata, leaf.column.ListKey(group))
		for i := 0; cached && i < len(list.Pages); i++ {
			_, cached = storage.Peek[*levelPage](caches.Data, leaf.column.Key(levelPageKind, group, i))
		}
		if !cached {
			dst = append(dst, leaf.column.Chunk(group).Bytes)
		}
	}
	return dst
}

// DecodedBytes estimates the memory that the field's values in a row group take as vectors.
func (n *Nested) DecodedBytes(group int) (bytes int64) {
	for _, leaf := range n.root.leaves {
		bytes += leaf.column.DecodedBytes(group)
	}
	return bytes
}

// KeepOnly lets go of the pages that hold no part of rows [from, to). What Read has returned is no longer valid.
func (n *Nested) KeepOnly(from, to int) {
	for _, leaf := range n.root.leaves {
		leaf.keepOnly(from, to)
	}
}

// Close lets go of all the pages.
func (n *Nested) Close() { n.KeepOnly(math.MaxInt, -1) }

// Read resets out to some rows of the row group, which ascend and count from first. It is valid until the next call.
func (n *Nested) Read(ctx context.Context, first int, rows []uint32, out *vector.Vector) error {
	n.runs = n.runs[:0]
	for len(rows) > 0 {
		length := len(rows)
		if int(rows[length-1]-rows[0]) >= length {
			length = 1
			for rows[length] == rows[0]+uint32(length) {
				length++
			}
		}
		n.runs = append(n.runs, rowRun{first + int(rows[0]), first + int(rows[0]) + length})
		rows = rows[length:]
	}
	for _, leaf := range n.root.leaves {
		if err := n.take(ctx, leaf, n.runs); err != nil {
			return err
		}
	}
	top := n.root.leaves[0]
	if err := n.root.build(out, len(top.starts)-1); err != nil {
		return top.column.corrupt(err)
	}
	return nil
}

// build resets out to the field's values, of which there must be n.
func (a *assembly) build(out *vector.Vector, n int) error {
	switch {
	case !a.field.IsNested():
		return a.buildValues(out, n)
	case a.repeated == nil:
		return a.buildStruct(out, n)
	case a.field.Type.Kind != types.KindJSONB:
		return a.buildList(out, a.field.Type, n)
	}
	element := a.field.Children[0].Type
	if a.field.Map {
		element = a.field.structType()
	}
	err := a.buildList(&a.lists, types.ArrayOf(element), n)
	if err == nil {
		a.json.convert(a.field, &a.lists, out)
	}
	return err
}

// findRows sets firstLevels, and checks that the field has n rows.
func (a *assembly) findRows(n int) error {
	leaf := a.leaves[0]
	a.firstLevels = a.firstLevels[:0]
	if a.outer == nil {
		for _, start := range leaf.starts[:len(leaf.starts)-1] {
			a.firstLevels = append(a.firstLevels, leaf.definitions[start])
		}
	} else {
		for i, level := range leaf.definitions {
			if leaf.startsElement(i, a.outer) {
				a.firstLevels = append(a.firstLevels, level)
			}
		}
	}
	if len(a.firstLevels) != n {
		return errLevels
	}
	return nil
}

// startsElement reports whether a level starts an element of the list whose repeated node is given.
func (l *leafReader) startsElement(level int, repeated *Node) bool {
	return int32(l.definitions[level]) >= repeated.definition &&
		(len(l.repetitions) == 0 || int32(l.repetitions[level]) <= repeated.repetition)
}

// setNulls marks the rows of out that start below the level at which the field is present.
func (a *assembly) setNulls(out *vector.Vector) {
	out.Valid = nil
	if len(a.firstLevels) > 0 && int32(slices.Min(a.firstLevels)) < a.present {
		kernel.KeepRange(kernel.Fill(out.WritableValid(), out.Len), a.firstLevels, uint8(a.present), math.MaxUint8)
	}
}

func (a *assembly) buildValues(out *vector.Vector, n int) error {
	leaf := a.leaves[0]
	switch leaf.count {
	case 0:
		out.Fill(a.field.Type, nil, n)
		return nil
	case n:
		out.Alias(leaf.values())
		return nil
	}
	if err := a.findRows(n); err != nil {
		return err
	}
	values := leaf.values()
	places := resize(&leaf.rows, n)
	next := 0
	for i, level := range a.firstLevels {
		places[i] = uint32(min(next, leaf.count-1))
		next += int(types.BoolToInt(int32(level) == a.present))
	}
	if next != leaf.count {
		return errLevels
	}
	out.Gather(values, places)
	a.setNulls(out)
	return nil
}

func (a *assembly) buildStruct(out *vector.Vector, n int) error {
	if err := a.findRows(n); err != nil {
		return err
	}
	out.ResetStruct(a.field.Type, len(a.children), n)
	a.setNulls(out)
	return a.buildMembers(out)
}

func (a *assembly) buildMembers(out *vector.Vector) error {
	for i, child := range a.children {
		if child == nil {
			out.Children[i].Fill(a.field.Children[i].Type, a.field.Children[i].Default, out.Len)
		} else if err := child.build(out.Children[i], out.Len); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembly) buildList(out *vector.Vector, t types.Type, n int) error {
	if err := a.findRows(n); err != nil {
		return err
	}
	out.Reset(t, n)
	a.setNulls(out)
	if err := a.countElements(out.Sizes); err != nil {
		return err
	}
	total := int32(0)
	for i, size := range out.Sizes {
		out.Offsets[i] = total
		total += size
	}
	elements := out.Children[0]
	if a.field.Map {
		elements.ResetStruct(t.Element(), len(a.children), int(total))
		return a.buildMembers(elements)
	}
	return a.children[0].build(elements, int(total))
}

// countElements finds the size of each list. They start as 0.
func (a *assembly) countElements(sizes []int32) error {
	leaf := a.leaves[0]
	if len(leaf.repetitions) == 0 && a.outer == nil {
		// In the only list, every level of a row that is not empty is an element.
		for i, level := range a.firstLevels {
			sizes[i] = (leaf.starts[i+1] - leaf.starts[i]) * int32(types.BoolToInt(int32(level) >= a.repeated.definition))
		}
		return nil
	}
	row := -1
	for i, repetition := range leaf.repetitions {
		if a.outer == nil && repetition == 0 || a.outer != nil && leaf.startsElement(i, a.outer) {
			row++
		}
		if leaf.startsElement(i, a.repeated) {
			if row < 0 {
				return errLevels
			}
			sizes[row]++
		}
	}
	return nil
}
