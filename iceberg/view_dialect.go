package iceberg

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
)

// sqlToken matches a comment, a string, a quoted name, a word, white space or one other character.
var sqlToken = regexp.MustCompile("(?s)--[^\n]*|/\\*.*?\\*/|'(?:[^']|'')*'|\"(?:[^\"]|\"\")*\"|`(?:[^`]|``)*`|\\w+|\\s+|.")

// These parse in PostgreSQL too, and mean something else there: other NULL orders and default frames,
// other division, other subscripts and escapes, other results for NULL arguments.
var (
	differInAll   = strings.Fields("concat greatest least log regexp_replace split_part to_date to_timestamp to_char date_part round ^")
	differInTrino = strings.Fields("desc")
	differInSpark = strings.Fields("order / [ : cast trim ltrim rtrim dow")
)

// translate reads the plain SQL of another engine's view. It refuses text whose meaning might change,
// as a wrong answer is worse than none.
func translate(sql, dialect, defaultCatalog string, name catalog.Name) (string, error) {
	isTrino := strings.EqualFold(dialect, "trino") || strings.EqualFold(dialect, "presto")
	differing := slices.Concat(differInAll, differInSpark)
	if isTrino {
		differing = slices.Concat(differInAll, differInTrino)
	}
	tokens := sqlToken.FindAllString(sql, -1)
	for i, token := range tokens {
		if slices.Contains(differing, strings.ToLower(token)) || !isTrino && (token[0] == '"' || token[0] == '\'' && strings.Contains(token, `\`)) {
			return sql, pgerr.Unsupported("view %q, which is written for %s,", name, dialect).
				WithDetail("There, %s may not mean what it does in PostgreSQL.", token).
				WithHint("Create a view of your own with its query.")
		}
		if len(token) > 1 && token[0] == '`' {
			tokens[i] = `"` + strings.NewReplacer("``", "`", `"`, `""`).Replace(token[1:len(token)-1]) + `"`
		}
	}
	// Each engine has its own name for the catalog, which its views put in front of schema.table.
	for i := 0; i+3 < len(tokens); i++ {
		if tokens[i+1] == "." && tokens[i+3] == "." && strings.EqualFold(strings.Trim(tokens[i], `"`), defaultCatalog) && (i == 0 || tokens[i-1] != ".") {
			tokens = slices.Delete(tokens, i, i+2)
		}
	}
	return strings.Join(tokens, ""), nil
}
