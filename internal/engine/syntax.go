package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// eachNode visits the structs of a parse tree, such as *pg.RangeVar, parents first.
func eachNode(tree proto.Message, visit func(proto.Message)) {
	visit(tree)
	tree.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				eachNode(value.List().Get(i).Message().Interface(), visit)
			}
		default:
			eachNode(value.Message().Interface(), visit)
		}
		return true
	})
}

func namesRelation(trees ...proto.Message) (found bool) {
	for _, tree := range trees {
		eachNode(tree, func(node proto.Message) {
			_, isName := node.(*pg.RangeVar)
			found = found || isName
		})
	}
	return found
}
