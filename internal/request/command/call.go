package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// procedure is one that CALL finds in the schema pggateway. Each of its arguments is text, and not NULL.
type procedure struct {
	name       string
	parameters []string
	// defaults are the values of the last parameters, if a call leaves them out.
	defaults []string
	run      func(ctx context.Context, s *Context, arguments []string) error
}

// procedures is the one list of them.
var procedures = []procedure{
	{name: "create_tag", parameters: []string{"table", "tag", "version"}, defaults: []string{catalog.MainBranch}, run: createTag},
	{name: "create_branch", parameters: []string{"table", "branch", "version"}, defaults: []string{catalog.MainBranch}, run: createBranch},
	{name: "fast_forward", parameters: []string{"table", "branch", "version"}, run: fastForward},
	{name: "rollback", parameters: []string{"table", "version"}, run: rollBack},
	{name: "drop_ref", parameters: []string{"table", "ref"}, run: dropRef},
	{name: "tune", run: tune},
}

func (p procedure) signature() string {
	return "pggateway." + p.name + "(" + strings.Join(p.parameters, ", ") + ")"
}

func findProcedure(call *pg.FuncCall) (procedure, error) {
	name := strings.Join(syntax.Texts(call.Funcname), ".")
	missing := pgerr.New(pgerr.UndefinedFunction, "procedure %s with %d arguments does not exist", name, len(call.Args)).At(call.Location)
	var known []string
	for _, p := range procedures {
		if name != "pggateway."+p.name && name != p.name {
			known = append(known, "pggateway."+p.name)
			continue
		}
		if omitted := len(p.parameters) - len(call.Args); name == p.name || omitted < 0 || omitted > len(p.defaults) {
			return p, missing.WithHint("Write CALL %s.", p.signature())
		}
		return p, nil
	}
	return procedure{}, missing.WithHint("The procedures are %s.", strings.Join(known, ", "))
}

// bindCall returns a procedure and its arguments, which are nil where they are NULL or not yet known.
func bindCall(b *binder.Binder, call *pg.FuncCall) (p procedure, arguments []*string, err error) {
	if p, err = findProcedure(call); err != nil {
		return p, nil, err
	}
	for _, node := range call.Args {
		argument, err := b.TextArgument(node, "pggateway."+p.name)
		if err != nil {
			return p, nil, err
		}
		arguments = append(arguments, argument)
	}
	return p, arguments, nil
}

// DescribeCall binds a CALL, so that the binder learns its parameters' types.
func DescribeCall(b *binder.Binder, node *pg.CallStmt) error {
	_, _, err := bindCall(b, node.Funccall)
	return err
}

func call(ctx context.Context, s *Context, node *pg.CallStmt) (string, error) {
	p, given, err := bindCall(query.Binder(ctx, s.Context), node.Funccall)
	if err != nil {
		return "", err
	}
	var arguments []string
	for i, argument := range given {
		if argument == nil {
			return "", pgerr.New(pgerr.NullValueNotAllowed, `the argument "%s" of %s cannot be null`, p.parameters[i], p.signature())
		}
		arguments = append(arguments, *argument)
	}
	omitted := len(p.parameters) - len(arguments)
	return "", p.run(ctx, s, slices.Concat(arguments, p.defaults[len(p.defaults)-omitted:]))
}
