package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// storedCall is a call of a function that a user has written in SQL, with its arguments bound.
type storedCall struct {
	*catalog.Function
	// text has the function's body, and says what the names in it mean.
	text *catalog.View
	// arguments has a column for each, under the function's name.
	arguments *relation
	// result is the type of one value or row.
	result   types.Type
	location int32
}

// storedCall returns nil unless a call, which may be nil, means a stored function. One of the system's comes first.
func (b *Binder) storedCall(n *pg.FuncCall, at *site) *storedCall {
	if n == nil || b.options.Lookup == nil || len(n.Funcname) > 3 || n.Over != nil || n.AggStar || n.FuncVariadic || b.fitsBuiltin(n) {
		return nil
	}
	parts := append(make([]string, 3-len(n.Funcname)), names(n.Funcname)...)
	name := catalog.FunctionsName(catalog.Name{Database: parts[0], Schema: parts[1], Relation: parts[2]})
	found, err := b.options.Lookup(name, b.innermostView())
	check(err, n.Location)
	functions, _ := found.(*catalog.View)
	if functions == nil {
		return nil
	}
	if n.AggDistinct || n.AggOrder != nil || n.AggFilter != nil {
		panic(errorAt(n.Location, pgerr.WrongObjectType, "%s is not an aggregate function", parts[2]))
	}
	b.reads = append(b.reads, plan.Read{Name: name, Relation: found, Within: b.innermostView()})
	if b.resolving() {
		setEntry(&b.resolution.Functions, n.Location, functions)
		b.resolution.named = append(b.resolution.named, namedRelation{relation: found})
	}
	return b.chooseStored(n, functions, at)
}

// fitsBuiltin reports whether a call is one of the system's functions. Most are, and so cost no lookup in the catalog.
func (b *Binder) fitsBuiltin(n *pg.FuncCall) bool {
	name := builtinName(n.Funcname)
	if _, exists := function.KindOf(name); !exists {
		return name == "try" || name == "try_cast"
	}
	return !b.misfits[n]
}

// orStored binds a call that no overload of the system's function takes, if a stored function of that name exists.
func (b *Binder) orStored(n *pg.FuncCall, at *site) expr.Expr {
	setEntry(&b.misfits, n, true)
	defer delete(b.misfits, n)
	if stored := b.storedCall(n, at); stored != nil {
		return stored.value(b, at)
	}
	return nil
}

// StoredTypeName returns the name under which a stored function has a type.
func StoredTypeName(t types.Type) string {
	// Without a length, "character" would be read back with one of 1.
	if t.Mod == types.NoMod && strings.HasSuffix(t.Name(), "bpchar") {
		return strings.Replace(t.String(), "character", "bpchar", 1)
	}
	return t.String()
}

// storedType reads a type's name as a stored function has it.
func storedType(name string) types.Type {
	if t, isPseudo := polymorphicTypes[name]; isPseudo {
		return t
	}
	t, err := ParseType(name)
	check(err, nowhere)
	return t
}

var polymorphicTypes = map[string]types.Type{"anyelement": types.AnyElement, "anyarray": types.AnyArray}

// IsPolymorphic reports whether a stored function's type depends on the arguments of a call.
func IsPolymorphic(name string) bool {
	_, isPseudo := polymorphicTypes[name]
	return isPseudo
}

// placesIn returns the parameter that each argument of a call is for. It returns false if the function cannot take them.
func placesIn(f *catalog.Function, arguments []*pg.Node) (places []int, fits bool) {
	for i, node := range arguments {
		if named := node.GetNamedArgExpr(); named != nil {
			i = slices.IndexFunc(f.Arguments, func(p catalog.Parameter) bool { return p.Name == named.Name })
		}
		if i < 0 || i >= len(f.Arguments) || slices.Contains(places, i) {
			return nil, false
		}
		places = append(places, i)
	}
	for i, parameter := range f.Arguments {
		if parameter.Default == "" && !slices.Contains(places, i) {
			return nil, false
		}
	}
	return places, true
}

func (b *Binder) chooseStored(n *pg.FuncCall, functions *catalog.View, at *site) *storedCall {
	given := make([]expr.Expr, len(n.Args))
	for i, node := range n.Args {
		if named := node.GetNamedArgExpr(); named != nil {
			node = named.Arg
		}
		given[i] = b.expr(node, at)
	}
	candidates := []*function.Function{}
	meant := map[*function.Function]*catalog.Function{}
	for i := range functions.Functions {
		f := &functions.Functions[i]
		places, fits := placesIn(f, n.Args)
		if !fits {
			continue
		}
		candidate := &function.Function{Name: f.Name, Result: resultType(f)}
		for _, place := range places {
			candidate.Args = append(candidate.Args, storedType(f.Arguments[place].Type))
		}
		candidates = append(candidates, candidate)
		meant[candidate] = f
	}
	resolved, err := function.ResolveAmong(candidates, builtinName(n.Funcname), b.argumentTypes(given))
	check(err, n.Location)
	f := meant[resolved.Function]
	if f == nil {
		return nil // It is a cast.
	}
	values := make([]expr.Expr, len(f.Arguments))
	places, _ := placesIn(f, n.Args)
	for i, value := range b.castArguments(resolved, given, n.Location) {
		values[places[i]] = value
	}
	call := newStoredCall(f, functions.ViewName, resolved.Result, n.Location)
	for i, parameter := range f.Arguments {
		if values[i] == nil {
			values[i] = b.defaultOf(catalog.Column{
				Name: parameter.Name, Type: storedType(parameter.Type), Computed: &catalog.ComputedDefault{SQL: parameter.Default},
			})
		}
		call.arguments.columns = append(call.arguments.columns, namedColumn{name: parameter.Name, value: b.once(values[i], at)})
	}
	return call
}

func newStoredCall(f *catalog.Function, place catalog.Name, result types.Type, location int32) *storedCall {
	place.Relation = f.Signature()
	text := &catalog.View{ViewName: place, SQL: f.Body, DefaultSchema: place.Schema}
	return &storedCall{Function: f, text: text, arguments: &relation{name: f.Name}, result: result, location: location}
}

func resultType(f *catalog.Function) types.Type {
	if len(f.Columns) == 0 {
		return storedType(f.Result)
	}
	if len(f.Columns) == 1 {
		return storedType(f.Columns[0].Type)
	}
	var fields []types.Field
	for _, column := range f.Columns {
		fields = append(fields, types.Field{Name: column.Name, Type: storedType(column.Type)})
	}
	return types.RecordOf(fields)
}

// ResolveFunction is Resolve for the body of a new function, none of whose types is polymorphic. It checks what that returns.
func (b *Binder) ResolveFunction(f *catalog.Function, body *pg.SelectStmt) (*Resolution, error) {
	b.resolution = &Resolution{Relations: map[int32]catalog.Relation{}, Literals: map[int32][]*expr.Const{}}
	return catch(func() *Resolution {
		call := newStoredCall(f, catalog.Name{}, resultType(f), nowhere)
		for _, parameter := range f.Arguments {
			value := b.ids.NewColumn(parameter.Name, storedType(parameter.Type))
			call.arguments.columns = append(call.arguments.columns, namedColumn{name: parameter.Name, value: value})
		}
		setEntry(&b.parameters, nil, call.arguments)
		call.conform(b, b.query(body, call.scope(newLevel(nil)), queryOptions{openTypes: true}))
		return b.resolution
	})
}
