package iceberg

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// In release 8173daa, CREATE TABLE stored a column's default and precision under its position, and
// ALTER TABLE under its field id. The two differ after a nested column:
//
//	CREATE TABLE t (tags text[], a int DEFAULT 5, b int DEFAULT 7)
//	position        1            2                3
//	field id        1 (and 2)    3                4
//
// So "pggateway.default.3" may be b's, from CREATE, or a's, from ALTER. A property that is not in the
// table's first metadata file is from ALTER, and is right. One that is there most likely is from CREATE,
// but an ALTER in the same transaction leaves the same file. Both columns are then marked as
// unconfirmed, and a write that depends on them fails with the statement that confirms the likely reading.

const (
	// fieldIDsProperty marks a table all of whose properties are known to be stored under field ids.
	fieldIDsProperty = catalog.OwnPrefix + "field-ids"
	fieldIDsValue    = formatMark + "exact"
	// unconfirmedPrefix, then "default." or "precision." and a field id, holds the likely value of that
	// property, or noValue.
	unconfirmedPrefix = catalog.OwnPrefix + "unconfirmed."
	noValue           = "none"

	firstMetadataTimeout = time.Minute
)

func unconfirmedKey(key string) string {
	return unconfirmedPrefix + strings.TrimPrefix(key, catalog.OwnPrefix)
}

// sortOutProperties changes v.properties so that each is stored under its field's id, or is marked as
// unconfirmed. It notes the changes in v.corrections, for the table's next commit to store.
func (v *version) sortOutProperties() error {
	keys := slices.Collect(maps.Keys(v.properties))
	if slices.Contains(keys, fieldIDsProperty) || !slices.ContainsFunc(keys, describesColumn) {
		return nil
	}
	columns := v.allSchemas()[len(v.allSchemas())-1].Fields
	if ambiguousPositions(columns, v.properties, defaultKey) == nil && ambiguousPositions(columns, v.properties, precisionKey) == nil {
		return nil
	}
	created, err := v.firstProperties()
	if err != nil {
		return err
	}
	v.corrections = map[string]string{fieldIDsProperty: fieldIDsValue}
	v.markUnconfirmed(columns, created, defaultKey, canBeDefault)
	v.markUnconfirmed(columns, created, precisionKey, canBePrecision)
	v.properties = maps.Clone(v.properties)
	maps.Copy(v.properties, v.corrections)
	maps.DeleteFunc(v.properties, func(key, value string) bool { return value == "" && describesColumn(key) })
	return nil
}

// ambiguousPositions returns the positions, from 1, that have a property and are not their column's field id.
func ambiguousPositions(columns []parquet.Field, properties map[string]string, key func(int) string) (positions []int) {
	for i, column := range columns {
		if column.ID != i+1 && properties[key(i+1)] != "" {
			positions = append(positions, i+1)
		}
	}
	return positions
}

// suitability reports whether a column could have been declared with a property's value.
type suitability func(column *parquet.Field, value string) bool

func canBePrecision(column *parquet.Field, _ string) bool { return hasPrecision(column.Type) }

func canBeDefault(column *parquet.Field, value string) bool {
	_, err := types.ParseText(column.Type, strings.TrimPrefix(value, formatMark), nil)
	return err == nil
}

// firstProperties returns those of the table's first metadata file, or the current ones if that is gone.
func (v *version) firstProperties() (iceberg.Properties, error) {
	for earlier := range v.Table.PreviousFiles() {
		if !strings.HasPrefix(path.Base(earlier.MetadataFile), "00000-") {
			continue
		}
		// A version is shared by all statements, so none of their contexts may end the read.
		ctx, cancel := context.WithTimeout(context.Background(), firstMetadataTimeout)
		properties, err := v.EarlierProperties(ctx, earlier.MetadataFile)
		cancel()
		if !pgerr.Is(err, pgerr.UndefinedFile) {
			return properties, err
		}
	}
	return v.properties, nil
}

// markUnconfirmed adds the corrections for one kind of property. columns and created are the table's
// first columns and properties.
func (v *version) markUnconfirmed(columns []parquet.Field, created map[string]string, key func(int) string, suits suitability) {
	likely := map[int]string{}
	for _, position := range ambiguousPositions(columns, created, key) {
		value := created[key(position)]
		if !suits(&columns[position-1], value) {
			continue
		}
		likely[columns[position-1].ID] = value
		if v.properties[key(position)] != value {
			continue
		}
		v.corrections[key(position)] = ""
		other := slices.IndexFunc(columns, func(c parquet.Field) bool { return c.ID == position })
		if other >= 0 && likely[position] == "" && suits(&columns[other], value) {
			likely[position] = noValue
		}
	}
	for id, value := range likely {
		_, removed := v.corrections[key(id)]
		alteredSince := v.properties[key(id)] != "" && !removed
		if field, _, _ := v.schema.Find(id); field != nil && !alteredSince {
			v.corrections[unconfirmedKey(key(id))] = value
		}
	}
}

// unconfirmed returns an error if a column's property is marked so, and otherwise nil.
func (v *version) unconfirmed(name catalog.Name, key string) error {
	if v.properties[unconfirmedKey(key)] == "" {
		return nil
	}
	var actions []string
	for i, field := range v.schema.Fields {
		column := "ALTER " + types.QuoteIdentifier(field.Name)
		if likely := v.properties[unconfirmedKey(precisionKey(field.ID))]; likely != "" {
			declared := field.Type.WithoutMod()
			if digits, err := strconv.Atoi(strings.TrimPrefix(likely, formatMark)); err == nil {
				declared = declared.WithMod(int32(digits))
			}
			actions = append(actions, column+" TYPE "+declared.String())
		}
		switch likely := v.properties[unconfirmedKey(defaultKey(field.ID))]; {
		case likely == "" || v.schema.Source.Field(i).WriteDefault != nil:
		case likely == noValue:
			actions = append(actions, column+" DROP DEFAULT")
		default:
			text := strings.TrimPrefix(likely, formatMark)
			actions = append(actions, column+" SET DEFAULT '"+strings.ReplaceAll(text, "'", "''")+"'")
		}
	}
	statement := fmt.Sprintf("ALTER TABLE %s.%s %s",
		types.QuoteIdentifier(name.Schema), types.QuoteIdentifier(name.Relation), strings.Join(actions, ", "))
	return pgerr.New(pgerr.FeatureNotSupported, "the defaults and precisions of table %q must be confirmed before they are used", name).
		WithDetail("An earlier release may have stored them for the wrong columns.").
		WithHint("If this is what was declared, run: %s", statement)
}

// storeCorrections adds a table's corrections to the transaction. They are worked out from its first
// metadata file, which further commits push out of its log.
func (x *transaction) storeCorrections(ctx context.Context, name catalog.Name) error {
	_, v, err := x.findTable(ctx, name)
	if err != nil {
		return err
	}
	if v.corrections == nil {
		return v.unsorted
	}
	return x.change(ctx, name, func(_ context.Context, d *draft) ([]table.Update, error) {
		return d.propertyUpdates(nil), d.unsorted
	})
}
