package command

import (
	"context"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

func verbOf(isGrant bool) string {
	if isGrant {
		return "GRANT"
	}
	return "REVOKE"
}

// granting is a GRANT or a REVOKE of privileges, apart from its objects.
type granting struct {
	s        *Context
	node     *pg.GrantStmt
	kind     acl.Kind
	grantees []string
	// privileges are those on the objects themselves, and onColumns those on the columns that are listed.
	privileges acl.Privileges
	onColumns  map[string]acl.Privileges
}

var grantedKinds = map[pg.ObjectType]acl.Kind{
	pg.ObjectType_OBJECT_TABLE:    acl.Table,
	pg.ObjectType_OBJECT_SEQUENCE: acl.Sequence,
	pg.ObjectType_OBJECT_SCHEMA:   acl.Schema,
	pg.ObjectType_OBJECT_DATABASE: acl.Database,
}

func readGranting(s *Context, node *pg.GrantStmt) (*granting, error) {
	g := &granting{s: s, node: node, kind: grantedKinds[node.Objtype], onColumns: map[string]acl.Privileges{}}
	if g.kind == "" {
		return nil, pgerr.Unsupported("%s ON %s", verbOf(node.IsGrant), strings.ToUpper(kindName(node.Objtype))).
			WithHint("Whoever may use a schema may call its functions, which run with the caller's rights.")
	}
	if node.Grantor != nil {
		if grantor, err := roleOf(s, node.Grantor); err != nil {
			return nil, err
		} else if grantor != s.User {
			return nil, pgerr.New(pgerr.FeatureNotSupported, "grantor must be current user")
		}
	}
	for _, item := range node.Grantees {
		grantee := acl.Public
		if spec := item.GetRoleSpec(); spec.Roletype != pg.RoleSpecType_ROLESPEC_PUBLIC {
			var err error
			if grantee, err = roleOf(s, spec); err != nil {
				return nil, err
			}
		}
		g.grantees = append(g.grantees, grantee)
	}
	return g, g.readPrivileges()
}

func (g *granting) readPrivileges() error {
	if g.node.Privileges == nil {
		g.privileges = g.kind.All()
	}
	for _, item := range g.node.Privileges {
		written := item.GetAccessPriv()
		privilege, kind := acl.Named(written.PrivName), g.kind
		if written.Cols != nil {
			kind = acl.Column
		}
		switch {
		case written.Cols != nil && g.kind != acl.Table:
			return pgerr.New(pgerr.InvalidGrantOperation, "column privileges are only valid for relations")
		case written.PrivName == "":
			privilege = kind.All()
		case privilege == 0 && written.PrivName != "execute":
			return pgerr.New(pgerr.SyntaxError, `unrecognized privilege type "%s"`, written.PrivName)
		case kind == acl.Table && privilege == acl.Usage && g.node.Targtype == pg.GrantTargetType_ACL_TARGET_OBJECT: // It may be a sequence.
		case kind.All()&privilege == 0:
			return errPrivilegeType(strings.ToUpper(written.PrivName), kind)
		}
		if written.Cols == nil {
			g.privileges |= privilege
		}
		for _, column := range syntax.Texts(written.Cols) {
			g.onColumns[column] |= privilege
		}
	}
	return nil
}

func errPrivilegeType(privilege string, kind acl.Kind) error {
	return pgerr.New(pgerr.InvalidGrantOperation, "invalid privilege type %s for %s", privilege, kind)
}

func grant(ctx context.Context, s *Context, node *pg.GrantStmt) (string, error) {
	g, err := readGranting(s, node)
	if err != nil {
		return "", err
	}
	if g.kind == acl.Database && !node.IsGrant && slices.Contains(g.grantees, acl.Public) && g.privileges != acl.Create {
		return "", pgerr.Unsupported("revoking CONNECT or TEMPORARY from PUBLIC")
	}
	for _, item := range node.Objects {
		objects, err := g.objectsOf(ctx, item)
		if err != nil {
			return "", err
		}
		for _, o := range objects {
			if err := g.apply(ctx, o); err != nil {
				return "", err
			}
		}
	}
	return "", nil
}

// existingSchema returns one that a statement names.
func existingSchema(ctx context.Context, s *Context, name string) (acl.Object, error) {
	exists, err := s.Tx.HasSchema(ctx, name)
	if err == nil && !exists && !catalog.IsSystemSchema(name) {
		err = pgerr.New(pgerr.InvalidSchemaName, `schema "%s" does not exist`, name)
	}
	return acl.OfSchema(name), err
}

func (g *granting) objectsOf(ctx context.Context, item *pg.Node) ([]acl.Object, error) {
	s := g.s
	name := syntax.ConstantText(item)
	switch {
	case g.node.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA:
		return g.allIn(ctx, name)
	case g.kind == acl.Schema:
		o, err := existingSchema(ctx, s, name)
		return []acl.Object{o}, err
	case g.kind == acl.Database && !slices.Contains(s.Server.Databases, name) && name != s.Database:
		return nil, pgerr.New(pgerr.InvalidCatalogName, `database "%s" does not exist`, name)
	case g.kind == acl.Database && name != s.Server.Database && name != s.Database:
		return nil, pgerr.Unsupported("%s on another database than the connection's", verbOf(g.node.IsGrant))
	case g.kind == acl.Database:
		return []acl.Object{{Kind: acl.Database}}, nil
	}
	relation, err := s.Relation(ctx, item.GetRangeVar())
	if pgerr.Is(err, pgerr.UndefinedTable) {
		if table, column, _ := ownerOfSequence(ctx, s, item.GetRangeVar()); table != nil { // Else the first error stands.
			return []acl.Object{acl.OfRelation(table).Part(acl.Sequence, column)}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if g.kind == acl.Sequence && kindOf(relation) != pg.ObjectType_OBJECT_SEQUENCE {
		return nil, checkKind(relation, pg.ObjectType_OBJECT_SEQUENCE)
	}
	return []acl.Object{acl.OfRelation(relation)}, nil
}

// allIn returns all the tables, or all the sequences, in a schema.
func (g *granting) allIn(ctx context.Context, schema string) (objects []acl.Object, _ error) {
	if _, err := existingSchema(ctx, g.s, schema); err != nil {
		return nil, err
	}
	relations, err := relationsIn(ctx, g.s, schema)
	for _, relation := range relations {
		objects = append(objects, acl.OfRelation(relation).WithParts()...)
	}
	return slices.DeleteFunc(objects, func(o acl.Object) bool { return o.Kind != g.kind }), err
}

// apply changes the grants on one object and its columns.
func (g *granting) apply(ctx context.Context, o acl.Object) (err error) {
	s := g.s
	if o.Relation != nil {
		// The statement may have changed the relation since it was found, for the sequence of another of its columns.
		if o.Relation, err = s.Tx.Lookup(ctx, o.Relation.Name()); err != nil {
			return err
		}
	}
	if err := s.Rights.CheckWritable(o.Schema); err != nil {
		return err
	}
	before := s.Rights.Editable(o)
	if owner := before.Owner; g.node.IsGrant && owner != acl.Server && slices.Contains(g.grantees, owner) && !s.Rights.Of(owner).Owns(o) {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `role "%s" created %s by a right that it no longer has`, owner, s.Rights.Describe(o)).
			WithHint("Give it another owner first, with OWNER TO.")
	}
	record := before
	wanted := g.privileges & o.Kind.All()
	if g.node.Privileges == nil {
		wanted = o.Kind.All()
	}
	if o.Kind == acl.Table && g.privileges.Has(acl.Usage) {
		return errPrivilegeType(acl.Usage.String(), o.Kind)
	}
	if wanted != 0 {
		if record, err = g.change(record, o, wanted); err != nil {
			return err
		}
	}
	onColumns, err := g.wantedOnColumns(o)
	if err != nil {
		return err
	}
	for _, part := range o.WithParts() {
		if wanted := onColumns[part.Key()]; wanted != 0 {
			if record, err = g.change(record, part, wanted); err != nil {
				return err
			}
		}
	}
	if maps.EqualFunc(record.Lists, before.Lists, slices.Equal) {
		return s.Rights.Failure()
	}
	return s.Rights.Store(o, record)
}

// wantedOnColumns returns the privileges by each column's key. What is revoked on a table is revoked on all its columns too.
func (g *granting) wantedOnColumns(o acl.Object) (map[string]acl.Privileges, error) {
	wanted := map[string]acl.Privileges{}
	if o.Kind != acl.Table {
		return wanted, nil
	}
	for name, privileges := range g.onColumns {
		column, err := catalog.FindColumn(o.Relation, name)
		if err != nil {
			return nil, err
		}
		wanted[o.Part(acl.Column, column).Key()] = privileges
	}
	for _, part := range o.WithParts() {
		if part.Kind == acl.Column && !g.node.IsGrant {
			wanted[part.Key()] |= g.privileges & acl.Column.All()
		}
	}
	return wanted, nil
}

// change grants or revokes as many of the wanted privileges as the statement's role may, and warns of the rest.
func (g *granting) change(record acl.Record, o acl.Object, wanted acl.Privileges) (acl.Record, error) {
	rights := g.s.Rights
	own := rights.Own()
	editor := acl.Editor{Owner: record.Owner, Inherited: func(role string) []string { return rights.Of(role).Roles() }}
	list := record.ListOf(o)
	grantor, available := record.Owner, wanted
	if !own.Owns(o) {
		held := list
		if o.Kind == acl.Column {
			held = slices.Concat(rights.Editable(o).ListOf(acl.OfRelation(o.Relation)), list)
		}
		grantor, available = editor.Grantor(held, own.RolesOn(o, rights.RecordOf(o)), wanted)
	}
	if available == 0 && !own.HasAny(o, o.Kind.All()) {
		return record, rights.Denied(o)
	}
	if available == 0 || available != wanted && wanted != o.Kind.All() {
		g.warn(o, available)
	}
	list, err := g.applyTo(list, editor, grantor, available)
	if o.Kind == acl.Column && len(list) == 0 {
		list = nil
	}
	if available == 0 {
		return record, err
	}
	return record.With(o.Key(), list), err
}

func (g *granting) warn(o acl.Object, available acl.Privileges) {
	code, outcome := pgerr.PrivilegeNotRevoked, "could be revoked"
	if g.node.IsGrant {
		code, outcome = pgerr.PrivilegeNotGranted, "were granted"
	}
	amount := "not all"
	if available == 0 {
		amount = "no"
	}
	what := g.s.Rights.Describe(o)
	if o.Kind != acl.Column {
		what = `"` + g.s.Rights.NameOf(o) + `"`
	}
	g.s.Connection.Tell("WARNING", pgerr.New(code, "%s privileges %s for %s", amount, outcome, what))
}

// applyTo grants some privileges to each grantee, or revokes them.
func (g *granting) applyTo(list acl.List, editor acl.Editor, grantor string, privileges acl.Privileges) (_ acl.List, err error) {
	for _, grantee := range g.grantees {
		change := acl.Grant{Grantee: grantee, Grantor: grantor, Privileges: privileges}
		if g.node.GrantOption {
			change.Options = privileges
		}
		switch {
		case g.node.IsGrant && g.node.GrantOption && grantee == acl.Public:
			err = pgerr.New(pgerr.InvalidGrantOperation, "grant options can only be granted to roles")
		case g.node.IsGrant:
			list, err = editor.Grant(list, change)
		default:
			change.Privileges &^= change.Options
			list, err = editor.Revoke(list, change, g.node.Behavior == pg.DropBehavior_DROP_CASCADE)
		}
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

// dropGrantsOn comes before a column is dropped. The table's earlier versions keep the column, where nothing could revoke them.
func dropGrantsOn(s *Context, table catalog.Relation, column catalog.Column) error {
	o := acl.OfRelation(table)
	record := s.Rights.RecordOf(o)
	without := record.With(o.Part(acl.Column, column).Key(), nil).With(o.Part(acl.Sequence, column).Key(), nil)
	if len(without.Lists) == len(record.Lists) {
		return nil
	}
	return s.Rights.Store(o, without)
}
