package types

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Category is pg_type.typcategory, which guides the choice of implicit casts.
type Category byte

// The categories in use.
const (
	CategoryArray    Category = 'A'
	CategoryBoolean  Category = 'B'
	CategoryDateTime Category = 'D'
	CategoryNetwork  Category = 'I'
	CategoryNumeric  Category = 'N'
	CategoryPseudo   Category = 'P'
	CategoryString   Category = 'S'
	CategoryTimespan Category = 'T'
	CategoryUser     Category = 'U'
	CategoryBits     Category = 'V'
	CategoryUnknown  Category = 'X'
	CategoryInternal Category = 'Z'
)

type facts struct {
	// name is pg_type.typname; display is format_type's spelling, where that differs.
	name, display string
	oid, arrayOID uint32
	size          int16
	category      Category
	preferred     bool
}

var kindFacts = [...]facts{
	KindUnknown:            {"unknown", "", 705, 0, -2, CategoryUnknown, false},
	KindBool:               {"bool", "boolean", 16, 1000, 1, CategoryBoolean, true},
	KindInt2:               {"int2", "smallint", 21, 1005, 2, CategoryNumeric, false},
	KindInt4:               {"int4", "integer", 23, 1007, 4, CategoryNumeric, false},
	KindInt8:               {"int8", "bigint", 20, 1016, 8, CategoryNumeric, false},
	KindFloat4:             {"float4", "real", 700, 1021, 4, CategoryNumeric, false},
	KindFloat8:             {"float8", "double precision", 701, 1022, 8, CategoryNumeric, true},
	KindNumeric:            {"numeric", "", 1700, 1231, -1, CategoryNumeric, false},
	KindText:               {"text", "", 25, 1009, -1, CategoryString, true},
	KindVarchar:            {"varchar", "character varying", 1043, 1015, -1, CategoryString, false},
	KindBpchar:             {"bpchar", "character", 1042, 1014, -1, CategoryString, false},
	KindName:               {"name", "", 19, 1003, 64, CategoryString, false},
	KindChar:               {"char", `"char"`, 18, 1002, 1, CategoryInternal, false},
	KindBytea:              {"bytea", "", 17, 1001, -1, CategoryUser, false},
	KindUUID:               {"uuid", "", 2950, 2951, 16, CategoryUser, false},
	KindDate:               {"date", "", 1082, 1182, 4, CategoryDateTime, false},
	KindTime:               {"time", "time without time zone", 1083, 1183, 8, CategoryDateTime, false},
	KindTimestamp:          {"timestamp", "timestamp without time zone", 1114, 1115, 8, CategoryDateTime, false},
	KindTimestampTZ:        {"timestamptz", "timestamp with time zone", 1184, 1185, 8, CategoryDateTime, true},
	KindInterval:           {"interval", "", 1186, 1187, 16, CategoryTimespan, true},
	KindJSON:               {"json", "", 114, 199, -1, CategoryUser, false},
	KindJSONB:              {"jsonb", "", 3802, 3807, -1, CategoryUser, false},
	KindOID:                {"oid", "", 26, 1028, 4, CategoryNumeric, true},
	KindTimeTZ:             {"timetz", "time with time zone", 1266, 1270, 12, CategoryDateTime, false},
	KindRegClass:           {"regclass", "", 2205, 2210, 4, CategoryNumeric, false},
	KindRegType:            {"regtype", "", 2206, 2211, 4, CategoryNumeric, false},
	KindRegProc:            {"regproc", "", 24, 1008, 4, CategoryNumeric, false},
	KindRegProcedure:       {"regprocedure", "", 2202, 2207, 4, CategoryNumeric, false},
	KindRegNamespace:       {"regnamespace", "", 4089, 4090, 4, CategoryNumeric, false},
	KindRegRole:            {"regrole", "", 4096, 4097, 4, CategoryNumeric, false},
	KindRegOper:            {"regoper", "", 2203, 2208, 4, CategoryNumeric, false},
	KindRegOperator:        {"regoperator", "", 2204, 2209, 4, CategoryNumeric, false},
	KindRegCollation:       {"regcollation", "", 4191, 4192, 4, CategoryNumeric, false},
	KindRegConfig:          {"regconfig", "", 3734, 3735, 4, CategoryNumeric, false},
	KindXID:                {"xid", "", 28, 1011, 4, CategoryUser, false},
	KindCID:                {"cid", "", 29, 1012, 4, CategoryUser, false},
	KindTID:                {"tid", "", 27, 1010, 6, CategoryUser, false},
	KindLSN:                {"pg_lsn", "", 3220, 3221, 8, CategoryUser, false},
	KindNodeTree:           {"pg_node_tree", "", 194, 0, -1, CategoryInternal, false},
	KindACLItem:            {"aclitem", "", 1033, 1034, 16, CategoryUser, false},
	KindInet:               {"inet", "", 869, 1041, -1, CategoryNetwork, true},
	KindJSONPath:           {"jsonpath", "", 4072, 4073, -1, CategoryUser, false},
	KindBit:                {"bit", "", 1560, 1561, -1, CategoryBits, false},
	KindVarbit:             {"varbit", "bit varying", 1562, 1563, -1, CategoryBits, true},
	KindVoid:               {"void", "", 2278, 0, 4, CategoryPseudo, false},
	KindArray:              {size: -1, category: CategoryArray},
	KindRecord:             {"record", "", 2249, 2287, -1, CategoryPseudo, false},
	KindAny:                {"any", `"any"`, 2276, 0, 4, CategoryPseudo, false},
	KindAnyElement:         {"anyelement", "", 2283, 0, 4, CategoryPseudo, false},
	KindAnyNonArray:        {"anynonarray", "", 2776, 0, 4, CategoryPseudo, false},
	KindAnyArray:           {"anyarray", "", 2277, 0, -1, CategoryPseudo, false},
	KindAnyCompatible:      {"anycompatible", "", 5077, 0, 4, CategoryPseudo, false},
	KindAnyCompatibleArray: {"anycompatiblearray", "", 5078, 0, -1, CategoryPseudo, false},
	KindTrigger:            {"trigger", "", 2279, 0, 4, CategoryPseudo, false},
	KindEventTrigger:       {"event_trigger", "", 3838, 0, 4, CategoryPseudo, false},
	KindInternal:           {"internal", "", 2281, 0, 8, CategoryPseudo, false},
}

var vectorFacts = map[Kind]*facts{
	KindInt2: {"int2vector", "", 22, 1006, -1, CategoryArray, false},
	KindOID:  {"oidvector", "", 30, 1013, -1, CategoryArray, false},
}

func (t Type) facts() *facts {
	if t.isVector() {
		return vectorFacts[t.Element().Kind]
	}
	return &kindFacts[t.Kind]
}

// IsPlainArray reports whether the type is an array other than int2vector and oidvector.
func (t Type) IsPlainArray() bool { return t.Kind == KindArray && !t.nested.vector }

// OID returns the type's OID in PostgreSQL.
func (t Type) OID() uint32 {
	if t.IsPlainArray() {
		if element := t.Element(); !element.IsPlainArray() {
			return element.ArrayOID()
		}
		return t.Element().OID()
	}
	return t.facts().oid
}

// ArrayOID returns the OID of the array of this type, or 0 if there is none.
func (t Type) ArrayOID() uint32 { return t.facts().arrayOID }

// Name returns pg_type.typname, such as int4 or _text.
func (t Type) Name() string {
	if t.IsPlainArray() {
		return "_" + t.Element().Name()
	}
	return t.facts().name
}

// Size returns pg_type.typlen: a count of bytes, or -1 if that varies.
func (t Type) Size() int16 { return t.facts().size }

// Category returns the type's category.
func (t Type) Category() Category { return t.facts().category }

// Preferred reports whether implicit casts within the category favour this type.
func (t Type) Preferred() bool { return t.facts().preferred }

// String spells the type as format_type does.
func (t Type) String() string {
	if t.IsPlainArray() {
		return t.Element().String() + "[]"
	}
	name := t.facts().display
	if name == "" {
		name = t.facts().name
	}
	if precision, scale, ok := t.PrecisionScale(); ok {
		return fmt.Sprintf("numeric(%d,%d)", precision, scale)
	}
	if length, ok := t.Length(); ok {
		return fmt.Sprintf("%s(%d)", name, length)
	}
	switch {
	case t.Mod == NoMod:
	case t.IsBits():
		name += fmt.Sprintf("(%d)", t.Mod)
	case t.Kind == KindInterval:
		fields, precision := t.intervalMod()
		name += intervalRanges[fields]
		if precision >= 0 {
			name += fmt.Sprintf("(%d)", precision)
		}
	case t.Category() == CategoryDateTime:
		return strings.Replace(name, " ", fmt.Sprintf("(%d) ", t.Mod), 1)
	}
	return name
}

// The bits by which the parser names an interval's fields, as in INTERVAL '1' DAY.
const (
	fieldMonth  = 1 << 1
	fieldYear   = 1 << 2
	fieldDay    = 1 << 3
	fieldHour   = 1 << 10
	fieldMinute = 1 << 11
	fieldSecond = 1 << 12
	allFields   = 0x7fff

	fullPrecision = 0xffff
	maxPrecision  = 6
)

var intervalRanges = map[int]string{
	allFields: "", fieldYear: " year", fieldMonth: " month", fieldDay: " day", fieldHour: " hour",
	fieldMinute: " minute", fieldSecond: " second",
	fieldYear | fieldMonth:                           " year to month",
	fieldDay | fieldHour:                             " day to hour",
	fieldDay | fieldHour | fieldMinute:               " day to minute",
	fieldDay | fieldHour | fieldMinute | fieldSecond: " day to second",
	fieldHour | fieldMinute:                          " hour to minute",
	fieldHour | fieldMinute | fieldSecond:            " hour to second",
	fieldMinute | fieldSecond:                        " minute to second",
}

// intervalMod returns an interval type's fields, and its precision or -1.
func (t Type) intervalMod() (fields, precision int) {
	return int(t.Mod>>16) & allFields, int(int16(t.Mod))
}

var (
	builtins = listBuiltins()
	byOID    = indexBuiltins(Type.OID)
	byName   = indexBuiltins(Type.Name)
)

func listBuiltins() []Type {
	all := []Type{Int2Vector, OIDVector}
	for kind := range kindFacts {
		if Kind(kind) != KindArray {
			all = append(all, Of(Kind(kind)))
		}
	}
	for _, t := range all {
		if t.ArrayOID() != 0 {
			all = append(all, ArrayOf(t))
		}
	}
	return all
}

func indexBuiltins[K comparable](key func(Type) K) map[K]Type {
	index := make(map[K]Type, len(builtins))
	for _, t := range builtins {
		index[key(t)] = t
	}
	return index
}

// Builtins lists every type that has an OID of its own. The caller must not modify the list.
func Builtins() []Type { return builtins }

// ByOID returns the type with the OID.
func ByOID(oid uint32) (Type, bool) {
	t, ok := byOID[oid]
	return t, ok
}

// absentTypes exist in PostgreSQL but not here.
const absentTypes = " money xml cidr macaddr macaddr8 point line lseg box path polygon circle tsvector tsquery " +
	"int4range int8range numrange tsrange tstzrange daterange xid8 "

// domains are information_schema's, which stand for their base types.
var domains = map[string]string{
	"sql_identifier":  "name",
	"character_data":  "varchar",
	"yes_or_no":       "varchar",
	"cardinal_number": "int4",
	"time_stamp":      "timestamptz",
}

// ByName returns the type that the parser calls name, with the modifiers written after it.
func ByName(name string, mods []int) (Type, error) {
	t, ok := byName[cmp.Or(domains[name], name)]
	switch {
	case !ok && strings.Contains(absentTypes, " "+name+" "):
		return Type{}, pgerr.Unsupported("type %s", name)
	case !ok:
		return Type{}, pgerr.New(pgerr.UndefinedObject, "type \"%s\" does not exist", name)
	case len(mods) == 0:
		return t, nil
	case t.IsPlainArray():
		element, err := ByName(name[1:], mods)
		return ArrayOf(element), err
	}
	mod, err := encodeMod(t, mods)
	return t.WithMod(mod), err
}

const maxLength = 10 << 20

func encodeMod(t Type, mods []int) (int32, error) {
	invalid := func(format string, args ...any) (int32, error) {
		return NoMod, pgerr.New(pgerr.InvalidParameterValue, format, args...)
	}
	switch t.Kind {
	case KindNumeric:
		precision, scale := mods[0], 0
		if len(mods) > 1 {
			scale = mods[1]
		}
		switch {
		case len(mods) > 2:
			return invalid("invalid NUMERIC type modifier")
		case precision < 1 || precision > 1000:
			return invalid("NUMERIC precision %d must be between 1 and 1000", precision)
		case scale < -1000 || scale > 1000:
			return invalid("NUMERIC scale %d must be between -1000 and 1000", scale)
		}
		return NumericOf(precision, scale).Mod, nil
	case KindVarchar, KindBpchar, KindBit, KindVarbit:
		name := strings.TrimPrefix(t.Name(), "bp")
		switch {
		case len(mods) > 1:
			return invalid("invalid type modifier")
		case mods[0] < 1:
			return invalid("length for type %s must be at least 1", name)
		case mods[0] > maxLength:
			return invalid("length for type %s cannot exceed %d", name, maxLength)
		case t.IsBits():
			return int32(mods[0]), nil
		}
		return int32(mods[0] + modHeader), nil
	case KindTime, KindTimeTZ, KindTimestamp, KindTimestampTZ:
		if len(mods) > 1 || mods[0] < 0 {
			return invalid("invalid type modifier")
		}
		return int32(min(mods[0], maxPrecision)), nil
	case KindInterval:
		if _, ok := intervalRanges[mods[0]]; !ok || len(mods) > 2 || mods[len(mods)-1] < 0 {
			return invalid("invalid INTERVAL type modifier")
		}
		if len(mods) == 2 {
			return int32(mods[0]<<16 | min(mods[1], maxPrecision)), nil
		}
		if mods[0] == allFields {
			return NoMod, nil
		}
		return int32(mods[0]<<16 | fullPrecision), nil
	}
	return NoMod, pgerr.New(pgerr.SyntaxError, "type modifier is not allowed for type \"%s\"", t.Name())
}
