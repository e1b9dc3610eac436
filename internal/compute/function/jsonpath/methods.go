package jsonpath

import (
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

func text(s string) value { return value{Kind: types.JSONString, Text: s} }

func isText(item value) bool {
	return item.Kind == types.JSONString && item.Moment == types.KindUnknown
}

func (s scope) method(n *node, item value) error {
	var (
		result value
		err    error
	)
	switch n.Name {
	case "type":
		result = text(item.Kind.String())
		if item.Moment != types.KindUnknown {
			result = text(types.Of(item.Moment).String())
		}
	case "size":
		result = integer(len(item.Items))
		if item.Kind != types.JSONArray && s.strict {
			return s.misfit(pgerr.JSONArrayNotFound, "jsonpath item method .size() can only be applied to an array")
		} else if item.Kind != types.JSONArray {
			result = integer(1)
		}
	case "keyvalue":
		return s.keyValues(n, item)
	case "abs", "floor", "ceiling":
		if item.Kind != types.JSONNumber {
			return appliesOnlyTo(n, "a numeric value")
		}
		result = number(roundings[n.Name](item.Number()))
	case "double", "number", "decimal", "integer", "bigint":
		result, err = toNumber(n, item)
	case "boolean":
		result, err = toBoolean(n, item)
	case "string":
		if item.Kind == types.JSONNull || item.Kind >= types.JSONArray {
			return appliesOnlyTo(n, "a boolean, string, numeric, or datetime value")
		}
		result = text(item.Text)
	default:
		result, err = s.toMoment(n, item)
	}
	if err != nil {
		return err
	}
	return s.pass(n, result)
}

var roundings = map[string]func(types.Decimal) types.Decimal{
	"abs": types.Decimal.Abs, "floor": types.Decimal.Floor, "ceiling": types.Decimal.Ceil,
}

func appliesOnlyTo(n *node, what string) error {
	return mismatch(pgerr.NonNumericJSONItem, "jsonpath item method .%s() can only be applied to %s", n.Name, what)
}

func invalidFor(n *node, item value, t types.Type) error {
	return mismatch(pgerr.NonNumericJSONItem, `argument "%s" of jsonpath item method .%s() is invalid for type %s`, item.Text, n.Name, t)
}

func toNumber(n *node, item value) (value, error) {
	if item.Kind != types.JSONNumber && !isText(item) {
		return value{}, appliesOnlyTo(n, "a string or numeric value")
	}
	switch n.Name {
	case "integer":
		return toInteger(n, item, types.Int4)
	case "bigint":
		return toInteger(n, item, types.Int8)
	}
	t := types.Numeric
	d, err := types.ParseDecimal(item.Text)
	if n.Name == "double" {
		var f float64
		t = types.Float8
		f, err = types.ParseFloat(t, item.Text)
		if item.Kind == types.JSONString {
			d = types.DecimalFromFloat(f, 15)
		}
	}
	switch {
	case err != nil:
		return value{}, invalidFor(n, item, t)
	case !d.IsFinite():
		return value{}, mismatch(pgerr.NonNumericJSONItem, "NaN or Infinity is not allowed for jsonpath item method .%s()", n.Name)
	case len(n.Args) > 0:
		return fitDecimal(n, item, d)
	}
	return number(d), nil
}

// fitDecimal applies the precision and scale that the decimal method was given.
func fitDecimal(n *node, item value, d types.Decimal) (value, error) {
	modifiers := make([]int, len(n.Args))
	for i, arg := range n.Args {
		modifier, err := types.ParseInt(types.Int4, arg.Value.Text)
		if err != nil {
			name := [...]string{"precision", "scale"}[i]
			return value{}, mismatch(pgerr.NonNumericJSONItem, "%s of jsonpath item method .decimal() is out of range for type integer", name)
		}
		modifiers[i] = int(modifier)
	}
	t, err := types.ByName("numeric", modifiers)
	if err != nil {
		return value{}, err
	}
	precision, scale, _ := t.PrecisionScale()
	if d, err = d.Fit(precision, scale); err != nil {
		return value{}, invalidFor(n, item, types.Numeric)
	}
	return number(d), nil
}

// toInteger rounds a number, but takes only the text of an integer.
func toInteger(n *node, item value, t types.Type) (value, error) {
	digits := item.Text
	if item.Kind == types.JSONNumber {
		digits = item.Number().Round(0).String()
	}
	result, err := types.ParseInt(t, digits)
	if err != nil {
		return value{}, invalidFor(n, item, t)
	}
	return number(types.NewDecimal(result, 0)), nil
}

func toBoolean(n *node, item value) (value, error) {
	var holds, isValid bool
	switch {
	case item.Kind == types.JSONBoolean:
		return item, nil
	case item.Kind == types.JSONNumber:
		whole, err := types.ParseInt(types.Int4, item.Text)
		holds = whole != 0
		isValid = err == nil
	case isText(item):
		holds, isValid = types.ParseBool(item.Text)
		isValid = isValid && item.Text == strings.TrimSpace(item.Text)
	default:
		return value{}, appliesOnlyTo(n, "a boolean, string, or numeric value")
	}
	if !isValid {
		return value{}, invalidFor(n, item, types.Bool)
	}
	return truthOf(holds).value(), nil
}
