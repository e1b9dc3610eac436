package integration

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// notFromText are the kinds of statement and action that PostgreSQL makes for itself, or for PL/pgSQL.
var notFromText = regexp.MustCompile(`^(RawStmt|SetOperationStmt|PLAssignStmt|AT_(ReAdd.*|AddIndex.*|AddColumnToView|` +
	`CookedColumnDefault|CheckNotNull|ReplaceRelOptions)|OBJECT_(AMOP|AMPROC|DEFAULT|DEFACL|PUBLICATION_.*|USER_MAPPING)|.*_UNDEFINED)$`)

// parserKinds lists the grammar's kinds of statement, of object and of ALTER TABLE's actions.
func parserKinds() (kinds []string) {
	nodes := new(pg.Node).ProtoReflect().Descriptor().Fields()
	for i := range nodes.Len() {
		if name := string(nodes.Get(i).Message().Name()); strings.HasSuffix(name, "Stmt") {
			kinds = append(kinds, name)
		}
	}
	for _, values := range []map[string]int32{pg.AlterTableType_value, pg.ObjectType_value} {
		for name := range values {
			kinds = append(kinds, name)
		}
	}
	return slices.DeleteFunc(kinds, notFromText.MatchString)
}

func noteKinds(t *testing.T, sql string, seen map[string]bool) {
	tree, err := pg.Parse(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	must(t, protorange.Range(tree.ProtoReflect(), func(values protopath.Values) error {
		switch last := values.Index(-1); value := last.Value.Interface().(type) {
		case protoreflect.Message:
			seen[string(value.Descriptor().Name())] = true
		case protoreflect.EnumNumber:
			seen[string(last.Step.FieldDescriptor().Enum().Values().ByNumber(value).Name())] = true
		}
		return nil
	}))
}

// A refusal must be in the statement's own words: each word in capitals is one that the statement has.
func TestEveryKindOfStatementIsRunOrRefusedInItsOwnWords(t *testing.T) {
	samples, err := os.ReadFile("testdata/grammar.sql")
	must(t, err)
	db := connect(t, startGateway(t).url)
	capitals := regexp.MustCompile(`\b\w*[A-Z]\w*[A-Z]\w*\b`)
	seen := map[string]bool{}
	for sql := range strings.Lines(string(samples)) {
		noteKinds(t, sql, seen)
		failure := db.runTogether(sql).err
		if failure == nil {
			continue
		}
		words := capitals.FindAllString(failure.Message, -1)
		isForeign := func(word string) bool { return !slices.Contains(capitals.FindAllString(sql, -1), word) }
		if failure.Code == "XX000" || failure.Code == "0A000" && slices.ContainsFunc(words, isForeign) ||
			strings.Contains(failure.Message, "given statement") || strings.Contains(failure.Message, "this kind of") {
			t.Errorf("%s failed with %s %q", strings.TrimSpace(sql), failure.Code, failure.Message)
		}
	}
	for _, kind := range parserKinds() {
		if !seen[kind] {
			t.Errorf("testdata/grammar.sql has no %s", kind)
		}
	}
}
