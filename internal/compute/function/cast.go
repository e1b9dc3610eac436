package function

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// CastContext is the place in which a cast is wanted. Each context allows all the casts that those before it allow.
type CastContext uint8

// The contexts: in any expression, when storing into a column, and with CAST.
const (
	Implicit CastContext = iota
	Assignment
	Explicit
)

type kindPair struct{ from, to types.Kind }

// conversion is a row of pg_cast.
type conversion struct {
	context CastContext
	traits  []Trait
}

var conversions = map[kindPair]conversion{}

// convert declares the cast from each type in one list to each in another.
func convert(from, to string, context CastContext, traits ...Trait) {
	for source := range strings.FieldsSeq(from) {
		for target := range strings.FieldsSeq(to) {
			if source != target {
				conversions[kindPair{mustType(source).Kind, mustType(target).Kind}] = conversion{context, traits}
			}
		}
	}
}

const regTypes = "regclass regtype regproc regprocedure regnamespace regrole regoper regoperator regcollation regconfig"

func init() {
	convert("text varchar name pg_node_tree", "text varchar", Implicit, identity, Increasing)
	convert("text varchar", "bpchar", Implicit, identity)
	convert("name", "bpchar varchar", Assignment, identity)
	convert("bpchar", "text varchar", Implicit, map1(trimBlanks), Increasing)
	convert("text varchar", "name", Implicit, map1(types.CutName))
	convert("bpchar", "name", Implicit, map1(func(s string) string { return types.CutName(trimBlanks(s)) }))
	convert("bit varbit", "name", Assignment, map1(types.CutName))
	convert("char", "text", Implicit, toText)
	convert("text varchar bpchar", "char", Assignment, fromText)
	convert("text varchar", "regclass", Implicit, fromText, Stable)
	convert("bool", "text varchar bpchar", Assignment, map1(strconv.FormatBool), Increasing)
	convert("inet", "text varchar bpchar", Assignment, map1(types.InetWithMask))
	convert("unknown text varchar", "jsonpath", Explicit, try1(textToPath))
	convert("json", "jsonb", Assignment, fromText)
	convert("jsonb", "json", Assignment, identity)
	convert("jsonb", "bool int2 int4 int8 float4 float8 numeric", Explicit, Rowwise(jsonbToScalar))
}

func trimBlanks(s string) string { return strings.TrimRight(s, " ") }

func castable(from, to types.Type, context CastContext) bool {
	switch {
	case isUnknown(from):
		return true
	case from.Kind == types.KindRecord && to.Kind == types.KindRecord:
		return to.Fields() == nil || from.Fields() == nil || slices.EqualFunc(from.Fields(), to.Fields(), func(a, b types.Field) bool {
			return castable(a.Type, b.Type, context)
		})
	case from.Kind == types.KindArray && to.Kind == types.KindArray:
		toVector := to.OID() != to.Element().ArrayOID()
		return (!toVector || sameType(from, to)) && castable(from.Element(), to.Element(), context)
	case from.Kind == to.Kind:
		return true
	}
	if c, ok := conversions[kindPair{from.Kind, to.Kind}]; ok {
		return c.context <= context
	}
	return to.Category() == types.CategoryString && context >= Assignment ||
		from.Category() == types.CategoryString && context == Explicit
}

// castKey is all that tells two cast functions apart.
type castKey struct {
	kindPair
	modified, truncates, styled bool
}

var casts sync.Map

// Cast returns the function that converts between two types, if the context allows. It reads its
// target from Call.Result, and applies that type's modifier.
func Cast(from, to types.Type, context CastContext) (*Function, bool) {
	if !castable(from, to, context) {
		return nil, false
	}
	key := castKey{kindPair: kindPair{from.Kind, to.Kind}, modified: to.Mod != types.NoMod, styled: styled(from) || styled(to)}
	key.truncates = context == Explicit &&
		(key.modified && (to.Category() == types.CategoryString || to.IsBits()) || to.IsNested())
	f, ok := casts.Load(key)
	if !ok {
		f, _ = casts.LoadOrStore(key, key.build(from.Category() == types.CategoryString || isUnknown(from)))
	}
	return f.(*Function), true
}

// styled reports whether a type's text depends on the connection.
func styled(t types.Type) bool {
	if t.Kind == types.KindArray {
		return styled(t.Element())
	}
	return t.IsReg() || t.Category() == types.CategoryDateTime || t.Kind == types.KindInterval || t.Kind == types.KindRecord
}

func (key castKey) build(fromString bool) *Function {
	c, declared := conversions[key.kindPair]
	switch {
	case declared:
	case key.from == key.to && types.Of(key.to).IsNested():
		c.traits = []Trait{onLists(castChildren(key.truncates), Rowwise(func(call *Call, args []any) (any, error) {
			return castNested(call.Env, call.Args[0], call.Result, args[0], key.truncates)
		}))}
		key.modified = false // The casts of the members apply the modifier.
	case key.from == key.to:
		c.traits = []Trait{identity, Increasing}
		key.styled = false
	case fromString:
		c.traits = []Trait{fromText}
	case (key.from == types.KindDate || key.from == types.KindTimestamp) && (key.to == types.KindText || key.to == types.KindVarchar):
		c.traits = []Trait{toText, isoTextRange}
	default:
		c.traits = []Trait{toText}
	}
	f := &Function{IsCast: true, Args: []types.Type{types.Any}, Result: types.Any}
	if key.styled && !declared {
		Styled.apply(f)
	}
	for _, trait := range c.traits {
		trait.apply(f)
	}
	if key.modified {
		f.Kernel = thenFit(f.Kernel, key.truncates)
		f.Infallible = false
		if layout := types.Of(key.to).Layout(); layout == types.LayoutString || layout == types.LayoutDuration {
			f.Monotonic = nil
			f.Over = nil
		}
	}
	return f
}

var toText total = func(call *Call, args []*vector.Vector, out *vector.Vector) error {
	in, style := args[0], call.style()
	return writeRows(call, out, func(dst []byte, i int) ([]byte, error) { return in.AppendText(dst, call.Args[0], i, style), nil })
}

var fromText Kernel = func(call *Call, args []*vector.Vector, out *vector.Vector) error {
	if out.Type.Kind != types.KindInterval { // An interval's fields say what a bare number means.
		out.Type = out.Type.WithoutMod()
	}
	style := call.style()
	for i, text := range column[string](call, args, 0) {
		if !out.IsNull(i) {
			call.Meter.Step(len(text))
			if err := out.SetText(i, text, style); err != nil {
				return err
			}
		}
	}
	out.Narrow()
	return nil
}

// thenFit applies the result's modifier to what a kernel gives.
func thenFit(k Kernel, truncates bool) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		t, raw := out.Type, call.spare(3)
		raw.Reset(t, out.Len)
		raw.Valid = out.Valid
		if err := k(call, args, raw); err != nil {
			return err
		}
		out.Valid = raw.Valid
		switch raw.Layout {
		case types.LayoutScaled, types.LayoutLong, types.LayoutDecimal:
			return fitNumeric(call, raw, out)
		case types.LayoutString:
			return fillRows(call, []*vector.Vector{raw}, out, func(i int) (string, error) { return types.FitString(t, raw.String(i), truncates) })
		case types.LayoutInt:
			return fillRows(call, args, out, func(i int) (int64, error) { return types.FitTime(t, raw.Ints[i]), nil })
		}
		for i := range out.Len {
			value, err := types.ApplyMod(t, raw.Value(i), truncates)
			if err != nil {
				return err
			}
			out.Set(i, value)
		}
		return nil
	}
}

// castNested converts a value member by member, down to its scalars.
func castNested(env Env, from, to types.Type, value any, explicit bool) (any, error) {
	switch v := value.(type) {
	case nil:
		return nil, nil
	case types.Array:
		if to.Kind == types.KindArray {
			return v.Map(func(element any) (any, error) {
				return castNested(env, from.Element(), to.Element(), element, explicit)
			})
		}
	case types.Row:
		if to.Kind == types.KindRecord {
			row := slices.Clone(v)
			for i := range min(len(from.Fields()), len(to.Fields())) {
				var err error
				if row[i], err = castNested(env, from.Fields()[i].Type, to.Fields()[i].Type, v[i], explicit); err != nil {
					return nil, err
				}
			}
			return row, nil
		}
	}
	return memberCast(from, to, explicit).Apply(&Call{Env: env, Args: []types.Type{from}, Result: to}, value)
}

func memberCast(from, to types.Type, explicit bool) *Function {
	context := Assignment
	if explicit {
		context = Explicit
	}
	f, _ := Cast(from, to, context) // castable has looked at every member.
	return f
}

// castChildren converts all the elements of lists, or each field of structs, as one vector.
func castChildren(explicit bool) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		from, to := call.Args[0], call.Result
		if to.Kind == types.KindArray {
			out.Relist(to, args[0])
			elements := call.allElements(args[0], 0)
			if elements.Len == 0 {
				return nil
			}
			call.Meter.Make(elementBytes / 2 * elements.Len)
			inner := call.inner(0, to.Element(), from.Element())
			return memberCast(from.Element(), to.Element(), explicit).Run(inner, []*vector.Vector{elements}, elements.Len, out.Children[0])
		}
		if from.Fields() == nil || to.Fields() == nil {
			return identity(call, args, out)
		}
		for i, field := range to.Fields() {
			source := from.Fields()[i].Type
			inner := call.inner(i, field.Type, source)
			member := new(vector.Vector)
			member.Member(source, args[0], i)
			if err := memberCast(source, field.Type, explicit).Run(inner, []*vector.Vector{member}, out.Len, out.Children[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

// DeclaredCast is a cast between two scalar types that does not merely go through their text.
type DeclaredCast struct {
	From, To types.Type
	Context  CastContext
}

// DeclaredCasts lists the rows of pg_cast, in order of their kinds.
func DeclaredCasts() (list []DeclaredCast) {
	for pair, c := range conversions {
		list = append(list, DeclaredCast{types.Of(pair.from), types.Of(pair.to), c.context})
	}
	slices.SortFunc(list, func(a, b DeclaredCast) int {
		return cmp.Or(cmp.Compare(a.From.Kind, b.From.Kind), cmp.Compare(a.To.Kind, b.To.Kind))
	})
	return list
}
