package history

import "github.com/pggateway/pggateway/internal/data/catalog"

// heldTables counts the versions of tables that the reports of ended statements keep in memory. A report is made from
// its plan on demand, and a plan refers to all of a table's metadata.
type heldTables struct {
	// uses counts the records that hold each version.
	uses        map[*catalog.TableInfo]int
	bytes, most int64
}

func (h *heldTables) hold(record *Record) {
	for _, table := range record.tables {
		if h.uses[table] == 0 {
			h.bytes += table.MetadataBytes
		}
		h.uses[table]++
	}
}

// release takes a record's report away.
func (h *heldTables) release(record *Record) {
	for _, table := range record.tables {
		h.uses[table]--
		if h.uses[table] == 0 {
			h.bytes -= table.MetadataBytes
			delete(h.uses, table)
		}
	}
	record.tables = nil
	record.dropReport("it was dropped to make room for later ones")
}

// add puts a record in a ring. The oldest records lose their reports if the tables would take too much memory.
func (h *heldTables) add(r *ring, record Record) {
	h.hold(&record)
	replaced := r.add(record)
	h.release(&replaced)
	for age := 0; h.bytes > h.most && age < len(r.records)-1; age++ {
		h.release(&r.records[(r.next+age)%len(r.records)])
	}
}
