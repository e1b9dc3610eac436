package catalog

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Function is one that a user has written in SQL. Its JSON is part of the stored formats.
type Function struct {
	Name      string      `json:"name"`
	Arguments []Parameter `json:"arguments,omitempty"`
	// Result is the name of its type, unless it has Columns.
	Result     string      `json:"result,omitempty"`
	Columns    []Parameter `json:"columns,omitempty"`
	ReturnsSet bool        `json:"set,omitempty"`
	IsStrict   bool        `json:"strict,omitempty"`
	// Volatility is pg_proc.provolatile, as it was declared. What the body calls decides how it is run.
	Volatility string `json:"volatility"`
	// Body is a query whose unqualified names are those of the function's schema.
	Body  string `json:"body"`
	Owner string `json:"owner,omitempty"`
}

// Parameter is an argument of a Function, or a column of its result.
type Parameter struct {
	Name string `json:"name,omitempty"`
	Type string `json:"type"`
	// Default is an expression, or empty.
	Default string `json:"default,omitempty"`
}

// Signature tells a function from the others of its schema.
func (f *Function) Signature() string {
	var arguments []string
	for _, argument := range f.Arguments {
		arguments = append(arguments, argument.Type)
	}
	return f.Name + "(" + strings.Join(arguments, ", ") + ")"
}

// IsLike reports whether two functions have one Signature.
func (f *Function) IsLike(other Function) bool { return other.Signature() == f.Signature() }

// The functions of one name are looked up, replaced and dropped as a View that has Functions. So rights, search paths and
// views' dependencies treat them as they do relations. That view's name ends with functionsSuffix, which SQL cannot spell.
const functionsSuffix = "\x00()"

// FunctionsName returns the name of the view that has the functions of a name.
func FunctionsName(name Name) Name {
	name.Relation += functionsSuffix
	return name
}

// IsOfFunctions reports whether FunctionsName has given a name.
func (n Name) IsOfFunctions() bool { return strings.HasSuffix(n.Relation, functionsSuffix) }

// FunctionName undoes FunctionsName.
func (n Name) FunctionName() string { return strings.TrimSuffix(n.Relation, functionsSuffix) }

// The functions of a name are stored in their schema's properties, in parts that are short enough for any catalog:
//
//	pggateway.function.NAME        1:PARTS:TEXT    NAME is a digest of the name, and TEXT one of the JSON
//	pggateway.function.NAME.TEXT.0 the first part of the JSON
//
// Two commits at once thus leave the functions of one or the other, and never a mixture.
const (
	functionPrefix = OwnPrefix + "function."
	partRunes      = 240
)

func shortDigest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// FunctionProperties returns the changes to a schema's properties that give a name these functions, or none.
func FunctionProperties(old map[string]string, name string, functions []Function) map[string]string {
	key := functionPrefix + shortDigest(name)
	changes := map[string]string{}
	for other := range old {
		if strings.HasPrefix(other, key) {
			changes[other] = ""
		}
	}
	if len(functions) == 0 {
		return changes
	}
	text := JSON(functions)
	parts := slices.Collect(slices.Chunk([]rune(text), partRunes))
	changes[key] = fmt.Sprintf("1:%d:%s", len(parts), shortDigest(text))
	for i, part := range parts {
		changes[fmt.Sprintf("%s.%s.%d", key, shortDigest(text), i)] = string(part)
	}
	return changes
}

// FunctionsNamed returns the functions of one name, given their schema's properties.
func FunctionsNamed(properties map[string]string, name string) ([]Function, error) {
	return functionsAt(properties, functionPrefix+shortDigest(name))
}

// AllFunctions returns those of a schema that can be read.
func AllFunctions(properties map[string]string) (all []Function) {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if digest, isFunction := strings.CutPrefix(key, functionPrefix); isFunction && !strings.Contains(digest, ".") {
			functions, _ := functionsAt(properties, key) // A call reports the damage.
			all = append(all, functions...)
		}
	}
	return all
}

func functionsAt(properties map[string]string, key string) (functions []Function, _ error) {
	if properties[key] == "" {
		return nil, nil
	}
	var (
		parts  int
		digest string
		text   strings.Builder
	)
	_, err := fmt.Sscanf(properties[key], "1:%d:%s", &parts, &digest)
	for i := range min(parts, len(properties)) {
		text.WriteString(properties[fmt.Sprintf("%s.%s.%d", key, digest, i)])
	}
	if err != nil || shortDigest(text.String()) != digest || json.Unmarshal([]byte(text.String()), &functions) != nil {
		return nil, pgerr.New(pgerr.FeatureNotSupported, "the function in schema property %q is damaged, or was written by a later version", key)
	}
	return functions, nil
}
