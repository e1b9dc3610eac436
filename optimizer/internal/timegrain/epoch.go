package timegrain

import (
	"math"
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// count is a number of periods since 1970, as in floor(extract(epoch FROM ts) / 3600). A nil grain marks any other value.
type count struct {
	*grain
	// period is in microseconds.
	period int64
	// toZero says that a step has rounded toward zero, which is down only after 1970.
	toZero bool
}

// exactEpochs is the time from 1970, about 126 years, within which a quotient of an epoch keeps enough digits to
// tell the last microsecond of a period from the next period.
const exactEpochs = 4e9 * types.MicrosPerSecond

func (c count) isConstant() bool {
	if !c.fits(grid{width: c.period}) {
		return false
	}
	least, greatest := c.bounds()
	return greatest < exactEpochs && least > -exactEpochs && (!c.toZero || least >= 0)
}

// countOf follows the time into a number. rounded says that the number is whole.
func (a Analysis) countOf(e expr.Expr) (c count, rounded bool) {
	call, ok := e.(*expr.Call)
	if !ok || call.T.Mod != types.NoMod {
		return count{}, false
	}
	switch f := call.Function; {
	case f.TimeUse == function.ExtractsField:
		if name, _ := constantOf[string](call.Args[0]); strings.EqualFold(name, "epoch") {
			return count{grain: a.grainOf(call.Args[1]).on(time.UTC), period: types.MicrosPerSecond}, false
		}
	case (f.TimeStep == function.RoundsDown || f.TimeStep == function.RoundsToZero) && len(call.Args) == 1:
		c, _ = a.countOf(call.Args[0])
		c.toZero = c.toZero || f.TimeStep == function.RoundsToZero
		return c, true
	case f.IsCast:
		c, rounded = a.countOf(call.Args[0])
		if call.T.Kind == types.KindFloat8 || rounded && (call.T.IsInteger() || call.T.Kind == types.KindNumeric) {
			return c, rounded
		}
	case f.Arithmetic != 0 && len(call.Args) == 2:
		c, _ = a.countOf(call.Args[0])
		return c.after(f.Arithmetic, call.Args[1], call.T.IsInteger())
	}
	return count{}, false
}

// after returns the count after a whole number of seconds is added to it, or it is divided by a whole number.
func (c count) after(operator function.Arithmetic, operand expr.Expr, isInteger bool) (result count, rounded bool) {
	n, whole := wholeNumber(operand)
	switch {
	case c.grain == nil || !whole || c.period != types.MicrosPerSecond:
		return count{}, false
	case operator == function.Divide && n > 0:
		c.period *= n
		c.toZero = c.toZero || isInteger
	case operator == function.Add:
		c.grain = c.plusMicros(n * c.period)
	case operator == function.Subtract:
		c.grain = c.plusMicros(-n * c.period)
	default:
		return count{}, false
	}
	return c, isInteger
}

func wholeNumber(e expr.Expr) (n int64, ok bool) {
	if f, isFloat := constantOf[float64](e); isFloat {
		n, ok = int64(f), f == math.Trunc(f) && math.Abs(f) <= math.MaxInt32
	} else if d, isDecimal := constantOf[types.Decimal](e); isDecimal && d.IsFinite() && d.Trim().Scale() == 0 {
		n, ok = d.Trim().Unscaled()
	} else {
		n, ok = constantOf[int64](e)
	}
	return n, ok && n >= -math.MaxInt32 && n <= math.MaxInt32
}
