package trino

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

var typeNames = map[types.Kind]string{
	types.KindBool: "boolean", types.KindInt2: "smallint", types.KindInt4: "integer", types.KindInt8: "bigint",
	types.KindFloat4: "real", types.KindFloat8: "double", types.KindText: "varchar", types.KindVarchar: "varchar", types.KindDate: "date",
	types.KindTimestamp: "timestamp(6)", types.KindTimestampTZ: "timestamp(6) with time zone",
}

const maxDigits = 38

// typeOf returns Trino's type for a value. A numeric has one only if all its values share a scale.
func (w *writer) typeOf(e expr.Expr) string {
	if name, ok := typeNames[e.Type().Kind]; ok {
		return name
	}
	if e.Type().Kind != types.KindNumeric {
		return w.refuse("a value of type %s", e.Type())
	}
	if scale := plan.ScaleOfPicks(w.root, e); scale >= 0 && scale <= maxDigits/2 {
		return fmt.Sprintf("decimal(%d,%d)", maxDigits, scale)
	}
	return w.refuse("a numeric with no fixed scale")
}

// checkComparable refuses floats, since Trino does not order NaN as PostgreSQL does.
func (w *writer) checkComparable(e expr.Expr) {
	if e.Type().Layout() == types.LayoutFloat {
		w.refuse("a comparison of floating-point values")
	}
}

func (w *writer) list(exprs []expr.Expr, separator string) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = w.value(e)
	}
	return "(" + strings.Join(texts, separator) + ")"
}

var comparisons = [...]string{
	function.Equal: " = ", function.NotEqual: " <> ", function.Less: " < ",
	function.LessOrEqual: " <= ", function.Greater: " > ", function.GreaterOrEqual: " >= ",
}

func (w *writer) value(value expr.Expr) string {
	children := expr.Children(value)
	if expr.IsConst(value, nil) && value.Type().Kind == types.KindNumeric {
		return "CAST(NULL AS decimal(1,0))"
	}
	typeName := w.typeOf(value)
	switch e := value.(type) {
	case *expr.Column:
		return nameOf(e)
	case *expr.Const:
		return w.constant(e, typeName)
	case *expr.Compare:
		w.checkComparable(e.Left)
		return w.list(children, comparisons[e.Op])
	case *expr.NotDistinct:
		w.checkComparable(e.Left)
		return w.list(children, " IS NOT DISTINCT FROM ")
	case *expr.And:
		return w.list(e.Args, " AND ")
	case *expr.Or:
		return w.list(e.Args, " OR ")
	case *expr.Not:
		return "(NOT " + w.value(e.Arg) + ")"
	case *expr.IsNull:
		return "(" + w.value(e.Arg) + " IS NULL)"
	case *expr.Coalesce:
		return "coalesce" + w.list(e.Args, ", ")
	case *expr.In:
		w.checkComparable(e.Arg)
		var items []expr.Expr
		for _, item := range e.Values {
			constant := &expr.Const{Value: item, T: e.Arg.Type().WithoutMod()}
			items = append(items, constant)
			if constant.T.IsInteger() {
				constant.T = types.Int8
			}
		}
		return "(" + w.value(e.Arg) + " IN " + w.list(items, ", ") + ")"
	case *expr.Case:
		text := "CASE"
		for i := range e.When {
			text += " WHEN " + w.value(e.When[i]) + " THEN " + w.value(e.Then[i])
		}
		return text + " ELSE " + w.value(e.Else) + " END"
	case *expr.Call:
		return w.function(e, typeName)
	}
	return w.refuse("an expression of the kind %T", value)
}

func (w *writer) constant(e *expr.Const, typeName string) string {
	if e.Value == nil {
		return "CAST(NULL AS " + typeName + ")"
	}
	text := string(types.AppendText(nil, e.T, e.Value, nil))
	switch {
	case e.T.Kind == types.KindBool:
		return fmt.Sprint(e.Value)
	case e.T.Category() == types.CategoryString:
		return "'" + strings.ReplaceAll(e.Value.(string), "'", "''") + "'"
	case e.T.Kind == types.KindNumeric:
		return "DECIMAL '" + text + "'"
	case e.T.Category() == types.CategoryDateTime && (strings.Contains(text, "infinity") || strings.HasSuffix(text, "BC")):
		return w.refuse("the value %s", text)
	case e.T.Kind == types.KindTimestampTZ:
		text += ":00"
	}
	return "CAST('" + text + "' AS " + typeName + ")"
}

func constantText(e expr.Expr) string {
	constant, _ := e.(*expr.Const)
	if constant == nil {
		return ""
	}
	text, _ := constant.Value.(string)
	return text
}

func isAtLeast(e expr.Expr, least int64) bool {
	constant, ok := e.(*expr.Const)
	if !ok {
		return false
	}
	value, ok := constant.Value.(int64)
	return ok && value >= least
}

// function writes the calls that mean the same in both engines.
func (w *writer) function(e *expr.Call, typeName string) string {
	if len(e.Args) == 0 {
		return w.refuse("the function %s", e.Function.Name)
	}
	name := e.Function.Name
	first := e.Args[0].Type()
	last := e.Args[len(e.Args)-1]
	exact := e.T.IsInteger() && first.IsInteger() || e.T.Kind == types.KindNumeric && first.Kind == types.KindNumeric
	onText := first.Category() == types.CategoryString && last.Type().Category() == types.CategoryString
	localTime := last.Type().Kind == types.KindDate || last.Type().Kind == types.KindTimestamp
	unit := strings.ToLower(constantText(e.Args[0]))
	switch {
	case e.Function.IsCast && e.T.Mod == types.NoMod && first.IsInteger() && e.T.Kind == types.KindNumeric:
		return "CAST(" + w.value(last) + " AS decimal(19,0))"
	case e.Function.IsCast && e.T.Mod == types.NoMod &&
		(first.IsInteger() && e.T.IsInteger() || first.Kind == types.KindNumeric && e.T.IsInteger() ||
			localTime && (e.T.Kind == types.KindDate || e.T.Kind == types.KindTimestamp) || onText && e.T.Kind == types.KindText):
		return "CAST(" + w.value(last) + " AS " + typeName + ")"
	case len(e.Args) == 2 && e.T.Kind == types.KindFloat8 && slices.Contains([]string{"+", "-", "*"}, name):
		return w.floatArithmetic(name, w.value(e.Args[0]), w.value(last))
	case len(e.Args) == 2 && exact && slices.Contains([]string{"+", "-", "*"}, name),
		len(e.Args) == 2 && exact && e.T.IsInteger() && (name == "/" || name == "%"), name == "||" && onText:
		return w.list(e.Args, " "+name+" ")
	case len(e.Args) == 1 && exact && (name == "-" || name == "abs"):
		return "(" + name + w.list(e.Args, "") + ")"
	case (name == "~~" || name == "!~~") && onText && constantText(last) != "" && !strings.Contains(constantText(last), `\`):
		return w.list(e.Args, map[string]string{"~~": " LIKE ", "!~~": " NOT LIKE "}[name])
	case (name == "substring" || name == "substr") && first.Kind == types.KindText && isAtLeast(e.Args[1], 1) && isAtLeast(last, 1):
		return "substr" + w.list(e.Args, ", ")
	case name == "extract" && localTime && slices.Contains([]string{"year", "quarter", "month", "day"}, unit):
		return "CAST(" + unit + "(" + w.value(last) + ") AS decimal(19,0))"
	case name == "date_trunc" && last.Type().Kind == types.KindTimestamp &&
		slices.Contains([]string{"year", "quarter", "month", "week", "day", "hour", "minute"}, unit):
		return "date_trunc('" + unit + "', " + w.value(last) + ")"
	}
	return w.refuse("the function %s on %s", map[bool]string{true: "cast", false: name}[e.Function.IsCast], first)
}

// maxRepeatedText bounds the operands that floatArithmetic repeats, since each level multiplies them.
const maxRepeatedText = 16 << 10

// floatArithmetic fails on overflow and underflow as PostgreSQL does, where Trino would give an infinity or 0.
func (w *writer) floatArithmetic(operator, left, right string) string {
	if len(left)+len(right) > maxRepeatedText {
		return w.refuse("deeply nested floating-point arithmetic")
	}
	result := "(" + left + " " + operator + " " + right + ")"
	outOfRange := fmt.Sprintf("is_infinite(%s) AND is_finite(%s) AND is_finite(%s)", result, left, right)
	if operator == "*" {
		outOfRange += fmt.Sprintf(" OR %s = 0 AND %s <> 0 AND %s <> 0", result, left, right)
	}
	return failingIf(outOfRange, result)
}

// failingIf makes a double fail with 22003 under a condition, by casting to an integer what none can hold.
// The cast reads the value so that Trino does not fold it.
func failingIf(condition, value string) string {
	return fmt.Sprintf("IF(%s, CAST(CAST(%s + nan() AS bigint) AS double), %s)", condition, value, value)
}
