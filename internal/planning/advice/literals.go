package advice

import (
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/optimizer"
)

// Other users see a design, and a query's literals may be secrets. So a design holds no text from a query but the name of a
// unit of time, and no number of more than a few digits.
const mostDigits = 3

// isStorable reports whether a design may hold an expression. It is then computed for every row, so it must not fail.
func isStorable(e expr.Expr) bool {
	return !expr.IsVolatile(e) && !optimizer.MayFail(e) && !hasConstant(e, func(t types.Type, text string) bool {
		digits := strings.Trim(strings.NewReplacer(".", "", "-", "").Replace(text), "0")
		return t.Category() != types.CategoryNumeric || len(digits) > mostDigits
	})
}

// hasNumbers reports whether an expression has a constant other than 0 and 1, which tell nothing.
func hasNumbers(e expr.Expr) bool {
	return hasConstant(e, func(_ types.Type, text string) bool {
		whole, fraction, _ := strings.Cut(text, ".")
		return whole != "0" && whole != "1" || strings.Trim(fraction, "0") != ""
	})
}

// hasConstant tests each constant but NULL, a boolean, and the field that date_trunc or extract is given.
func hasConstant(e expr.Expr, test func(t types.Type, text string) bool) bool {
	passes := func(t types.Type, value any) bool {
		return value != nil && t.Kind != types.KindBool && test(t, string(types.AppendText(nil, t, value, nil)))
	}
	children := expr.Children(e)
	switch e := e.(type) {
	case *expr.Const:
		return passes(e.T, e.Value)
	case *expr.In:
		for _, value := range e.Values {
			if passes(e.Arg.Type(), value) {
				return true
			}
		}
	case *expr.Call:
		if use := e.Function.TimeUse; (use == function.TruncatesToField || use == function.ExtractsField) && expr.IsLeaf(children[0]) {
			children = children[1:]
		}
	}
	for _, child := range children {
		if hasConstant(child, test) {
			return true
		}
	}
	return false
}
