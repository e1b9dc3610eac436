package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

const (
	matched      = pg.MergeMatchKind_MERGE_WHEN_MATCHED
	onlyInSource = pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_TARGET
	onlyInTarget = pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_SOURCE
)

// mergeCase is one of the three kinds of row that a MERGE's join gives.
type mergeCase struct {
	holds expr.Expr
	// scope has the relations that a clause for such rows can see.
	scope *scope
}

// merge binds a MERGE as a join of the source with the target, which keeps the unmatched rows that some clause acts
// on. Unless it keeps those of the target, the source's keys prune that as in any join.
//
//	SELECT CASE WHEN matched AND ... THEN 0 WHEN NOT matched THEN 1 END AS choice, ... FROM source LEFT JOIN target ON ...
func (b *Binder) merge(statement *pg.MergeStmt, table catalog.Table, outer *scope) (*query, *Change) {
	whens := whenClauses(statement)
	s := newLevel(outer)
	target := b.relation(table, statement.Relation, false)
	change := &Change{Action: plan.Merge, Table: table, Old: target.node.Columns()}
	source := b.fromItem(statement.SourceRelation, s)
	if name := target.shown().name; name == source.shown().name {
		panic(failure{pgerr.New(pgerr.DuplicateAlias, `name "%s" specified more than once`, name).
			WithDetail("The name is used both as MERGE target table and data source.")})
	}
	checkNames(source.relations, target.relations)
	both := s.seeing(slices.Concat(source.relations, target.relations))
	input, inSource := b.mergeJoin(statement.JoinCondition, whens, source, target.node, both)
	inTarget := isPresent(change)
	cases := map[pg.MergeMatchKind]mergeCase{
		matched:      {holds: expr.AllOf(inSource, inTarget), scope: both},
		onlyInSource: {holds: &expr.Not{Arg: inTarget}, scope: s.seeing(source.relations)},
		onlyInTarget: {holds: &expr.Not{Arg: inSource}, scope: s.seeing(target.relations)},
	}
	input, change.Choice = b.chooseWhen(input, whens, cases)
	for _, when := range whens {
		if when.CommandType != pg.CmdType_CMD_NOTHING {
			input = b.addMergeClause(input, change, when, cases[when.MatchKind].scope)
		}
	}
	if statement.ReturningList == nil {
		return &query{node: input}, change
	}
	input, row := b.chosenRow(input, change)
	visible := append(slices.Clip(source.relations), b.writtenRow(table, statement.Relation, row), actionRelation(change))
	return b.returningList(readingAction(statement.ReturningList), input, s.seeing(visible), change.Choice), change
}

func whenClauses(statement *pg.MergeStmt) (whens []*pg.MergeWhenClause) {
	if statement.WithClause.GetRecursive() {
		panic(errorAt(nowhere, pgerr.SyntaxError, "WITH RECURSIVE is not supported for MERGE statement"))
	}
	for _, node := range statement.MergeWhenClauses {
		when := node.GetMergeWhenClause()
		takesAll := func(earlier *pg.MergeWhenClause) bool {
			return earlier.MatchKind == when.MatchKind && earlier.Condition == nil
		}
		if slices.ContainsFunc(whens, takesAll) {
			panic(errorAt(nowhere, pgerr.SyntaxError, "unreachable WHEN clause specified after unconditional WHEN clause"))
		}
		whens = append(whens, when)
	}
	return whens
}

// isPresent returns the condition that an outer join has found a row of the table that is changed.
func isPresent(change *Change) expr.Expr {
	return expr.NotNull(change.Old[placeOf(change.Table)[1]])
}

// mergeJoin also returns the condition that a joined row has a part from the source.
func (b *Binder) mergeJoin(on *pg.Node, whens []*pg.MergeWhenClause, from source, target plan.Node, s *scope) (plan.Node, expr.Expr) {
	actsOn := func(kind pg.MergeMatchKind) bool {
		return slices.ContainsFunc(whens, func(when *pg.MergeWhenClause) bool {
			return when.MatchKind == kind && when.CommandType != pg.CmdType_CMD_NOTHING
		})
	}
	var inSource expr.Expr = expr.True
	if actsOn(onlyInTarget) {
		b.trackPresence(&from)
		columns := from.node.Columns()
		inSource = expr.NotNull(columns[len(columns)-1])
	}
	var subqueries []*plan.Join
	condition := b.conjunction(on, "JOIN/ON", &site{scope: s, clause: "JOIN conditions", subqueries: &subqueries})
	join := &plan.Join{Kind: plan.Left, Left: from.node, Right: target}
	switch {
	case actsOn(onlyInSource) && actsOn(onlyInTarget):
		join.Kind = plan.Full
	case actsOn(onlyInTarget):
		join.Left, join.Right = target, from.node
	case !actsOn(onlyInSource):
		join.Kind = plan.Inner
		return filter(join, condition, subqueries), inSource
	}
	setOuterCondition(join, condition, subqueries)
	return join, inSource
}

// chooseWhen adds the column that says which clause each row takes. Those that do nothing have no number.
func (b *Binder) chooseWhen(input plan.Node, whens []*pg.MergeWhenClause, cases map[pg.MergeMatchKind]mergeCase) (plan.Node, *expr.Column) {
	var (
		subqueries []*plan.Join
		numbered   int64
	)
	choice := &expr.Case{Else: expr.Null(types.Int8), T: types.Int8}
	for _, when := range whens {
		test := cases[when.MatchKind].holds
		if when.Condition != nil {
			at := &site{scope: cases[when.MatchKind].scope, clause: "MERGE WHEN conditions", subqueries: &subqueries}
			at.guard = firstTrue(choice.When, test)
			test = expr.If(test, b.condition(when.Condition, "WHEN", at), expr.False)
		}
		number := choice.Else
		if when.CommandType != pg.CmdType_CMD_NOTHING {
			number = expr.Int(numbered)
			numbered++
		}
		choice.When = append(choice.When, test)
		choice.Then = append(choice.Then, number)
	}
	chosen := b.ids.Assign("clause", choice)
	return plan.Extend(attach(input, subqueries), chosen), chosen.Column
}

// nextClauseSite returns the site of the values of the clause that is about to be added to a change.
func nextClauseSite(change *Change, s *scope, clause string) *site {
	isChosen := expr.Equals(change.Choice, expr.Int(int64(len(change.Clauses))))
	return &site{scope: s, clause: clause, subqueries: new([]*plan.Join), guard: func() expr.Expr { return isChosen }}
}

func (b *Binder) addMergeClause(input plan.Node, change *Change, when *pg.MergeWhenClause, s *scope) plan.Node {
	switch when.CommandType {
	case pg.CmdType_CMD_UPDATE:
		return b.addUpdate(input, change, when.TargetList, nextClauseSite(change, s, "UPDATE"))
	case pg.CmdType_CMD_INSERT:
		at := nextClauseSite(change, s, "VALUES")
		targets := overridden(b.insertTargets(change.Table, when.TargetList), when.Override)
		return b.addInsert(input, change, when.TargetList, when.Override, b.valuesFor(targets, when.TargetList, when.Values, at), at)
	}
	b.need(change.Table, acl.Delete)
	change.Clauses = append(change.Clauses, Clause{Action: plan.Delete})
	return input
}

// actionTable qualifies the column that stands for merge_action(). SQL cannot spell it.
const actionTable, actionColumn = "\x00merge", "merge_action"

func actionRelation(change *Change) *relation {
	action := byChoice(change, types.Text, func(clause Clause) expr.Expr {
		return &expr.Const{Value: strings.ToUpper(string(clause.Action)), T: types.Text}
	})
	return &relation{name: actionTable, columns: []namedColumn{{name: actionColumn, value: action}}, qualifiedOnly: true}
}

// readingAction returns a copy of a RETURNING list in which each merge_action() reads the actionRelation.
func readingAction(list []*pg.Node) []*pg.Node {
	copied := proto.CloneOf(&pg.List{Items: list})
	err := protorange.Range(copied.ProtoReflect(), func(path protopath.Values) error {
		message, isMessage := path.Index(-1).Value.Interface().(interface{ Interface() proto.Message })
		if !isMessage {
			return nil
		}
		if node, ok := message.Interface().(*pg.Node); ok && node.GetMergeSupportFunc() != nil {
			fields := []*pg.Node{pg.MakeStrNode(actionTable), pg.MakeStrNode(actionColumn)}
			node.Node = pg.MakeColumnRefNode(fields, node.GetMergeSupportFunc().Location).Node
		}
		return nil
	})
	check(err, nowhere)
	return copied.Items
}
