package jsonpath

import (
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
)

// truth is ordered so that AND is the least of its operands, and OR the greatest.
type truth int8

const (
	no truth = iota - 1
	unknown
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

func (t truth) value() value {
	if t == unknown {
		return value{Kind: types.JSONNull}
	}
	return value{Kind: types.JSONBoolean, Text: strconv.FormatBool(t == yes)}
}

// test gives unknown for operands that do not fit the document, and with any error.
func (s scope) test(n *node) (truth, error) {
	result, err := s.strictTest(n)
	switch {
	case isMismatch(err):
		return unknown, nil
	case err != nil:
		return unknown, err
	}
	return result, nil
}

func (s scope) strictTest(n *node) (truth, error) {
	switch n.Op {
	case "exists":
		found, err := s.exists(n.Args[0])
		return truthOf(found), err
	case "!":
		result, err := s.test(n.Args[0])
		return -result, err
	case types.PathIsUnknown:
		result, err := s.test(n.Args[0])
		return truthOf(result == unknown), err
	case "&&", "||":
		decisive := truthOf(n.Op == "||")
		first, err := s.test(n.Args[0])
		if first == decisive || err != nil {
			return first, err
		}
		second, err := s.test(n.Args[1])
		if second == -decisive {
			return first, err
		}
		return second, err
	}
	return s.compareAll(n)
}

// compareAll is true if any pair of items passes. In strict mode, any pair that cannot be compared makes it unknown.
func (s scope) compareAll(n *node) (truth, error) {
	left, err := s.unwrapped(n.Args[0])
	if err != nil {
		return unknown, err
	}
	operand := s.unwrapped
	if n.Op == types.PathStartsWith {
		operand = s.items
	}
	right, err := operand(n.Args[1])
	if err != nil {
		return unknown, err
	}
	result := no
	for _, a := range left {
		for _, b := range right {
			s.Meter.Step(itemSteps + len(b.Text))
			pair, err := s.compare(n, a, b)
			if err != nil || pair == unknown && s.strict {
				return unknown, err
			}
			result = max(result, pair)
		}
	}
	return result, nil
}

func (s scope) compare(n *node, a, b value) (truth, error) {
	bothText := isText(a) && isText(b)
	order := strings.Compare(a.Text, b.Text)
	switch {
	case n.Op == types.PathStartsWith && bothText:
		return truthOf(strings.HasPrefix(a.Text, b.Text)), nil
	case n.Op == types.PathLikeRegex && bothText:
		matched, err := s.Match(a.Text, b.Text, n.Name)
		return truthOf(matched), err
	case n.Op == types.PathStartsWith || n.Op == types.PathLikeRegex:
		return unknown, nil
	case a.Kind != b.Kind && (a.Kind == types.JSONNull || b.Kind == types.JSONNull):
		return truthOf(n.Op == "!="), nil
	case a.Kind != b.Kind || a.Kind >= types.JSONArray:
		return unknown, nil
	case a.Kind == types.JSONNumber:
		order = a.Number().Cmp(b.Number())
	case a.Kind == types.JSONString && !bothText:
		if !areComparable(a.Moment, b.Moment) {
			return unknown, nil
		}
		var err error
		if order, err = s.compareMoments(a, b); err != nil {
			return unknown, err
		}
	}
	if n.Op == "!=" {
		return truthOf(order != 0), nil
	}
	return truthOf(strings.IndexByte(n.Op, "<=>"[order+1]) >= 0), nil
}
