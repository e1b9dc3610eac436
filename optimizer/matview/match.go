package matview

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/explain"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// The reasons for which a definition does not match, in the order of the checks. Of several attempts, EXPLAIN
// shows the reason of the one that got furthest.
const (
	otherTables  = "it reads tables, or joins them in a way, that the query does not"
	otherShape   = "its query differs, and is of a kind that matches only exactly"
	isGrouped    = "it holds groups where the query needs rows"
	lacksRows    = "it lacks rows that the query needs"
	lacksColumns = "it lacks a column that the query needs"
	lacksCalls   = "an aggregate cannot be derived exactly from those that it holds"
)

var mismatches = []string{otherTables, otherShape, isGrouped, lacksRows, lacksColumns, lacksCalls}

// mismatch is one of those reasons, and perhaps the condition, column or aggregate at fault.
type mismatch struct {
	reason  string
	culprit func() string
}

func (m mismatch) String() string {
	if m.culprit == nil {
		return cmp.Or(m.reason, "the query has no part that it could replace, as when a volatile function is called")
	}
	return m.reason + ": " + m.culprit()
}

// replacer builds what replaces a part of the query. It returns nil if the sources have changed in a way that it cannot make up for.
type replacer func(stored *Stored) plan.Node

// site is a part of the query that a Reflection could replace.
type site struct {
	node plan.Node
	// needed includes each of its columns that the rest of the query reads.
	needed   expr.ColumnSet
	block    *block
	premises *premises
}

// matching is one attempt to answer a site from a definition.
type matching struct {
	*planner
	*site
	definition *Definition
	// chosen gives the site's relation for each of the definition's.
	chosen []int
	// lifted has, for each of those, the conditions that the query has pushed into it.
	lifted [][]expr.Expr
	// translation gives the query's column for each of the definition's relations' columns.
	translation map[expr.ColumnID]expr.Expr
	tries       int
	mismatch    mismatch
	// isPartial says that the last match needs the sources for rows that the definition's conditions leave out.
	isPartial bool
}

// maxTries bounds the ways of pairing the relations of self-joins.
const maxTries = 24

// unread stands for a definition's column that the query does not read. It equals none of the query's.
var unread = &expr.Column{T: types.Unknown}

func (m *matching) reject(reason string, culprit func() string) replacer {
	if slices.Index(mismatches, reason) > slices.Index(mismatches, m.mismatch.reason) {
		m.mismatch = mismatch{reason, culprit}
	}
	return nil
}

func (m *matching) translate(e expr.Expr) expr.Expr { return expr.Substitute(e, m.translation) }

// pairRelations tries each way of pairing the definition's remaining relations with the site's.
func (m *matching) pairRelations() replacer {
	relations := m.definition.block.relations
	if len(m.chosen) == len(relations) {
		m.tries++
		return m.matchPaired()
	}
	wanted := relations[len(m.chosen)]
	for i, r := range m.block.relations {
		if m.tries >= maxTries || slices.Contains(m.chosen, i) {
			continue
		}
		lifted, same := m.pair(wanted, r)
		if !same {
			continue
		}
		m.chosen = append(m.chosen, i)
		m.lifted = append(m.lifted, lifted)
		if m.joinedAlike(wanted, r) {
			if found := m.pairRelations(); found != nil {
				return found
			}
		}
		m.lifted = m.lifted[:len(m.lifted)-1]
		m.chosen = m.chosen[:len(m.chosen)-1]
	}
	return m.reject(otherTables, nil)
}

// pair translates the columns of a relation of the definition, if one of the query's has the same rows. Where those are not
// tables, the query's may have only the rows that pass some conditions, which pair returns.
func (m *matching) pair(definition, query relation) (lifted []expr.Expr, same bool) {
	if definition.scan() != nil {
		scan := query.scan()
		if scan == nil || !sameTable(definition.scan(), scan) || expr.SetOf(scan.ReadColumns()).Intersects(m.supplements) {
			return nil, false
		}
		translateScan(m.translation, definition.scan(), scan)
		return nil, true
	}
	own := definition.node.Columns()
	columns := m.IDs.Like(own)
	found := m.compareTrees(definition.node, plan.Exprs(own), columns, query.node)
	if found.mismatch.reason != "" || found.conditions != nil && (query.attach != nil || definition.attach != nil) {
		return nil, false
	}
	// A column that the query only tests, and so does not output, keeps its new id.
	inQuery := plan.Exprs(columns)
	for i, position := range found.positions {
		if position >= 0 {
			inQuery[position] = query.node.Columns()[i]
		}
	}
	maps.Copy(m.translation, rewrite.Assign(own, inQuery).Definitions())
	return expr.Map(found.conditions, rewrite.Substituting(rewrite.Assign(columns, inQuery).Definitions())), true
}

// sameTable goes by name. That the table is still the one that was read is checked before use.
func sameTable(definition, query *plan.Scan) bool {
	return definition.Table.Name() == query.Table.Name()
}

func translateScan(translation map[expr.ColumnID]expr.Expr, definition, query *plan.Scan) {
	for _, read := range definition.Reads {
		translation[read.ID] = unread
		if i := slices.IndexFunc(query.Reads, func(other catalog.ScanColumn) bool {
			return other.Index == read.Index && slices.Equal(other.Path, read.Path) && other.T.Equal(read.T)
		}); i >= 0 {
			translation[read.ID] = query.Reads[i].Column
		}
	}
}

func sameConditions(a, b []expr.Expr) bool {
	return follows(a, &expr.And{Args: b}) && follows(b, &expr.And{Args: a})
}

// joinedAlike reports whether the definition joins a relation as the query does. Its left join also serves an inner
// one, once the padded rows are dropped.
func (m *matching) joinedAlike(definition, query relation) bool {
	if definition.attach == nil {
		return query.attach == nil
	}
	conditions := expr.Map(definition.attach.Conditions, m.translate)
	if query.attach == nil {
		return definition.attach.Kind == plan.Left && rewrite.All(conditions, m.premises.imply)
	}
	return definition.attach.Kind == query.attach.Kind && query.attach.Kind != plan.Mark && sameConditions(conditions, query.attach.Conditions)
}

func (m *matching) matchPaired() replacer {
	d := m.definition
	if d.block.grouping != nil && m.block.grouping == nil {
		return m.reject(isGrouped, nil)
	}
	s := m.newSubstitution()
	m.isPartial = s.unmet != nil
	if !s.dropsPadding() {
		return m.reject(otherTables, nil)
	}
	if m.isPartial && d.mayFailOrOverflow() || s.answer(&plan.Values{}, m.isPartial) == nil ||
		s.usesCuts() && s.answer(&plan.Values{}, true) == nil {
		if m.isPartial {
			return m.reject(lacksRows, func() string { return "it has only those with " + explain.Expression(d.core, s.unmet[0]) })
		}
		return m.reject(s.lacking.reason, s.lacking.culprit)
	}
	return s.build
}
