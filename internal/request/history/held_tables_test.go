package history

import (
	"testing"

	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/explain"
)

func TestOldReportsGoWhenTheirTablesTakeTooMuch(t *testing.T) {
	const tableBytes, tablesThatFit = 10, 3
	h := New(nil, tablesThatFit*tableBytes)
	add := func(table *catalog.TableInfo) {
		h.add(Record{UsesTables: true, tables: []*catalog.TableInfo{table}, Report: func() explain.Report { return explain.Report{} }})
	}
	reports := func() (count int) {
		for _, record := range h.Records() {
			if record.Report != nil {
				count++
			}
		}
		return count
	}
	shared := &catalog.TableInfo{MetadataBytes: tableBytes}
	for range historyLength + 7 {
		add(shared)
	}
	if reports() != historyLength {
		t.Errorf("%d statements on one table have reports", reports())
	}
	for range 20 {
		add(&catalog.TableInfo{MetadataBytes: tableBytes})
	}
	if reports() != tablesThatFit {
		t.Errorf("%d statements on a table each have reports", reports())
	}
}
