package parquet

import (
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// step is a nested field on the way to a leaf, and the child that leads there.
type step struct {
	field *Field
	child int
}

func (s step) repeats() bool { return s.field.Type.Kind == types.KindArray }

// place is where a field lies in a file: in which top-level column, under which fields, and under which names.
type place struct {
	column int
	steps  []step
	path   []string
}

// addField returns a field's node as Iceberg lays it out in Parquet, and adds writers for its leaves.
func (w *Writer) addField(field *Field, name string, parent *Node, at place) (*Node, error) {
	node := &Node{name: name, id: noID, physical: physicalGroup, definition: parent.definition, repetition: parent.repetition}
	at.path = append(slices.Clip(at.path), name)
	if !field.Required {
		node.repeats = repetitionOptional
		node.definition++
	}
	if field.hasID() {
		node.id = field.ID
	}
	if !field.IsNested() {
		err := node.storeAs(field)
		w.leaves = append(w.leaves, newLeafWriter(field, node, at, &w.options))
		return node, err
	}
	holder := node
	if field.Type.Kind != types.KindRecord {
		holder = &Node{name: "list", id: noID, physical: physicalGroup, repeats: repetitionRepeated}
		holder.definition = node.definition + 1
		holder.repetition = node.repetition + 1
		node.children = []*Node{holder}
		node.logical = logicalList
		if field.Map {
			holder.name = "key_value"
			node.logical = logicalMap
		}
		at.path = append(at.path, holder.name)
	}
	for i := range field.Children {
		if field.Type.Kind == types.KindRecord && isLeftOut(field.Children, i) {
			continue
		}
		memberName := field.Children[i].Name
		if field.Map {
			memberName = [...]string{"key", "value"}[i]
		} else if field.Type.Kind == types.KindArray {
			memberName = "element"
		}
		below := place{column: at.column, steps: append(slices.Clip(at.steps), step{field, i}), path: at.path}
		member, err := w.addField(&field.Children[i], memberName, holder, below)
		if err != nil {
			return nil, err
		}
		holder.children = append(holder.children, member)
	}
	return node, nil
}

// isLeftOut reports whether a file omits one of a group's fields. It omits those that are OnlyNull, unless
// all are, as Parquet has no empty group.
func isLeftOut(fields []Field, i int) bool {
	return fields[i].OnlyNull && slices.ContainsFunc(fields, func(f Field) bool { return !f.OnlyNull })
}

// storeAs gives a leaf the physical and logical types of a field.
func (n *Node) storeAs(field *Field) error {
	switch t := field.Type; t.Kind {
	case types.KindBool:
		n.physical = physicalBool
	case types.KindInt2:
		n.physical = physicalInt32
		n.logical = logicalInt16
	case types.KindInt4:
		n.physical = physicalInt32
	case types.KindInt8:
		n.physical = physicalInt64
	case types.KindFloat4:
		n.physical = physicalFloat
	case types.KindFloat8:
		n.physical = physicalDouble
	case types.KindNumeric:
		n.precision, n.scale, _ = t.PrecisionScale()
		n.physical = physicalInt32
		n.logical = logicalDecimal
		if n.precision > 18 {
			n.physical = physicalFixed
			n.length = int(math.Ceil((float64(n.precision)*math.Log2(10) + 1) / 8))
		} else if n.precision > 9 {
			n.physical = physicalInt64
		}
	case types.KindDate:
		n.physical = physicalInt32
		n.logical = logicalDate
	case types.KindTime:
		n.physical = physicalInt64
		n.logical = logicalTime
		n.perSecond = micros
	case types.KindTimestamp, types.KindTimestampTZ:
		n.physical = physicalInt64
		n.logical = logicalTimestamp
		n.utc = t.Kind == types.KindTimestampTZ
		n.perSecond = micros
		if field.Nanos {
			n.perSecond = nanos
		}
	case types.KindText:
		n.physical = physicalBytes
		n.logical = logicalString
	case types.KindUUID:
		n.physical = physicalFixed
		n.logical = logicalUUID
		n.length = 16
	case types.KindBytea:
		n.physical = physicalBytes
		if field.Length > 0 {
			n.physical = physicalFixed
			n.length = field.Length
		}
	default:
		return pgerr.Unsupported("writing column %q of type %s", field.Name, t)
	}
	return nil
}

// appendTree appends a node and all those below it, depth first.
func (n *Node) appendTree(nodes []*Node) []*Node {
	nodes = append(nodes, n)
	for _, child := range n.children {
		nodes = child.appendTree(nodes)
	}
	return nodes
}

// annotations gives the numbers of each logical type: as a converted type, which is the older kind of annotation, and
// as a member of the union LogicalType.
var annotations = map[logical]struct{ converted, member int }{
	logicalString:    {0, 1},
	logicalMap:       {1, 2},
	logicalList:      {3, 3},
	logicalDecimal:   {5, 5},
	logicalDate:      {6, 6},
	logicalTime:      {8, 7},
	logicalTimestamp: {10, 8},
	logicalInt16:     {16, 10},
	logicalUUID:      {-1, 14},
}

// writeElement writes the fields of the node's SchemaElement.
func (n *Node) writeElement(t *thriftWriter) {
	if n.physical != physicalGroup {
		t.int(1, int(n.physical))
	}
	if n.physical == physicalFixed {
		t.int(2, n.length)
	}
	t.int(3, n.repeats)
	t.string(4, n.name)
	if n.physical == physicalGroup {
		t.int(5, len(n.children))
	}
	annotation, isAnnotated := annotations[n.logical]
	// A converted type of time means microseconds in UTC.
	if isAnnotated && annotation.converted >= 0 && (n.perSecond == 0 || n.perSecond == micros && n.utc) {
		t.int(6, annotation.converted)
	}
	if n.logical == logicalDecimal {
		t.int(7, n.scale)
		t.int(8, n.precision)
	}
	if n.id != noID {
		t.int(9, n.id)
	}
	if isAnnotated {
		t.structure(10, func() {
			t.structure(annotation.member, func() { n.writeParameters(t) })
		})
	}
}

func (n *Node) writeParameters(t *thriftWriter) {
	switch n.logical {
	case logicalDecimal:
		t.int(1, n.scale)
		t.int(2, n.precision)
	case logicalInt16:
		t.field(1, thriftByte)
		t.data = append(t.data, 16)
		t.bool(2, true)
	case logicalTime, logicalTimestamp:
		unit := 2
		if n.perSecond == nanos {
			unit = 3
		}
		t.bool(1, n.utc)
		t.structure(2, func() { t.structure(unit, noFields) })
	}
}
