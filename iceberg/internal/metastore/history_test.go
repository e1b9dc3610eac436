package metastore

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// membersOf returns what a metadata file would hold, but for the times that the library reads from the clock.
func membersOf(t *testing.T, metadata table.Metadata) map[string]any {
	t.Helper()
	text, err := encodeTable(metadata)
	must(t, err)
	_, err = parseTable(text)
	must(t, err)
	var members map[string]any
	must(t, json.Unmarshal(text, &members))
	delete(members, "last-updated-ms")
	log, _ := members["metadata-log"].([]any)
	for _, entry := range log {
		delete(entry.(map[string]any), "timestamp-ms")
	}
	return members
}

func addSnapshot(m table.Metadata, id int64, branch string) []table.Update {
	s := &table.Snapshot{
		SnapshotID:   id,
		TimestampMs:  time.Now().UnixMilli(),
		ManifestList: fmt.Sprintf("/t/metadata/%d.avro", id),
		Summary:      &table.Summary{Operation: table.OpAppend, Properties: iceberg.Properties{"note": `"é"`}},
	}
	if m.Version() >= 2 {
		s.SequenceNumber = m.LastSequenceNumber() + 1
	}
	if m.Version() >= 3 {
		s.FirstRowID = new(m.NextRowID())
		s.AddedRows = new(id)
	}
	return []table.Update{table.NewAddSnapshotUpdate(s), table.NewSetSnapshotRefUpdate(branch, id, table.BranchRef, 0, 0, 0)}
}

func TestUpdateAgreesWithTheLibrary(t *testing.T) {
	schema := iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "a", Type: iceberg.PrimitiveTypes.Int32})
	for version := 1; version <= 3; version++ {
		random := rand.New(rand.NewPCG(uint64(version), 0))
		properties := iceberg.Properties{table.PropertyFormatVersion: strconv.Itoa(version), table.MetadataPreviousVersionsMaxKey: "5"}
		want, err := table.NewMetadata(schema, iceberg.UnpartitionedSpec, table.UnsortedSortOrder, "/t", properties)
		must(t, err)
		got := want
		for id := int64(1); id <= 80; id++ {
			updates := addSnapshot(want, id, table.MainBranch)
			snapshots := want.Snapshots()
			switch choice := random.IntN(10); {
			case id < 10:
			case choice == 0:
				updates = addSnapshot(want, id, "side")
			case choice == 1:
				updates = []table.Update{table.NewSetSnapshotRefUpdate("tag", snapshots[2].SnapshotID, table.TagRef, 0, 0, 0)}
			case choice == 2:
				updates = []table.Update{table.NewRemoveSnapshotsUpdate([]int64{snapshots[0].SnapshotID}, false)}
			}
			location := fmt.Sprintf("/t/metadata/%d.metadata.json", id)
			want, err = table.UpdateTableMetadata(want, updates, location)
			must(t, err)
			got, err = Update(got, updates, location)
			must(t, err)
			if !reflect.DeepEqual(membersOf(t, got), membersOf(t, want)) {
				t.Fatalf("version %d, update %d: got %v, want %v", version, id, membersOf(t, got), membersOf(t, want))
			}
			if earlier := random.Int64N(id + 1); !reflect.DeepEqual(got.SnapshotByID(earlier), want.SnapshotByID(earlier)) {
				t.Fatalf("version %d, update %d: snapshot %d differs", version, id, earlier)
			}
		}
	}
}
