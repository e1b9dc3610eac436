package parquet

import (
	"errors"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
)

// physical is how a leaf's values are stored, numbered as in the format.
type physical int8

const (
	physicalBool physical = iota
	physicalInt32
	physicalInt64
	physicalInt96
	physicalFloat
	physicalDouble
	physicalBytes
	physicalFixed
	physicalGroup physical = -1
)

// logical is what the stored values mean.
type logical uint8

const (
	logicalNone logical = iota
	logicalString
	logicalMap
	logicalList
	logicalDecimal
	logicalDate
	logicalTime
	logicalTimestamp
	logicalUnsigned
	logicalUUID
	logicalFloat16
	// logicalInt16 is only written. It is read as the int32 that holds it.
	logicalInt16
	// logicalOther is an annotation that no SQL type of ours matches.
	logicalOther
)

const (
	repetitionRequired = iota
	repetitionOptional
	repetitionRepeated
)

const (
	millis = 1_000
	micros = 1_000_000
	nanos  = 1_000_000_000
)

const maxSchemaDepth = 100

// noID is the id of a node that has none.
const noID = -1

// Node is an element of a file's schema.
type Node struct {
	name     string
	id       int
	children []*Node
	// leaf is a primitive's position among a row group's chunks.
	leaf int
	// definition and repetition are the levels at which the node is present and repeats.
	definition, repetition int32
	repeats                int

	physical         physical
	logical          logical
	length           int
	precision, scale int
	// perSecond is the unit of a time or timestamp.
	perSecond int64
	utc       bool
	// encrypted marks a leaf whose chunks are encrypted, in a file whose footer is not.
	encrypted bool
}

// readSchema reads the elements, which list a tree depth first, and returns its root and leaves.
func readSchema(t *thrift) (root *Node, leaves []*Node, err error) {
	type group struct {
		node    *Node
		missing int
	}
	var open []group
	var zeros []*Node
	t.list(func() {
		node, children := readElement(t)
		if len(open) == 0 && root != nil || len(open) > maxSchemaDepth {
			t.fail()
			return
		}
		if root == nil {
			root = node
			node.physical = physicalGroup
		} else {
			parent := &open[len(open)-1]
			parent.node.children = append(parent.node.children, node)
			parent.missing--
			if node.id == 0 {
				zeros = append(zeros, node)
			}
			node.definition = parent.node.definition
			node.repetition = parent.node.repetition
			if node.repeats != repetitionRequired {
				node.definition++
			}
			if node.repeats == repetitionRepeated {
				node.repetition++
			}
		}
		if children > 0 {
			node.physical = physicalGroup
			open = append(open, group{node, children})
		} else if node.physical != physicalGroup {
			node.leaf, leaves = len(leaves), append(leaves, node)
		}
		for len(open) > 0 && open[len(open)-1].missing == 0 {
			open = open[:len(open)-1]
		}
	})
	if root == nil || len(open) > 0 {
		return nil, nil, errors.New("its schema is malformed")
	}
	// Field ids are unique. If several nodes have the id 0, the writer used 0 to mean that they have none.
	if len(zeros) > 1 {
		for _, node := range zeros {
			node.id = noID
		}
	}
	return root, leaves, nil
}

func readElement(t *thrift) (node *Node, children int) {
	node = &Node{physical: physicalGroup, id: noID}
	t.fields(func(id int) {
		switch id {
		case 1:
			node.physical = physical(t.int())
			if node.physical < 0 || node.physical > physicalFixed {
				t.fail()
			}
		case 2:
			node.length = t.int()
		case 3:
			node.repeats = t.int()
		case 4:
			node.name = string(t.binary())
		case 5:
			children = t.int()
		case 6:
			node.setConverted(t.int())
		case 7:
			node.scale = t.int()
		case 8:
			node.precision = t.int()
		case 9:
			node.id = max(t.int(), noID)
		case 10:
			t.fields(func(id int) { node.readLogical(t, id) })
		}
	})
	if node.physical == physicalFixed && node.length <= 0 || node.scale < 0 || node.scale > 1000 {
		t.fail()
	}
	return node, children
}

// setConverted applies the older kind of annotation.
func (n *Node) setConverted(converted int) {
	switch converted {
	case 0, 4, 19: // UTF8, ENUM, JSON
		n.logical = logicalString
	case 1, 2: // MAP, MAP_KEY_VALUE
		n.logical = logicalMap
	case 3:
		n.logical = logicalList
	case 5:
		n.logical = logicalDecimal
	case 6:
		n.logical = logicalDate
	case 7:
		n.logical = logicalTime
		n.perSecond = millis
	case 8:
		n.logical = logicalTime
		n.perSecond = micros
	case 9:
		n.logical = logicalTimestamp
		n.perSecond = millis
		n.utc = true
	case 10:
		n.logical = logicalTimestamp
		n.perSecond = micros
		n.utc = true
	case 13, 14: // UINT_32, UINT_64; narrower ones fit the signed type that holds them
		n.logical = logicalUnsigned
	case 21: // INTERVAL
		n.logical = logicalOther
	}
}

func (n *Node) readLogical(t *thrift, kind int) {
	switch kind {
	case 1, 4, 12: // STRING, ENUM, JSON
		n.logical = logicalString
	case 2:
		n.logical = logicalMap
	case 3:
		n.logical = logicalList
	case 5:
		n.logical = logicalDecimal
		t.fields(func(id int) {
			switch id {
			case 1:
				n.scale = t.int()
			case 2:
				n.precision = t.int()
			}
		})
	case 6:
		n.logical = logicalDate
	case 7, 8:
		n.logical = logicalTimestamp
		n.perSecond = micros
		if kind == 7 {
			n.logical = logicalTime
		}
		t.fields(func(id int) {
			switch id {
			case 1:
				n.utc = t.bool()
			case 2:
				t.fields(func(unit int) { n.perSecond = [...]int64{micros, millis, micros, nanos}[unit&3] })
			}
		})
	case 10:
		width := 0
		t.fields(func(id int) {
			if id == 1 {
				width = t.int()
			} else if id == 2 && !t.bool() && width >= 32 {
				n.logical = logicalUnsigned
			}
		})
	case 14:
		n.logical = logicalUUID
	case 15:
		n.logical = logicalFloat16
	case 16: // VARIANT
		n.logical = logicalOther
	}
}

// Child returns the member of a group that holds a field, or nil.
func (n *Node) Child(field *Field) *Node {
	if field.OnlyNull {
		return nil
	}
	for _, child := range n.children {
		if child.id == field.ID && field.hasID() {
			return child
		}
	}
	for _, child := range n.children {
		if (!child.HasID() || !field.hasID()) && slices.Contains(field.Names, child.name) {
			return child
		}
	}
	return nil
}

// HasID reports whether the file gives the node a field id.
func (n *Node) HasID() bool { return n.id != noID }

// Leaf returns a primitive's position among a row group's chunks.
func (n *Node) Leaf() int { return n.leaf }

// element returns a list's repeated node and its element, under the format's rules for lists from
// older writers. They are nil if the node is no list.
func (n *Node) element() (repeated, element *Node) {
	if n.logical != logicalList || len(n.children) != 1 || n.children[0].repeats != repetitionRepeated {
		if n.repeats == repetitionRepeated {
			return n, n
		}
		return nil, nil
	}
	repeated = n.children[0]
	if len(repeated.children) != 1 || repeated.name == "array" || repeated.name == n.name+"_tuple" {
		return repeated, repeated
	}
	return repeated, repeated.children[0]
}

// entries returns the repeated group of a map's keys and values, or nil if the node is no map.
func (n *Node) entries() *Node {
	if n.logical != logicalMap || len(n.children) != 1 {
		return nil
	}
	if group := n.children[0]; group.repeats == repetitionRepeated && (len(group.children) == 1 || len(group.children) == 2) {
		return group
	}
	return nil
}

// Fields describes a file's columns by their names, for a file that no table defines. One of a type that
// cannot be read is given as text, and fails when it is read.
func (f *Footer) Fields() []Field { return f.Root.field(false).Children }

// field returns the Field that describes a node. With asElement, a repeated node is described as one of its elements,
// and not as a list.
func (n *Node) field(asElement bool) Field {
	field := Field{Name: n.name, Names: []string{n.name}}
	repeated, element := n.element()
	switch {
	case repeated != nil && (!asElement || repeated != n) && (n.definition > 0 || n.logical == logicalList):
		field.Children = []Field{element.field(element == repeated)}
		field.SetList()
	case n.entries() != nil:
		field.Children = n.entries().memberFields()
		if len(field.Children) == 1 { // A map may leave its values out, and they are then NULL.
			field.Children = append(field.Children, Field{Name: "value", Type: types.Text})
		}
		field.SetMap()
	case n.physical == physicalGroup:
		field.Children = n.memberFields()
		field.SetStruct()
	default:
		n.describe(&field)
	}
	return field
}

func (n *Node) memberFields() []Field {
	fields := make([]Field, len(n.children))
	for i, member := range n.children {
		fields[i] = member.field(false)
	}
	return fields
}

func (n *Node) describe(field *Field) {
	byPhysical := [...]types.Type{
		types.Bool, types.Int4, types.Int8, types.Timestamp, types.Float4, types.Float8, types.Bytea, types.Bytea,
	}
	field.Type = byPhysical[n.physical]
	switch n.logical {
	case logicalString, logicalOther:
		field.Type = types.Text
	case logicalDecimal:
		field.Type = types.NumericOf(n.precision, n.scale)
	case logicalDate:
		field.Type = types.Date
	case logicalTime:
		field.Type = types.Time
	case logicalTimestamp:
		field.Type = types.Timestamp
		field.Nanos = n.perSecond == nanos
		if n.utc {
			field.Type = types.TimestampTZ
		}
	case logicalUnsigned:
		field.Type = types.Int8
		if n.physical == physicalInt64 {
			field.Type = types.NumericOf(20, 0)
		}
	case logicalUUID:
		field.Type = types.UUID
	case logicalFloat16:
		field.Type = types.Float4
	}
}

func (n *Node) isFloat16() bool {
	return n.logical == logicalFloat16 && n.physical == physicalFixed && n.length == 2
}
