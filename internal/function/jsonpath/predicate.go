package jsonpath

import (
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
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

// test gives unknown for operands that do not fit the document.
func (s scope) test(n *node) (truth, error) {
	result, err := s.strictTest(n)
	if isMismatch(err) {
		return unknown, nil
	}
	return result, err
}

func (s scope) strictTest(n *node) (truth, error) {
	switch n.op {
	case "exists":
		items, err := s.items(n.args[0])
		return truthOf(len(items) > 0), err
	case "!", "unknown", "&&", "||":
		first, err := s.test(n.args[0])
		switch {
		case n.op == "!" || err != nil:
			return -first, err
		case n.op == "unknown":
			return truthOf(first == unknown), nil
		}
		second, err := s.test(n.args[1])
		if n.op == "&&" {
			return min(first, second), err
		}
		return max(first, second), err
	}
	if !slices.Contains(precedence[2], n.op) {
		return unknown, pgerr.New(pgerr.SyntaxError, "syntax error in jsonpath input: a filter needs a condition")
	}
	left, err := s.unwrapped(n.args[0])
	if err != nil {
		return unknown, err
	}
	right, err := s.unwrapped(n.args[1])
	result := no
	for _, a := range left {
		for i := 0; i < len(right) && err == nil; i++ {
			var pair truth
			if pair, err = s.compare(n, a, right[i]); pair == unknown && s.strict {
				return unknown, err
			}
			result = max(result, pair)
		}
	}
	return result, err
}

func (s scope) compare(n *node, a, b value) (truth, error) {
	bothText, order := a.Kind == types.JSONString && b.Kind == types.JSONString, strings.Compare(a.Text, b.Text)
	switch {
	case n.op == "starts" && bothText:
		return truthOf(strings.HasPrefix(a.Text, b.Text)), nil
	case n.op == "like_regex" && bothText:
		matched, err := s.Match(a.Text, b.Text, n.name)
		return truthOf(matched), err
	case !slices.Contains(comparisons, n.op):
		return unknown, nil
	case a.Kind != b.Kind && (a.Kind == types.JSONNull || b.Kind == types.JSONNull):
		return truthOf(n.op == "!=" || n.op == "<>"), nil
	case a.Kind != b.Kind || a.Kind >= types.JSONArray:
		return unknown, nil
	case a.Kind == types.JSONNumber:
		order = a.Number().Cmp(b.Number())
	}
	return truthOf(strings.Contains(strings.Replace(n.op, "!=", "<>", 1), "<=>"[order+1:order+2])), nil
}
