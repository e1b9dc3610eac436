package function

import (
	"errors"
	"strings"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function/jsonpath"
	"github.com/pggateway/pggateway/internal/compute/regex"
)

func init() {
	const parameters = "(target jsonb, path jsonpath, vars jsonb = {}, silent bool = false) "
	Declare(jsonTopic,
		Def("jsonb_path_exists"+parameters+"bool", pathExists(false)),
		Def("@?(jsonb, jsonpath) bool", pathExists(true)),
		Def("jsonb_path_match"+parameters+"bool", onPath(false, soleBoolean)),
		Def("@@(jsonb, jsonpath) bool", onPath(true, soleBoolean)),
		Def("jsonb_path_query_array"+parameters+"jsonb", onPath(false, func(call *Call, items []types.JSONValue, _ bool) (any, error) {
			// Items may contain one another, so together they can be far longer than the document.
			bytes := 0
			for _, item := range items {
				bytes += len(item.Source)
			}
			call.Meter.Expect((growingCopies + 1) * bytes)
			return types.JSONValue{Kind: types.JSONArray, Items: items}.String(), nil
		})),
		Def("jsonb_path_query_first"+parameters+"jsonb", onPath(false, func(_ *Call, items []types.JSONValue, _ bool) (any, error) {
			if len(items) == 0 {
				return nil, nil
			}
			return items[0].String(), nil
		})),
		Def("jsonb_path_query"+parameters+"jsonb", Expander(func(call *Call, args []any, yield func(any) bool) error {
			items, err := queryPath(call, args)
			for _, item := range items {
				if !yield(item.String()) {
					break
				}
			}
			return unlessSilenced(err, optional(args, 3, false))
		})),
	)
}

// The functions behind JSON_VALUE and JSON_QUERY. Each takes jsonb and a path, and gives NULL for
// whatever does not fit the path or the result's type, as those do by default.
var (
	JSONValue = specialForm("json_value", Styled, Rowwise(func(call *Call, args []any) (any, error) {
		item, err := soleItem(call, args)
		switch {
		case item == nil || item.Kind == types.JSONNull || item.Kind >= types.JSONArray:
			return nil, err
		case call.Result.Kind == types.KindJSON || call.Result.Kind == types.KindJSONB:
			return item.String(), nil
		case item.Kind == types.JSONBoolean:
			return orNull(types.ParseText(call.Result, item.Text[:1], call.style()))
		}
		return orNull(types.ParseText(call.Result, item.Text, call.style()))
	}))
	JSONQuery = specialForm("json_query", Styled, Rowwise(func(call *Call, args []any) (any, error) {
		item, err := soleItem(call, args)
		switch {
		case item == nil:
			return nil, err
		case call.Result.Kind == types.KindJSONB:
			return item.String(), nil
		case item.Kind == types.JSONString:
			return orNull(types.ParseText(call.Result, item.String(), call.style()))
		}
		item.Source = item.String()
		return orNull(fromJSON(call, call.Result, *item))
	}))
)

// orNull turns a failed conversion into NULL. It keeps the error if the conversion is not supported at all.
func orNull(value any, err error) (any, error) {
	if err == nil || pgerr.Is(err, pgerr.FeatureNotSupported) {
		return value, err
	}
	return nil, nil
}

// unlessSilenced drops, for a silent call, the error of a path that does not fit its document.
func unlessSilenced(err error, silent bool) error {
	if silent && errors.As(err, new(jsonpath.Mismatch)) {
		return nil
	}
	return err
}

func soleItem(call *Call, args []any) (*types.JSONValue, error) {
	items, err := queryPath(call, args)
	if err == nil && len(items) == 1 {
		return &items[0], nil
	}
	return nil, unlessSilenced(err, true)
}

func soleBoolean(_ *Call, items []types.JSONValue, silent bool) (any, error) {
	if len(items) == 1 && items[0].Kind == types.JSONBoolean {
		return items[0].Text == "true", nil
	}
	return checked[any](nil, silent || len(items) == 1 && items[0].Kind == types.JSONNull,
		pgerr.New(pgerr.SingletonJSONItemRequired, "single boolean result is expected"))
}

// onPath gives result the path's items. For a silent call, those are the ones before any mismatch.
func onPath(alwaysSilent bool, result func(call *Call, items []types.JSONValue, silent bool) (any, error)) Kernel {
	return Rowwise(func(call *Call, args []any) (any, error) {
		items, err := queryPath(call, args)
		silent := optional(args, 3, alwaysSilent)
		if err := unlessSilenced(err, silent); err != nil {
			return nil, err
		}
		return result(call, items, silent)
	})
}

func pathExists(alwaysSilent bool) Kernel {
	return Rowwise(func(call *Call, args []any) (any, error) {
		path, input, err := pathAndInput(call, args)
		if err != nil {
			return nil, err
		}
		found, err := jsonpath.Exists(path, input)
		if err != nil {
			return nil, unlessSilenced(err, optional(args, 3, alwaysSilent))
		}
		return found, nil
	})
}

func queryPath(call *Call, args []any) ([]types.JSONValue, error) {
	path, input, err := pathAndInput(call, args)
	if err != nil {
		return nil, err
	}
	return jsonpath.Query(path, input)
}

// compiledPath is a path with its like_regex patterns, each under its text and flags.
type compiledPath struct {
	*types.Path
	patterns map[regex.Source]*regex.Regex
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
	return compiledPath{path, patterns}, err
}

func (p compiledPath) match(m *meter.Meter, text, pattern, flags string) (bool, error) {
	r := p.patterns[regex.Source{Pattern: pattern, Flags: flags}]
	r.Meter = m
	return r.Matches(text)
}

func pathAndInput(call *Call, args []any) (*types.Path, jsonpath.Input, error) {
	path, err := remember(call, args[1].(string), func(text string) (compiledPath, error) {
		path, err := compilePath(text)
		if err != nil {
			return path, err
		}
		return path, jsonpath.Check(path.Path)
	})
	match := func(text, pattern, flags string) (bool, error) { return path.match(call.Meter, text, pattern, flags) }
	input := jsonpath.Input{Meter: call.Meter, Match: match}
	if err == nil {
		input.Document, err = call.parseJSON(args[0].(string))
	}
	if err == nil {
		input.Variables, err = call.parseJSON(optional(args, 2, "{}"))
	}
	if err == nil && input.Variables.Kind != types.JSONObject {
		err = errInvalid(`"vars" argument is not an object`)
	}
	return path.Path, input, err
}

// textToPath is the cast to jsonpath, which also checks the path's patterns.
func textToPath(text string) (string, error) {
	path, err := compilePath(text)
	if err != nil {
		return "", err
	}
	return path.String(), nil
}
