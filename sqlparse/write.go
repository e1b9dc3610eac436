package sqlparse

import (
	"regexp"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"
)

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_$]*$`)

// Identifier writes a name so that it parses back as itself, in quotes only if it needs them.
func Identifier(name string) string {
	if plainName.MatchString(name) {
		if scanned, err := pg.Scan(name); err == nil && scanned.Tokens[0].KeywordKind <= pg.KeywordKind_UNRESERVED_KEYWORD {
			return name
		}
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// grammarVersion is what the deparser expects a tree to say of itself.
var grammarVersion = sync.OnceValue(func() int32 {
	tree, _ := pg.Parse("") // An empty text always parses.
	return tree.GetVersion()
})

// Deparse writes a statement's tree as SQL.
func Deparse(statement *pg.Node) (string, error) {
	return pg.Deparse(&pg.ParseResult{Version: grammarVersion(), Stmts: []*pg.RawStmt{{Stmt: statement}}})
}
