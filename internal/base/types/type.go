package types

import "slices"

// Kind identifies a SQL type apart from its modifier, element or fields.
type Kind uint8

// The kinds. Those from KindAny on are pseudo-types, which appear only in function signatures.
const (
	KindUnknown Kind = iota
	KindBool
	KindInt2
	KindInt4
	KindInt8
	KindFloat4
	KindFloat8
	KindNumeric
	KindText
	KindVarchar
	KindBpchar
	KindName
	KindChar
	KindBytea
	KindUUID
	KindDate
	KindTime
	KindTimestamp
	KindTimestampTZ
	KindInterval
	KindJSON
	KindJSONB
	KindOID
	KindTimeTZ
	KindRegClass
	KindRegType
	KindRegProc
	KindRegProcedure
	KindRegNamespace
	KindRegRole
	KindRegOper
	KindRegOperator
	KindRegCollation
	KindRegConfig
	KindXID
	KindCID
	KindTID
	KindLSN
	KindNodeTree
	KindACLItem
	KindInet
	KindJSONPath
	KindBit
	KindVarbit
	KindVoid
	KindArray
	KindRecord
	KindAny
	KindAnyElement
	KindAnyNonArray
	KindAnyArray
	KindAnyCompatible
	KindAnyCompatibleArray
	KindTrigger
	KindEventTrigger
	KindInternal
)

// NoMod is the modifier of a type that declares no length, precision or scale.
const NoMod int32 = -1

// Type is a SQL type. Compare types with Equal, not ==.
type Type struct {
	Kind Kind
	// collation is for the binder alone. Everything below it orders strings by their bytes.
	collation Collation
	// Mod is PostgreSQL's atttypmod. An array's is that of its element.
	Mod    int32
	nested *nested
}

type nested struct {
	element Type
	fields  []Field
	// vector marks int2vector and oidvector: arrays in all but their names and their text.
	vector bool
}

// Field is one attribute of a composite type.
type Field struct {
	Name string
	Type Type
}

// The types without a modifier.
var (
	Unknown      = Of(KindUnknown)
	Bool         = Of(KindBool)
	Int2         = Of(KindInt2)
	Int4         = Of(KindInt4)
	Int8         = Of(KindInt8)
	Float4       = Of(KindFloat4)
	Float8       = Of(KindFloat8)
	Numeric      = Of(KindNumeric)
	Text         = Of(KindText)
	Varchar      = Of(KindVarchar)
	Bpchar       = Of(KindBpchar)
	Name         = Of(KindName)
	Char         = Of(KindChar)
	Bytea        = Of(KindBytea)
	UUID         = Of(KindUUID)
	Date         = Of(KindDate)
	Time         = Of(KindTime)
	Timestamp    = Of(KindTimestamp)
	TimestampTZ  = Of(KindTimestampTZ)
	Interval     = Of(KindInterval)
	JSON         = Of(KindJSON)
	JSONB        = Of(KindJSONB)
	JSONPath     = Of(KindJSONPath)
	OID          = Of(KindOID)
	TimeTZ       = Of(KindTimeTZ)
	RegClass     = Of(KindRegClass)
	RegType      = Of(KindRegType)
	RegProc      = Of(KindRegProc)
	RegNamespace = Of(KindRegNamespace)
	RegRole      = Of(KindRegRole)
	XID          = Of(KindXID)
	NodeTree     = Of(KindNodeTree)
	ACLItem      = Of(KindACLItem)
	Void         = Of(KindVoid)
	Record       = Of(KindRecord)
	Int2Vector   = Type{Kind: KindArray, Mod: NoMod, nested: &nested{element: Int2, vector: true}}
	OIDVector    = Type{Kind: KindArray, Mod: NoMod, nested: &nested{element: OID, vector: true}}
)

// The pseudo-types of function signatures.
var (
	Any                = Of(KindAny)
	AnyElement         = Of(KindAnyElement)
	AnyNonArray        = Of(KindAnyNonArray)
	AnyArray           = Of(KindAnyArray)
	AnyCompatible      = Of(KindAnyCompatible)
	AnyCompatibleArray = Of(KindAnyCompatibleArray)
)

// Of returns the type of a kind, with no modifier.
func Of(kind Kind) Type { return Type{Kind: kind, Mod: NoMod} }

// ArrayOf returns the array type with the given element.
func ArrayOf(element Type) Type {
	return Type{Kind: KindArray, Mod: element.Mod, nested: &nested{element: element}}
}

// RecordOf returns the composite type with the given fields.
func RecordOf(fields []Field) Type {
	return Type{Kind: KindRecord, Mod: NoMod, nested: &nested{fields: fields}}
}

// modHeader is what PostgreSQL adds to a length or precision to make a modifier.
const modHeader = 4

// NumericOf returns numeric(precision, scale).
func NumericOf(precision, scale int) Type {
	return Type{Kind: KindNumeric, Mod: int32(precision<<16|scale&0x7ff) + modHeader}
}

// PrecisionScale returns what a numeric type declares; ok is false when it declares nothing.
func (t Type) PrecisionScale() (precision, scale int, ok bool) {
	if t.Kind != KindNumeric || t.Mod < modHeader {
		return 0, 0, false
	}
	mod := int(t.Mod - modHeader)
	return mod >> 16, (mod&0x7ff ^ 0x400) - 0x400, true
}

// Length returns the characters that a varchar or char type declares; ok is false when it declares none.
func (t Type) Length() (characters int, ok bool) {
	return int(t.Mod - modHeader), (t.Kind == KindVarchar || t.Kind == KindBpchar) && t.Mod >= modHeader
}

// WithMod returns the type with another modifier.
func (t Type) WithMod(mod int32) Type {
	if t.Kind == KindArray && t.Mod != mod {
		return ArrayOf(t.Element().WithMod(mod))
	}
	t.Mod = mod
	return t
}

// IsInteger reports whether the type is smallint, integer or bigint.
func (t Type) IsInteger() bool { return t.Kind >= KindInt2 && t.Kind <= KindInt8 }

// IsCharacters reports whether the type's values are held as the UTF-8 of their own text, as those of json are.
func (t Type) IsCharacters() bool {
	return t.Kind >= KindText && t.Kind <= KindName || t.Kind == KindJSON || t.Kind == KindJSONB || t.Kind == KindUnknown
}

// IsReg reports whether the type is an OID that shows as a name, such as regclass.
func (t Type) IsReg() bool { return t.Kind >= KindRegClass && t.Kind <= KindRegConfig }

// isCatalogOnly reports whether the type exists only for the catalog's columns, without its input or operators.
func (t Type) isCatalogOnly() bool { return t.Kind >= KindTID && t.Kind <= KindInet }

// IsTimestamp reports whether t is a timestamp, with or without a time zone.
func (t Type) IsTimestamp() bool { return t.Kind == KindTimestamp || t.Kind == KindTimestampTZ }

// IsDateOrTimestamp reports whether t's values lie on the calendar.
func (t Type) IsDateOrTimestamp() bool { return t.Kind == KindDate || t.IsTimestamp() }

// IsNested reports whether the type is an array or a composite.
func (t Type) IsNested() bool { return t.Kind == KindArray || t.Kind == KindRecord }

// IsPseudo reports whether the type stands for other types in a signature.
func (t Type) IsPseudo() bool { return t.Kind >= KindAny }

func (t Type) isVector() bool { return t.Kind == KindArray && t.nested.vector }

// Element returns an array type's element.
func (t Type) Element() Type { return t.nested.element }

// Fields returns a composite type's fields.
func (t Type) Fields() []Field {
	if t.nested == nil {
		return nil
	}
	return t.nested.fields
}

// WithoutMod drops the type's modifier.
func (t Type) WithoutMod() Type { return t.WithMod(NoMod) }

// Contains reports whether the type, or that of an element or field at any depth, passes a test.
func (t Type) Contains(test func(Type) bool) bool {
	if test(t) || t.Kind == KindArray && t.Element().Contains(test) {
		return true
	}
	return slices.ContainsFunc(t.Fields(), func(f Field) bool { return f.Type.Contains(test) })
}

// Equal reports whether two types are the same, modifiers included. Field names and collations do not count.
func (t Type) Equal(u Type) bool {
	if t.Kind != u.Kind || t.Mod != u.Mod {
		return false
	}
	if t.Kind == KindArray {
		return t.nested.vector == u.nested.vector && t.Element().Equal(u.Element())
	}
	return slices.EqualFunc(t.Fields(), u.Fields(), func(a, b Field) bool { return a.Type.Equal(b.Type) })
}

// Layout is how values are held in memory.
type Layout uint8

// The layouts. Package vector gives the Arrow type of each.
const (
	LayoutBool Layout = iota
	LayoutInt
	LayoutFloat
	LayoutString
	// LayoutDecimal holds any numerics, each with a scale of its own.
	LayoutDecimal
	// LayoutScaled and LayoutLong are never a type's own. A vector of numerics takes them while all its values share
	// one scale, and fit 64 or 128 bits.
	LayoutScaled
	LayoutLong
	LayoutDuration
	LayoutList
	LayoutStruct
	// LayoutEncoded holds what the last three cannot: an interval of more than 292 years in hours, an array that has
	// several dimensions or does not start at 1, and a record whose fields are not known.
	LayoutEncoded
)

// Layout returns the layout in which a vector of the type starts.
func (t Type) Layout() Layout {
	switch t.Kind {
	case KindBool:
		return LayoutBool
	case KindInt2, KindInt4, KindInt8, KindChar, KindOID, KindDate, KindTime, KindTimestamp, KindTimestampTZ,
		KindTimeTZ, KindXID, KindCID, KindRegClass, KindRegType, KindRegProc, KindRegProcedure, KindRegNamespace,
		KindRegRole, KindRegOper, KindRegOperator, KindRegCollation, KindRegConfig:
		return LayoutInt
	case KindFloat4, KindFloat8:
		return LayoutFloat
	case KindNumeric:
		return LayoutDecimal
	case KindInterval:
		return LayoutDuration
	case KindArray:
		return LayoutList
	case KindRecord:
		return LayoutStruct
	default:
		return LayoutString
	}
}

// EqualMeansSame reports whether values of the type that compare equal are always identical. That is not so for 1.0 and
// 1.00, or for 0 and -0.
func (t Type) EqualMeansSame() bool {
	_, _, fixedScale := t.PrecisionScale()
	return fixedScale || t.Layout() == LayoutInt || t.Layout() == LayoutBool || t.BytewiseOrder()
}

// BytewiseOrder reports whether the type's values are strings that compare as their bytes do.
func (t Type) BytewiseOrder() bool {
	return t.Layout() == LayoutString && t.Kind != KindBpchar && t.Kind != KindJSONB && t.Kind != KindInet
}
