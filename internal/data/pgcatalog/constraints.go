package pgcatalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A constraint's OID lies just below its table's, so that an OID leads back to the table. A key is also an
// index, with the same OID. The index that a primary key has by default is listed without loading the table.

// maxConstraints is how many of a table's constraints are shown.
const maxConstraints = 256

// constraint is a table's constraint, with a class that gives it an OID. Only a key's class appears in pg_class, as its
// index.
type constraint struct {
	catalog.Constraint
	*class
}

func (r *class) constraints() []constraint {
	if r.index == nil {
		return nil
	}
	r.constraintsOnce.Do(func() {
		table, ok := r.load().(constrained)
		if !ok {
			return
		}
		stored, _ := table.Constraints() // Those that cannot be read fail the table's writes, and show as none.
		r.referrers = len(stored.Referrers)
		for i, c := range stored.Own[:min(len(stored.Own), maxConstraints)] {
			own := r.index
			if c.Name != r.index.name || !c.IsKey() {
				own = &class{oid: r.oid - 1 - uint32(i), namespace: r.namespace, name: c.Name, kind: "i", table: r, load: r.load}
			}
			r.ownConstraints = append(r.ownConstraints, constraint{Constraint: c, class: own})
		}
	})
	return r.ownConstraints
}

func (r *class) keys() []constraint {
	return slices.DeleteFunc(slices.Clone(r.constraints()), func(c constraint) bool { return !c.IsKey() })
}

// countConstraints counts a table's checks, and the foreign keys at either end of which it may be.
func (r *class) countConstraints() (checks, foreignKeys int) {
	for _, c := range r.constraints() {
		switch c.Kind {
		case catalog.Check:
			checks++
		case catalog.ForeignKey:
			foreignKeys++
		}
	}
	return checks, foreignKeys + r.referrers
}

// asConstraint returns the constraint that an index's class stands for. It is nil if the table has no such key.
func (r *class) asConstraint() *constraint {
	for _, c := range r.table.constraints() {
		if c.class == r {
			return &c
		}
	}
	return nil
}

// constraint finds the class of a constraint by its OID.
func (l *listing) constraint(oid uint32) *class {
	for ahead := uint32(1); ahead <= maxConstraints && oid > firstDynamicOID; ahead++ {
		if r := l.byOID[oid+ahead]; r != nil && int(ahead) <= len(r.constraints()) && r.constraints()[ahead-1].oid == oid {
			return r.constraints()[ahead-1].class
		}
	}
	return nil
}

// numbersOf returns the attribute numbers of some of a table's fields.
func (r *class) numbersOf(ids []int) []int {
	columns := r.columns()
	numbers := make([]int, len(ids))
	for i, id := range ids {
		numbers[i] = 1 + slices.IndexFunc(columns, func(c catalog.Column) bool { return c.FieldID == id })
	}
	return numbers
}

func (r *class) columnsOf(ids []int) (chosen []catalog.Column) {
	columns := r.columns()
	for _, number := range r.numbersOf(ids) {
		if number > 0 {
			chosen = append(chosen, columns[number-1])
		}
	}
	return chosen
}

func quotedNames(columns []catalog.Column) (names []string) {
	for _, column := range columns {
		names = append(names, types.QuoteIdentifier(column.Name))
	}
	return names
}

func columnList(columns []catalog.Column) string {
	return "(" + strings.Join(quotedNames(columns), ", ") + ")"
}

// referenced returns the table that a foreign key points to, and its key. Either is nil if it is gone, or
// closed to the user.
func (c *Catalog) referenced(k constraint) (parent *class, key *constraint) {
	parent = k.table
	if id := k.References.Table; id != nil {
		n, _ := c.namespace(id.Schema) // The listing has been made, as k comes from it.
		if n == nil || n.classes[id.Name] == nil {
			return nil, nil
		}
		parent = n.classes[id.Name]
	}
	wanted := slices.Sorted(slices.Values(k.References.Columns))
	for _, candidate := range parent.keys() {
		if slices.Equal(slices.Sorted(slices.Values(candidate.Columns)), wanted) {
			return parent, &candidate
		}
	}
	return parent, nil
}

// eachConstraint has a group for each table, with rows for the constraints that pass a test.
func eachConstraint(known func(*Catalog, *class) Row, shown func(constraint) bool, rows func(*Catalog, constraint) []Row) source {
	return func(c *Catalog) (groups []group, _ error) {
		l, err := c.list()
		for _, r := range l.classes {
			if r.index == nil {
				continue
			}
			groups = append(groups, group{known: known(c, r), mayHave: r.mayHaveConstraint, rows: func() (all []Row) {
				for _, k := range r.constraints() {
					if shown(k) {
						all = append(all, rows(c, k)...)
					}
				}
				return all
			}})
		}
		return groups, err
	}
}

// mayHaveConstraint rules out, without loading a table, the OIDs that none of its constraints can have.
func (r *class) mayHaveConstraint(column string, value any) bool {
	if !slices.Contains([]string{"oid", "attrelid", "indexrelid"}, column) {
		return true
	}
	oid := value.(int64)
	return oid == int64(r.index.oid) || oid < int64(r.oid) && oid >= int64(r.oid)-maxConstraints
}

func isKey(k constraint) bool        { return k.IsKey() }
func isConstraint(k constraint) bool { return !k.IsIndex }
func isForeignKey(k constraint) bool { return k.Kind == catalog.ForeignKey }

// isUnlistedIndex picks the indexes that only loading their table shows. Like composite types, they are
// left out of pg_class and pg_attribute in a database of very many tables.
func isUnlistedIndex(k constraint) bool { return k.IsKey() && k.class != k.table.index }

func inSmallDatabase(all source) source {
	return func(c *Catalog) ([]group, error) {
		if l, err := c.list(); err != nil || l.namespaces[0].plainRecords {
			return nil, err
		}
		return all(c)
	}
}

var indexClasses = inSmallDatabase(eachConstraint(func(_ *Catalog, r *class) Row {
	return Row{"relnamespace": r.namespace.oid, "relkind": "i"}
}, isUnlistedIndex, func(c *Catalog, k constraint) []Row {
	g := classGroup(c, k.class)
	return []Row{g.rows()[0].with(g.known)}
}))

var indexAttributes = inSmallDatabase(
	eachConstraint(func(*Catalog, *class) Row { return Row{} }, isUnlistedIndex, func(_ *Catalog, k constraint) []Row {
		rows := attributeRows(k.class)
		for _, row := range rows {
			row["attrelid"] = k.oid
		}
		return rows
	}),
)

func init() {
	maps.Copy(sources, map[string]source{
		"pg_index": eachConstraint(func(_ *Catalog, r *class) Row { return Row{"indrelid": r.oid} }, isKey, indexRows),
		"pg_constraint": eachConstraint(func(_ *Catalog, r *class) Row {
			return Row{"connamespace": r.namespace.oid, "conrelid": r.oid}
		}, isConstraint, constraintRows),
		"pg_indexes": eachConstraint(func(_ *Catalog, r *class) Row {
			return Row{"schemaname": r.namespace.shown, "tablename": r.name}
		}, isKey, func(_ *Catalog, k constraint) []Row {
			return []Row{{"indexname": k.name, "indexdef": k.indexDefinition(k.table.qualified())}}
		}),
	})
	function.Declare(objectTopic,
		ofClass("pg_get_indexdef(oid) text; pg_get_indexdef(oid, int4, bool) text", "i", func(c *Catalog, r *class, args []any) any {
			k := r.asConstraint()
			names := quotedNames(r.columns())
			switch {
			case k == nil || !k.IsKey():
				return nil
			case len(args) == 1 || args[1] == int64(0) && args[2] == false:
				return k.indexDefinition(r.table.qualified())
			case args[1] == int64(0):
				return k.indexDefinition(c.shortName(r.table))
			case args[1].(int64) > 0 && args[1].(int64) <= int64(len(names)):
				return names[args[1].(int64)-1]
			}
			return ""
		}),
		ofClass("pg_get_constraintdef(oid, bool?) text", "i", func(c *Catalog, r *class, args []any) any {
			if k := r.asConstraint(); k != nil {
				return c.constraintDefinition(*k, len(args) > 1 && args[1] == true)
			}
			return nil
		}),
	)
}

func indexRows(_ *Catalog, k constraint) []Row {
	none := make([]int, len(k.Columns))
	return []Row{
		{
			"indexrelid":          k.oid,
			"indnatts":            len(none),
			"indnkeyatts":         len(none),
			"indkey":              k.table.numbersOf(k.Columns),
			"indisunique":         true,
			"indisprimary":        k.Kind == catalog.PrimaryKey,
			"indnullsnotdistinct": k.NullsNotDistinct,
			"indimmediate":        !k.Deferrable,
			"indisvalid":          true,
			"indisready":          true,
			"indislive":           true,
			"indcollation":        none,
			"indclass":            none,
			"indoption":           none,
		},
	}
}

var (
	constraintTypes = map[catalog.ConstraintKind]string{
		catalog.PrimaryKey: "p",
		catalog.Unique:     "u",
		catalog.Check:      "c",
		catalog.ForeignKey: "f",
	}
	actionTypes = map[catalog.Action]string{
		catalog.NoAction: "a", catalog.Restrict: "r", catalog.Cascade: "c", catalog.SetNull: "n", catalog.SetDefault: "d",
	}
)

func constraintRows(c *Catalog, k constraint) []Row {
	row := Row{
		"oid": k.oid, "conname": k.name, "contype": constraintTypes[k.Kind], "conkey": k.table.numbersOf(k.Columns),
		"condeferrable": k.Deferrable, "condeferred": k.Deferred, "convalidated": !k.NotValid, "conislocal": true,
		"connoinherit": k.Kind != catalog.Check, "conindid": 0, "confrelid": 0, "confupdtype": " ", "confdeltype": " ", "confmatchtype": " ",
	}
	switch k.Kind {
	case catalog.Check:
		row["conbin"] = "(" + k.Condition + ")"
	case catalog.ForeignKey:
		row["confupdtype"] = actionTypes[k.References.OnUpdate]
		row["confdeltype"] = actionTypes[k.References.OnDelete]
		row["confmatchtype"] = "s"
		if parent, key := c.referenced(k); key != nil {
			row["confrelid"] = parent.oid
			row["confkey"] = parent.numbersOf(k.References.Columns)
			row["conindid"] = key.oid
		}
	default:
		row["conindid"] = k.oid
	}
	return []Row{row}
}

func (k constraint) nullsClause() string {
	if k.NullsNotDistinct {
		return " NULLS NOT DISTINCT"
	}
	return ""
}

func (k constraint) indexDefinition(table string) string {
	return fmt.Sprintf(
		"CREATE UNIQUE INDEX %s ON %s USING btree %s%s",
		types.QuoteIdentifier(k.name),
		table,
		columnList(k.columns()),
		k.nullsClause(),
	)
}

func (c *Catalog) constraintDefinition(k constraint, pretty bool) string {
	text := string(k.Kind) + k.nullsClause() + " " + columnList(k.columns())
	switch {
	case k.Kind == catalog.Check && pretty:
		text = "CHECK (" + k.Condition + ")"
	case k.Kind == catalog.Check:
		text = "CHECK ((" + k.Condition + "))"
	case k.Kind == catalog.ForeignKey:
		text += " REFERENCES " + c.referenceText(k)
	}
	if k.Deferrable {
		text += " DEFERRABLE"
	}
	if k.Deferred {
		text += " INITIALLY DEFERRED"
	}
	if k.NotValid {
		text += " NOT VALID"
	}
	return text
}

func (c *Catalog) referenceText(k constraint) (text string) {
	reference := k.References
	if parent, _ := c.referenced(k); parent != nil {
		text = c.shortName(parent) + columnList(parent.columnsOf(reference.Columns))
	} else {
		text = types.QuoteIdentifier(reference.Table.Schema) + "." + types.QuoteIdentifier(reference.Table.Name)
	}
	if reference.OnUpdate != catalog.NoAction {
		text += " ON UPDATE " + string(reference.OnUpdate)
	}
	if reference.OnDelete != catalog.NoAction {
		text += " ON DELETE " + string(reference.OnDelete)
	}
	return text
}
