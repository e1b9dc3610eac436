package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// A declared type is stored as its name in pg_type and its modifier, such as "1:varchar 7" for varchar(3).
// A numeric that is read without trailing zeros has trimmedWord after those. A string under a linguistic collation has
// collateWord and the collation's name.
const trimmedWord, collateWord = "trimmed", "collate"

func declaredText(d format.DeclaredType) string {
	text := fmt.Sprintf("%s%s %d", formatMark, d.Name(), d.Mod)
	if d.Trimmed {
		text += " " + trimmedWord
	}
	if collation := d.Collation(); collation.IsLinguistic() {
		text += " " + collateWord + " " + collation.String()
	}
	return text
}

func parseDeclared(text string) (d format.DeclaredType, ok bool) {
	words := strings.Fields(strings.TrimPrefix(text, formatMark))
	if len(words) < 2 {
		return d, false
	}
	t, badName := types.ByName(words[0], nil)
	mod, badMod := strconv.ParseInt(words[1], 10, 32)
	if badName != nil || badMod != nil {
		return d, false
	}
	collation, _ := types.CollationByName(words[len(words)-1]) // With an unknown one, the text does not read back the same.
	d = format.DeclaredType{Type: t.WithMod(int32(mod)).WithCollation(collation), Trimmed: slices.Contains(words, trimmedWord)}
	return d, d.IsValid() && declaredText(d) == text
}

// declaredTypes returns those that the table's properties give, by field id.
func (v *version) declaredTypes() map[int]format.DeclaredType {
	declared := map[int]format.DeclaredType{}
	for key, text := range v.properties {
		digits, isType := strings.CutPrefix(key, typePrefix)
		if !isType {
			continue
		}
		id, err := strconv.Atoi(digits)
		if d, ok := parseDeclared(text); ok && err == nil {
			declared[id] = d
		}
	}
	return declared
}

// declaredType returns the type that writes to a column must fit. With an error, that is not known.
func (v *version) declaredType(name catalog.Name, column *parquet.Field) (types.Type, error) {
	var unknown error
	column.Contains(func(part *parquet.Field) bool {
		text := v.properties[typeKey(part.ID)]
		if _, ok := parseDeclared(text); !ok && text != "" {
			unknown = errUnknownFormat(typeKey(part.ID))
		}
		return unknown != nil
	})
	if err := cmp.Or(unknown, v.unconfirmed(name, precisionKey(column.ID))); err != nil {
		return column.Type, err
	}
	text, isSet, err := v.own(precisionKey(column.ID))
	if !isSet {
		return column.Type, err
	}
	const microDigits = 6
	digits, err := strconv.ParseUint(text, 10, 8)
	if err != nil || digits > microDigits || !hasPrecision(column.Type) {
		return column.Type, errUnknownFormat(precisionKey(column.ID))
	}
	return column.Type.WithMod(int32(digits)), nil
}

func hasPrecision(t types.Type) bool {
	if t.Kind == types.KindArray {
		return hasPrecision(t.Element())
	}
	return t.Kind == types.KindTime || t.Kind == types.KindTimestamp || t.Kind == types.KindTimestampTZ
}

// declareType records a column's type, unless that is not known. A property that is not needed is given as empty.
func declareType(field iceberg.NestedField, column catalog.Column, properties map[string]string) {
	if column.BadType != nil {
		return
	}
	properties[precisionKey(field.ID)], properties[unconfirmedKey(precisionKey(field.ID))] = "", ""
	format.EachPrimitive(field, column.Type, func(id int, t types.Type, differs bool) {
		properties[typeKey(id)] = ""
		if differs {
			properties[typeKey(id)] = declaredText(format.DeclaredType{Type: t, Trimmed: t.Kind == types.KindNumeric && column.Scale == nil})
		}
	})
}

// knownScale returns catalog.Column.Scale.
func knownScale(field *parquet.Field) *int {
	if field.Declared == nil || field.Declared.Trimmed || field.Type.Kind != types.KindNumeric {
		return nil
	}
	_, scale, _ := field.Declared.Stored.PrecisionScale()
	return &scale
}

// describeTypes returns a text that changes whenever the declared type of one of a schema's columns does.
func (v *version) describeTypes(schema *format.Schema) string {
	var text strings.Builder
	for i := range schema.Fields {
		schema.Fields[i].Contains(func(part *parquet.Field) bool {
			if declared := v.properties[typeKey(part.ID)] + v.properties[precisionKey(part.ID)]; declared != "" {
				fmt.Fprintf(&text, "%d=%s,", part.ID, declared)
			}
			return false
		})
	}
	return text.String()
}

// retypedIn reports whether rows written on the basis were checked against other types than a version has.
func (b basis) retypedIn(v *version) bool { return v.describeTypes(b.schema) != b.types }
