package types

import (
	"math"
	"slices"
	"strings"
)

// Collation is an order of strings. Under each of them, strings are equal only if their bytes are.
type Collation uint16

// DefaultCollation sorts by bytes, and yields to any other.
const DefaultCollation Collation = 0

// UndecidedCollation is that of a string computed from columns whose collations differ. Such strings cannot be ordered.
const UndecidedCollation Collation = math.MaxUint16

var byteOrderCollations = []string{"default", "C", "POSIX", "ucs_basic", "pg_c_utf8", "C.utf8", "C.UTF-8"}

// collationLanguages lists each language whose order golang.org/x/text has as ICU does, with its regions. Others,
// such as Danish and Russian, need rules that it lacks.
var collationLanguages = []string{
	"und", "af ZA", "ca ES", "cs CZ", "cy GB", "de AT CH DE LU", "en AU CA GB IE IN NZ SG US ZA", "eo", "es AR CL CO ES MX PE US",
	"eu ES", "fil PH", "fr BE CH FR LU", "ga IE", "id ID", "it CH IT", "lt LT", "ms MY", "nl BE NL", "pl PL", "pt BR PT", "ro RO",
	"sk SK", "sl SI", "sq AL", "sv FI SE", "sw KE", "tr TR",
}

var collationNames = func() []string {
	names := append(slices.Clone(byteOrderCollations), "unicode")
	for _, entry := range collationLanguages {
		language, regions, _ := strings.Cut(entry, " ")
		names = append(names, language+icuSuffix)
		for region := range strings.FieldsSeq(regions) {
			names = append(names, language+"-"+region+icuSuffix)
		}
	}
	return names
}()

const icuSuffix = "-x-icu"

// Collations lists all the collations.
func Collations() []Collation {
	all := make([]Collation, len(collationNames))
	for i := range all {
		all[i] = Collation(i)
	}
	return all
}

// CollationByName returns the collation that SQL calls name.
func CollationByName(name string) (Collation, bool) {
	i := slices.Index(collationNames, name)
	return Collation(max(i, 0)), i >= 0
}

// String returns the collation's name in SQL.
func (c Collation) String() string { return collationNames[c] }

// IsLinguistic reports whether the collation sorts otherwise than by bytes.
func (c Collation) IsLinguistic() bool {
	return int(c) >= len(byteOrderCollations) && c != UndecidedCollation
}

// Locale returns the BCP 47 tag of a linguistic collation.
func (c Collation) Locale() string {
	if locale, isICU := strings.CutSuffix(c.String(), icuSuffix); isICU {
		return locale
	}
	return "und"
}

// IsCollatable reports whether the type is a string type, an array of one, or that of a literal.
func (t Type) IsCollatable() bool {
	if t.Kind == KindArray {
		return t.Element().IsCollatable()
	}
	return t.Kind >= KindText && t.Kind <= KindName || t.Kind == KindUnknown
}

// Collation returns the collation of a string type, or of an array's elements.
func (t Type) Collation() Collation {
	if t.Kind == KindArray {
		return t.Element().Collation()
	}
	return t.collation
}

// WithCollation returns the type with another collation, if it can have one.
func (t Type) WithCollation(c Collation) Type {
	switch {
	case t.Collation() == c || !t.IsCollatable():
	case t.Kind == KindArray:
		return ArrayOf(t.Element().WithCollation(c))
	default:
		t.collation = c
	}
	return t
}
