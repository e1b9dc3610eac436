package optimizer

import (
	"context"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// Normalized returns a bound plan's tree as it stands when Reflections are matched with it.
func Normalized(ctx context.Context, query Query) (plan.Node, error) {
	o := newOptimizer(ctx, query)
	root := o.normalize(query.Plan.Root, expr.SetOf(query.Plan.OutputColumns()))
	return root, o.Failure
}

// MayFail reports whether an expression may fail on ordinary values, as a division or a cast from text does.
func MayFail(e expr.Expr) bool { return rewrite.MayFailOnOrdinaryValues(e) }
