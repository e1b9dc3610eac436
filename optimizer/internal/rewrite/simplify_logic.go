package rewrite

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
)

// maxCompared bounds the searches that compare each term of a list with each other.
const maxCompared = 64

// AddTerms appends the terms that the list lacks.
func AddTerms(list []expr.Expr, terms ...expr.Expr) []expr.Expr {
	list = slices.Clip(list)
	for _, term := range terms {
		if len(list) > maxCompared || expr.Index(list, term) < 0 || expr.IsVolatile(term) {
			list = append(list, term)
		}
	}
	return list
}

// reuseIfSame returns original if it is the connective of exactly these terms, and else a new one.
func reuseIfSame(original expr.Expr, terms []expr.Expr, connect func(...expr.Expr) expr.Expr) expr.Expr {
	if original != nil && len(terms) > 1 && slices.Equal(expr.Children(original), terms) {
		return original
	}
	return connect(terms...)
}

// simplifyAnd returns the conjunction of simple terms. original may be nil.
func simplifyAnd(args []expr.Expr, original expr.Expr) expr.Expr {
	terms := AddTerms(nil, expr.Conjuncts(&expr.And{Args: args})...)
	if slices.ContainsFunc(terms, func(term expr.Expr) bool { return expr.IsConst(term, false) }) {
		return expr.False
	}
	return reuseIfSame(original, terms, expr.AllOf)
}

// SimplifyOr returns the disjunction of simple terms. original may be nil.
//
//	(k = j AND a = 1) OR (k = j AND a = 2)   ⇒   k = j AND a IN (1, 2)
func SimplifyOr(args []expr.Expr, original expr.Expr) expr.Expr {
	var terms []expr.Expr
	for _, arg := range args {
		if or, ok := arg.(*expr.Or); ok {
			terms = append(terms, or.Args...)
		} else if expr.IsConst(arg, true) {
			return expr.True
		} else if !expr.IsConst(arg, false) {
			terms = append(terms, arg)
		}
	}
	terms = mergeLists(AddTerms(nil, terms...))
	if len(terms) < 2 {
		return expr.AnyOf(terms...)
	}
	// A factor that can fail stays where it is: what comes before it may be its guard.
	common, _ := Split(expr.Conjuncts(terms[0]), func(factor expr.Expr) bool {
		return !expr.IsVolatile(factor) && All(terms, func(term expr.Expr) bool {
			at := expr.Index(expr.Conjuncts(term), factor)
			return at == 0 || at > 0 && !expr.CanFail(factor)
		})
	})
	if common == nil {
		return reuseIfSame(original, terms, expr.AnyOf)
	}
	rest := expr.Map(terms, func(term expr.Expr) expr.Expr {
		_, own := Split(expr.Conjuncts(term), func(factor expr.Expr) bool { return expr.Index(common, factor) >= 0 })
		return expr.AllOf(own...)
	})
	return simplifyAnd(append(common, SimplifyOr(rest, nil)), nil)
}

// ListedValues returns the subject and values of x = constant or x IN (constants).
func ListedValues(e expr.Expr) (subject expr.Expr, values []any) {
	switch e := e.(type) {
	case *expr.In:
		return e.Arg, e.Values
	case *expr.Compare:
		// A float4 or a name may be compared with a constant that its own type cannot hold.
		constant, ok := e.Right.(*expr.Const)
		if t := e.Left.Type(); ok && e.IsEquality() && constant.Value != nil && !t.IsNested() &&
			(t.Kind == constant.T.Kind || t.IsInteger()) {
			return e.Left, []any{constant.Value}
		}
	}
	return nil, nil
}

// mergeLists joins the terms of a disjunction that list values for the same subject.
func mergeLists(terms []expr.Expr) (merged []expr.Expr) {
	var (
		subjects []expr.Expr
		places   []int
		lists    [][]any
	)
	for _, term := range terms {
		subject, values := ListedValues(term)
		if subject != nil && len(subjects) < maxCompared && !expr.IsVolatile(subject) {
			if i := expr.Index(subjects, subject); i >= 0 {
				merged[places[i]], lists[i] = nil, append(lists[i], values...)
				continue
			}
			subjects = append(subjects, subject)
			places = append(places, len(merged))
			lists = append(lists, slices.Clip(values))
		}
		merged = append(merged, term)
	}
	for i, place := range places {
		if merged[place] == nil {
			merged[place] = expr.InValues(subjects[i], lists[i])
		}
	}
	return merged
}

// SubstituteConditions returns the conjuncts of the conditions with columns replaced.
func (r *Rewriter) SubstituteConditions(conditions []expr.Expr, replacements map[expr.ColumnID]expr.Expr) (terms []expr.Expr) {
	for _, condition := range conditions {
		if replaced := expr.Substitute(condition, replacements); replaced != condition {
			condition = r.Simplify(replaced)
		}
		terms = append(terms, expr.Conjuncts(condition)...)
	}
	return terms
}

// NeverTrue reports whether a condition is plainly false or NULL.
func NeverTrue(e expr.Expr) bool {
	switch e := e.(type) {
	case *expr.And:
		return slices.ContainsFunc(e.Args, NeverTrue)
	case *expr.Or:
		return All(e.Args, NeverTrue)
	}
	return IsNull(e) || expr.IsConst(e, false)
}

// RejectsNulls reports whether no row in which all the columns are NULL passes the conditions.
func (r *Rewriter) RejectsNulls(conditions []expr.Expr, columns []*expr.Column) bool {
	return len(conditions) > 0 && slices.ContainsFunc(r.SubstituteConditions(conditions, NullsFor(columns)), NeverTrue)
}
