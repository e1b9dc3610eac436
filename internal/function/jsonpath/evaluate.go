package jsonpath

import (
	"context"
	"errors"
	"strconv"

	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
)

type value = types.JSONValue

// Input is what a path is applied to.
type Input struct {
	Context             context.Context
	Document, Variables types.JSONValue
	// Match serves like_regex.
	Match func(text, pattern, flags string) (bool, error)
}

// Mismatch is the error of a path that does not fit its document, which a caller may ignore.
type Mismatch struct{ error }

// Unwrap returns the *pgerr.Error.
func (m Mismatch) Unwrap() error { return m.error }

func mismatch(code pgerr.Code, format string, args ...any) error {
	return Mismatch{pgerr.New(code, format, args...)}
}

func isMismatch(err error) bool { return errors.As(err, new(Mismatch)) }

// scope is what the leaves of a path mean at one place in it.
type scope struct {
	*Input
	strict  bool
	current value
	last    int
}

const maxItems = 1 << 22

// Query returns the items that the path selects.
func (p *Path) Query(input Input) ([]types.JSONValue, error) {
	return scope{Input: &input, strict: p.strict}.items(p.root)
}

func number(d types.Decimal) value { return value{Kind: types.JSONNumber, Text: d.String()} }

func (s scope) items(n *node) ([]value, error) {
	switch n.op {
	case "$":
		return []value{s.Document}, nil
	case "@":
		return []value{s.current}, nil
	case "last":
		return []value{number(types.NewDecimal(int64(s.last), 0))}, nil
	case "literal":
		return []value{n.value}, nil
	case "variable":
		if v, found := s.Variables.Member(n.name); found {
			return []value{v}, nil
		}
		return nil, pgerr.New(pgerr.UndefinedObject, `could not find jsonpath variable "%s"`, n.name)
	case "+", "-", "*", "/", "%":
		return s.arithmetic(n)
	case ".", ".*", ".**", "[*]", "[]", "?", "method":
		return s.access(n)
	}
	result, err := s.test(n)
	if result == unknown {
		return []value{{}}, err
	}
	return []value{{Kind: types.JSONBoolean, Text: strconv.FormatBool(result == yes)}}, err
}

// unwrapped is items with, in lax mode, each array replaced by its elements.
func (s scope) unwrapped(n *node) (flat []value, _ error) {
	items, err := s.items(n)
	for _, item := range items {
		if item.Kind == types.JSONArray && !s.strict {
			flat = append(flat, item.Items...)
		} else {
			flat = append(flat, item)
		}
	}
	return flat, err
}

func (s scope) access(n *node) (results []value, _ error) {
	inputs := s.unwrapped
	if n.op[0] == '[' || n.op == ".**" || n.op == "method" && methods[n.name] == nil {
		inputs = s.items
	}
	items, err := inputs(n.args[0])
	for i := 0; i < len(items) && err == nil; i++ {
		var found []value
		if found, err = s.step(n, items[i]); err == nil {
			err = s.Context.Err()
		}
		if results = append(results, found...); len(results) > maxItems {
			err = pgerr.New(pgerr.ProgramLimitExceeded, "a jsonpath can select at most %d items", maxItems)
		}
	}
	return results, err
}

// structural fails only in strict mode, and never below .**, which reaches every kind of value.
func (s scope) structural(n *node, code pgerr.Code, format string, args ...any) error {
	if s.strict && n.args[0].op != ".**" {
		return mismatch(code, format, args...)
	}
	return nil
}

func (s scope) step(n *node, item value) (found []value, _ error) {
	switch n.op {
	case ".":
		if member, ok := item.Member(n.name); ok {
			return []value{member}, nil
		}
		return nil, s.structural(n, pgerr.JSONMemberNotFound, `JSON object does not contain key "%s"`, n.name)
	case ".*":
		if item.Kind == types.JSONObject {
			return item.Items, nil
		}
		return nil, s.structural(n, pgerr.JSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
	case ".**":
		return descendants(nil, item), nil
	case "?":
		s.current = item
		result, err := s.test(n.args[1])
		if result == yes {
			found = []value{item}
		}
		return found, err
	case "method":
		return s.method(n, item)
	}
	elements := item.Items
	if item.Kind != types.JSONArray {
		if elements = []value{item}; s.strict {
			return nil, s.structural(n, pgerr.JSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
		}
	}
	if n.op == "[*]" {
		return elements, nil
	}
	s.last = len(elements) - 1
	for i := 1; i < len(n.args); i += 2 {
		var bounds [2]int64
		for j := range bounds {
			d, err := s.singleNumber(n.args[i+j], pgerr.InvalidJSONSubscript, "jsonpath array subscript")
			if bounds[j], _ = d.Trunc(0).Int64(); err != nil {
				return nil, err
			}
		}
		from, to := max(bounds[0], 0), min(bounds[1], int64(s.last))
		if s.strict && (from > to || bounds != [2]int64{from, to}) {
			return nil, mismatch(pgerr.InvalidJSONSubscript, "jsonpath array subscript is out of bounds")
		} else if from <= to {
			found = append(found, elements[from:to+1]...)
		}
	}
	return found, nil
}

func descendants(found []value, item value) []value {
	found = append(found, item)
	for _, child := range item.Items {
		found = descendants(found, child)
	}
	return found
}

func unchanged(d types.Decimal) types.Decimal { return d }

// methods are those that take a number.
var methods = map[string]func(types.Decimal) types.Decimal{
	"abs": types.Decimal.Abs, "floor": types.Decimal.Floor, "ceiling": types.Decimal.Ceil, "double": unchanged, "number": unchanged,
}

func (s scope) method(n *node, item value) ([]value, error) {
	switch {
	case n.name == "type":
		return []value{{Kind: types.JSONString, Text: item.Kind.String()}}, nil
	case n.name == "size" && item.Kind == types.JSONArray:
		return []value{number(types.NewDecimal(int64(len(item.Items)), 0))}, nil
	case n.name == "size":
		return []value{number(types.NewDecimal(1, 0))}, s.structural(n, pgerr.JSONArrayNotFound, "jsonpath item method .size() can only be applied to an array")
	}
	converts := n.name == "double" || n.name == "number"
	d, err := types.ParseDecimal(item.Text)
	if err != nil || !d.IsFinite() || item.Kind != types.JSONNumber && !converts {
		return nil, mismatch(pgerr.NonNumericJSONItem, "jsonpath item method .%s() can only be applied to a numeric value", n.name)
	} else if n.name == "double" && item.Kind == types.JSONString {
		d = types.DecimalFromFloat(d.Float64(), 15)
	}
	return []value{number(methods[n.name](d))}, nil
}

func (s scope) singleNumber(n *node, code pgerr.Code, what string) (d types.Decimal, _ error) {
	items, err := s.unwrapped(n)
	if err != nil {
		return d, err
	} else if len(items) != 1 || items[0].Kind != types.JSONNumber {
		return d, mismatch(code, "%s is not a single numeric value", what)
	}
	return items[0].Number(), nil
}

func (s scope) arithmetic(n *node) ([]value, error) {
	if len(n.args) == 1 {
		items, err := s.unwrapped(n.args[0])
		for i, item := range items {
			if item.Kind != types.JSONNumber {
				return nil, mismatch(pgerr.JSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", n.op)
			} else if n.op == "-" {
				items[i] = number(item.Number().Neg())
			}
		}
		return items, err
	}
	a, err := s.singleNumber(n.args[0], pgerr.SingletonJSONItemRequired, "left operand of jsonpath operator "+n.op)
	if err != nil {
		return nil, err
	}
	b, err := s.singleNumber(n.args[1], pgerr.SingletonJSONItemRequired, "right operand of jsonpath operator "+n.op)
	if err != nil {
		return nil, err
	}
	switch n.op {
	case "+":
		a = a.Add(b)
	case "-":
		a = a.Sub(b)
	case "*":
		a, err = a.Mul(b).InRange()
	case "/":
		a, err = a.Div(b)
	default:
		a, err = a.Mod(b)
	}
	if err != nil {
		return nil, Mismatch{err}
	}
	return []value{number(a)}, nil
}
