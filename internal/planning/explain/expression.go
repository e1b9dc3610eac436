package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// SQL writes an expression as SQL that binds to the same expression again. columns gives the text for each column.
func SQL(e expr.Expr, columns map[expr.ColumnID]string) string { return names{columns, true}.text(e) }

// names gives the text that stands for each column.
type names struct {
	columns map[expr.ColumnID]string
	// exact asks for valid SQL, with each constant's type and no list cut short.
	exact bool
}

func aliasOf(n *plan.Scan) string { return cmp.Or(n.Alias, n.Table.Name().Relation) }

// newNames qualifies the scans' columns, if there are several scans.
func newNames(root plan.Node) names {
	var scans []*plan.Scan
	plan.Walk(root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			scans = append(scans, scan)
		}
	})
	known := map[expr.ColumnID]string{}
	for _, scan := range scans {
		for _, read := range scan.Reads {
			known[read.ID] = read.Name
			if len(scans) > 1 {
				known[read.ID] = aliasOf(scan) + "." + read.Name
			}
		}
	}
	return names{columns: known}
}

// longestDefinition is the most text that is shown in place of a computed column's name.
const longestDefinition = 200

func (n names) define(list plan.Assignments) {
	for _, a := range list {
		if text := n.text(a.Expr); len(text) <= longestDefinition {
			n.columns[a.Column.ID] = text
		}
	}
}

func (n names) defineCall(call plan.AggregateCall) {
	args := n.joined(call.Args, ", ")
	if call.Distinct {
		args = "DISTINCT " + args
	} else if args == "" && call.Function.Kind == function.Aggregate {
		args = "*"
	}
	if len(args) <= longestDefinition {
		n.columns[call.Column.ID] = call.Function.Name + "(" + args + ")"
	}
}

func (n names) list(exprs []expr.Expr) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = n.text(e)
	}
	return texts
}

func (n names) joined(exprs []expr.Expr, separator string) string {
	return strings.Join(n.list(exprs), separator)
}

func (n names) keys(keys []expr.SortKey) []string {
	texts := n.list(plan.KeyExprs(keys))
	for i, key := range keys {
		if key.Descending {
			texts[i] += " DESC"
		}
		if key.NullsFirst && !key.Descending {
			texts[i] += " NULLS FIRST"
		} else if key.Descending && !key.NullsFirst {
			texts[i] += " NULLS LAST"
		}
	}
	return texts
}

func (n names) setCalls(calls []plan.SetCall) (texts []string) {
	for _, call := range calls {
		texts = append(texts, n.text(call.Call))
	}
	return texts
}

var comparisons = [...]string{
	function.Equal: " = ", function.NotEqual: " <> ", function.Less: " < ",
	function.LessOrEqual: " <= ", function.Greater: " > ", function.GreaterOrEqual: " >= ",
}

func (n names) text(value expr.Expr) string {
	infix := func(operator string) string { return "(" + n.joined(expr.Children(value), operator) + ")" }
	switch e := value.(type) {
	case *expr.Column:
		return cmp.Or(n.columns[e.ID], e.Name)
	case *expr.Const:
		return n.constant(e.T, e.Value)
	case *expr.Compare:
		return infix(comparisons[e.Op])
	case *expr.NotDistinct:
		return infix(" IS NOT DISTINCT FROM ")
	case *expr.And:
		return infix(" AND ")
	case *expr.Or:
		return infix(" OR ")
	case *expr.Not:
		return "(NOT " + n.text(e.Arg) + ")"
	case *expr.IsNull:
		return "(" + n.text(e.Arg) + " IS NULL)"
	case *expr.Coalesce:
		return "COALESCE" + infix(", ")
	case *expr.In:
		return "(" + n.text(e.Arg) + " IN (" + n.valueList(e) + "))"
	case *expr.Case:
		text := "CASE"
		for i := range e.When {
			text += " WHEN " + n.text(e.When[i]) + " THEN " + n.text(e.Then[i])
		}
		return text + " ELSE " + n.text(e.Else) + " END"
	case *expr.Call:
		switch f := e.Function; {
		case f.IsCast:
			return n.text(e.Args[0]) + "::" + e.T.String()
		case f.IsOperator() && len(e.Args) == 2:
			return infix(" " + f.Name + " ")
		case f.IsOperator():
			return "(" + f.Name + " " + n.text(e.Args[0]) + ")"
		case n.exact && f != function.Greatest && f != function.Least:
			return types.QuoteIdentifier(f.Name) + infix(", ")
		}
		return e.Function.Name + infix(", ")
	}
	return "?"
}

const shownValues = 20

func (n names) valueList(e *expr.In) string {
	var texts []string
	for i, value := range e.Values {
		if i == shownValues && !n.exact {
			texts = append(texts, fmt.Sprintf("and %d more", len(e.Values)-shownValues))
			break
		}
		texts = append(texts, n.constant(e.Arg.Type(), value))
	}
	return strings.Join(texts, ", ")
}

func (n names) constant(t types.Type, value any) string {
	switch value.(type) {
	case nil:
		return "NULL"
	case bool:
		return fmt.Sprint(value)
	}
	text := string(types.AppendText(nil, t, value, nil))
	switch {
	case n.exact && t.Kind != types.KindText:
		return literal(text) + "::" + t.String()
	case t.Category() == types.CategoryNumeric:
		return text
	}
	return literal(text)
}

// Expression shows an expression over the columns that a tree reads, as a plan's steps do.
func Expression(root plan.Node, e expr.Expr) string { return newNames(root).text(e) }

// Aggregate is Expression for a call of an aggregate.
func Aggregate(root plan.Node, call plan.AggregateCall) string {
	n := newNames(root)
	n.defineCall(call)
	return cmp.Or(n.columns[call.Column.ID], call.Function.Name)
}
