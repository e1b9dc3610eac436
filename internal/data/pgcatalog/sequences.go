package pgcatalog

import (
	"maps"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

func init() {
	function.Declare("Sequences",
		ofSequence("nextval(regclass) int8", func(env catalog.Sequences, q *catalog.Sequence, _ []any) (int64, error) {
			var number [1]int64
			err := env.NextValues(q, number[:])
			return number[0], err
		}),
		ofSequence("setval(regclass, int8, bool?) int8", func(env catalog.Sequences, q *catalog.Sequence, args []any) (int64, error) {
			return args[1].(int64), env.SetValue(q, args[1].(int64), len(args) < 3 || args[2].(bool))
		}),
		ofSequence("currval(regclass) int8; lastval() int8", func(env catalog.Sequences, q *catalog.Sequence, _ []any) (int64, error) {
			return env.LastValue(q)
		}),
		def("pg_get_serial_sequence(text, text) text", serialSequence),
	)
	maps.Copy(sources, map[string]source{
		"pg_sequence": eachSequence(func(_ *Catalog, r *class, q *catalog.Sequence) Row {
			return Row{
				"seqrelid": r.oid, "seqtypid": q.Type[0], "seqstart": q.Start, "seqincrement": q.Increment, "seqmax": q.Max, "seqmin": q.Min,
				"seqcache": 1, "seqcycle": q.Cycle,
			}
		}),
		"pg_sequences": eachSequence(func(c *Catalog, r *class, q *catalog.Sequence) Row {
			row := Row{
				"schemaname": r.namespace.shown, "sequencename": r.name, "sequenceowner": c.ownerOf(r), "data_type": q.Type[0], "start_value": q.Start,
				"min_value": q.Min, "max_value": q.Max, "increment_by": q.Increment, "cycle": q.Cycle, "cache_size": 1,
			}
			if q.IsCalled && c.own().HasAny(r.object(), acl.Select|acl.Usage) {
				row["last_value"] = q.Last
			}
			return row
		}),
		"sequences": eachSequence(func(c *Catalog, r *class, q *catalog.Sequence) Row {
			if r.owner != nil && r.owner.columns()[r.column].Identity() != "" {
				return nil
			}
			t, _ := q.Type.Type() // It is an integer.
			return Row{
				"sequence_catalog": c.Identity().Database, "sequence_schema": r.namespace.shown, "sequence_name": r.name, "data_type": t.String(),
				"numeric_precision": 8 * t.Size(), "numeric_precision_radix": 2, "numeric_scale": 0, "start_value": decimal(q.Start),
				"minimum_value": decimal(q.Min), "maximum_value": decimal(q.Max), "increment": decimal(q.Increment), "cycle_option": yesOrNo(q.Cycle),
			}
		}),
	})
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// ofSequence defines functions whose first argument, if they have one, is a sequence.
func ofSequence(signatures string, f func(catalog.Sequences, *catalog.Sequence, []any) (int64, error)) []*function.Function {
	return function.Def(signatures, function.Volatile, function.Rowwise(func(call *function.Call, args []any) (any, error) {
		env, isConnection := call.Env.(interface {
			Env
			catalog.Sequences
		})
		if !isConnection {
			return nil, pgerr.Unsupported("a sequence outside a connection")
		}
		if len(args) == 0 {
			return f(env, nil, args)
		}
		r, err := env.SystemCatalog().class(args[0])
		switch {
		case err != nil:
			return nil, err
		case r == nil:
			return nil, pgerr.New(pgerr.UndefinedTable, "relation with OID %d does not exist", args[0])
		case r.sequence == nil:
			return nil, pgerr.New(pgerr.WrongObjectType, `"%s" is not a sequence`, r.name)
		}
		return f(env, r.sequence, args)
	}))
}

func serialSequence(c *Catalog, args []any) (any, error) {
	if names, _ := types.SplitIdentifiers(args[0].(string), '.'); len(names) == 2 {
		if n, err := c.namespace(names[0]); n == nil && err == nil && c.own().MayUse(names[0]) {
			return nil, errNoSchema(names[0])
		}
	}
	oid, err := c.ObjectOID(types.KindRegClass, args[0].(string))
	if err != nil {
		return nil, err
	}
	table, err := c.class(int64(oid))
	if table == nil {
		return nil, err
	}
	for _, r := range c.listing.sequencesOf(table) {
		if table.columns()[r.column].Name == args[1] {
			return r.qualified(), nil
		}
	}
	if relation := table.load(); relation != nil {
		_, err = catalog.FindColumn(relation, args[1].(string))
	}
	return nil, err
}

// sequencesOf returns those of a table's columns, which are known only once it has been loaded.
func (l *listing) sequencesOf(table *class) []*class {
	table.sequencesOnce.Do(func() {
		if table.kind != "r" || table.oid < firstDynamicOID {
			return
		}
		for i, column := range table.columns() {
			if q := column.OwnSequence(); q != nil {
				view := catalog.ViewOfSequence(catalog.View{}, q)
				r := &class{oid: ObjectOID("sequence", table.namespace.name, table.name, column.Name), namespace: table.namespace, name: q.Name}
				r.kind = "S"
				r.sequence = q
				r.owner = table
				r.column = i
				r.load = func() catalog.Relation { return view }
				table.sequences = append(table.sequences, r)
				l.sequences.Store(r.oid, r)
			}
		}
	})
	return table.sequences
}

// sequenceNamed finds a column's sequence in a schema. It loads only the tables that its name could follow from.
func (l *listing) sequenceNamed(n *namespace, name string) *class {
	for _, table := range l.classes {
		if table.namespace != n || !strings.HasPrefix(name, types.CutName(table.name+"_")) {
			continue
		}
		for _, r := range l.sequencesOf(table) {
			if r.name == name {
				return r
			}
		}
	}
	return nil
}

// eachOwnedSequence has some rows for the sequence of each serial or identity column.
func eachOwnedSequence(known func(table *class) Row, rows func(*Catalog, *class) []Row) source {
	return eachStoredQuery("r", func(c *Catalog, table *class) group {
		return group{known: known(table), rows: func() (all []Row) {
			for _, r := range c.listing.sequencesOf(table) {
				all = append(all, rows(c, r)...)
			}
			return all
		}}
	})
}

// eachSequence has at most one row for each sequence of either kind.
func eachSequence(describe func(*Catalog, *class, *catalog.Sequence) Row) source {
	rows := func(c *Catalog, r *class) []Row {
		if row := describe(c, r, r.sequence); row != nil {
			return []Row{row}
		}
		return nil
	}
	return union(
		eachClass("S", func(c *Catalog, r *class) group { return group{rows: func() []Row { return rows(c, r) }} }),
		eachOwnedSequence(func(*class) Row { return nil }, rows),
	)
}

// sequenceClasses has the rows of pg_class for columns' sequences.
var sequenceClasses = inSmallDatabase(eachOwnedSequence(func(table *class) Row {
	return Row{"relnamespace": table.namespace.oid, "relkind": "S"}
}, func(c *Catalog, r *class) []Row {
	described := classGroup(c, r)
	return []Row{described.known.with(described.rows()[0])}
}))

// sequenceDependencies ties each column's sequence to the column.
var sequenceDependencies = eachOwnedSequence(func(table *class) Row {
	return Row{"classid": pgClassOID, "objsubid": 0, "refclassid": pgClassOID, "refobjid": table.oid}
}, func(_ *Catalog, r *class) []Row {
	kind := "a"
	if r.owner.columns()[r.column].Identity() != "" {
		kind = "i"
	}
	return []Row{{"objid": r.oid, "refobjsubid": r.column + 1, "deptype": kind}}
})

// identityRow has what information_schema.columns says of an identity column.
func identityRow(column catalog.Column) Row {
	q := column.OwnSequence()
	return Row{
		"is_identity": "YES", "identity_generation": map[string]string{"a": "ALWAYS", "d": "BY DEFAULT"}[column.Identity()],
		"identity_start": decimal(q.Start), "identity_increment": decimal(q.Increment), "identity_maximum": decimal(q.Max),
		"identity_minimum": decimal(q.Min), "identity_cycle": yesOrNo(q.Cycle),
	}
}

// NextValueSQL writes a call of nextval, with or without the sequence's schema.
func NextValueSQL(q *catalog.Sequence, isQualified bool) string {
	name := types.QuoteIdentifier(q.Name)
	if isQualified {
		name = types.QuoteIdentifier(q.Holder.Schema) + "." + name
	}
	return "nextval('" + strings.ReplaceAll(name, "'", "''") + "'::regclass)"
}
