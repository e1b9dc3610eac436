package command

import (
	"context"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/copyformat"
	"github.com/pggateway/pggateway/internal/data/export"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

func copyRows(ctx context.Context, s *Context, node *pg.CopyStmt) (string, error) {
	if node.Filename != "" || node.IsProgram {
		return "", pgerr.New(pgerr.InsufficientPrivilege, "permission denied to COPY to or from a file or program").
			WithHint(`Anyone can COPY to stdout or from stdin. psql's \copy command also works for anyone.`)
	}
	if s.Client == nil {
		return "", pgerr.Unsupported("COPY without a client connection")
	}
	options, err := copyOptions(node, s.Settings.Get("client_encoding"))
	if err != nil {
		return "", err
	}
	if options.Binary { // As in PostgreSQL, the ENCODING option is for text alone.
		options.Encoding = s.Settings.Encoding
	}
	var rows int64
	if node.IsFrom {
		rows, err = copyFrom(ctx, s, node, options)
		s.Entry.SetRows(rows)
	} else {
		rows, err = copyTo(ctx, s, node, options)
		s.Entry.AddRows(rows)
	}
	return "COPY " + strconv.FormatInt(rows, 10), err
}

func copyOptions(node *pg.CopyStmt, encoding string) (*copyformat.Options, error) {
	given := map[string][]string{}
	for _, option := range node.Options {
		element := option.GetDefElem()
		if _, repeated := given[element.Defname]; repeated {
			return nil, pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(element.Location)
		}
		values := []string{syntax.ConstantText(element.Arg)}
		if element.Arg == nil || element.Arg.GetAStar() != nil {
			values = nil
		} else if list := element.Arg.GetList(); list != nil {
			values = syntax.Texts(list.Items)
		}
		given[element.Defname] = values
	}
	if given["encoding"] == nil {
		given["encoding"] = []string{encoding}
	}
	return copyformat.NewOptions(given)
}

// copyQuery returns the query that COPY TO runs.
func copyQuery(node *pg.CopyStmt) *pg.Node {
	if node.Query != nil {
		return node.Query
	}
	names := node.Attlist
	if names == nil {
		names = []*pg.Node{pg.MakeAStarNode()}
	}
	var columns []*pg.Node
	for _, name := range names {
		columns = append(columns, pg.MakeColumnRefNode([]*pg.Node{name}, syntax.Nowhere))
	}
	return syntax.Query(syntax.Select(columns, []*pg.Node{syntax.From(node.Relation)}))
}

func copyTo(ctx context.Context, s *Context, node *pg.CopyStmt, options *copyformat.Options) (rows int64, err error) {
	tree := copyQuery(node)
	if !returnsRows(tree) {
		return 0, pgerr.New(pgerr.FeatureNotSupported, "COPY query must have a RETURNING clause")
	}
	var returned Result
	defer returned.Close()
	bound, err := queryOrChange(ctx, s, tree, false, &returned)
	// A change must pass its constraints before any of its rows is sent.
	if Modifies(tree) {
		err = s.Constraints.EndStatement(ctx, err)
	}
	if err != nil {
		return 0, err
	}
	planned, err := s.Queries.Plan(ctx, bound)
	if err != nil {
		return 0, err
	}
	columns := query.Columns(s.Context, bound)
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	if err := options.Check(names, false); err != nil {
		return 0, err
	}
	if options.Columnar != "" {
		return copyColumnsTo(ctx, s, planned, columns, export.Formats[options.Columnar])
	}
	out, err := s.Client.CopyOut(options.Binary, len(names))
	if err != nil {
		return 0, err
	}
	writer, err := copyformat.NewWriter(out, options, names)
	if err != nil {
		return 0, err
	}
	encoder := rowformat.NewEncoder(columns, slices.Repeat([]bool{options.Binary}, len(names)), s.Style())
	var row []byte
	err = s.Queries.Run(ctx, planned, func(batch *vector.Batch) error {
		encoder.Load(batch)
		rows += int64(batch.Len)
		for i := range batch.Len {
			row = encoder.AppendRow(row[:0], i)
			if options.Binary && options.Encoding != nil {
				var err error
				if row, err = encoder.Transcode(row, options.Encoding); err != nil {
					return err
				}
			}
			if err := writer.Write(row); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = writer.Finish()
	}
	if err != nil {
		return rows, err
	}
	return rows, out.Close()
}

// copyTargets returns a table's visible columns, and the position among them of each that is listed.
func copyTargets(table catalog.Relation, listed []string) (columns []catalog.Column, targets []int, _ error) {
	columns = catalog.VisibleColumns(table)
	for _, name := range listed {
		i := slices.IndexFunc(columns, func(c catalog.Column) bool { return c.Name == name })
		if i < 0 {
			return nil, nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, table.Name().Relation)
		}
		if slices.Contains(targets, i) {
			return nil, nil, pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, name)
		}
		targets = append(targets, i)
	}
	for i := 0; i < len(columns) && len(listed) == 0; i++ {
		targets = append(targets, i)
	}
	return columns, targets, nil
}

// copyCondition compiles the WHERE of a COPY FROM, over the table's visible columns. It returns nil if there is none.
func copyCondition(
	ctx context.Context,
	s *Context,
	node *pg.CopyStmt,
	table catalog.Table,
	options *copyformat.Options,
) (*eval.Program, error) {
	if node.WhereClause == nil {
		return nil, nil
	}
	if options.Columnar != "" {
		return nil, pgerr.Unsupported("COPY FROM with WHERE in the format %s", options.Columnar)
	}
	condition, columns, err := query.Binder(ctx, s.Context).CopyCondition(node, table)
	if err != nil {
		return nil, err
	}
	return eval.Compile(condition, columns, s.Context), nil
}

func copyFrom(ctx context.Context, s *Context, node *pg.CopyStmt, options *copyformat.Options) (rows int64, err error) {
	relation, err := s.Relation(ctx, node.Relation)
	if err != nil {
		return 0, err
	}
	if _, isTable := relation.(catalog.Table); !isTable {
		return 0, pgerr.New(pgerr.WrongObjectType, `cannot copy to view "%s"`, relation.Name().Relation)
	}
	table, err := writtenTable(ctx, s, node.Relation)
	if err != nil {
		return 0, err
	}
	condition, err := copyCondition(ctx, s, node, table, options)
	if err != nil {
		return 0, err
	}
	columns, targets, err := copyTargets(table, syntax.Texts(node.Attlist))
	if err != nil {
		return 0, err
	}
	if err := s.Rights.Permit(s.Rights.Own(), &plan.Need{Relation: table, Privilege: acl.Insert, Columns: targets}); err != nil {
		return 0, err
	}
	for i, column := range columns {
		if column.BadDefault != nil && !slices.Contains(targets, i) {
			return 0, column.BadDefault
		}
	}
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = columns[target].Name
	}
	if err := options.Check(names, true); err != nil {
		return 0, err
	}
	if options.Columnar != "" {
		return copyColumnsFrom(ctx, s, table, targets, export.Formats[options.Columnar])
	}
	writer, err := s.Tx.Write(ctx, table.Name(), catalog.WriteOptions{Resources: s.Resources()})
	if err != nil {
		return 0, err
	}
	defer writer.Close()
	in, err := s.Client.CopyIn(options.Binary, len(targets))
	if err != nil {
		return 0, err
	}
	s.ReleaseTurn() // The client sets the pace from here.
	load := &copyLoad{
		table:     table.Name().Relation,
		columns:   columns,
		targets:   targets,
		options:   options,
		style:     s.Style(),
		condition: condition,
		defaults:  query.NewDefaults(ctx, s.Context),
		writer:    writer,
	}
	if err := load.run(ctx, copyformat.NewCutter(in, options, names), s.Resources()); err != nil {
		return 0, err
	}
	return load.rows, writer.Finish(ctx)
}
