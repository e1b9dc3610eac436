package jsonpath

import (
	"errors"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

type (
	value = types.JSONValue
	node  = types.PathNode
)

// Input is what a path is applied to.
type Input struct {
	Meter               *meter.Meter
	Document, Variables types.JSONValue
	// Match serves like_regex.
	Match func(text, pattern, flags string) (bool, error)
	// Cast is SQL's cast between two types of dates and times, and Zone is the time zone that it uses.
	Cast func(value int64, from, to types.Kind) (int64, error)
	Zone *time.Location
	// UsesZone allows the conversions and comparisons that depend on Zone.
	UsesZone bool

	// made counts the objects that keyvalue has made.
	made int64
}

// Mismatch is the error of a path that does not fit its document, which a caller may ignore.
type Mismatch struct{ error }

// Unwrap returns the *pgerr.Error.
func (m Mismatch) Unwrap() error { return m.error }

func mismatch(code pgerr.Code, format string, args ...any) error {
	return Mismatch{pgerr.New(code, format, args...)}
}

func isMismatch(err error) bool { return errors.As(err, new(Mismatch)) }

// errFound ends a search for any one item.
var errFound = errors.New("an item was found")

// scope is what the leaves of a path mean at one place in it, and where its items go.
type scope struct {
	*Input
	strict bool
	// lenient lets an accessor that does not fit give nothing. It is set in lax mode, and after .**.
	lenient bool
	current value
	last    int
	// base is the value that the items are parts of, and document is the base of $.
	base, document *base
	// found collects the items. If it is nil, the first ends the search with errFound.
	found *[]value
}

// itemSteps is about the work of handling one item, and itemBytes what one takes in a list that grows.
const itemSteps, itemBytes = 64, 2 * int(unsafe.Sizeof(value{}))

func newScope(path *types.Path, input Input) scope {
	document := &base{root: &input.Document}
	return scope{Input: &input, strict: path.Strict, lenient: !path.Strict, base: document, document: document}
}

// Query returns the items that a path selects. With an error, it returns those that it found before.
func Query(path *types.Path, input Input) ([]types.JSONValue, error) {
	return newScope(path, input).items(path.Root)
}

// Exists reports whether a path selects any item.
func Exists(path *types.Path, input Input) (bool, error) {
	return newScope(path, input).exists(path.Root)
}

func (s scope) items(n *node) (items []value, _ error) {
	s.found = &items
	err := s.start(n)
	return items, err
}

// exists stops at the first item in lax mode. In strict mode a later error still counts.
func (s scope) exists(n *node) (bool, error) {
	if s.strict {
		items, err := s.items(n)
		return len(items) > 0, err
	}
	s.found = nil
	if err := s.start(n); !errors.Is(err, errFound) {
		return false, err
	}
	return true, nil
}

// unwrapped is items with, in lax mode, each array replaced by its elements.
func (s scope) unwrapped(n *node) (flat []value, _ error) {
	items, err := s.items(n)
	for _, item := range items {
		if item.Kind == types.JSONArray && !s.strict {
			s.Meter.Expect(itemBytes * (len(flat) + len(item.Items)))
			flat = append(flat, item.Items...)
		} else {
			flat = append(flat, item)
		}
	}
	return flat, err
}

func number(d types.Decimal) value { return value{Kind: types.JSONNumber, Text: d.String()} }

func integer(n int) value { return value{Kind: types.JSONNumber, Text: strconv.Itoa(n)} }

// start evaluates the head of a chain. Each item goes through all the accessors before the next is made.
func (s scope) start(n *node) error {
	switch n.Op {
	case "$":
		s.base = s.document
		return s.pass(n, s.Document)
	case "@":
		return s.pass(n, s.current)
	case "last":
		return s.pass(n, integer(s.last))
	case types.PathLiteral:
		return s.pass(n, n.Value)
	case types.PathVariable:
		if v, found := s.Variables.Member(n.Name); found {
			s.base = &base{root: &s.Variables, number: variablesNumber}
			return s.pass(n, v)
		}
		return pgerr.New(pgerr.UndefinedObject, `could not find jsonpath variable "%s"`, n.Name)
	}
	switch {
	case n.IsTest():
		result, err := s.test(n)
		if err != nil {
			return err
		}
		return s.pass(n, result.value())
	case len(n.Args) == 1:
		return s.sign(n)
	}
	return s.arithmetic(n)
}

// pass hands on what n gives: to its next accessor, or to the result.
func (s scope) pass(n *node, items ...value) error {
	for _, item := range items {
		s.Meter.Step(itemSteps + len(item.Text))
		switch {
		case n.Next != nil:
			if err := s.access(n.Next, item); err != nil {
				return err
			}
		case s.found == nil:
			return errFound
		default:
			s.Meter.Expect(itemBytes * len(*s.found))
			*s.found = append(*s.found, item)
		}
	}
	return nil
}

// access applies an accessor to an item. In lax mode, one that is not for arrays goes to an array's elements.
func (s scope) access(n *node, item value) error {
	unwraps := n.Op == types.PathKey || n.Op == ".*" || n.Op == types.PathFilter ||
		n.Op == types.PathMethod && n.Name != "type" && n.Name != "size"
	if s.strict || !unwraps || item.Kind != types.JSONArray {
		return s.step(n, item)
	}
	for _, element := range item.Items {
		if err := s.step(n, element); err != nil {
			return err
		}
	}
	return nil
}

func (s scope) misfit(code pgerr.Code, format string, args ...any) error {
	if s.lenient {
		return nil
	}
	return mismatch(code, format, args...)
}

func (s scope) step(n *node, item value) error {
	s.Meter.Step(itemSteps + len(item.Keys))
	switch n.Op {
	case types.PathKey:
		if member, ok := item.Member(n.Name); ok {
			return s.pass(n, member)
		}
		return s.misfit(pgerr.JSONMemberNotFound, `JSON object does not contain key "%s"`, n.Name)
	case ".*":
		if item.Kind == types.JSONObject {
			return s.pass(n, item.Items...)
		}
		return s.misfit(pgerr.JSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
	case types.PathDescendants:
		s.lenient = true
		return s.descend(n, item, 0)
	case types.PathFilter:
		inside := s
		inside.current = item
		if result, err := inside.test(n.Args[0]); result != yes {
			return err
		}
		return s.pass(n, item)
	case types.PathMethod:
		return s.method(n, item)
	}
	elements := item.Items
	if item.Kind != types.JSONArray {
		if s.strict {
			return s.misfit(pgerr.JSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
		}
		elements = []value{item}
	}
	if n.Op == "[*]" {
		return s.pass(n, elements...)
	}
	return s.subscripts(n, elements)
}

func (s scope) descend(n *node, item value, level int) error {
	s.Meter.Step(itemSteps)
	isLeaf := level > 0 && item.Kind < types.JSONArray
	if level >= n.Levels[0] || isLeaf && n.Levels == [2]int{types.LastLevel, types.LastLevel} {
		if err := s.pass(n, item); err != nil {
			return err
		}
	}
	for i := 0; i < len(item.Items) && level < n.Levels[1]; i++ {
		if err := s.descend(n, item.Items[i], level+1); err != nil {
			return err
		}
	}
	return nil
}

func (s scope) subscripts(n *node, elements []value) error {
	last := len(elements) - 1
	for bounds := range slices.Chunk(n.Args, 2) {
		from, err := s.index(bounds[0], last)
		to := from
		if err == nil && bounds[1] != nil {
			to, err = s.index(bounds[1], last)
		}
		if err == nil && (from < 0 || from > to || to > last) {
			err = s.misfit(pgerr.InvalidJSONSubscript, "jsonpath array subscript is out of bounds")
		}
		from = max(from, 0)
		to = min(to, last)
		if err == nil && from <= to {
			err = s.pass(n, elements[from:to+1]...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s scope) index(n *node, last int) (int, error) {
	s.last = last
	items, err := s.items(n)
	if err != nil {
		return 0, err
	}
	if !isOneNumber(items) {
		return 0, mismatch(pgerr.InvalidJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	index, fits := items[0].Number().Trunc(0).Int64()
	if !fits || index != int64(int32(index)) {
		return 0, mismatch(pgerr.InvalidJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(index), nil
}
