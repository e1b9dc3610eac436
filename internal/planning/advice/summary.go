package advice

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// summarizer writes one design for a grouping.
type summarizer struct {
	*source
	Design
	// unit is what times are cut to.
	unit string
	// asWritten keeps the query's expressions where it may. Otherwise only the columns that they read are kept, which serves
	// more queries and may take more rows.
	//
	//	floor(amount / 50), count(DISTINCT u), sum(x) FILTER (WHERE k = 'a')   ⇒   keys amount, u and k; sum(x)
	asWritten bool
}

// summaries lists the ways to serve a grouping. Those that keep the fact table's partitions apart come first, since a
// change to one partition leaves the rest of their rows good.
func summaries(sources []*source, grouping *plan.Aggregate, settings map[string]string) (all []Summary) {
	var names []string
	for _, byPartition := range []bool{true, false} {
		for _, asWritten := range []bool{false, true} {
			for _, s := range sources {
				var summary Summary
				for _, unit := range []string{"day", "hour", quarterHour, "minute"} {
					z := summarizer{source: s, Design: s.design(settings), unit: unit, asWritten: asWritten}
					design := z.summarize(grouping, byPartition)
					if name := design.Name(); !slices.Contains(names, name) {
						names = append(names, name)
						summary = append(summary, design)
					}
				}
				if summary != nil {
					all = append(all, summary)
				}
			}
		}
	}
	return all
}

func (z *summarizer) summarize(grouping *plan.Aggregate, byPartition bool) Design {
	for _, key := range grouping.Keys.Exprs() {
		z.addKey(key)
	}
	for _, condition := range z.filters {
		z.addCondition(condition)
	}
	for _, call := range grouping.Calls {
		z.addCall(call)
	}
	if byPartition {
		z.addPartitions()
	}
	z.tidy()
	return z.Design
}

// mayHold reports whether the design can store an expression as it is.
func (z *summarizer) mayHold(e expr.Expr) bool {
	return expr.Columns(e).SubsetOf(z.columns) && isStorable(e)
}

// held returns the SQL of an expression that the design will store.
func (z *summarizer) held(e expr.Expr) string {
	z.HasNumbers = z.HasNumbers || hasNumbers(e)
	return z.sql(e)
}

// addKey adds keys from which the query can compute an expression.
func (z *summarizer) addKey(e expr.Expr) {
	column, isColumn := e.(*expr.Column)
	_, isNullTest := e.(*expr.IsNull)
	switch {
	case !expr.Columns(e).Intersects(z.columns):
	case isColumn && column.T.IsTimestamp():
		z.Keys = append(z.Keys, Key{Value: z.sql(e), Unit: z.unit})
	case isColumn || (z.asWritten || isNullTest) && z.mayHold(e):
		z.Keys = append(z.Keys, Key{Value: z.held(e)})
	default:
		for _, child := range expr.Children(e) {
			z.addCondition(child)
		}
	}
}

// addCondition is addKey for what may be a filter. The next query is likely to look for another value of the same column.
func (z *summarizer) addCondition(e expr.Expr) {
	if column, isEquality := comparedColumn(e); column != nil && isEquality {
		z.addKey(column)
	} else {
		z.addKey(e)
	}
}

func (z *summarizer) addCall(call plan.AggregateCall) {
	mayHoldAll := !slices.ContainsFunc(call.Exprs(), func(e expr.Expr) bool { return !z.mayHold(e) })
	rollsUp := call.IgnoresOrder() && !call.Distinct
	switch {
	case z.asWritten && mayHoldAll && call.OrderBy == nil && !call.Function.Collects:
		z.IsExact = z.IsExact || !rollsUp
		if len(call.Exprs()) > 0 {
			z.Measures = append(z.Measures, z.callSQL(call))
		}
	case rollsUp && len(call.Args) == 1:
		z.addMeasure(call.Function.Name, call.Args[0])
		if call.Filter != nil {
			z.addCondition(call.Filter)
		}
	default:
		for _, e := range call.Exprs() {
			z.addCondition(e)
		}
	}
}

func (z *summarizer) callSQL(call plan.AggregateCall) string {
	args := "*"
	for i, arg := range call.Args {
		if i == 0 {
			args = z.held(arg)
		} else {
			args += ", " + z.held(arg)
		}
	}
	if call.Distinct {
		args = "DISTINCT " + args
	}
	text := types.QuoteIdentifier(call.Function.Name) + "(" + args + ")"
	if call.Filter != nil {
		text += " FILTER (WHERE " + z.held(call.Filter) + ")"
	}
	return text
}

// addMeasure stores an aggregate of a value, or of each value among which a CASE chooses.
func (z *summarizer) addMeasure(aggregate string, arg expr.Expr) {
	choice, isCase := arg.(*expr.Case)
	switch {
	case !expr.Columns(arg).Intersects(z.columns):
	case isCase:
		for i := range choice.When {
			z.addCondition(choice.When[i])
			z.addMeasure(aggregate, choice.Then[i])
		}
		z.addMeasure(aggregate, choice.Else)
	case z.mayHold(arg):
		z.Measures = append(z.Measures, types.QuoteIdentifier(aggregate)+"("+z.held(arg)+")")
	default:
		z.addKey(arg)
	}
}

// addPartitions adds a key for each time that the fact table is partitioned by.
func (z *summarizer) addPartitions() {
	for _, column := range catalog.VisibleColumns(z.fact.Table) {
		value := columnSQL("t1", column, nil)
		month := Key{Value: value, Unit: "month"}
		switch {
		case !z.fact.info().IsPartitionedBy(column) || slices.Contains(z.Keys, Key{Value: month.SQL()}):
		case column.Type.IsTimestamp():
			z.Keys = append(z.Keys, month)
		case column.Type.Kind == types.KindDate:
			z.Keys = append(z.Keys, Key{Value: value})
		}
	}
}
