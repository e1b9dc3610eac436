package function

import (
	"cmp"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	elements := jsonItems(types.JSONArray, "cannot extract elements from", func(call *Call, _, value string) any {
		return jsonResult(call.Result, value)
	})
	Declare(jsonTopic,
		Def("T_typeof(T) text for json jsonb", Kernel(map1(func(j string) string { return types.JSONKindOf(j).String() }))),
		Def("T_array_length(T) int4 for json jsonb", try1(jsonArrayLength)),
		Def("T_array_elements(T) (value T) for json jsonb", elements),
		Def("T_array_elements_text(T) (value text) for json jsonb", elements, decodesStrings),
		Def("T_each(T) (key text, value T) for json jsonb; T_each_text(T) (key text, value text) for json jsonb",
			jsonItems(types.JSONObject, "cannot deconstruct", func(call *Call, key, value string) any {
				return types.Row{types.JSONText(key), jsonResult(call.Result.Fields()[1].Type, value)}
			}), decodesStrings),
		Def("T_object_keys(T) text for json jsonb",
			jsonItems(types.JSONObject, "cannot list the keys of", func(_ *Call, key, _ string) any { return types.JSONText(key) }),
			decodesStrings),
		Def("@> jsonb_contains(jsonb, jsonb) bool", call2(containsDocument)),
		Def("<@ jsonb_contained(jsonb, jsonb) bool", swapped(call2(containsDocument))),
		Def("? jsonb_exists(jsonb, text) bool", Kernel(map2(hasKey))),
		Def("?| jsonb_exists_any(jsonb, text[]) bool", hasKeys(false)),
		Def("?& jsonb_exists_all(jsonb, text[]) bool", hasKeys(true)),
		Def("jsonb_pretty(jsonb) text", onJSON(func(call *Call, j types.JSONValue, _ []any) (any, error) {
			return string(appendPretty(call.Meter, nil, j, 0)), nil
		})),
	)
}

// IsJSON is IS JSON. It takes text, the kind that passes (any, object, array or scalar), and perhaps whether keys must be unique.
var IsJSON = specialForm("is_json", Infallible, Rowwise(func(call *Call, args []any) (any, error) {
	j, invalid := call.parseJSON(args[0].(string))
	kind := args[1].(string)
	isOfKind := kind == "any" || kind == j.Kind.String() || kind == "scalar" && j.Kind < types.JSONArray
	return invalid == nil && isOfKind && (!optional(args, 2, false) || j.HasUniqueKeys()), nil
}))

var errDuplicateKey = pgerr.New(pgerr.DuplicateJSONKey, "duplicate JSON object key value")

// RequireUniqueKeys passes a json value on, and fails if an object in it has a key twice.
var RequireUniqueKeys = specialForm("with_unique_keys", onJSON(func(_ *Call, j types.JSONValue, args []any) (any, error) {
	return checked(args[0], j.HasUniqueKeys(), errDuplicateKey)
}))

// onJSON parses the first argument. A jsonb is canonical already, so one parser serves both types.
func onJSON(f func(call *Call, j types.JSONValue, args []any) (any, error)) Kernel {
	return Rowwise(func(call *Call, args []any) (any, error) {
		j, err := call.parseJSON(args[0].(string))
		if err != nil {
			return nil, err
		}
		return f(call, j, args)
	})
}

// jsonResult gives a part of a document as json, jsonb or text.
func jsonResult(t types.Type, part string) any {
	switch {
	case t.Kind == types.KindText && types.JSONKindOf(part) == types.JSONNull:
		return nil
	case t.Kind == types.KindText && types.JSONKindOf(part) == types.JSONString:
		return types.JSONText(part)
	}
	return part
}

// jsonIndex counts a negative index from the end of an array.
func jsonIndex(j types.JSONValue, i int64) (int, bool) {
	if i < 0 {
		i += int64(len(j.Items))
	}
	return int(i), j.Kind == types.JSONArray && i >= 0 && i < int64(len(j.Items))
}

func describeKind(kind types.JSONKind) string {
	if kind < types.JSONArray {
		return "a scalar"
	}
	return "an " + kind.String()
}

// jsonItems makes a row of each part of an array or an object. item gets the text of its key, if any, and of its value.
func jsonItems(kind types.JSONKind, refusal string, item func(call *Call, key, value string) any) Expander {
	return func(call *Call, args []any, yield func(any) bool) error {
		text := args[0].(string)
		if found := types.JSONKindOf(text); found != kind {
			return errInvalid("%s %s", refusal, describeKind(found))
		}
		for key, value := range types.JSONParts(text) {
			if !yield(item(call, key, value)) {
				break
			}
		}
		return nil
	}
}

func jsonArrayLength(j string) (int64, error) {
	switch types.JSONKindOf(j) {
	case types.JSONArray:
		return int64(types.JSONLength(j)), nil
	case types.JSONObject:
		return 0, errInvalid("cannot get array length of a non-array")
	}
	return 0, errInvalid("cannot get array length of a scalar")
}

// hasKey reports whether a string is a key of an object, an element of an array, or the value itself.
func hasKey(j, key string) bool {
	isKey := func(text string) bool { return text[0] == '"' && types.JSONText(text) == key }
	for name, value := range types.JSONParts(j) {
		if isKey(cmp.Or(name, value)) {
			return true
		}
	}
	return isKey(j)
}

func hasKeys(all bool) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		lists := args[1].Flattened()
		keys := lists.Children[0]
		return fillRows(call, args, out, func(i int) (bool, error) {
			for key, end := lists.Elements(i); key < end; key++ {
				call.Meter.Step(len(args[0].String(i)))
				if !keys.IsNull(key) && hasKey(args[0].String(i), keys.String(key)) != all {
					return !all, nil
				}
			}
			return all, nil
		})
	}
}

// containsDocument is @>. Only at the top level does an array contain a scalar.
func containsDocument(call *Call, outer, inner string) (bool, error) {
	if types.JSONKindOf(outer) == types.JSONArray && types.JSONKindOf(inner) < types.JSONArray {
		return hasPartContaining(call.Meter, outer, "", inner), nil
	}
	return containsJSON(call.Meter, outer, inner), nil
}

// containsJSON compares the text of jsonb values, in which equal strings are spelt alike.
func containsJSON(m *meter.Meter, outer, inner string) bool {
	switch kind := types.JSONKindOf(inner); {
	case outer == inner:
		return true
	case types.JSONKindOf(outer) != kind:
		return false
	case kind == types.JSONNumber:
		return types.JSONValue{Text: outer}.Number().Cmp(types.JSONValue{Text: inner}.Number()) == 0
	case kind < types.JSONArray:
		return false
	}
	for key, value := range types.JSONParts(inner) {
		if !hasPartContaining(m, outer, key, value) {
			return false
		}
	}
	return true
}

func hasPartContaining(m *meter.Meter, outer, key, inner string) bool {
	m.Step(len(outer))
	for name, value := range types.JSONParts(outer) {
		if name == key && containsJSON(m, value, inner) {
			return true
		}
	}
	return false
}

func appendPretty(m *meter.Meter, dst []byte, j types.JSONValue, depth int) []byte {
	if j.Kind < types.JSONArray {
		return j.Append(dst)
	}
	startLine := func(depth int) {
		m.Expect((growingCopies + 1) * len(dst))
		dst = append(dst, '\n')
		for range depth {
			dst = append(dst, "    "...)
		}
	}
	dst = append(dst, j.Source[0])
	for i, item := range j.Items {
		if i > 0 {
			dst = append(dst, ',')
		}
		startLine(depth + 1)
		if j.Kind == types.JSONObject {
			dst = append(types.AppendJSONString(dst, j.Keys[i]), ": "...)
		}
		dst = appendPretty(m, dst, item, depth+1)
	}
	startLine(depth)
	return append(dst, j.Source[len(j.Source)-1])
}
