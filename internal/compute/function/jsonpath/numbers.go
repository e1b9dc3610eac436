package jsonpath

import (
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// sign applies a unary plus or minus to each item. A search for any item passes over those that are no number.
func (s scope) sign(n *node) error {
	items, err := s.unwrapped(n.Args[0])
	for i := 0; i < len(items) && err == nil; i++ {
		switch item := items[i]; {
		case item.Kind == types.JSONNumber && n.Op == "-":
			err = s.pass(n, number(item.Number().Neg()))
		case item.Kind == types.JSONNumber:
			err = s.pass(n, item)
		case s.found != nil || n.Next != nil:
			err = mismatch(pgerr.JSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", n.Op)
		}
	}
	return err
}

func isOneNumber(items []value) bool { return len(items) == 1 && items[0].Kind == types.JSONNumber }

func (s scope) arithmetic(n *node) error {
	left, err := s.unwrapped(n.Args[0])
	if err != nil {
		return err
	}
	right, err := s.unwrapped(n.Args[1])
	switch {
	case err != nil:
		return err
	case !isOneNumber(left):
		return mismatch(pgerr.SingletonJSONItemRequired, "left operand of jsonpath operator %s is not a single numeric value", n.Op)
	case !isOneNumber(right):
		return mismatch(pgerr.SingletonJSONItemRequired, "right operand of jsonpath operator %s is not a single numeric value", n.Op)
	}
	a := left[0].Number()
	b := right[0].Number()
	switch n.Op {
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
		return Mismatch{err}
	}
	return s.pass(n, number(a))
}
