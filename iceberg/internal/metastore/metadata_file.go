package metastore

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
)

// writeMetadata stores a change's new entry in the file that follows the old one's, and sets its Location.
func writeMetadata(ctx context.Context, change RelationChange) error {
	entry := change.New
	number := 0
	if change.Old != nil {
		number = max(versionOf(path.Base(change.Old.Location)), 0) + 1
	}
	data, err := encodeMetadata(entry)
	if err != nil {
		return err
	}
	location := fmt.Sprintf("%s/metadata/%05d-%s.metadata.json", entry.Folder(), number, format.NewFileID(entry.UUID()))
	if err := entry.Store.WriteFile(ctx, location, data); err != nil {
		return err
	}
	entry.Location = location
	entry.textBytes = len(data)
	return nil
}

func encodeMetadata(entry *Entry) ([]byte, error) {
	if entry.View != nil {
		return json.Marshal(entry.View)
	}
	return encodeTable(entry.Table)
}

func encodeTable(metadata table.Metadata) ([]byte, error) {
	// Going through json.Marshal would scan the whole text once more.
	if direct, ok := metadata.(json.Marshaler); ok {
		return direct.MarshalJSON()
	}
	return json.Marshal(metadata)
}

// versionOf reads the number in v7.metadata.json or 00007-uuid.metadata.json, or returns -1.
func versionOf(file string) int {
	if !strings.HasSuffix(strings.TrimSuffix(file, ".gz"), ".metadata.json") {
		return -1
	}
	digits := strings.TrimPrefix(file, "v")
	if n, err := strconv.Atoi(digits[:strings.IndexAny(digits, ".-")]); err == nil {
		return n
	}
	return -1
}
