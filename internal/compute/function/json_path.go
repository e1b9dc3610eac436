package function

import (
	"errors"
	"strings"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function/jsonpath"
	"github.com/pggateway/pggateway/internal/compute/regex"
)

func init() {
	declarePathFunctions("", false)
	declarePathFunctions("_tz", true, Styled)
	Declare(jsonTopic,
		Def("@?(jsonb, jsonpath) bool", pathOptions{alwaysSilent: true}.exists()),
		Def("@@(jsonb, jsonpath) bool", pathOptions{alwaysSilent: true}.kernel(soleBoolean)),
	)
}

// pathOptions is what tells the functions and operators of paths apart, besides their results.
type pathOptions struct{ alwaysSilent, usesZone bool }

func declarePathFunctions(suffix string, usesZone bool, traits ...Trait) {
	options := pathOptions{usesZone: usesZone}
	define := func(name, result string, implementation Trait) []*Function {
		signature := name + suffix + "(target jsonb, path jsonpath, vars jsonb = {}, silent bool = false) " + result
		return Def(signature, append([]Trait{implementation}, traits...)...)
	}
	Declare(jsonTopic,
		define("jsonb_path_exists", "bool", options.exists()),
		define("jsonb_path_match", "bool", options.kernel(soleBoolean)),
		define("jsonb_path_query_array", "jsonb", options.kernel(func(call *Call, items []types.JSONValue, _ bool) (any, error) {
			return wrapItems(call, items), nil
		})),
		define("jsonb_path_query_first", "jsonb", options.kernel(func(_ *Call, items []types.JSONValue, _ bool) (any, error) {
			if len(items) == 0 {
				return nil, nil
			}
			return itemText(items[0]), nil
		})),
		define("jsonb_path_query", "jsonb", Expander(func(call *Call, args []any, yield func(any) bool) error {
			items, err := options.query(call, args)
			for _, item := range items {
				if !yield(itemText(item)) {
					break
				}
			}
			return unlessSilenced(err, optional(args, 3, false))
		})),
	)
}

// wrapItems makes an array of a path's items.
func wrapItems(call *Call, items []types.JSONValue) string {
	// Items may contain one another, so together they can be far longer than the document.
	bytes := 0
	for _, item := range items {
		bytes += len(item.Source)
	}
	call.Meter.Expect((growingCopies + 1) * bytes)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = itemText(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// unlessSilenced drops, for a silent call, the error of a path that does not fit its document.
func unlessSilenced(err error, silent bool) error {
	if silent && errors.As(err, new(jsonpath.Mismatch)) {
		return nil
	}
	return err
}

func soleBoolean(_ *Call, items []types.JSONValue, silent bool) (any, error) {
	if len(items) == 1 && items[0].Kind == types.JSONBoolean {
		return items[0].Text == "true", nil
	}
	return checked[any](nil, silent || len(items) == 1 && items[0].Kind == types.JSONNull,
		pgerr.New(pgerr.SingletonJSONItemRequired, "single boolean result is expected"))
}

// kernel gives result the path's items. For a silent call, those are the ones before any mismatch.
func (o pathOptions) kernel(result func(call *Call, items []types.JSONValue, silent bool) (any, error)) Kernel {
	return Rowwise(func(call *Call, args []any) (any, error) {
		items, err := o.query(call, args)
		silent := optional(args, 3, o.alwaysSilent)
		if err := unlessSilenced(err, silent); err != nil {
			return nil, err
		}
		return result(call, items, silent)
	})
}

func (o pathOptions) exists() Kernel {
	return Rowwise(func(call *Call, args []any) (any, error) {
		search, err := o.search(call, args)
		if err != nil {
			return nil, err
		}
		found, err := search.exists(args[0].(string))
		if err != nil {
			return nil, unlessSilenced(err, optional(args, 3, o.alwaysSilent))
		}
		return found, nil
	})
}

func (o pathOptions) query(call *Call, args []any) ([]types.JSONValue, error) {
	search, err := o.search(call, args)
	if err != nil {
		return nil, err
	}
	return search.items(args[0].(string))
}

func (o pathOptions) search(call *Call, args []any) (search pathSearch, err error) {
	search = pathSearch{call: call, usesZone: o.usesZone}
	if search.path, err = remember(call, args[1].(string), compilePath); err != nil || len(args) < 3 {
		return search, err
	}
	search.variables, err = call.parseJSON(args[2].(string))
	if err == nil && search.variables.Kind != types.JSONObject {
		err = errInvalid(`"vars" argument is not an object`)
	}
	return search, err
}

// compiledPath is a path with its like_regex patterns, each under its text and flags.
type compiledPath struct {
	*types.Path
	patterns map[regex.Source]*regex.Regex
	// isPlain marks a path that has only keys and [*], such as $.a[*].b.
	isPlain bool
}

func compilePath(text string) (compiledPath, error) {
	path, err := types.ParsePath(text)
	if err != nil {
		return compiledPath{}, err
	}
	patterns := map[regex.Source]*regex.Regex{}
	path.Root.Walk(func(n *types.PathNode) {
		if n.Op != types.PathLikeRegex || err != nil {
			return
		}
		// Here a dot stops at a newline unless s is given, and m makes anchors match at lines.
		lines := [...]string{"p", "s", "n", "w"}[types.BoolToInt(strings.Contains(n.Name, "s"))+2*types.BoolToInt(strings.Contains(n.Name, "m"))]
		pattern := n.Args[1].Value.Text
		patterns[regex.Source{Pattern: pattern, Flags: n.Name}], err = regex.Compile(
			regex.Source{Pattern: pattern, Flags: strings.ReplaceAll(n.Name, "x", "") + lines},
		)
	})
	isPlain := path.Root.Op == "$"
	for n := path.Root.Next; n != nil; n = n.Next {
		isPlain = isPlain && (n.Op == types.PathKey || n.Op == "[*]")
	}
	return compiledPath{path, patterns, isPlain}, err
}

// pathSearch is a path with all that it needs but a document.
type pathSearch struct {
	call      *Call
	path      compiledPath
	variables types.JSONValue
	usesZone  bool
}

// items returns what the path selects. An array or an object may lack its parts, and must be read through itemText.
func (s pathSearch) items(document string) ([]types.JSONValue, error) {
	if s.path.isPlain {
		if items, fits := s.scan(nil, s.path.Root.Next, document); fits {
			return items, nil
		}
	}
	input, err := s.input(document)
	if err != nil {
		return nil, err
	}
	return jsonpath.Query(s.path.Path, input)
}

// itemText returns an item as jsonb.
func itemText(item types.JSONValue) string {
	if item.Source != "" {
		return item.Source
	}
	return item.String()
}

func (s pathSearch) exists(document string) (bool, error) {
	if s.path.isPlain {
		items, err := s.items(document)
		return len(items) > 0, err
	}
	input, err := s.input(document)
	if err != nil {
		return false, err
	}
	return jsonpath.Exists(s.path.Path, input)
}

// scan appends what a plain path's accessors, from n on, select in a part of the document. It reads the text and builds no
// tree. fits is false if a strict path has an error to report.
func (s pathSearch) scan(items []types.JSONValue, n *types.PathNode, part string) (_ []types.JSONValue, fits bool) {
	kind := types.JSONKindOf(part)
	s.call.Meter.Step(len(part))
	switch {
	case n == nil:
		s.call.Meter.Expect(2 * int(unsafe.Sizeof(types.JSONValue{})) * len(items))
		return append(items, types.JSONValue{Kind: kind, Text: types.JSONText(part), Source: part}), true
	case kind != types.JSONArray && n.Op == types.PathKey:
		if member, found := types.JSONMember(part, n.Name); found {
			return s.scan(items, n.Next, member)
		}
		return items, !s.path.Strict
	case s.path.Strict && (kind != types.JSONArray || n.Op == types.PathKey):
		return items, false
	case kind != types.JSONArray:
		return s.scan(items, n.Next, part)
	}
	// A lax key goes to an array's elements, but no deeper.
	for _, element := range types.JSONParts(part) {
		fits = true
		if n.Op != types.PathKey {
			items, fits = s.scan(items, n.Next, element)
		} else if types.JSONKindOf(element) == types.JSONObject {
			items, fits = s.scan(items, n, element)
		}
		if !fits {
			return items, false
		}
	}
	return items, true
}

func (s pathSearch) input(document string) (jsonpath.Input, error) {
	parsed, err := s.call.parseJSON(document)
	return jsonpath.Input{
		Meter: s.call.Meter, Document: parsed, Variables: s.variables,
		Match: s.match, Cast: s.cast, Zone: s.call.zone(), UsesZone: s.usesZone,
	}, err
}

func (s pathSearch) match(text, pattern, flags string) (bool, error) {
	r := s.path.patterns[regex.Source{Pattern: pattern, Flags: flags}]
	r.Meter = s.call.Meter
	return r.Matches(text)
}

func (s pathSearch) cast(value int64, from, to types.Kind) (int64, error) {
	converted, err := castNested(s.call.Env, types.Of(from), types.Of(to), value, true)
	result, _ := converted.(int64)
	return result, err
}

// textToPath is the cast to jsonpath, which also checks the path's patterns.
func textToPath(text string) (string, error) {
	path, err := compilePath(text)
	if err != nil {
		return "", err
	}
	return path.String(), nil
}
