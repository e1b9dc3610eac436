package metastore

import (
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"sync"

	"github.com/apache/iceberg-go/table"
)

// Update returns a table's metadata with some updates made. location is that of the base's file, or empty.
//
// The library copies every snapshot to make any update, and encodes every one to write the result. So for the usual
// commit, which adds one snapshot, it is shown only the snapshots that a ref names. The rest are shared with the base.
func Update(base table.Metadata, updates []table.Update, location string) (table.Metadata, error) {
	if len(updates) != 2 || updates[0].Action() != table.UpdateAddSnapshot || updates[1].Action() != table.UpdateSetSnapshotRef {
		return table.UpdateTableMetadata(base, updates, location)
	}
	before, isSplit := base.(*withHistory)
	if !isSplit {
		before = newWithHistory(base, shareSnapshots(base.Snapshots()), slices.Collect(base.SnapshotLogs()))
	}
	shown := before.recent()
	head, err := table.UpdateTableMetadata(shown, updates, location)
	if err != nil {
		return nil, err
	}
	added := shareSnapshots(head.Snapshots()[len(shown.snapshots):])
	logged := slices.Collect(head.SnapshotLogs())[len(shown.log):]
	return newWithHistory(head, slices.Concat(before.snapshots, added), slices.Concat(before.log, logged)), nil
}

// OwnSnapshots counts the snapshots to which a version that Update has made has its own references.
func OwnSnapshots(metadata table.Metadata) int {
	if m, isSplit := metadata.(*withHistory); isSplit {
		return len(m.snapshots)
	}
	return 0
}

// withHistory is a table's metadata whose snapshots and snapshot log are kept beside the library's part.
// That part has at least the snapshots that a ref names.
type withHistory struct {
	table.Metadata
	snapshots []*sharedSnapshot
	log       []table.SnapshotLogEntry
	byID      func() map[int64]*sharedSnapshot
}

// sharedSnapshot belongs to all the versions of a table that have it. It must not be modified.
type sharedSnapshot struct {
	table.Snapshot
	encoded func() ([]byte, error)
}

func shareSnapshots(snapshots []table.Snapshot) []*sharedSnapshot {
	shared := make([]*sharedSnapshot, len(snapshots))
	for i, snapshot := range snapshots {
		s := &sharedSnapshot{Snapshot: snapshot}
		s.encoded = sync.OnceValues(func() ([]byte, error) { return s.MarshalJSON() })
		shared[i] = s
	}
	return shared
}

func newWithHistory(head table.Metadata, snapshots []*sharedSnapshot, log []table.SnapshotLogEntry) *withHistory {
	index := func() map[int64]*sharedSnapshot {
		byID := make(map[int64]*sharedSnapshot, len(snapshots))
		for _, s := range snapshots {
			byID[s.SnapshotID] = s
		}
		return byID
	}
	return &withHistory{Metadata: head, snapshots: snapshots, log: log, byID: sync.OnceValue(index)}
}

func (m *withHistory) Snapshots() []table.Snapshot {
	snapshots := make([]table.Snapshot, len(m.snapshots))
	for i, s := range m.snapshots {
		snapshots[i] = s.Snapshot
	}
	return snapshots
}

func (m *withHistory) SnapshotByID(id int64) *table.Snapshot {
	if recent := m.Metadata.SnapshotByID(id); recent != nil {
		return recent
	}
	if s := m.byID()[id]; s != nil {
		return &s.Snapshot
	}
	return nil
}

func (m *withHistory) SnapshotLogs() iter.Seq[table.SnapshotLogEntry] { return slices.Values(m.log) }

// MarshalJSON encodes only the snapshots that no earlier version has encoded.
func (m *withHistory) MarshalJSON() ([]byte, error) {
	head, err := m.encodeHead()
	if err != nil {
		return nil, err
	}
	const logEntryBytes = 72
	size := len(head) + logEntryBytes*(len(m.log)+1)
	snapshots := make([][]byte, len(m.snapshots))
	for i, s := range m.snapshots {
		if snapshots[i], err = s.encoded(); err != nil {
			return nil, err
		}
		size += len(snapshots[i]) + 1
	}
	out := append(make([]byte, 0, size), head[:len(head)-len("}")]...)
	out = append(out, `,"snapshots":[`...)
	for i, snapshot := range snapshots {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, snapshot...)
	}
	out = append(out, `],"snapshot-log":[`...)
	for i, entry := range m.log {
		if i > 0 {
			out = append(out, ',')
		}
		out = strconv.AppendInt(append(out, `{"snapshot-id":`...), entry.SnapshotID, 10)
		out = strconv.AppendInt(append(out, `,"timestamp-ms":`...), entry.TimestampMs, 10)
		out = append(out, '}')
	}
	return append(out, "]}"...), nil
}

// encodeHead returns a JSON object of all but the snapshots and their log.
func (m *withHistory) encodeHead() ([]byte, error) {
	text, err := encodeTable(m.Metadata)
	if err != nil {
		return nil, err
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(text, &members); err != nil {
		return nil, err
	}
	delete(members, "snapshots")
	delete(members, "snapshot-log")
	return json.Marshal(members)
}

// recentPart is a table's metadata with no more history than the library needs to check a new snapshot.
type recentPart struct {
	table.Metadata
	snapshots []table.Snapshot
	log       []table.SnapshotLogEntry
}

func (m *withHistory) recent() recentPart {
	part := recentPart{Metadata: m.Metadata, log: m.log[max(len(m.log)-1, 0):]}
	seen := map[int64]bool{}
	for _, ref := range m.Refs() {
		if snapshot := m.SnapshotByID(ref.SnapshotID); snapshot != nil && !seen[ref.SnapshotID] {
			seen[ref.SnapshotID] = true
			part.snapshots = append(part.snapshots, *snapshot)
		}
	}
	return part
}

func (m recentPart) Snapshots() []table.Snapshot { return m.snapshots }

func (m recentPart) SnapshotLogs() iter.Seq[table.SnapshotLogEntry] { return slices.Values(m.log) }
