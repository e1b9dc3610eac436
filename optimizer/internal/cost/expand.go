package cost

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// unknownSetSize is how many values a set-returning function is taken to yield if its arguments do not tell.
const unknownSetSize = 100

// valuesPerRow estimates the rows that an Expand makes of each, which are those of its longest set. It records that the
// values of a counted set are distinct.
func (est *Estimator) valuesPerRow(n *plan.Expand) float64 {
	longest := 1.0
	for _, set := range n.Calls {
		size, isCounted := sizeOfSet(set.Call)
		if isCounted {
			est.recordUnique(set.Outputs, size)
		}
		longest = max(longest, size)
	}
	return longest
}

func sizeOfSet(call *expr.Call) (size float64, isCounted bool) {
	if call.Function.CountValues == nil {
		return unknownSetSize, false
	}
	var args []any
	for _, arg := range call.Args {
		constant, isConstant := arg.(*expr.Const)
		if !isConstant || constant.Value == nil {
			return unknownSetSize, false
		}
		args = append(args, constant.Value)
	}
	return call.Function.CountValues(args), true
}
