package optimizer

import (
	"fmt"

	"github.com/pggateway/pggateway/internal/explain"
	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
)

// describePart says which key or aggregate a hidden column holds. A version that laid the parts out
// otherwise would describe them otherwise, and so never take one for another.
func (d *Definition) describePart(part expr.Expr) string {
	names := map[expr.ColumnID]string{}
	for i, r := range d.block.relations {
		for _, read := range r.node.(*plan.Scan).Reads {
			names[read.ID] = fmt.Sprintf("%d.%d%v", i, read.Index, read.Path)
		}
	}
	for _, key := range d.block.grouping.Keys {
		if expr.Equal(key.Column, part) {
			return explain.SQL(key.Expr, names)
		}
	}
	var text string
	for _, call := range d.block.grouping.Calls {
		if expr.Equal(call.Column, part) {
			text = fmt.Sprint(call.Function.Name, " ", call.Distinct)
			for _, e := range call.Exprs() {
				text += ", " + explain.SQL(e, names)
			}
		}
	}
	return text
}
