package command

import (
	"context"
	"crypto/rand"
	"math"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

func createSequence(ctx context.Context, s *Context, node *pg.CreateSeqStmt) (string, error) {
	name, isNew, err := newName(ctx, s, node.Sequence, node.IfNotExists)
	if !isNew {
		return "", err
	}
	sequence, err := newSequence(types.Int8, node.Options)
	if err != nil {
		return "", err
	}
	if existing, err := s.Tx.Lookup(ctx, name); err != nil {
		return "", err
	} else if existing != nil {
		return "", pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists`, name.Relation)
	}
	sequence.Holder = name
	sequence.Name = name.Relation
	return "", s.Tx.CreateView(ctx, catalog.ViewOfSequence(catalog.View{ViewName: name}, sequence))
}

func alterSequence(ctx context.Context, s *Context, node *pg.AlterSeqStmt) (string, error) {
	table, column, err := ownerOfSequence(ctx, s, node.Sequence)
	if err != nil {
		return "", err
	}
	if table != nil {
		return "", alterOwnSequence(ctx, s, table, column, node.Options)
	}
	relation, err := altered(ctx, s, node.Sequence, pg.ObjectType_OBJECT_SEQUENCE, node.MissingOk)
	if relation == nil {
		return "", err
	}
	view := relation.(*catalog.View)
	sequence, err := alteredSequence(ctx, s, view.Sequence, node.Options)
	if err != nil {
		return "", err
	}
	return "", s.Tx.CreateView(ctx, catalog.ViewOfSequence(*view, sequence))
}

// ownerOfSequence finds the column whose sequence has a name. The table is nil if there is none.
func ownerOfSequence(ctx context.Context, s *Context, name *pg.RangeVar) (catalog.Relation, catalog.Column, error) {
	for end, letter := range name.Relname {
		if letter != '_' {
			continue
		}
		table, err := s.Lookup(ctx, catalog.Name{Database: name.Catalogname, Schema: name.Schemaname, Relation: name.Relname[:end]}, nil)
		if err != nil {
			return nil, catalog.Column{}, err
		}
		for i := 0; table != nil && i < len(table.Columns()); i++ {
			if sequence := table.Columns()[i].OwnSequence(); sequence != nil && sequence.Name == name.Relname {
				return table, table.Columns()[i], nil
			}
		}
	}
	return nil, catalog.Column{}, nil
}

func alterOwnSequence(ctx context.Context, s *Context, table catalog.Relation, column catalog.Column, options []*pg.Node) (err error) {
	computed := *column.Computed
	for _, item := range options {
		if option := item.GetDefElem(); option.Defname == "generated" {
			computed.Identity = string(option.Arg.GetInteger().GetIval())
		}
	}
	if computed.Sequence, err = alteredSequence(ctx, s, computed.Sequence, options); err != nil {
		return err
	}
	column.Computed = &computed
	return s.Tx.Alter(ctx, table.Name(), catalog.Alteration{Change: &column})
}

// alteredSequence returns a sequence that goes on where another is now. The transaction then holds its relation.
func alteredSequence(ctx context.Context, s *Context, old *catalog.Sequence, options []*pg.Node) (*catalog.Sequence, error) {
	if err := s.Tx.Guard(ctx, old.Holder, catalog.Guard{Exclusive: true}); err != nil {
		return nil, err
	}
	sequence, err := s.Position(old)
	if err != nil {
		return nil, err
	}
	sequence.ID = rand.Text()
	return &sequence, applySequenceOptions(&sequence, options, false)
}

// restarted returns a new sequence with another's definition.
func restarted(sequence catalog.Sequence) *catalog.Sequence {
	sequence.ID = rand.Text()
	sequence.Last = sequence.Start
	sequence.IsCalled = false
	return &sequence
}

// restartIdentity starts the sequences of a table's columns again.
func restartIdentity(ctx context.Context, s *Context, name catalog.Name) error {
	table, err := s.Tx.Lookup(ctx, name)
	if err != nil {
		return err
	}
	for _, column := range table.Columns() {
		if sequence := column.OwnSequence(); sequence != nil {
			column.Computed = &catalog.ComputedDefault{Sequence: restarted(*sequence), Identity: column.Identity()}
			if err := s.Tx.Alter(ctx, name, catalog.Alteration{Change: &column}); err != nil {
				return err
			}
		}
	}
	return nil
}

func newSequence(t types.Type, options []*pg.Node) (*catalog.Sequence, error) {
	sequence := &catalog.Sequence{ID: rand.Text(), Type: catalog.IDOf(t), Increment: 1}
	return sequence, applySequenceOptions(sequence, options, true)
}

// boundsOf returns the range of a sequence's type.
func boundsOf(id catalog.TypeID) (least, most int64) {
	t, _ := id.Type() // It is an integer.
	most = math.MaxInt64 >> (64 - 8*t.Size())
	return -most - 1, most
}

// sequenceOptions has those that a statement gives. A number is nil after NO, and after a bare RESTART.
type sequenceOptions map[string]*int64

func (o sequenceOptions) apply(name string, field *int64, fallback int64, isUnset bool) {
	if number, isGiven := o[name]; number != nil {
		*field = *number
	} else if isGiven || isUnset {
		*field = fallback
	}
}

func applySequenceOptions(q *catalog.Sequence, list []*pg.Node, isNew bool) error {
	oldLeast, oldMost := boundsOf(q.Type)
	options, err := readSequenceOptions(q, list)
	if err != nil {
		return err
	}
	least, most := boundsOf(q.Type)
	options.apply("increment", &q.Increment, 1, false)
	// A bound that was the type's own follows the type.
	usualMin, usualMax := int64(1), most
	if q.Increment < 0 {
		usualMin, usualMax = least, -1
	}
	options.apply("minvalue", &q.Min, usualMin, isNew)
	options.apply("maxvalue", &q.Max, usualMax, isNew)
	if _, isGiven := options["minvalue"]; !isGiven && q.Min == oldLeast {
		q.Min = least
	}
	if _, isGiven := options["maxvalue"]; !isGiven && q.Max == oldMost {
		q.Max = most
	}
	usualStart := q.Min
	if q.Increment < 0 {
		usualStart = q.Max
	}
	options.apply("start", &q.Start, usualStart, isNew)
	options.apply("restart", &q.Last, q.Start, isNew)
	if _, restarts := options["restart"]; restarts {
		q.IsCalled = false
	}
	switch {
	case q.Increment == 0:
		return pgerr.New(pgerr.InvalidParameterValue, "INCREMENT must not be zero")
	case q.Min < least || q.Max > most:
		return pgerr.New(pgerr.InvalidParameterValue, "MINVALUE (%d) or MAXVALUE (%d) is out of range for the sequence's data type", q.Min, q.Max)
	case q.Min >= q.Max:
		return pgerr.New(pgerr.InvalidParameterValue, "MINVALUE (%d) must be less than MAXVALUE (%d)", q.Min, q.Max)
	case min(q.Start, q.Last) < q.Min:
		return pgerr.New(pgerr.InvalidParameterValue, "START value (%d) cannot be less than MINVALUE (%d)", min(q.Start, q.Last), q.Min)
	case max(q.Start, q.Last) > q.Max:
		return pgerr.New(pgerr.InvalidParameterValue, "START value (%d) cannot be greater than MAXVALUE (%d)", max(q.Start, q.Last), q.Max)
	}
	return nil
}

// readSequenceOptions returns the options that are numbers, and applies the others.
func readSequenceOptions(q *catalog.Sequence, list []*pg.Node) (sequenceOptions, error) {
	options := sequenceOptions{}
	for _, item := range list {
		option := item.GetDefElem()
		if _, isRepeated := options[option.Defname]; isRepeated {
			return nil, pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		}
		options[option.Defname] = nil
		switch option.Defname {
		case "as":
			t, err := binder.TypeOf(option.Arg.GetTypeName())
			if err != nil {
				return nil, err
			}
			if !t.IsInteger() {
				return nil, pgerr.New(pgerr.InvalidParameterValue, "sequence type must be smallint, integer, or bigint")
			}
			q.Type = catalog.IDOf(t)
		case "cycle":
			q.Cycle = option.Arg.GetBoolean().GetBoolval()
		case "increment", "minvalue", "maxvalue", "start", "restart":
			if option.Arg == nil {
				continue
			}
			number, err := types.ParseText(types.Int8, syntax.ConstantText(option.Arg), nil)
			if err != nil {
				return nil, err
			}
			options[option.Defname] = new(number.(int64))
		}
	}
	return options, nil
}

// alterIdentity adds, changes or drops a column's identity.
func alterIdentity(ctx context.Context, s *Context, table catalog.Relation, command *pg.AlterTableCmd) error {
	column, err := catalog.FindColumn(table, command.Name)
	if err != nil {
		return err
	}
	refuse := func(problem string) error {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `column "%s" of relation "%s" %s`, column.Name, table.Name().Relation, problem)
	}
	switch adds := command.Subtype == pg.AlterTableType_AT_AddIdentity; {
	case adds && !column.NotNull:
		return refuse("must be declared NOT NULL before identity can be added")
	case adds && column.HasDefault():
		return refuse("already has a default value")
	case adds:
		err = giveSequence(&column, command.Def.GetConstraint().GeneratedWhen, command.Def.GetConstraint().Options)
	case column.Identity() == "" && command.MissingOk:
		s.Notice("%s, skipping", refuse("is not an identity column"))
		return nil
	case column.Identity() == "":
		return refuse("is not an identity column")
	case command.Subtype == pg.AlterTableType_AT_SetIdentity:
		return alterOwnSequence(ctx, s, table, column, command.Def.GetList().GetItems())
	default:
		column.Computed = nil
	}
	if err != nil {
		return err
	}
	return s.Tx.Alter(ctx, table.Name(), catalog.Alteration{Change: &column})
}
