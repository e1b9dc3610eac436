package function

import (
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// These are how queries read Iceberg's maps, so they scan the text and allocate nothing.

func init() {
	Declare(
		jsonTopic,
		Def(
			"->(T, text) T for json jsonb; ->>(T, text) text for json jsonb",
			extraction(func(text string, args []*vector.Vector, i int) (string, bool) {
				return types.JSONMember(text, args[1].String(i))
			}),
		),
		Def(
			"->(T, int4) T for json jsonb; ->>(T, int4) text for json jsonb",
			extraction(func(text string, args []*vector.Vector, i int) (string, bool) {
				index := args[1].Ints[i]
				if args[0].Type.Kind == types.KindJSONB && text[0] != '[' && text[0] != '{' { // jsonb keeps a scalar as an array of one.
					return text, index == 0 || index == -1
				}
				return types.JSONElement(text, index)
			}),
		),
		Def(
			"#>(T, text[]) T for json jsonb; #>>(T, text[]) text for json jsonb",
			extraction(func(text string, args []*vector.Vector, i int) (string, bool) {
				found := true
				steps, from, to := args[1].FlatElements(i)
				for step := from; step < to && found; step++ {
					found = !steps.IsNull(step)
					if found {
						text, found = stepInto(text, steps.String(step))
					}
				}
				return strings.TrimSpace(text), found
			}),
		),
		Def("T_extract_path(T, ...text) T for json jsonb; T_extract_path_text(T, ...text) text for json jsonb",
			extraction(func(text string, args []*vector.Vector, i int) (string, bool) {
				found := true
				for j := 1; j < len(args) && found; j++ {
					text, found = stepInto(text, args[j].String(i))
				}
				return text, found
			})),
	)
}

func stepInto(text, step string) (string, bool) {
	if value, found := types.JSONMember(text, step); found || !strings.HasPrefix(strings.TrimSpace(text), "[") {
		return value, found
	}
	if index, err := strconv.ParseInt(step, 10, 32); err == nil {
		return types.JSONElement(text, index)
	}
	return "", false
}

// extraction is the Trait of a function that finds a part of its first argument.
func extraction(find func(text string, args []*vector.Vector, row int) (string, bool)) Trait {
	return property(func(f *Function) {
		extractor(find).apply(f)
		decodesStrings.apply(f)
	})
}

// decodesStrings is a Trait that makes a function of json refuse invalid escapes in its first argument. It wraps the
// function's implementation, and so must come after that in Def.
var decodesStrings = property(func(f *Function) {
	kernel, expand := f.Kernel, f.Expand
	switch {
	case f.Args[0].Kind != types.KindJSON:
	case f.Kind == SetReturning:
		f.Expand = func(call *Call, args []any, yield func(any) bool) error {
			if err := types.CheckJSONEscapes(args[0].(string)); err != nil {
				return err
			}
			return expand(call, args, yield)
		}
	default:
		f.Infallible = false
		f.Kernel = func(call *Call, args []*vector.Vector, out *vector.Vector) error {
			for i := range out.Len {
				if err := types.CheckJSONEscapes(args[0].String(i)); err != nil && !out.IsNull(i) {
					return err
				}
			}
			return kernel(call, args, out)
		}
	}
})

func extractor(find func(text string, args []*vector.Vector, row int) (string, bool)) total {
	return func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
		asText := out.Type.Kind == types.KindText
		out.ShareBuffers(args[0])
		for i := range out.Len {
			if out.IsNull(i) {
				continue
			}
			switch value, found := find(args[0].String(i), args, i); {
			case !found || asText && value == "null":
				out.SetNull(i)
			case asText:
				out.SetPart(i, types.JSONText(value), args[0])
			default:
				out.SetPart(i, value, args[0])
			}
		}
		return nil
	}
}
