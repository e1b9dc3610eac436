package constraint

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/internal/request/views"
	"github.com/pggateway/pggateway/sqlparse"
)

// OfColumn returns a column's keys, checks and references in the form of a table's.
func OfColumn(column *pg.ColumnDef) (list []*pg.Constraint) {
	name := []*pg.Node{pg.MakeStrNode(column.Colname)}
	for _, item := range column.Constraints {
		c := proto.CloneOf(item.GetConstraint())
		switch c.Contype {
		case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL, pg.ConstrType_CONSTR_DEFAULT, pg.ConstrType_CONSTR_IDENTITY,
			pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
			continue
		case pg.ConstrType_CONSTR_ATTR_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_DEFERRED:
			if len(list) > 0 {
				last := list[len(list)-1]
				last.Deferrable = true
				last.Initdeferred = last.Initdeferred || c.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRED
			}
			continue
		case pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE:
			c.Keys = name
		case pg.ConstrType_CONSTR_FOREIGN:
			c.FkAttrs = name
		}
		list = append(list, c)
	}
	return list
}

// OfTable returns those of a CREATE TABLE. Foreign keys come last, as one may point to a key among the others.
func OfTable(elements []*pg.Node) (list []*pg.Constraint) {
	for _, element := range elements {
		if column := element.GetColumnDef(); column != nil {
			list = append(list, OfColumn(column)...)
		} else if c := element.GetConstraint(); c != nil {
			list = append(list, c)
		}
	}
	rank := map[pg.ConstrType]int{pg.ConstrType_CONSTR_PRIMARY: -1, pg.ConstrType_CONSTR_FOREIGN: 1}
	slices.SortStableFunc(list, func(a, b *pg.Constraint) int { return rank[a.Contype] - rank[b.Contype] })
	return list
}

// RequireKeyColumns makes the columns of a new table's primary key NOT NULL.
func RequireKeyColumns(columns []catalog.Column, constraints []*pg.Constraint) {
	for _, c := range constraints {
		for i := range columns {
			if c.Contype == pg.ConstrType_CONSTR_PRIMARY && slices.Contains(syntax.Texts(c.Keys), columns[i].Name) {
				columns[i].NotNull = true
			}
		}
	}
}

// constrainedTable finds a table whose constraints a statement changes.
func (s *Enforcer) constrainedTable(ctx context.Context, name catalog.Name) (catalog.Constrained, catalog.Constraints, error) {
	table, constraints, err := s.Of(ctx, name)
	if table == nil && err == nil {
		err = pgerr.New(pgerr.WrongObjectType, `"%s" is not a table`, name.Relation)
	}
	return table, constraints, err
}

// Add checks a table's rows against a new constraint, and stores it. setNotNull is called for each column of
// a primary key that allows NULL.
func (s *Enforcer) Add(
	ctx context.Context,
	name catalog.Name,
	node *pg.Constraint,
	isIndex bool,
	setNotNull func(catalog.Column) error,
) error {
	table, constraints, err := s.constrainedTable(ctx, name)
	if err != nil {
		return err
	}
	c := catalog.Constraint{
		Name:             node.Conname,
		IsIndex:          isIndex,
		NullsNotDistinct: node.NullsNotDistinct,
		Deferrable:       node.Deferrable || node.Initdeferred,
		Deferred:         node.Initdeferred,
		NotValid:         node.SkipValidation,
	}
	switch node.Contype {
	case pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE:
		err = defineKey(&c, table, constraints, node)
	case pg.ConstrType_CONSTR_CHECK:
		err = s.defineCheck(ctx, &c, table, node)
	case pg.ConstrType_CONSTR_FOREIGN:
		err = s.defineForeignKey(ctx, &c, table, node)
	case pg.ConstrType_CONSTR_EXCLUSION:
		err = pgerr.Unsupported("the EXCLUDE constraint").At(node.Location)
	default:
		err = pgerr.Unsupported("the %s constraint", strings.TrimPrefix(node.Contype.String(), "CONSTR_")).At(node.Location)
	}
	if err != nil {
		return err
	}
	if c.Name == "" {
		c.Name = freeConstraintName(table, constraints, &c)
	} else if constraints.Find(c.Name) >= 0 {
		return errConstraintExists(table, &c)
	}
	for _, id := range c.Columns {
		column := table.Columns()[catalog.ColumnByID(table, id)]
		if c.Kind != catalog.PrimaryKey || column.NotNull {
			continue
		}
		if err := setNotNull(column); err != nil {
			return err
		}
	}
	// Storing comes before checking, as it finds out whether the user may change the table.
	err = s.editConstraints(ctx, s.Tx, name, func(constraints *catalog.Constraints) { constraints.Own = append(constraints.Own, c) })
	if err != nil || c.NotValid {
		return err
	}
	return s.verify(ctx, table, &c, suspicion{existing: true})
}

func errConstraintExists(table catalog.Table, c *catalog.Constraint) error {
	if c.IsKey() {
		return pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists`, c.Name)
	}
	return pgerr.New(pgerr.DuplicateObject, `constraint "%s" for relation "%s" already exists`, c.Name, table.Name().Relation)
}

// freeConstraintName returns the name that PostgreSQL would give a constraint.
func freeConstraintName(table catalog.Table, constraints catalog.Constraints, c *catalog.Constraint) string {
	columns := keyOf(table, c.Columns).names
	labels := map[catalog.ConstraintKind]string{
		catalog.PrimaryKey: "pkey", catalog.Unique: "key", catalog.Check: "check", catalog.ForeignKey: "fkey",
	}
	label := labels[c.Kind]
	if c.IsIndex {
		label = "idx"
	}
	if c.Kind == catalog.PrimaryKey || c.Kind == catalog.Check && len(columns) > 1 {
		columns = nil
	}
	name := catalog.ConstraintName(table.Name().Relation, columns, label)
	for n := 1; constraints.Find(name) >= 0; n++ {
		name = catalog.ConstraintName(table.Name().Relation, columns, label+strconv.Itoa(n))
	}
	return name
}

// fieldIDs finds the columns that a constraint lists. where ends the message for one that does not exist.
func fieldIDs(table catalog.Table, names []*pg.Node, where string) (ids []int, _ error) {
	for _, name := range syntax.Texts(names) {
		column, err := catalog.FindColumn(table, name)
		if pgerr.Is(err, pgerr.UndefinedColumn) {
			return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" %s does not exist`, name, where)
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, column.FieldID)
	}
	return ids, nil
}

func defineKey(c *catalog.Constraint, table catalog.Table, existing catalog.Constraints, node *pg.Constraint) (err error) {
	c.Kind = catalog.Unique
	if node.Contype == pg.ConstrType_CONSTR_PRIMARY {
		c.Kind = catalog.PrimaryKey
	}
	if node.Indexname != "" {
		return pgerr.Unsupported("a constraint USING INDEX").At(node.Location)
	}
	if c.Kind == catalog.PrimaryKey && existing.PrimaryKey() != nil {
		return pgerr.New(pgerr.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, table.Name().Relation)
	}
	if c.Columns, err = fieldIDs(table, node.Keys, "named in key"); err != nil {
		return err
	}
	for i, id := range c.Columns {
		column := table.Columns()[catalog.ColumnByID(table, id)]
		if !c.IsIndex && slices.Contains(c.Columns[:i], id) {
			return pgerr.New(pgerr.DuplicateColumn, `column "%s" appears twice in %s constraint`, column.Name, strings.ToLower(string(c.Kind)))
		}
		if column.Type.Kind == types.KindJSON {
			return pgerr.New(pgerr.UndefinedObject, `data type json has no default operator class for access method "btree"`)
		}
	}
	return nil
}

// defineCheck stores a condition as a view's query is stored, so that no setting changes its constants.
func (s *Enforcer) defineCheck(ctx context.Context, c *catalog.Constraint, table catalog.Table, node *pg.Constraint) error {
	c.Kind = catalog.Check
	hasSubquery := false
	syntax.EachNode(node.RawExpr, func(n proto.Message) {
		_, isSubquery := n.(*pg.SubLink)
		hasSubquery = hasSubquery || isSubquery
	})
	if hasSubquery {
		return pgerr.New(pgerr.FeatureNotSupported, "cannot use subquery in check constraint")
	}
	from := syntax.From(syntax.Relation(table.Name()))
	q, err := views.Resolve(query.StoredBinder(ctx, s.Context), syntax.Select(nil, []*pg.Node{from}, node.RawExpr))
	if err != nil {
		// The condition was bound as that of a WHERE.
		failure := *pgerr.From(err)
		failure.Message = strings.NewReplacer("of WHERE", "of CHECK", "in WHERE", "in check constraints").Replace(failure.Message)
		return &failure
	}
	tree, err := q.Fixed(s.Context, table.Name().Database, table.Name().Schema)
	if err != nil {
		return err
	}
	for _, column := range q.Sources[0].Columns {
		if column.Position == 0 {
			return pgerr.New(pgerr.InvalidColumnReference, `system column "%s" reference in check constraint is invalid`, column.Name)
		}
		c.Columns = append(c.Columns, table.Columns()[column.Position-1].FieldID)
		c.Names = append(c.Names, column.Name)
	}
	// The table may be renamed, so no column keeps its name in front.
	syntax.EachNode(tree.WhereClause, func(n proto.Message) {
		if reference, ok := n.(*pg.ColumnRef); ok {
			reference.Fields = reference.Fields[len(reference.Fields)-1:]
			if !slices.ContainsFunc(c.Names, func(name string) bool { return types.CutName(name) == syntax.ConstantText(reference.Fields[0]) }) {
				err = pgerr.Unsupported("a reference to the whole row in a check constraint").At(reference.Location)
			}
		}
	})
	if err != nil {
		return err
	}
	c.Condition, err = sqlparse.DeparseExpression(tree.WhereClause)
	return err
}

var referentialActions = map[string]catalog.Action{
	"a": catalog.NoAction, "r": catalog.Restrict, "c": catalog.Cascade, "n": catalog.SetNull, "d": catalog.SetDefault,
}

// defineForeignKey also lists the table among the referenced one's Referrers.
func (s *Enforcer) defineForeignKey(ctx context.Context, c *catalog.Constraint, table catalog.Constrained, node *pg.Constraint) error {
	const where = "referenced in foreign key constraint"
	c.Kind = catalog.ForeignKey
	if node.FkMatchtype == "f" && len(node.FkAttrs) > 1 || node.FkDelSetCols != nil {
		return pgerr.Unsupported("a foreign key with MATCH FULL, or with a list of columns after ON DELETE SET,").At(node.Location)
	}
	relation, err := s.Relation(ctx, node.Pktable)
	if err != nil {
		return err
	}
	if _, canHaveKeys := relation.(catalog.Constrained); !canHaveKeys || reflection.Is(relation) {
		return pgerr.New(pgerr.WrongObjectType, `referenced relation "%s" is not a table`, relation.Name().Relation)
	}
	parent, keys, err := s.constrainedTable(ctx, relation.Name())
	if err != nil {
		return err
	}
	if isTemporary := table.Name().Schema == catalog.TemporarySchema; isTemporary != (parent.Name().Schema == catalog.TemporarySchema) {
		kind := map[bool]string{true: "temporary", false: "permanent"}[isTemporary]
		return pgerr.New(pgerr.InvalidTableDefinition, "constraints on %s tables may reference only %s tables", kind, kind)
	}
	c.References = &catalog.Reference{OnDelete: referentialActions[node.FkDelAction], OnUpdate: referentialActions[node.FkUpdAction]}
	if c.Columns, err = fieldIDs(table, node.FkAttrs, where); err != nil {
		return err
	}
	if c.References.Columns, err = fieldIDs(parent, node.PkAttrs, where); err != nil {
		return err
	}
	if err := chooseReferencedKey(c, parent, keys); err != nil {
		return err
	}
	if err := s.checkReferences(parent, c.References.Columns); err != nil {
		return err
	}
	if err := s.checkComparable(c, table, parent); err != nil || catalog.SameRelation(table, parent) {
		return err
	}
	c.References.Table = new(idOf(parent))
	return s.editConstraints(ctx, s.System, parent.Name(), func(theirs *catalog.Constraints) {
		// An entry under the same name is of a table that has been dropped since.
		theirs.Referrers = slices.DeleteFunc(theirs.Referrers, func(id catalog.TableID) bool { return id.Relation() == idOf(table).Relation() })
		theirs.Referrers = append(theirs.Referrers, idOf(table))
	})
}

// chooseReferencedKey checks that a foreign key points to a key, and takes the primary key if it names none.
func chooseReferencedKey(c *catalog.Constraint, parent catalog.Table, keys catalog.Constraints) error {
	reference := c.References
	name := parent.Name().Relation
	if reference.Columns == nil {
		if keys.PrimaryKey() == nil {
			return pgerr.New(pgerr.UndefinedObject, `there is no primary key for referenced table "%s"`, name)
		}
		reference.Columns = keys.PrimaryKey().Columns
	}
	i := slices.IndexFunc(keys.Own, func(key catalog.Constraint) bool { return key.IsKey() && sameSet(key.Columns, reference.Columns) })
	switch {
	case i < 0:
		return pgerr.New(pgerr.InvalidForeignKey, `there is no unique constraint matching given keys for referenced table "%s"`, name)
	case keys.Own[i].Deferrable:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `cannot use a deferrable unique constraint for referenced table "%s"`, name)
	case len(reference.Columns) != len(c.Columns):
		return pgerr.New(pgerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
	}
	return nil
}

func sameSet(a, b []int) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func (s *Enforcer) checkComparable(c *catalog.Constraint, child, parent catalog.Table) error {
	for i, id := range c.Columns {
		own := child.Columns()[catalog.ColumnByID(child, id)]
		other := parent.Columns()[catalog.ColumnByID(parent, c.References.Columns[i])]
		if own.Nanos != nil || other.Nanos != nil {
			return pgerr.Unsupported("a foreign key on a column of nanoseconds")
		}
		tables := givenTables{"child": child, "parent": parent}
		equal := syntax.Equalities(syntax.Columns("child", []string{own.Name}), syntax.Columns("parent", []string{other.Name}))
		if _, err := s.binderOver(tables).Query(syntax.Select(equal, []*pg.Node{syntax.Table("child"), syntax.Table("parent")})); err != nil {
			return pgerr.New(pgerr.DatatypeMismatch, `foreign key constraint "%s" cannot be implemented`,
				cmp.Or(c.Name, freeConstraintName(child, catalog.Constraints{}, c))).
				WithDetail(`Key columns "%s" and "%s" are of incompatible types: %s and %s.`, own.Name, other.Name, own.Type, other.Type)
		}
	}
	return nil
}

// Copy is INCLUDING CONSTRAINTS, which copies the checks, and INCLUDING INDEXES, which copies the keys.
func (s *Enforcer) Copy(ctx context.Context, name catalog.Name, like *pg.TableLikeClause) error {
	const likeConstraints, likeIndexes = 1 << 2, 1 << 6
	relation, err := s.Relation(ctx, like.Relation)
	if err != nil {
		return err
	}
	model, theirs, err := s.Of(ctx, relation.Name())
	if err != nil {
		return err
	}
	for _, c := range theirs.Own {
		if wanted := c.Kind == catalog.Check && like.Options&likeConstraints != 0 || c.IsKey() && like.Options&likeIndexes != 0; !wanted {
			continue
		}
		table, own, err := s.Of(ctx, name)
		if err != nil {
			return err
		}
		names := keyOf(model, c.Columns).names
		c.Columns = nil
		c.NotValid = false
		for _, column := range names {
			i := slices.IndexFunc(table.Columns(), func(c catalog.Column) bool { return c.Name == column })
			c.Columns = append(c.Columns, table.Columns()[i].FieldID)
		}
		if c.IsKey() {
			c.Name = freeConstraintName(table, own, &c)
		}
		if err := s.editConstraints(ctx, s.Tx, name, func(own *catalog.Constraints) { own.Own = append(own.Own, c) }); err != nil {
			return err
		}
	}
	return nil
}
