package reflection

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/planning/nanoseconds"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/settings"
	"github.com/pggateway/pggateway/internal/request/views"
	"github.com/pggateway/pggateway/optimizer"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// definition is a recipe bound to the catalog as it once stood. It is immutable.
type definition struct {
	*matview.Definition
	recipe recipe
	style  types.Style
	// signatures describes each table and view that the query names, apart from its rows.
	signatures map[catalog.Name]string
	// tables are the ones that it reads, in order.
	tables []catalog.Name
	// schemas are those of all that it names, and of all that any Reflection among those is made from.
	schemas []string
	// unattended, if not empty, says what it does that a refresh on a schedule must not.
	unattended string
	// digest changes with the recipe, any signature, or what any stored column holds.
	digest string
}

// recipeSettings are those that change what a query computes.
var recipeSettings = []string{"extra_float_digits", "bytea_output", "search_path", "timezone", "datestyle", "intervalstyle"}

// differingSetting names one under which the query might give other rows than it has stored. The optimizer sees
// to the settings for times, which matter only where they are used.
func (d *definition) differingSetting(c *settings.Settings) string {
	// Too many functions write a value as text to tell which queries these two affect.
	switch {
	case max(c.Style.FloatDigitsCut, 0) != max(d.style.FloatDigitsCut, 0):
		return "extra_float_digits"
	case c.Style.EscapeBytea != d.style.EscapeBytea:
		return "bytea_output"
	}
	return ""
}

func signatureOf(relation catalog.Relation) string {
	var text strings.Builder
	switch r := relation.(type) {
	case nil:
		return ""
	case *catalog.View:
		fmt.Fprintf(&text, "%q %q %s", r.DefaultSchema, r.SQL, catalog.JSON(r.Sources))
	case catalog.Stored:
		text.WriteString(r.Info().UUID)
	}
	for _, column := range catalog.VisibleColumns(relation) {
		fmt.Fprintf(&text, " %d %q %s%s", column.FieldID, column.Name, column.Type, column.Members)
	}
	return text.String()
}

// reflectionBinder returns a binder, and the map in which it puts the signatures of what it finds.
func (s *Store) reflectionBinder(ctx context.Context) (*binder.Binder, map[catalog.Name]string) {
	signatures := map[catalog.Name]string{}
	return binder.New(binder.Options{Env: s.Context, Lookup: func(name catalog.Name, view *catalog.View) (catalog.Relation, error) {
		relation, err := s.Reach(ctx, name, view)
		if relation == nil {
			return nil, err
		}
		if relation.Name().In(s.Server.Database).Database != s.Server.Database {
			return nil, pgerr.Unsupported(`a materialized view that reads another database, "%s",`, relation.Name().Database)
		}
		if relation.Name().Schema == catalog.TemporarySchema {
			return nil, pgerr.New(pgerr.FeatureNotSupported, "materialized views must not use temporary tables or views")
		}
		signatures[relation.Name()] = signatureOf(relation)
		return AsResult(relation)
	}}), signatures
}

// define binds a recipe.
func (s *Store) define(ctx context.Context, r recipe) (*definition, error) {
	env, err := s.withSettings(r.Settings)
	if err != nil {
		return nil, err
	}
	b, signatures := env.reflectionBinder(ctx)
	q, err := views.Rebind(b, r.Query())
	if err != nil {
		return nil, err
	}
	q.Bound, _ = nanoseconds.ForWriting(q.Bound, nil)
	d := &definition{recipe: r, style: env.Settings.Style, signatures: signatures}
	if d.Definition, err = optimizer.DefineWithLayout(ctx, optimizer.Query{Plan: q.Bound, Env: env.Context}, r.Layout); err != nil {
		return nil, err
	}
	if d.schemas, err = s.schemasOf(ctx, signatures); err != nil {
		return nil, err
	}
	d.unattended = unsafeUnattended(q.Bound.Root)
	if b.Transient() {
		d.Unusable = "it holds a constant that depends on when it is read, such as a regclass"
	} else if readsHiddenColumn(q) {
		d.Unusable = "it reads a column such as _file, which compaction changes"
	}
	for _, table := range plan.Tables(q.Bound.Root) {
		d.tables = append(d.tables, table.Name())
	}
	parts := append(revisionsOf(q.Bound.Root), r.SQL)
	for name, signature := range signatures {
		parts = append(parts, fmt.Sprintf("%q %q %s", name.Schema, name.Relation, signature))
	}
	for i, column := range d.Columns {
		parts = append(parts, fmt.Sprintf("%d %s %q", i, d.Types[i], column.Doc))
	}
	slices.Sort(parts)
	d.digest = digestOf(strings.Join(parts, "\n"))
	return d, nil
}

func readsHiddenColumn(q views.Query) bool {
	return plan.Contains(q.Bound.Root, func(n plan.Node) bool {
		scan, ok := n.(*plan.Scan)
		return ok && slices.ContainsFunc(scan.Reads, func(read catalog.ScanColumn) bool {
			return scan.Table.Columns()[read.Index].Hidden && q.Used.Has(read.ID)
		})
	})
}

func (d *definition) resultTypes() (ids []catalog.TypeID) {
	for i, column := range d.Columns {
		if !column.Hidden {
			ids = append(ids, catalog.IDOf(d.Types[i]))
		}
	}
	return ids
}

// schemasOf returns the schemas that a reader of the relations must have the right to read.
func (s *Store) schemasOf(ctx context.Context, relations map[catalog.Name]string) ([]string, error) {
	walk := sourceWalk{tx: s.System}
	for name := range relations {
		if err := walk.visit(ctx, name); err != nil {
			return nil, err
		}
	}
	return walk.schemas(), nil
}
