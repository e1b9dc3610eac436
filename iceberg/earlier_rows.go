package iceberg

import (
	"strconv"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// RowsAt implements catalog.Versioned.
func (t *snapshotTable) RowsAt(snapshotID int64) catalog.Versioned {
	snapshot := t.Table.SnapshotByID(snapshotID)
	if snapshot == nil {
		return nil
	}
	name := t.name
	name.Relation += "@" + strconv.FormatInt(snapshotID, 10)
	return t.tableAt(name, snapshot, true)
}
