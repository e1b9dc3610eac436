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
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/internal/request/views"
	"github.com/pggateway/pggateway/sqlparse"
)

func createFunction(ctx context.Context, s *Context, node *pg.CreateFunctionStmt) (string, error) {
	if node.IsProcedure {
		return "", pgerr.Unsupported("CREATE PROCEDURE")
	}
	written, err := syntax.ListedName(node.Funcname)
	if err != nil {
		return "", err
	}
	name, err := s.CreationName(ctx, written)
	if err != nil {
		return "", err
	}
	if name.Schema == catalog.TemporarySchema {
		return "", pgerr.Unsupported("a temporary function")
	}
	f := catalog.Function{Name: name.Relation, Volatility: "v", Owner: s.User}
	body, err := readFunctionOptions(&f, node)
	if err == nil {
		err = readSignature(ctx, s, &f, node)
	}
	if err != nil {
		return "", err
	}
	if f.Body, err = storedBody(ctx, s, &f, name.Schema, body); err != nil {
		return "", err
	}
	name = catalog.FunctionsName(name)
	functions, err := functionsNamed(ctx, s, name)
	if err != nil {
		return "", err
	}
	switch i := slices.IndexFunc(functions, f.IsLike); {
	case i < 0:
		functions = append(functions, f)
	case !node.Replace:
		return "", pgerr.New(pgerr.DuplicateFunction, `function "%s" already exists with same argument types`, f.Name)
	case functions[i].Result != f.Result || functions[i].ReturnsSet != f.ReturnsSet || !slices.Equal(functions[i].Columns, f.Columns):
		return "", pgerr.New(pgerr.InvalidFunctionDefinition, "cannot change return type of existing function").
			WithHint("Use DROP FUNCTION %s first.", f.Signature())
	default:
		f.Owner = functions[i].Owner
		functions[i] = f
	}
	if err := checkLenders(ctx, s, name); err != nil {
		return "", err
	}
	return "", s.Tx.CreateView(ctx, &catalog.View{ViewName: name, Functions: functions})
}

// functionsNamed returns a copy of those that a catalog.FunctionsName with a schema has.
func functionsNamed(ctx context.Context, s *Context, name catalog.Name) ([]catalog.Function, error) {
	found, err := s.Tx.Lookup(ctx, name)
	if found == nil {
		return nil, err
	}
	return slices.Clone(found.(*catalog.View).Functions), nil
}

// readFunctionOptions returns the function's one query.
func readFunctionOptions(f *catalog.Function, node *pg.CreateFunctionStmt) (*pg.SelectStmt, error) {
	var texts []string
	language := ""
	for _, item := range node.Options {
		switch option := item.GetDefElem(); option.Defname {
		case "as":
			texts = syntax.Texts(option.Arg.GetList().GetItems())
		case "language":
			language = strings.ToLower(syntax.ConstantText(option.Arg))
		case "strict":
			f.IsStrict = option.Arg.GetBoolean().GetBoolval()
		case "volatility":
			f.Volatility = syntax.ConstantText(option.Arg)[:1]
		case "security":
			if option.Arg.GetBoolean().GetBoolval() {
				return nil, pgerr.Unsupported("SECURITY DEFINER").WithDetail("A function runs with its caller's rights.")
			}
		case "set":
			// The names in the body are fixed when it is created, which is what a search_path is set for.
			if option.Arg.GetVariableSetStmt().GetName() != "search_path" {
				return nil, pgerr.Unsupported("SET in CREATE FUNCTION")
			}
		case "window", "transform":
			return nil, pgerr.Unsupported("%s in CREATE FUNCTION", strings.ToUpper(option.Defname))
		}
	}
	switch {
	case language == "" && node.SqlBody == nil:
		return nil, pgerr.New(pgerr.InvalidFunctionDefinition, "no language specified")
	case language != "" && language != "sql":
		return nil, pgerr.Unsupported("a function in the language %s", language).WithHint("Write it in LANGUAGE sql.")
	case (node.SqlBody == nil) == (texts == nil):
		return nil, pgerr.New(pgerr.InvalidFunctionDefinition, "a function needs exactly one body")
	}
	return queryOfBody(node.SqlBody, strings.Join(texts, ";"))
}

// queryOfBody takes a body that is either parsed, as after RETURN or BEGIN ATOMIC, or a string.
func queryOfBody(parsed *pg.Node, text string) (*pg.SelectStmt, error) {
	var statements []*pg.Node
	switch {
	case parsed == nil:
		list, err := sqlparse.Parse(text)
		if err != nil {
			return nil, pgerr.WithoutPosition(err)
		}
		for _, statement := range list {
			statements = append(statements, statement.Node)
		}
	case parsed.GetList() != nil:
		statements = parsed.GetList().Items[0].GetList().GetItems()
	default:
		statements = []*pg.Node{parsed}
	}
	if len(statements) == 1 && statements[0].GetReturnStmt() != nil {
		return syntax.Select([]*pg.Node{statements[0].GetReturnStmt().Returnval}, nil), nil
	}
	if len(statements) != 1 || statements[0].GetSelectStmt() == nil || Modifies(statements[0]) {
		return nil, pgerr.Unsupported("a SQL function that is anything but one query")
	}
	return statements[0].GetSelectStmt(), nil
}

// readSignature gives a function its arguments and its result.
func readSignature(ctx context.Context, s *Context, f *catalog.Function, node *pg.CreateFunctionStmt) (err error) {
	for _, item := range node.Parameters {
		written := item.GetFunctionParameter()
		parameter := catalog.Parameter{Name: written.Name}
		if parameter.Type, err = functionType(written.ArgType); err != nil {
			return err
		}
		mode := written.Mode
		isOutput := mode == pg.FunctionParameterMode_FUNC_PARAM_OUT || mode == pg.FunctionParameterMode_FUNC_PARAM_TABLE
		if isOutput || mode == pg.FunctionParameterMode_FUNC_PARAM_INOUT {
			f.Columns = append(f.Columns, parameter)
		}
		switch {
		case isOutput:
			continue
		case mode == pg.FunctionParameterMode_FUNC_PARAM_VARIADIC:
			return pgerr.Unsupported("a VARIADIC parameter")
		case written.Defexpr != nil && binder.IsPolymorphic(parameter.Type):
			return pgerr.Unsupported("a default for a parameter of type %s", parameter.Type)
		case written.Defexpr != nil:
			parameter.Default, err = views.StoreExpression(query.StoredBinder(ctx, s.Context), s.Context, written.Defexpr)
		case len(f.Arguments) > 0 && f.Arguments[len(f.Arguments)-1].Default != "":
			err = pgerr.New(pgerr.InvalidFunctionDefinition, "input parameters after one with a default value must also have defaults")
		}
		if err != nil {
			return err
		}
		f.Arguments = append(f.Arguments, parameter)
	}
	f.ReturnsSet = node.ReturnType.GetSetof()
	if f.Columns == nil {
		err = readResultType(ctx, s, f, node.ReturnType)
	}
	if err == nil && len(f.Columns) > 1 && slices.ContainsFunc(f.Columns, isPolymorphic) {
		return pgerr.Unsupported("a function that returns several columns of which one is polymorphic")
	}
	return err
}

func isPolymorphic(parameter catalog.Parameter) bool { return binder.IsPolymorphic(parameter.Type) }

// readResultType takes a table's name for its columns as they are now.
func readResultType(ctx context.Context, s *Context, f *catalog.Function, written *pg.TypeName) (err error) {
	if written == nil {
		return pgerr.New(pgerr.InvalidFunctionDefinition, "function result type must be specified")
	}
	f.Result, err = functionType(written)
	name, badName := syntax.ListedName(written.Names)
	if err == nil || badName != nil {
		return err
	}
	relation, _ := s.Reach(ctx, syntax.NameOf(name), nil) // If there is none, the type is what is missing.
	if relation == nil {
		return err
	}
	if relation, err = reflection.AsResult(relation); err != nil {
		return err
	}
	for _, column := range catalog.VisibleColumns(relation) {
		f.Columns = append(f.Columns, catalog.Parameter{Name: column.Name, Type: binder.StoredTypeName(column.Type)})
	}
	return nil
}

// functionType returns the name under which a function stores a type. As in PostgreSQL, it has no modifier.
func functionType(written *pg.TypeName) (string, error) {
	name := strings.Join(syntax.Texts(written.Names), ".")
	switch {
	case binder.IsPolymorphic(name):
		return name, nil
	case written.PctType:
		return "", pgerr.Unsupported("%%TYPE")
	case name == "void" || name == "record" || name == "trigger" || strings.HasPrefix(name, "any"):
		return "", pgerr.Unsupported("a function of the type %s", name)
	}
	t, err := binder.TypeOf(&pg.TypeName{Names: written.Names, ArrayBounds: written.ArrayBounds, Location: written.Location})
	return binder.StoredTypeName(t.WithoutMod()), err
}

// storedBody checks a function's query and fixes the meaning of its names, unless that must wait for a call.
func storedBody(ctx context.Context, s *Context, f *catalog.Function, schema string, body *pg.SelectStmt) (string, error) {
	if s.Settings.Get("check_function_bodies") == "off" || slices.ContainsFunc(f.Arguments, isPolymorphic) {
		return sqlparse.Deparse(syntax.Query(body))
	}
	if binder.IsPolymorphic(f.Result) || slices.ContainsFunc(f.Columns, isPolymorphic) {
		return "", pgerr.New(pgerr.InvalidFunctionDefinition, "cannot determine result data type")
	}
	text, err := views.StoreBody(query.StoredBinder(ctx, s.Context), s.Context, f, schema, body)
	if err != nil {
		return "", pgerr.WithoutPosition(err)
	}
	return text, nil
}

func dropFunctions(ctx context.Context, s *Context, node *pg.DropStmt, cascade bool) error {
	for _, object := range node.Objects {
		name, i, err := findFunction(ctx, s, object.GetObjectWithArgs())
		if pgerr.Is(err, pgerr.UndefinedFunction) && node.MissingOk {
			s.Notice("%s, skipping", err)
			continue
		}
		if err == nil {
			err = dropFunction(ctx, s, name, i, cascade)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findFunction returns a catalog.FunctionsName, and the position of the function that is meant among its functions.
func findFunction(ctx context.Context, s *Context, object *pg.ObjectWithArgs) (catalog.Name, int, error) {
	written, err := syntax.ListedName(object.Objname)
	if err != nil {
		return catalog.Name{}, 0, err
	}
	wanted := catalog.Function{Name: written.Relname}
	for _, argument := range object.Objargs {
		t, err := functionType(argument.GetTypeName())
		if err != nil {
			return catalog.Name{}, 0, err
		}
		wanted.Arguments = append(wanted.Arguments, catalog.Parameter{Type: t})
	}
	found, err := s.Lookup(ctx, catalog.FunctionsName(syntax.NameOf(written)), nil)
	if err != nil {
		return catalog.Name{}, 0, err
	}
	if view, exists := found.(*catalog.View); exists {
		if object.ArgsUnspecified && len(view.Functions) > 1 {
			return catalog.Name{}, 0, pgerr.New(pgerr.AmbiguousFunction, `function name "%s" is not unique`, wanted.Name)
		}
		isMeant := func(f catalog.Function) bool { return object.ArgsUnspecified || f.Signature() == wanted.Signature() }
		if position := slices.IndexFunc(view.Functions, isMeant); position >= 0 {
			return view.ViewName, position, nil
		}
	}
	return catalog.Name{}, 0, pgerr.New(pgerr.UndefinedFunction, "function %s does not exist", wanted.Signature())
}

// dropFunction drops one of the functions of a name, and with cascade the views that call it.
func dropFunction(ctx context.Context, s *Context, name catalog.Name, position int, cascade bool) error {
	functions, err := functionsNamed(ctx, s, name)
	if err != nil {
		return err
	}
	if err := checkLenders(ctx, s, name); err != nil {
		return err
	}
	what := "function " + functions[position].Signature()
	refuse := func(view catalog.Name) error {
		return errDependent(s, "drop "+what, view, what).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	}
	return keepingDependents(ctx, s, name, cascade, refuse, func() error {
		return s.Tx.CreateView(ctx, &catalog.View{ViewName: name, Functions: slices.Delete(functions, position, position+1)})
	})
}

// dropFunctionsIn comes before a schema is dropped.
func dropFunctionsIn(ctx context.Context, s *Context, schema string, cascade bool) error {
	properties, err := s.Tx.SchemaProperties(ctx, schema)
	for _, f := range catalog.AllFunctions(properties) {
		if !cascade {
			return pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop schema %s because other objects depend on it", schema).
				WithDetail("function %s.%s depends on schema %[1]s", schema, f.Signature())
		}
		name := catalog.Name{Database: s.Server.Database, Schema: schema, Relation: f.Name}
		if err := dropFunction(ctx, s, catalog.FunctionsName(name), 0, true); err != nil {
			return err
		}
	}
	return err
}
