package iceberg

import (
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/writer"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

func (v *version) folder() string { return strings.TrimSuffix(v.Table.Location(), "/") }

// containsPath reports whether a location lies under the table's own, once links are followed.
func (v *version) containsPath(location string) bool {
	return storage.Within(v.Store.Resolve(location), v.Store.Resolve(v.folder()))
}

// dataPaths are the properties that move a table's files.
var dataPaths = []string{"write.data.path", "write.folder-storage.path", "write.object-storage.path"}

const (
	metadataPath  = "write.metadata.path"
	encryptionKey = "encryption.key-id"
)

func isUsualMetadataPath(path, location string) bool {
	return strings.TrimSuffix(path, "/") == strings.TrimSuffix(location, "/")+"/metadata"
}

func (v *version) dataFolder() string {
	for _, key := range dataPaths {
		if path := v.properties[key]; path != "" && v.containsPath(path) {
			return strings.TrimSuffix(path, "/")
		}
	}
	return v.folder() + "/data"
}

// requirePlainFiles refuses a table whose properties ask for files that are encrypted, or that lie in a
// place to which we do not write.
func (v *version) requirePlainFiles() error {
	if v.properties[encryptionKey] != "" {
		return pgerr.Unsupported("writing to an encrypted table").WithDetail("It has the property %q.", encryptionKey)
	}
	for _, key := range append([]string{metadataPath}, dataPaths...) {
		path := v.properties[key]
		if path != "" && (!v.containsPath(path) || key == metadataPath && !isUsualMetadataPath(path, v.folder())) {
			return pgerr.Unsupported("writing to a table whose property %q is %q", key, path).
				WithDetail("Data files are written within the table's location, and metadata to its folder \"metadata\".").
				WithHint("Remove the property: ALTER TABLE ... RESET (%q).", key)
		}
	}
	return nil
}

// target describes the files that the table takes.
func (v *version) target(fields []parquet.Field) (target writer.Table, err error) {
	if stored := strings.ToLower(v.properties["write.format.default"]); stored != "" && stored != "parquet" {
		return target, pgerr.Unsupported("writing %s files", strings.ToUpper(stored)).
			WithHint(`Set the table's "write.format.default" to parquet.`)
	}
	if err := v.requirePlainFiles(); err != nil {
		return target, err
	}
	if !v.containsPath(v.dataFolder()) || !v.containsPath(v.metadataLocation("")) {
		return target, pgerr.New(pgerr.InsufficientPrivilege, "a symbolic link leads out of the table's location %q", v.folder())
	}
	layout, err := v.sortLayout()
	if err != nil {
		return target, err
	}
	target = writer.Table{
		UUID:        v.UUID(),
		Store:       v.Store,
		Folder:      v.dataFolder(),
		Fields:      fields,
		SpecID:      v.spec().ID(),
		SortOrderID: v.Table.DefaultSortOrder(),
		ZOrder:      layout.ZOrder,
	}
	if target.Options, err = writer.ParseOptions(v.properties, v.schema); err != nil {
		return target, err
	}
	key := func(sourceID int, transform iceberg.Transform) (writer.Key, bool) {
		field, column, path := v.schema.Find(sourceID)
		if field == nil && transform.String() == format.Void {
			return writer.Key{Transform: format.NewTransform(transform, &fields[0])}, true
		}
		if field == nil {
			return writer.Key{}, false
		}
		k := writer.Key{Transform: format.NewTransform(transform, format.Member(&fields[column], path)), Column: column, Path: path}
		return k, k.Known()
	}
	for _, field := range v.spec().Fields() {
		k, known := key(field.SourceID(), field.Transform)
		if !known {
			return target, pgerr.Unsupported("writing the partition field %q, of transform %s,", field.Name, field.Transform)
		}
		k.Field = field.Name
		target.Partition = append(target.Partition, k)
	}
	for _, term := range layout.Terms {
		k, known := key(term.SourceID, term.Transform)
		if !known {
			target.SortOrderID = table.UnsortedSortOrderID
			target.ZOrder = target.ZOrder && len(target.Sort) > 0
			break
		}
		k.Descending = term.Descending
		k.NullsFirst = term.NullsFirst
		target.Sort = append(target.Sort, k)
	}
	return target, nil
}
