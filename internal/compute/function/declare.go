package function

import (
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
)

// Topic is the functions of one section of the reference.
type Topic struct {
	Title     string
	Functions []*Function
}

var (
	topics    []Topic
	overloads = map[string][]*Function{}
)

// Declare makes functions known. It may be called only while packages initialize.
func Declare(title string, definitions ...[]*Function) {
	functions := slices.Concat(definitions...)
	for _, f := range functions {
		overloads[f.Name] = append(overloads[f.Name], f)
	}
	if i := slices.IndexFunc(topics, func(t Topic) bool { return t.Title == title }); i >= 0 {
		topics[i].Functions = append(topics[i].Functions, functions...)
	} else {
		topics = append(topics, Topic{Title: title, Functions: functions})
	}
}

// Topics lists every declared function. The caller must not modify the result.
func Topics() []Topic { return topics }

// Overloads lists the functions or operators of a name. The caller must not modify the result.
func Overloads(name string) []*Function { return overloads[name] }

// KindOf tells where functions of a name may stand.
func KindOf(name string) (Kind, bool) {
	if found := overloads[name]; len(found) > 0 {
		return found[0].Kind, true
	}
	return Scalar, false
}

// IsOperator reports whether the function is written as an operator.
func (f *Function) IsOperator() bool {
	return f.Name != "" && strings.IndexByte("+-*/<>=~!@#%^&|?", f.Name[0]) >= 0
}

// Trait is one part of a definition: an implementation, or a property.
type Trait interface{ apply(f *Function) }

// Def defines a function for each of the signatures, which semicolons separate:
//
//	ceil ceiling(numeric) numeric      two names for one function
//	abs(T) T for int2 int4 int8        one overload for each type
//	substr(text, int4, int4?) text     with and without the last argument
//	concat(...any) text                variadic
//	f(days int4 = 0) interval          an argument with a name, and perhaps a default
//	keys(json) (key text, value json)  named results; several make a record
func Def(signatures string, traits ...Trait) (functions []*Function) {
	for signature := range strings.SplitSeq(signatures, ";") {
		signature, instances, _ := strings.Cut(signature, " for ")
		for instance := range strings.SplitSeq(strings.TrimSpace(instances), " ") {
			functions = append(functions, parseSignature(strings.ReplaceAll(signature, "T", instance))...)
		}
	}
	for _, f := range functions {
		for _, trait := range slices.Concat(sharedFacts[f.Name], traits) {
			trait.apply(f)
		}
	}
	return functions
}

func parseSignature(signature string) (functions []*Function) {
	names, rest, _ := strings.Cut(signature, "(")
	args, result, _ := strings.Cut(rest, ")")
	var model Function
	model.Result, model.ResultName = parseResult(strings.TrimSpace(result))
	required := 0
	for arg := range strings.FieldsFuncSeq(args, func(r rune) bool { return r == ',' }) {
		words := strings.Fields(arg)
		if len(words) == 2 {
			model.Parameters = append(model.Parameters, Parameter{Name: words[0]})
			words[0] = words[1]
		} else if len(words) > 2 {
			model.Parameters = append(model.Parameters, Parameter{Name: words[0], Default: words[3]})
			words[0] = words[1] + "?"
		}
		name, optional := strings.CutSuffix(words[0], "?")
		name, model.Variadic = strings.CutPrefix(name, "...")
		model.Args = append(model.Args, mustType(name))
		if !optional {
			required++
		}
	}
	for name := range strings.FieldsSeq(names) {
		for count := required; count <= len(model.Args); count++ {
			f := model
			f.Name = name
			f.Args = model.Args[:count]
			f.Variadic = model.Variadic && count == len(model.Args)
			functions = append(functions, &f)
		}
	}
	return functions
}

func parseResult(result string) (t types.Type, name string) {
	if !strings.HasPrefix(result, "(") {
		return mustType(result), ""
	}
	var fields []types.Field
	for column := range strings.SplitSeq(strings.Trim(result, "()"), ", ") {
		name, typeName, _ := strings.Cut(column, " ")
		fields = append(fields, types.Field{Name: name, Type: mustType(typeName)})
	}
	if len(fields) == 1 {
		return fields[0].Type, fields[0].Name
	}
	return types.RecordOf(fields), ""
}

func mustType(name string) types.Type {
	if element, ok := strings.CutSuffix(name, "[]"); ok {
		name = "_" + element
	}
	t, err := types.ByName(name, nil)
	if err != nil {
		panic(err)
	}
	return t
}

func (k Kernel) apply(f *Function)     { f.Kernel = k }
func (k Kind) apply(f *Function)       { f.Kind = k }
func (v Volatility) apply(f *Function) { f.Volatility = v }
func (c Comparison) apply(f *Function) {
	f.Comparison = c
	f.Infallible = true
}

// total is a kernel that raises no error.
type total Kernel

func (k total) apply(f *Function) {
	f.Kernel = Kernel(k)
	f.Infallible = true
}

// Expander is the Trait that implements a SetReturning function.
type Expander func(call *Call, args []any, yield func(any) bool) error

func (e Expander) apply(f *Function) {
	f.Kind = SetReturning
	f.Expand = metered(e)
}

type aggregator func(call *Call) Accumulator

func (a aggregator) apply(f *Function) {
	f.Kind = Aggregate
	f.NewAccumulator = a
}

type monotonic func(call *Call, args []any, varying int) Direction

func (m monotonic) apply(f *Function) { f.Monotonic = m }

func (d Direction) apply(f *Function) {
	f.Monotonic = func(_ *Call, _ []any, varying int) Direction { return when(varying == 0, d) }
}

func when(holds bool, d Direction) Direction {
	if holds {
		return d
	}
	return Unordered
}

type property func(f *Function)

func (p property) apply(f *Function) { p(f) }

// The Traits that set the fields of the same names.
var (
	SeesNulls  Trait = property(func(f *Function) { f.SeesNulls = true })
	Infallible Trait = property(func(f *Function) { f.Infallible = true })
)

// Styled is the Trait of a Stable function that is OnlyStyle.
var Styled Trait = property(func(f *Function) {
	f.Volatility = Stable
	f.OnlyStyle = true
})
