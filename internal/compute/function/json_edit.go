package function

import (
	"slices"
	"strconv"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

func init() {
	Declare(
		jsonTopic,
		Def("|| jsonb_concat(jsonb, jsonb) jsonb", onJSON(concatenateJSON)),
		Def("- jsonb_delete(jsonb, T) jsonb for text int4; -(jsonb, text[]) jsonb", onJSON(deleteFromJSON)),
		Def("#- jsonb_delete_path(jsonb, text[]) jsonb", editing(func([]any) pathEdit { return pathEdit{remove: true} })),
		Def(
			"jsonb_set(jsonb_in jsonb, path text[], replacement jsonb, create_if_missing bool = true) jsonb",
			editing(func(args []any) pathEdit { return pathEdit{create: optional(args, 3, true)} }),
		),
		Def("jsonb_set_lax(jsonb_in jsonb, path text[], replacement jsonb, create_if_missing bool = true,"+
			"null_value_treatment text = use_json_null) jsonb", Rowwise(setLax), SeesNulls),
		Def("jsonb_insert(jsonb_in jsonb, path text[], replacement jsonb, insert_after bool = false) jsonb", editing(func(args []any) pathEdit {
			return pathEdit{create: true, insert: true, after: optional(args, 3, false)}
		})),
		Def(
			"jsonb_strip_nulls(jsonb) jsonb",
			onJSON(func(_ *Call, j types.JSONValue, _ []any) (any, error) { return stripNulls(j).String(), nil }),
		),
		Def("json_strip_nulls(json) json", onJSON(func(_ *Call, j types.JSONValue, _ []any) (any, error) {
			return string(appendCompact(nil, stripNulls(j))), nil
		}), decodesStrings),
	)
}

func concatenateJSON(call *Call, a types.JSONValue, args []any) (any, error) {
	b, err := call.parseJSON(args[1].(string))
	if a.Kind == types.JSONObject && b.Kind == types.JSONObject {
		return types.NewJSONBObject(append(a.Keys, b.Keys...), append(a.Items, b.Items...)).String(), err
	}
	joined := types.JSONValue{Kind: types.JSONArray}
	for _, part := range []types.JSONValue{a, b} {
		if part.Kind == types.JSONArray {
			joined.Items = append(joined.Items, part.Items...)
		} else {
			joined.Items = append(joined.Items, part)
		}
	}
	return joined.String(), err
}

// withoutItems removes the items of an array or an object that a test picks by position.
func withoutItems(j types.JSONValue, drop func(i int) bool) types.JSONValue {
	kept := types.JSONValue{Kind: j.Kind, Text: j.Text}
	for i, item := range j.Items {
		if !drop(i) {
			kept.Items = append(kept.Items, item)
			if j.Kind == types.JSONObject {
				kept.Keys = append(kept.Keys, j.Keys[i])
			}
		}
	}
	return kept
}

func deleteFromJSON(call *Call, j types.JSONValue, args []any) (any, error) {
	if j.Kind < types.JSONArray {
		return nil, errInvalid("cannot delete from scalar")
	}
	keys := args[1:]
	switch arg := args[1].(type) {
	case int64:
		at, _ := jsonIndex(j, arg)
		return checked(withoutItems(j, func(i int) bool { return i == at }).String(), j.Kind == types.JSONArray,
			errInvalid("cannot delete from object using integer index"))
	case types.Array:
		keys = arg.Flat()
	}
	return withoutItems(j, func(i int) bool {
		call.Meter.Step(len(keys))
		if j.Kind == types.JSONObject {
			return slices.Contains(keys, any(j.Keys[i]))
		}
		return j.Items[i].Kind == types.JSONString && slices.Contains(keys, any(j.Items[i].Text))
	}).String(), nil
}

func stripNulls(j types.JSONValue) types.JSONValue {
	j = withoutItems(j, func(i int) bool { return j.Kind == types.JSONObject && j.Items[i].Kind == types.JSONNull })
	for i, item := range j.Items {
		j.Items[i] = stripNulls(item)
	}
	return j
}

func appendCompact(dst []byte, j types.JSONValue) []byte {
	if j.Kind < types.JSONArray {
		return j.Append(dst)
	}
	brackets := map[types.JSONKind]string{types.JSONArray: "[]", types.JSONObject: "{}"}[j.Kind]
	dst = append(dst, brackets[0])
	for i, item := range j.Items {
		if i > 0 {
			dst = append(dst, ',')
		}
		if j.Kind == types.JSONObject {
			dst = append(types.AppendJSONString(dst, j.Keys[i]), ':')
		}
		dst = appendCompact(dst, item)
	}
	return append(dst, brackets[1])
}

// pathEdit is what to do at the end of a path. With no flag set, it replaces what is there.
type pathEdit struct {
	remove, create, insert, after bool
	value                         types.JSONValue
}

func editing(describe func(args []any) pathEdit) Kernel {
	return Rowwise(func(call *Call, args []any) (any, error) { return describe(args).run(call, args) })
}

// run takes a document, a path and, unless it removes, a value.
func (e pathEdit) run(call *Call, args []any) (any, error) {
	j, err := call.parseJSON(args[0].(string))
	if err == nil && !e.remove {
		e.value, err = call.parseJSON(args[2].(string))
	}
	if err != nil {
		return nil, err
	}
	if j.Kind < types.JSONArray {
		return nil, errInvalid("cannot change a path in scalar")
	}
	if len(j.Items) == 0 && !e.create {
		return j.String(), nil
	}
	j, err = e.apply(j, args[1].(types.Array).Flat(), 0)
	return j.String(), err
}

func setLax(call *Call, args []any) (any, error) {
	if args[0] == nil || args[1] == nil || len(args) > 3 && args[3] == nil {
		return nil, nil
	}
	edit := pathEdit{create: optional(args, 3, true)}
	treatment := any("use_json_null")
	if len(args) > 4 {
		treatment = args[4]
	}
	switch {
	case treatment != nil && args[2] != nil:
		return edit.run(call, args)
	case treatment == "use_json_null":
		return edit.run(call, []any{args[0], args[1], "null"})
	case treatment == "delete_key":
		return pathEdit{remove: true}.run(call, args)
	case treatment == "return_target":
		return args[0], nil
	case treatment == "raise_exception":
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "JSON value must not be null")
	}
	return nil, errInvalid(`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)
}

func (e pathEdit) apply(j types.JSONValue, path []any, level int) (_ types.JSONValue, err error) {
	if level == len(path) || j.Kind < types.JSONArray && path[level] != nil {
		return j, nil
	}
	key, ok := path[level].(string)
	if !ok {
		return j, pgerr.New(pgerr.NullValueNotAllowed, "path element at position %d is null", level+1)
	}
	at := slices.Index(j.Keys, key)
	found := at >= 0
	if j.Kind == types.JSONArray {
		n, err := strconv.ParseInt(key, 10, 32)
		if err != nil {
			return j, pgerr.New(pgerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, key)
		}
		at, found = jsonIndex(j, n)
	}
	switch last := level == len(path)-1; {
	case !found && (!last || !e.create):
	case !last:
		j.Items[at], err = e.apply(j.Items[at], path, level+1)
	case e.remove:
		j = withoutItems(j, func(i int) bool { return i == at })
	case found && !e.insert:
		j.Items[at] = e.value
	case j.Kind == types.JSONArray:
		j.Items = slices.Insert(j.Items, min(max(at+int(types.BoolToInt(found && e.after)), 0), len(j.Items)), e.value)
	case found:
		err = errInvalid("cannot replace existing key").WithHint("Try using the function jsonb_set to replace key value.")
	default:
		j = types.NewJSONBObject(append(j.Keys, key), append(j.Items, e.value))
	}
	return j, err
}
