package function

import (
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Resolved is the overload that a call means.
type Resolved struct {
	Function *Function
	// Args is what to cast each argument to. One that needs no cast keeps its type and modifier.
	Args   []types.Type
	Result types.Type
}

// candidate is an overload with one declared type for each argument of the call.
type candidate struct {
	function *Function
	declared []types.Type
}

// Resolve chooses among the functions of a name as PostgreSQL does.
func Resolve(name string, args []types.Type) (*Resolved, error) {
	return ResolveAmong(overloads[name], name, args)
}

// ResolveAmong is Resolve for functions that need not have been declared.
func ResolveAmong(functions []*Function, name string, args []types.Type) (*Resolved, error) {
	matches := choose(candidatesFor(functions, len(args)), args)
	if len(matches) == 1 {
		return matches[0].resolve(args)
	}
	// A type's name also serves as its cast: date(x).
	if to, err := types.ByName(name, nil); err == nil && len(args) == 1 {
		if cast, ok := Cast(args[0], to, Explicit); ok {
			return &Resolved{Function: cast, Args: args, Result: to}, nil
		}
	}
	call := name + "(" + strings.Join(typeNames(args), ", ") + ")"
	if len(matches) > 1 {
		return nil, pgerr.New(pgerr.AmbiguousFunction, "function %s is not unique", call).
			WithHint("Could not choose a best candidate function. You might need to add explicit type casts.")
	}
	if functions == nil && absent.MatchString(name) {
		return nil, pgerr.Unsupported("the function %s", name)
	}
	return nil, pgerr.New(pgerr.UndefinedFunction, "function %s does not exist", call).
		WithHint("No function matches the given name and argument types. You might need to add explicit type casts.")
}

// ResolveOperator is Resolve for an operator, which is a prefix one if it has one argument.
func ResolveOperator(name string, args []types.Type) (*Resolved, error) {
	candidates := candidatesFor(overloads[name], len(args))
	if len(args) == 2 && isUnknown(args[0]) != isUnknown(args[1]) {
		known := args[1-slices.IndexFunc(args, isUnknown)]
		if c, ok := exactly(candidates, []types.Type{known, known}); ok {
			return c.resolve(args)
		}
	}
	matches := choose(candidates, args)
	if len(matches) == 1 {
		return matches[0].resolve(args)
	}
	call := strings.Join(slices.Insert(typeNames(args), len(args)-1, name), " ")
	if len(matches) > 1 {
		return nil, pgerr.New(pgerr.AmbiguousFunction, "operator is not unique: %s", call).
			WithHint("Could not choose a best candidate operator. You might need to add explicit type casts.")
	}
	err := pgerr.New(pgerr.UndefinedFunction, "operator does not exist: %s", call)
	if len(args) == 1 {
		return nil, err.WithHint("No operator matches the given name and argument type. You might need to add an explicit type cast.")
	}
	return nil, err.WithHint("No operator matches the given name and argument types. You might need to add explicit type casts.")
}

func typeNames(args []types.Type) []string {
	names := make([]string, len(args))
	for i, t := range args {
		names[i] = t.WithoutMod().String()
	}
	return names
}

func isUnknown(t types.Type) bool { return t.Kind == types.KindUnknown }

// sameType ignores modifiers, and a composite's fields.
func sameType(a, b types.Type) bool {
	return a.Kind == b.Kind && (a.Kind != types.KindArray || a.OID() == b.OID())
}

func candidatesFor(functions []*Function, count int) []candidate {
	candidates := make([]candidate, 0, len(functions))
	for _, f := range functions {
		if extra := count - len(f.Args); extra == 0 {
			candidates = append(candidates, candidate{f, f.Args})
		} else if extra > 0 && f.Variadic {
			candidates = append(candidates, candidate{f, slices.Concat(f.Args, slices.Repeat(f.Args[len(f.Args)-1:], extra))})
		}
	}
	return candidates
}

func exactly(candidates []candidate, args []types.Type) (candidate, bool) {
	for _, c := range candidates {
		if slices.EqualFunc(c.declared, args, sameType) {
			return c, true
		}
	}
	return candidate{}, false
}

// choose follows "Function Type Resolution" in PostgreSQL's manual, and returns what is left.
func choose(candidates []candidate, args []types.Type) []candidate {
	if c, ok := exactly(candidates, args); ok {
		return []candidate{c}
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !c.accepts(args) })
	candidates = keepBest(candidates, args, sameType)
	candidates = keepBest(candidates, args, func(declared, actual types.Type) bool {
		return sameType(declared, actual) || declared.Preferred() && declared.Category() == actual.Category()
	})
	if len(candidates) < 2 || !slices.ContainsFunc(args, isUnknown) {
		return candidates
	}
	if narrowed := narrowByCategory(candidates, args); len(narrowed) > 0 {
		candidates = narrowed
	}
	known := slices.DeleteFunc(slices.Clone(args), isUnknown)
	known = slices.CompactFunc(known, sameType)
	if len(known) == 1 {
		assumed := slices.Repeat(known, len(args))
		narrowed := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !c.accepts(assumed) })
		if len(narrowed) == 1 {
			return narrowed
		}
	}
	return candidates
}

// keepBest keeps the candidates at which the most arguments pass a test.
func keepBest(candidates []candidate, args []types.Type, passes func(declared, actual types.Type) bool) []candidate {
	kept, best := candidates[:0], 0
	for _, c := range candidates {
		score := 0
		for i, actual := range args {
			if passes(c.declared[i], actual) {
				score++
			}
		}
		if score > best {
			kept, best = kept[:0], score
		}
		if score == best {
			kept = append(kept, c)
		}
	}
	return kept
}

// narrowByCategory gives each unknown literal the string category if any candidate offers it, or
// else the one that all agree on, and then favours preferred types. It returns nil if they disagree.
func narrowByCategory(candidates []candidate, args []types.Type) []candidate {
	kept := slices.Clone(candidates)
	for i, actual := range args {
		if !isUnknown(actual) {
			continue
		}
		category := candidates[0].declared[i].Category()
		if slices.ContainsFunc(candidates, func(c candidate) bool { return c.declared[i].Category() == types.CategoryString }) {
			category = types.CategoryString
		} else if slices.ContainsFunc(candidates, func(c candidate) bool { return c.declared[i].Category() != category }) {
			return nil
		}
		preferred := slices.ContainsFunc(candidates, func(c candidate) bool {
			return c.declared[i].Category() == category && c.declared[i].Preferred()
		})
		kept = slices.DeleteFunc(kept, func(c candidate) bool {
			return c.declared[i].Category() != category || preferred && !c.declared[i].Preferred()
		})
	}
	return kept
}

func (c candidate) accepts(args []types.Type) bool {
	for i, declared := range c.declared {
		if !declared.IsPseudo() && !castable(args[i], declared, Implicit) {
			return false
		}
	}
	_, ok := c.bind(args)
	return ok
}

// binding is what the two families of polymorphic types stand for in one call.
type binding struct{ element, compatible types.Type }

func (c candidate) bind(args []types.Type) (b binding, ok bool) {
	b.element = types.Unknown
	var compatibles []types.Type
	for i, declared := range c.declared {
		actual := args[i]
		if declared.Kind <= types.KindAny || isUnknown(actual) {
			continue
		}
		wantsArray := declared.Kind == types.KindAnyArray || declared.Kind == types.KindAnyCompatibleArray
		if isArray := actual.Kind == types.KindArray; wantsArray && !isArray || isArray && declared.Kind == types.KindAnyNonArray {
			return b, false
		}
		if wantsArray {
			actual = actual.Element()
		}
		switch {
		case declared.Kind >= types.KindAnyCompatible:
			compatibles = append(compatibles, actual)
		case isUnknown(b.element):
			b.element = actual.WithoutMod()
		case !sameType(b.element, actual):
			return b, false
		}
	}
	var err error
	b.compatible, err = CommonType("", compatibles)
	b.compatible = b.compatible.WithoutMod()
	// There are no arrays of arrays, so anycompatible cannot be an array if the signature also has anycompatiblearray.
	nests := b.compatible.Kind == types.KindArray && slices.ContainsFunc(c.declared, types.AnyCompatibleArray.Equal)
	return b, err == nil && !nests
}

func (b binding) substitute(t types.Type) (types.Type, error) {
	switch t.Kind {
	case types.KindAnyElement, types.KindAnyNonArray, types.KindAnyArray:
		if isUnknown(b.element) {
			return t, pgerr.New(pgerr.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
		}
		if t.Kind == types.KindAnyArray {
			return types.ArrayOf(b.element), nil
		}
		return b.element, nil
	case types.KindAnyCompatible:
		return b.compatible, nil
	case types.KindAnyCompatibleArray:
		return types.ArrayOf(b.compatible), nil
	}
	if t.Fields() == nil {
		return t, nil
	}
	fields := slices.Clone(t.Fields())
	for i := range fields {
		var err error
		if fields[i].Type, err = b.substitute(fields[i].Type); err != nil {
			return t, err
		}
	}
	return types.RecordOf(fields), nil
}

func (c candidate) resolve(args []types.Type) (*Resolved, error) {
	b, _ := c.bind(args)
	r := &Resolved{Function: c.function, Args: make([]types.Type, len(args))}
	for i, actual := range args {
		target, err := b.substitute(c.declared[i])
		switch {
		case err != nil:
			return nil, err
		case target.Kind == types.KindAny && isUnknown(actual):
			target = types.Text
		case target.Kind == types.KindAny || sameType(target, actual) || c.declared[i].Kind == types.KindAnyArray && !isUnknown(actual):
			target = actual
		}
		r.Args[i] = target
	}
	if c.function.Comparison != 0 && r.Args[0].IsNested() {
		if err := unifyOperands(r.Args); err != nil {
			return nil, err
		}
	}
	var err error
	r.Result, err = b.substitute(c.function.Result)
	return r, err
}

// unifyOperands gives two arrays or composites the one type that comparing them needs.
func unifyOperands(operands []types.Type) error {
	for _, t := range operands {
		if !t.Orderable() {
			return pgerr.New(pgerr.UndefinedFunction, "could not identify an equality operator for type json")
		}
	}
	common, err := CommonType("record", operands)
	if err != nil {
		return pgerr.New(pgerr.DatatypeMismatch, "cannot compare dissimilar record types")
	}
	for i, t := range operands {
		if !t.WithoutMod().Equal(common.WithoutMod()) {
			operands[i] = common
		}
	}
	return nil
}

// CommonType returns the type that the branches of a UNION, a CASE or a like construct take. It has
// a modifier only if they all have the same.
func CommonType(construct string, ts []types.Type) (types.Type, error) {
	common := types.Unknown
	for _, t := range ts {
		switch {
		case isUnknown(t) || sameType(t, common):
		case isUnknown(common):
			common = t
		case t.Category() != common.Category():
			return common, pgerr.New(pgerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common.WithoutMod(), t.WithoutMod())
		case !common.Preferred() && castable(common, t.WithoutMod(), Implicit) && !castable(t, common.WithoutMod(), Implicit):
			common = t
		}
	}
	if isUnknown(common) {
		return types.Text, nil
	}
	if common.Kind == types.KindRecord {
		return commonRecord(construct, ts)
	}
	for _, t := range ts {
		if !t.Equal(common) {
			common = common.WithoutMod()
		}
		if !castable(t, common, Implicit) {
			return common, pgerr.New(pgerr.CannotCoerce, "%s could not convert type %s to %s", construct, t.WithoutMod(), common)
		}
	}
	return common, nil
}

func commonRecord(construct string, ts []types.Type) (types.Type, error) {
	ts = slices.DeleteFunc(slices.Clone(ts), func(t types.Type) bool { return t.Fields() == nil })
	if len(ts) == 0 {
		return types.Record, nil
	}
	fields := slices.Clone(ts[0].Fields())
	for i := range fields {
		var members []types.Type
		for _, t := range ts {
			if len(t.Fields()) != len(fields) {
				return t, pgerr.New(pgerr.DatatypeMismatch, "%s records have different numbers of columns", construct)
			}
			members = append(members, t.Fields()[i].Type)
		}
		var err error
		if fields[i].Type, err = CommonType(construct, members); err != nil {
			return types.Record, pgerr.Unsupported("%s of records whose fields differ in type", construct).
				WithHint("Cast the fields to one type.")
		}
	}
	return types.RecordOf(fields), nil
}
