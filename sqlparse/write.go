package sqlparse

import (
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// grammarVersion is what the deparser expects a tree to say of itself.
var grammarVersion = sync.OnceValue(func() int32 {
	tree, _ := pg.Parse("") // An empty text always parses.
	return tree.GetVersion()
})

// Deparse writes a statement's tree as SQL.
func Deparse(statement *pg.Node) (string, error) {
	return pg.Deparse(&pg.ParseResult{Version: grammarVersion(), Stmts: []*pg.RawStmt{{Stmt: statement}}})
}
