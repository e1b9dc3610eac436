package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Status says what a snapshot does to a file.
type Status = iceberg.ManifestEntryStatus

// Change is a file and its status in a new manifest.
type Change struct {
	*File
	Status Status
}

// Target is what a new manifest belongs to. Schema has all the sources of Spec.
type Target struct {
	Version    int
	SnapshotID int64
	Schema     *iceberg.Schema
	Spec       *iceberg.PartitionSpec
	Location   string
}

// Encode returns a manifest of files that share a spec, and are all data or all deletes.
func Encode(to Target, changes []Change) (data []byte, m *Manifest, err error) {
	fields := make([]iceberg.PartitionField, to.Spec.NumFields())
	for i, field := range to.Spec.Fields() {
		fields[i], fields[i].Name = field, format.AvroName(field.Name)
	}
	spec := iceberg.NewPartitionSpecID(to.Spec.ID(), fields...)
	content := manifestContent(changes[0].File)
	var out bytes.Buffer
	w, err := iceberg.NewManifestWriter(to.Version, &out, spec, to.Schema, to.SnapshotID, iceberg.WithManifestWriterContent(content))
	if err != nil {
		return nil, nil, err
	}
	partitionType := spec.PartitionType(to.Schema).FieldList
	for _, change := range changes {
		d, err := change.toDataFile(spec, partitionType)
		if err != nil {
			return nil, nil, err
		}
		entry := iceberg.NewManifestEntry(change.Status, &change.SnapshotID, &change.Sequence, &change.FileSequence, d)
		switch change.Status {
		case iceberg.EntryStatusADDED:
			err = w.Add(iceberg.NewManifestEntry(change.Status, &to.SnapshotID, nil, nil, d))
		case iceberg.EntryStatusEXISTING:
			err = w.Existing(entry)
		default:
			err = w.Delete(entry)
		}
		if err != nil {
			return nil, nil, errors.Join(err, w.Close())
		}
	}
	if err := w.Close(); err != nil {
		return nil, nil, err
	}
	stored, err := w.ToManifestFile(to.Location, int64(out.Len()))
	if err != nil {
		return nil, nil, err
	}
	return out.Bytes(), &Manifest{ManifestFile: withEmptyBounds(stored)}, nil
}

// withEmptyBounds keeps a partition summary's empty string from being written as no bound, which every
// reader takes to mean that the values are all NULL. The library gives it as a nil slice.
func withEmptyBounds(m iceberg.ManifestFile) iceberg.ManifestFile {
	summaries := m.Partitions()
	for _, summary := range summaries {
		for _, bound := range []*[]byte{summary.LowerBound, summary.UpperBound} {
			if bound != nil && *bound == nil {
				*bound = []byte{}
			}
		}
	}
	return iceberg.NewManifestFile(m.Version(), m.FilePath(), m.Length(), m.PartitionSpecID(), m.SnapshotID()).
		SequenceNum(m.SequenceNum(), m.MinSequenceNum()).Content(m.ManifestContent()).Partitions(summaries).
		AddedFiles(m.AddedDataFiles()).ExistingFiles(m.ExistingDataFiles()).DeletedFiles(m.DeletedDataFiles()).
		AddedRows(m.AddedRows()).ExistingRows(m.ExistingRows()).DeletedRows(m.DeletedRows()).Build()
}

// ComparePartitions orders files by spec and then by partition, NULL first.
func ComparePartitions(a, b *File) int {
	if a.SpecID != b.SpecID {
		return a.SpecID - b.SpecID
	}
	for i, x := range a.Partition {
		y, order := b.Partition[i], 0
		if x == nil && y == nil {
			continue
		}
		if x == nil {
			return -1
		}
		if y == nil {
			return 1
		}
		switch x := x.(type) {
		case int64:
			order = cmp.Compare(x, y.(int64))
		case float64:
			order = types.CompareFloats(x, y.(float64))
		case string:
			order = strings.Compare(x, y.(string))
		case types.Decimal:
			order = x.Cmp(y.(types.Decimal))
		case bool:
			order = types.Compare(types.Bool, x, y)
		}
		if order != 0 {
			return order
		}
	}
	return 0
}
