package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Options is what binding needs from the connection.
type Options struct {
	// Neighbors, if set, lists the relations to suggest for a name that was not found. schema is the name's qualifier,
	// or empty if it has none.
	Neighbors func(schema string) []catalog.Name
	// Lookup finds a table or view, or returns nil. view is the one whose definition holds the name, or nil.
	Lookup func(name catalog.Name, view *catalog.View) (catalog.Relation, error)
	// Permit, if set, fails unless the statement has the privileges that it needs. It is nil for a query that will not be run.
	Permit func([]*plan.Need) error
	Env    function.Env
	// ParamTypes are the declared types of $1, $2...; those missing or Unknown are inferred.
	ParamTypes []types.Type
	// ParamValues become constants. When Describe is set there are none, and the plan cannot run.
	ParamValues []any
	Describe    bool
}

// Connection holds optional methods that the binder uses if Options.Env has them.
type Connection interface {
	// LiteralEnv returns the settings for reading the statement's literals: those in force when it was prepared.
	LiteralEnv() function.Env
	// CheckReadable fails if the settings forbid queries to read this kind of relation.
	CheckReadable(catalog.Relation) error
}

// Binder binds one statement.
type Binder struct {
	options    Options
	ids        plan.IDs
	paramTypes []types.Type
	// origins says which columns are those of a table or view, for RowDescription.
	origins map[expr.ColumnID]plan.Output
	// references says how and where each column reference was written, for errors.
	references map[*expr.Column]reference
	// literals says where each string literal stands, for errors in reading it.
	literals map[*expr.Const]int32
	// subqueryNames has the name of the column that each scalar subquery gives.
	subqueryNames map[*pg.SubLink]string
	// aliasedRows has, for a table's whole row, the same row with the names that an alias gave its columns.
	aliasedRows map[expr.Expr]expr.Expr
	// jsonbForms gives, for a call, the name of the function to use instead if one of its arguments is jsonb.
	jsonbForms map[*pg.FuncCall]string
	// explicitCollations has the expressions that a COLLATE clause gave.
	explicitCollations map[expr.Expr]types.Collation
	// into is the one INTO clause that the statement may have.
	into *pg.IntoClause
	// reads are the relations found so far.
	reads []plan.Read
	// needs are the privileges found to be needed so far. unread has those on a table that is changed, and need not be read.
	needs  []*plan.Need
	unread map[*plan.Need]bool
	// views are the views whose definitions are being bound, outermost first.
	views []*catalog.View
	// parameters has the arguments of each stored function among views, and under nil those of one that is being created.
	parameters map[*catalog.View]*relation
	// volatileCalls counts those of them that are declared VOLATILE.
	volatileCalls int
	// misfits has the calls that no overload of a system's function takes.
	misfits map[*pg.FuncCall]bool
	// laterals counts the FROM items so far that may refer to earlier ones.
	laterals int
	tables   int
	// transient is set once a constant depends on when it was read, as 'today' does.
	transient bool
	// resolution is set while Resolve runs.
	resolution *Resolution
}

type reference struct {
	name     string
	location int32
}

// New returns a binder for one statement.
func New(options Options) *Binder {
	return &Binder{
		options:    options,
		paramTypes: append([]types.Type(nil), options.ParamTypes...),
		origins:    map[expr.ColumnID]plan.Output{},
		references: map[*expr.Column]reference{},
		literals:   map[*expr.Const]int32{},
	}
}

// Query binds a SELECT, VALUES or TABLE statement. An INTO clause is left to the caller.
func (b *Binder) Query(statement *pg.SelectStmt) (*plan.Plan, error) {
	first := statement
	for first.Larg != nil {
		first = first.Larg
	}
	b.into = first.IntoClause
	return catch(func() *plan.Plan {
		q := b.query(statement, nil, queryOptions{})
		b.permit()
		return b.finish(q)
	})
}

// Scalar binds an expression that refers to no table, such as an argument of EXECUTE, and casts it
// as an assignment to t would.
func (b *Binder) Scalar(node *pg.Node, t types.Type, clause string) (expr.Expr, error) {
	return catch(func() expr.Expr {
		at := &site{scope: newLevel(nil), clause: clause}
		return b.require(b.expr(node, at), t, clause, location(node))
	})
}

// ParamTypes returns the type of each parameter, once the statement is bound.
func (b *Binder) ParamTypes() ([]types.Type, error) {
	for i, t := range b.paramTypes {
		if t.Kind == types.KindUnknown {
			return nil, pgerr.New(pgerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
		}
	}
	return b.paramTypes, nil
}

// Transient reports whether binding the same statement again might give other constants, even
// with the same tables and settings.
func (b *Binder) Transient() bool { return b.transient }

func (b *Binder) finish(q *query) *plan.Plan {
	p := &plan.Plan{Root: q.node, Outputs: make([]plan.Output, len(q.outputs))}
	for i, output := range q.outputs {
		p.Outputs[i] = b.origins[output.column.ID]
		p.Outputs[i].Name = output.name
		p.Outputs[i].Column = output.column
	}
	p.IDs = b.ids
	p.Reads = b.reads
	p.Needs = b.needs
	return p
}

// failure carries an error from deep in the recursion to catch, and never leaves the package.
type failure struct{ err *pgerr.Error }

func catch[T any](bind func() T) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			f, ok := cause.(failure)
			if !ok {
				panic(cause)
			}
			err = f.err
		}
	}()
	return bind(), nil
}

// nowhere is the location of an error that has no position.
const nowhere int32 = -1

func errorAt(location int32, code pgerr.Code, format string, args ...any) failure {
	return failure{pgerr.New(code, format, args...).At(location)}
}

func (f failure) hint(format string, args ...any) failure {
	return failure{f.err.WithHint(format, args...)}
}

func unsupported(location int32, format string, args ...any) failure {
	return failure{pgerr.Unsupported(format, args...).At(location)}
}

func check(err error, location int32) {
	if err != nil {
		panic(failure{pgerr.From(err).At(location)})
	}
}

// setEntry stores a value in a map that most statements never need, and so is made at its first use.
func setEntry[K comparable, V any](entries *map[K]V, key K, value V) {
	if *entries == nil {
		*entries = map[K]V{}
	}
	(*entries)[key] = value
}
