package sqlparse

import (
	"errors"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Statement is one statement of a text.
type Statement struct {
	// Node is shared with other callers and must not be modified. Its locations are byte offsets
	// into the whole text.
	Node *pg.Node
	// Text is the statement's own part of the text, which starts at byte Offset.
	Text   string
	Offset int
}

// Parse returns the statements in sql, which are none if it is blank or only comments. It is safe
// for concurrent use. The caller must not modify the result.
func Parse(sql string) ([]Statement, error) {
	if statements, ok := recent.get(sql); ok {
		return statements, nil
	}
	if !utf8.ValidString(sql) || strings.IndexByte(sql, 0) >= 0 {
		return nil, pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8" in the query`)
	}
	sql = strings.Clone(sql)
	if err := checkDepth(sql); err != nil {
		return nil, err
	}
	tree, err := pg.Parse(sql)
	if err != nil {
		return nil, syntaxError(sql, err)
	}
	statements := make([]Statement, len(tree.Stmts))
	for i, raw := range tree.Stmts {
		text := sql[raw.StmtLocation:]
		if raw.StmtLen > 0 {
			text = text[:raw.StmtLen]
		}
		statements[i] = Statement{Node: raw.Stmt, Text: text, Offset: int(raw.StmtLocation)}
	}
	recent.put(sql, statements)
	return statements, nil
}

func syntaxError(sql string, err error) error {
	var failure *parser.Error
	if !errors.As(err, &failure) || strings.HasPrefix(failure.Message, "memory exhausted") {
		return tooDeep()
	}
	code := pgerr.SyntaxError
	switch message := failure.Message; {
	case strings.HasPrefix(message, "frame "):
		code = pgerr.WindowingError
	case strings.Contains(message, "not implemented"),
		strings.Contains(message, "not supported"),
		strings.HasPrefix(message, "only string constants"):
		code = pgerr.FeatureNotSupported
	case strings.HasPrefix(message, "unrecognized JSON encoding"):
		code = pgerr.InvalidParameterValue
	}
	result := pgerr.New(code, "%s", failure.Message)
	if strings.EqualFold(failure.Message, `syntax error at or near "AS"`) && strings.Contains(strings.ToLower(sql), "try_cast") {
		result = result.WithHint("Write TRY_CAST(x AS type) as try(CAST(x AS type)).")
	}
	if failure.Cursorpos > 0 {
		offset := 0
		for n := 1; n < failure.Cursorpos && offset < len(sql); n++ {
			_, size := utf8.DecodeRuneInString(sql[offset:])
			offset += size
		}
		result.Position = offset + 1
	}
	return result
}
