package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// The properties that hold what Iceberg has no place for. Each value starts with formatMark.
const (
	formatMark = "1:"
	// defaultPrefix and a field id name PostgreSQL's text of a default that the schema cannot hold.
	defaultPrefix = catalog.OwnPrefix + "default."
	// computedPrefix and a column's id name the JSON of a catalog.ComputedDefault. sequenceProperty has a view's catalog.Sequence.
	computedPrefix   = catalog.OwnPrefix + "computed."
	sequenceProperty = catalog.OwnPrefix + "sequence"
	// typePrefix and the id of a primitive field name its declared type, where Iceberg's says less.
	typePrefix = catalog.OwnPrefix + "type."
	// precisionPrefix and a column's id name the fractional digits of a time or timestamp, in a table that
	// has not had a property with typePrefix for it.
	precisionPrefix = catalog.OwnPrefix + "precision."
	// zOrderProperty lists the terms of a Z-order, each a field id and a transform.
	zOrderProperty = catalog.OwnPrefix + "z-order"
)

func defaultKey(id int) string   { return defaultPrefix + strconv.Itoa(id) }
func computedKey(id int) string  { return computedPrefix + strconv.Itoa(id) }
func typeKey(id int) string      { return typePrefix + strconv.Itoa(id) }
func precisionKey(id int) string { return precisionPrefix + strconv.Itoa(id) }

func describesColumn(key string) bool {
	return key == fieldIDsProperty ||
		slices.ContainsFunc([]string{defaultPrefix, computedPrefix, typePrefix, precisionPrefix, unconfirmedPrefix},
			func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// own returns the text of one of those properties, after its mark.
func (v *version) own(key string) (text string, isSet bool, err error) {
	if v.properties[key] == "" {
		return "", false, nil
	}
	text, isSet = strings.CutPrefix(v.properties[key], formatMark)
	if !isSet {
		return "", false, errUnknownFormat(key)
	}
	return text, true, nil
}

func errUnknownFormat(key string) error {
	return pgerr.New(pgerr.FeatureNotSupported, "table property %q is damaged, or was written by a later version", key)
}

func (v *version) defaultOf(name catalog.Name, field *parquet.Field, source iceberg.NestedField) (any, error) {
	if format.ExtraNanos(field, source.WriteDefault) != 0 {
		return nil, pgerr.Unsupported("the default value of column %q, which has nanoseconds,", field.Name)
	}
	if source.WriteDefault != nil {
		return format.ParseDefault(field, source.WriteDefault)
	}
	if err := cmp.Or(v.unsorted, v.unconfirmed(name, defaultKey(field.ID))); err != nil {
		return nil, err
	}
	text, isSet, err := v.own(defaultKey(field.ID))
	if !isSet {
		return nil, err
	}
	value, err := types.ParseText(field.Type, text, nil)
	if err != nil {
		return nil, errUnknownFormat(defaultKey(field.ID))
	}
	return value, nil
}

// setWriteDefault gives a field its column's default, if the format version can hold that exactly.
func setWriteDefault(field *iceberg.NestedField, column catalog.Column, version int) {
	if column.BadDefault != nil {
		return
	}
	field.WriteDefault = nil
	if value, exact := format.DefaultOf(field.Type, column.Type, column.Default); exact && version >= 3 {
		field.WriteDefault = value
	}
}

// declareDefault records a column's default, unless its field holds that or it could not be read. A
// property that is not needed is given as empty.
func declareDefault(field iceberg.NestedField, column catalog.Column, properties map[string]string) {
	if column.BadDefault != nil {
		return
	}
	key := defaultKey(field.ID)
	properties[key], properties[unconfirmedKey(key)] = "", ""
	properties[computedKey(field.ID)] = ""
	if column.Computed != nil {
		properties[computedKey(field.ID)] = formatMark + catalog.JSON(column.Computed)
		properties[fieldIDsProperty] = fieldIDsValue
	}
	if column.Default != nil && field.WriteDefault == nil {
		properties[key] = formatMark + string(types.AppendText(nil, column.Type, column.Default, nil))
		properties[fieldIDsProperty] = fieldIDsValue
	}
}

// requireExactDefaults refuses to change a table if writing its metadata again would round a default
// that another engine gave it.
func (v *version) requireExactDefaults(name catalog.Name) error {
	for _, schema := range v.allSchemas() {
		if field := format.RoundedDefault(schema.Source.Fields()); field != "" {
			return pgerr.Unsupported("changing table %q, whose column %q has a default of 2^53 or more,", name, field)
		}
	}
	return nil
}

func zOrderText(layout format.Layout) string {
	items := make([]string, len(layout.Terms))
	for i, term := range layout.Terms {
		items[i] = fmt.Sprintf("%d:%s", term.SourceID, term.Transform)
	}
	return formatMark + strings.Join(items, " ")
}

// sortLayout returns the table's sort order, or its Z-order if it has none.
func (v *version) sortLayout() (format.Layout, error) {
	layout := format.SortLayout(v.Table.SortOrder())
	if len(layout.Terms) > 0 {
		return layout, nil
	}
	text, _, err := v.own(zOrderProperty)
	for item := range strings.FieldsSeq(text) {
		source, name, _ := strings.Cut(item, ":")
		id, badID := strconv.Atoi(source)
		transform, badTransform := iceberg.ParseTransform(name)
		if badID != nil || badTransform != nil {
			return format.Layout{}, errUnknownFormat(zOrderProperty)
		}
		layout.Terms = append(layout.Terms, format.Term{SourceID: id, Transform: transform})
		layout.ZOrder = true
	}
	return layout, err
}
