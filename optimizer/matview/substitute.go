package matview

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/explain"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// substitution writes a site over the rows of a Reflection whose relations it has.
//
//	Aggregate (c.region) sum(o.amount)        Aggregate (c.region) sum(r.total)
//	  o ⋈ c, o.day > 5                  ⇒       r ⋈ c, r.day > 5      where r is o grouped by customer, day
type substitution struct {
	*planner
	*site
	definition *Definition
	// given are the definition's conditions that the query's imply. unmet are the others, over the definition's columns.
	given *premises
	unmet []expr.Expr
	// met are the same as given, over the definition's columns, and all are the two lists together, over the query's.
	met []expr.Expr
	all *premises
	// residual are the query's conditions that the rows have yet to pass.
	residual []expr.Expr
	// padded are the relations that the query joins, and the definition only left joins.
	padded []relation
	// covered are the query's columns that come from the definition's relations, and original gives the definition's for each.
	covered  expr.ColumnSet
	original map[expr.ColumnID]expr.Expr
	// others are the site's other relations.
	others []relation
	// contents is what each stored column holds, over the query's columns, or unread for an aggregate.
	contents []expr.Expr
	// calls are the stored aggregates, and callAt their stored columns.
	calls  []plan.AggregateCall
	callAt []int
	times  []storedTime

	// columns are the stored ones in the tree being built, and cuts the conditions that come as further columns.
	columns []*expr.Column
	cuts    []cut
	// used are those of both that the tree reads. lacking is set when the query needs a value that they cannot give.
	used    expr.ColumnSet
	lacking mismatch
	// stored is nil until the Reflection is opened.
	stored *Stored
}

func (m *matching) newSubstitution() *substitution {
	d := m.definition
	s := &substitution{planner: m.planner, site: m.site, definition: d, original: map[expr.ColumnID]expr.Expr{}, columns: m.newColumns(d)}
	s.met, s.unmet = rewrite.Split(d.block.Conditions, func(e expr.Expr) bool { return m.premises.imply(m.translate(e)) })
	s.given = newPremises(expr.Map(s.met, m.translate))
	s.all = newPremises(expr.Map(d.block.Conditions, m.translate))
	_, s.residual = rewrite.Split(m.block.Conditions, s.given.imply)
	s.residual = append(slices.Concat(m.lifted...), s.residual...)
	for i, r := range m.block.relations {
		position := slices.Index(m.chosen, i)
		if position < 0 {
			s.others = append(s.others, r)
			continue
		}
		own := d.block.relations[position]
		s.covered = s.covered.Union(rewrite.ColumnSet(r.node))
		for _, column := range own.node.Columns() {
			if inQuery := m.translate(column).(*expr.Column); inQuery != unread {
				s.original[inQuery.ID] = column
				s.covered = s.covered.Union(expr.Columns(inQuery))
			}
		}
		if own.attach != nil && r.attach == nil {
			joined := expr.Map(own.attach.Conditions, m.translate)
			s.padded = append(s.padded, r)
			_, s.residual = rewrite.Split(s.residual, func(e expr.Expr) bool { return follows(joined, e) })
		}
	}
	inQuery := func(e expr.Expr) expr.Expr { return s.given.canonicalize(m.translate(e)) }
	for i, h := range d.holds {
		s.contents = append(s.contents, unread)
		if h.value != nil {
			s.contents[i] = inQuery(h.value)
		} else if h.call != nil {
			s.calls = append(s.calls, h.call.Map(inQuery))
			s.callAt = append(s.callAt, i)
		}
		for _, bucket := range h.buckets {
			s.times = append(s.times, s.newStoredTime(i, bucket, inQuery(bucket.Time)))
		}
	}
	return s
}

// dropsPadding reports whether the residual conditions reject each row that only the definition's left joins keep.
func (s *substitution) dropsPadding() bool {
	return rewrite.All(s.padded, func(r relation) bool {
		return s.RejectsNulls(expr.Map(s.residual, s.given.canonicalize), r.node.Columns())
	})
}

// build returns the site over the stored rows, and over those of the sources that they lack.
func (s *substitution) build(stored *Stored) plan.Node {
	s.stored = stored
	if stored.Behind() && s.others != nil && s.definition.mayFailOrOverflow() {
		// The new rows would be computed even where the query's other joins drop them.
		return nil
	}
	// The query's conditions move to the scans, where subtracting would test rows that have been deleted.
	if stored.OnlyAppended() || !slices.ContainsFunc(s.residual, rewrite.MayFailOnOrdinaryValues) {
		if merged := s.buildOver((*supply).merged, stored.Behind()); merged != nil || !stored.Behind() {
			return merged
		}
	}
	return s.buildOver((*supply).patched, false)
}

// buildOver is build for one way of bringing the rows up to date. splitsGroups says that it may give a group several rows.
func (s *substitution) buildOver(upToDate func(*supply) plan.Node, splitsGroups bool) plan.Node {
	s.cuts = nil
	standIn := &plan.Values{}
	splitsGroups = splitsGroups || s.unmet != nil
	tree := s.answer(standIn, splitsGroups)
	if tree != nil && !splitsGroups && s.usesCuts() {
		splitsGroups = true
		tree = s.answer(standIn, true)
	}
	if tree == nil || s.usesCuts() && s.others != nil && s.definition.mayFailOrOverflow() {
		return nil
	}
	rows := upToDate(&supply{
		planner: s.planner, definition: s.definition, stored: s.stored, columns: s.columns, used: s.used, isRegrouped: splitsGroups,
		cuts: slices.DeleteFunc(slices.Clone(s.cuts), func(c cut) bool { return !s.used.Has(c.column.ID) }), met: s.met, unmet: s.unmet,
	})
	if rows == nil {
		return nil
	}
	return replaceNode(tree, standIn, rows)
}

func replaceNode(root, old, replacement plan.Node) plan.Node {
	return plan.Transform(root, func(n plan.Node) plan.Node {
		if n == old {
			return replacement
		}
		return n
	})
}

// answer returns the site over some rows, or nil. unmerged says that one group may have several of them.
func (s *substitution) answer(rows plan.Node, unmerged bool) (tree plan.Node) {
	s.lacking = mismatch{}
	others := slices.Clone(s.others)
	for i, r := range others {
		if r.attach != nil {
			others[i].attach = plan.MapExprs(r.attach, s.value).(*plan.Join)
		}
	}
	input := plan.Where(joinedTo(rows, others), expr.Map(s.residual, s.condition)...)
	if s.block.grouping == nil {
		tree = &plan.Project{Input: input, Outputs: s.neededOutputs()}
	} else {
		tree = s.grouped(input, unmerged)
	}
	if s.lacking.reason != "" {
		return nil
	}
	s.used = nil
	plan.Walk(tree, func(n plan.Node) { s.used = s.used.Union(expr.Columns(plan.OwnExprs(n)...)) })
	return tree
}

func (s *substitution) lack(reason string, culprit func() string) {
	if s.lacking.reason == "" {
		s.lacking = mismatch{reason, culprit}
	}
}

// neededOutputs gives the site's columns their values. One that nothing above reads, such as the key of
// a join that the Reflection has already made, need not be stored.
func (s *substitution) neededOutputs() plan.Assignments {
	var outputs plan.Assignments
	for _, column := range s.node.Columns() {
		var value expr.Expr = expr.Null(column.T)
		if s.needed.Has(column.ID) {
			value = s.value(s.block.Value(column))
		}
		outputs = append(outputs, plan.Assignment{Column: column, Expr: value})
	}
	return outputs
}

// value writes an expression of the query over the stored columns and the other relations.
func (s *substitution) value(e expr.Expr) expr.Expr {
	if result := s.tryValue(e); result != nil {
		return result
	}
	s.lack(lacksColumns, func() string { return explain.Expression(s.node, s.missingPart(e)) })
	return e
}

// missingPart returns a column that keeps an expression from being written, or the use of a time that is stored too coarsely.
func (s *substitution) missingPart(e expr.Expr) expr.Expr {
	for _, child := range expr.Children(e) {
		if slices.ContainsFunc(s.times, func(t storedTime) bool { return expr.Equal(t.Time, child) }) {
			return e
		}
		if s.tryValue(child) == nil {
			return s.missingPart(child)
		}
	}
	return e
}

func (s *substitution) tryValue(e expr.Expr) expr.Expr {
	if !rewrite.Reads(s.covered)(e) {
		return e
	}
	canonical := s.given.canonicalize(e)
	if i := expr.Index(s.contents, canonical); i >= 0 {
		return s.columns[i]
	}
	_, failed := e.(*expr.Column)
	result := expr.MapChildren(e, func(child expr.Expr) expr.Expr {
		if written := s.tryValue(child); written != nil && (!s.readsRepresentative(written) || treatsEqualsAlike(e)) {
			return written
		}
		failed = true
		return child
	})
	if !failed {
		return result
	}
	return s.fromBuckets(canonical)
}

func (s *substitution) grouped(input plan.Node, unmerged bool) plan.Node {
	query := s.block.grouping
	definition := s.definition.block.grouping
	keys := expr.Map(query.Keys.Exprs(), s.value)
	if definition != nil && len(definition.Keys) == 0 && len(keys)+len(s.others) > 0 {
		// A definition with no GROUP BY stores a row even if its sources have none, so that row cannot be
		// grouped by other keys or joined.
		s.lack(lacksCalls, nil)
		return nil
	}
	if definition != nil && !unmerged && s.others == nil && s.keepsEveryKey(keys) {
		if values := s.storedCalls(); values != nil && (len(keys) > 0 || len(s.block.Conditions)+len(s.residual) == 0) {
			return &plan.Project{Input: input, Outputs: rewrite.Assign(query.Columns(), slices.Concat(keys, values))}
		}
	}
	if definition != nil && len(definition.Keys) == 0 {
		// A stored row that stands for no rows of the sources must not count as one.
		input = plan.Where(input, &expr.Compare{Op: function.Greater, Left: s.storedCall(s.NewCall("count")), Right: expr.Int(0)})
	}
	grouping := &plan.Aggregate{Input: input, Keys: rewrite.Assign(s.IDs.Like(query.Keys.Columns()), keys)}
	values := plan.Exprs(grouping.Keys.Columns())
	for _, call := range query.Calls {
		value := s.rolledUp(call, &grouping.Calls)
		if value == nil {
			s.lack(lacksCalls, func() string { return explain.Aggregate(s.node, call) })
			return nil
		}
		values = append(values, value)
	}
	return &plan.Project{Input: grouping, Outputs: rewrite.Assign(query.Columns(), values)}
}

// keepsEveryKey reports whether the query's groups are the stored ones.
func (s *substitution) keepsEveryKey(keys []expr.Expr) bool {
	return rewrite.All(s.definition.block.grouping.Keys, func(key plan.Assignment) bool {
		return expr.Index(keys, s.columns[expr.Index(s.definition.values, key.Column)]) >= 0
	})
}

func (s *substitution) storedCall(call plan.AggregateCall) expr.Expr {
	if i := slices.IndexFunc(s.calls, call.Map(s.given.canonicalize).SameAs); i >= 0 {
		return s.columns[s.callAt[i]]
	}
	return nil
}

// storedCalls returns the value of each of the query's calls in a stored row, or nil if one has none.
func (s *substitution) storedCalls() []expr.Expr {
	values := []expr.Expr{}
	for _, call := range s.block.grouping.Calls {
		value := s.storedCall(call)
		if value == nil {
			return nil
		}
		values = append(values, value)
	}
	return values
}
