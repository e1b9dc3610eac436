package iceberg

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// version is a table's metadata at one moment, with the parts that the library would copy on each use.
type version struct {
	*metastore.Entry
	caches     storage.Caches
	cursors    *cursorPins
	properties iceberg.Properties
	// corrections are what sortOutProperties changed in properties, and unsorted is why it failed.
	corrections map[string]string
	unsorted    error
	mapping     iceberg.NameMapping
	schema      *format.Schema
	// snapshot is the head of branch, or nil. That is the main branch, unless onBranch has made the version.
	branch    string
	snapshot  *table.Snapshot
	manifests manifest.Source
	// allSchemas lists every schema, the newest first.
	allSchemas func() []*format.Schema
	current    atomic.Pointer[snapshotTable]
}

func (c *Catalog) version(entry *metastore.Entry) *version {
	if v, ok := entry.Decoded.Load().(*version); ok {
		return v
	}
	m := entry.Table
	v := &version{
		Entry:      entry,
		caches:     c.options.Caches,
		cursors:    &c.cursorPins,
		properties: m.Properties(),
		mapping:    m.NameMapping(),
		branch:     table.MainBranch,
		snapshot:   m.CurrentSnapshot(),
	}
	declared := v.declaredTypes()
	v.schema = format.NewDeclaredSchema(m.CurrentSchema(), v.mapping, declared)
	caching := entry.Store.Caching(v.caches.Disk, m.TableUUID().String()+" at "+m.Location())
	v.manifests = manifest.Source{Store: caching, Cache: v.caches.Metadata, Specs: map[int]*iceberg.PartitionSpec{}}
	for _, spec := range m.PartitionSpecs() {
		v.manifests.Specs[spec.ID()] = &spec
	}
	v.allSchemas = sync.OnceValue(func() (all []*format.Schema) {
		for _, schema := range m.Schemas() {
			all = append(all, format.NewDeclaredSchema(schema, v.mapping, declared))
		}
		slices.SortFunc(all, func(a, b *format.Schema) int { return b.Source.ID - a.Source.ID })
		return all
	})
	v.unsorted = v.sortOutProperties()
	if v.unsorted == nil {
		entry.Decoded.Store(v)
	}
	return v
}

func (v *version) spec() *iceberg.PartitionSpec {
	return v.manifests.Specs[v.Table.DefaultPartitionSpec()]
}

// table returns the current snapshot as a table, the same one each time.
func (v *version) table(name catalog.Name) *snapshotTable {
	t := v.current.Load()
	if t == nil || t.name != name {
		t = newTable(v, name, v.snapshot, v.schema)
		v.current.Store(t)
	}
	return t
}

// findField finds a field that may have been dropped, in the newest schema that has it.
func (v *version) findField(id int) (column *parquet.Field, path []int) {
	for _, schema := range append([]*format.Schema{v.schema}, v.allSchemas()...) {
		if field, position, path := schema.Find(id); field != nil {
			return &schema.Fields[position], path
		}
	}
	return nil, nil
}

// schemaFor returns the newest schema that has all of a spec's sources.
func (v *version) schemaFor(spec *iceberg.PartitionSpec) *format.Schema {
	fits := func(schema *format.Schema) bool {
		for _, field := range spec.Fields() {
			if source, _, _ := schema.Find(field.SourceID()); source == nil {
				return false
			}
		}
		return true
	}
	if !fits(v.schema) {
		if i := slices.IndexFunc(v.allSchemas(), fits); i >= 0 {
			return v.allSchemas()[i]
		}
	}
	return v.schema
}

// at returns the table as of a branch, a tag, a snapshot id or a time. A branch is read with the
// current schema, and anything else with that of its snapshot.
func (v *version) at(name catalog.Name, when string) (*snapshotTable, error) {
	snapshot, isBranch := v.findSnapshot(when)
	isBranch = isBranch || when == table.MainBranch
	if snapshot == nil && !isBranch {
		return nil, pgerr.New(pgerr.UndefinedTable, "relation %q does not exist", name).
			WithDetail("The table has no branch, tag or snapshot %q, and no snapshot was current at such a time.", when)
	}
	t := v.tableAt(name, snapshot, isBranch)
	if isBranch {
		t.info.Branch = when
		t.info.BranchOf = name
		t.info.BranchOf.Relation = strings.TrimSuffix(name.Relation, "@"+when)
	}
	return t, nil
}

// At implements catalog.Stored.
func (t *snapshotTable) At(snapshotID int64) catalog.Stored {
	snapshot := t.Table.SnapshotByID(snapshotID)
	if snapshot == nil {
		return nil
	}
	name := t.name
	name.Relation += "@" + strconv.FormatInt(snapshotID, 10) // As EXPLAIN shows it.
	return t.tableAt(name, snapshot, false)
}

// tableAt reads the head of a branch with the current schema, and any other snapshot with its own.
func (v *version) tableAt(name catalog.Name, snapshot *table.Snapshot, isBranch bool) *snapshotTable {
	schema := v.schema
	for _, older := range v.allSchemas() {
		if !isBranch && snapshot.SchemaID != nil && older.Source.ID == *snapshot.SchemaID {
			schema = older
		}
	}
	t := newTable(v, name, snapshot, schema)
	t.isVersion = true
	t.info.ReadOnly = true
	return t
}

func (v *version) findSnapshot(when string) (snapshot *table.Snapshot, isBranch bool) {
	if ref, found := v.ref(when); found {
		return v.Table.SnapshotByID(ref.SnapshotID), ref.SnapshotRefType == table.BranchRef
	}
	if id, err := strconv.ParseInt(when, 10, 64); err == nil {
		return v.Table.SnapshotByID(id), false
	}
	moment, err := types.ParseText(types.TimestampTZ, when, nil)
	if err != nil {
		return nil, false
	}
	// After a rollback the newest snapshot of that time need not be the one that was current.
	for entry := range v.Table.SnapshotLogs() {
		if entry.TimestampMs <= types.FloorDiv(moment.(int64), 1000) {
			snapshot = v.Table.SnapshotByID(entry.SnapshotID)
		}
	}
	return snapshot, false
}

// ancestry returns a snapshot and those before it, as far as they have not expired.
func (v *version) ancestry(snapshot *table.Snapshot) []table.Snapshot {
	if snapshot == nil {
		return nil
	}
	return table.AncestorsOf(snapshot.SnapshotID, v.Table.SnapshotByID)
}

func snapshotID(snapshot *table.Snapshot) int64 {
	if snapshot == nil {
		return 0
	}
	return snapshot.SnapshotID
}

func summaryOf(snapshot *table.Snapshot) (table.Operation, iceberg.Properties) {
	if snapshot == nil || snapshot.Summary == nil {
		return "", nil
	}
	return snapshot.Summary.Operation, snapshot.Summary.Properties
}
