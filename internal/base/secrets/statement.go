package secrets

import (
	"errors"
	"regexp"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
)

// Extent is how much of a statement is hidden.
type Extent int

const (
	// Literals are strings, numbers, comments, and a name that stands where a secret value would.
	Literals Extent = iota
	// Names adds every identifier. In text that does not parse, a secret may look like one.
	Names
)

// takesSecrets matches what carries secrets without always naming them: a setting of the user's own, the options of
// a server or a store, a key for a cipher, and the arguments of a prepared statement.
var takesSecrets = regexp.MustCompile(`\bset\s+(local\s+|session\s+)?"?\w+"?\.|set_config|current_setting|crypt|hmac|dblink|` +
	`\b(server\s.*\boptions|user\s+mapping|subscription|execute\s+\w+\s*\()|\b(s3|gcs|adls|glue|fs|oss|header)\.[\w.-]+"?\s*=`)

// takesSecretsWords has a word of each thing that takesSecrets matches, as looking for those is much faster.
var takesSecretsWords = strings.Fields("set crypt hmac dblink server mapping subscription execute s3. gcs. adls. glue. fs. oss. header.")

// harmless removes what takesSecrets would match and that is known to hold no secret.
var harmless = strings.NewReplacer("pggateway.", "", "server files", "")

// MayBeIn reports whether SQL text speaks of a secret, or is of a kind that often carries one.
func MayBeIn(sql string) bool {
	if isLabelled(sql) || hasURIPassword(sql) {
		return true
	}
	lower := strings.ToLower(sql)
	for _, word := range takesSecretsWords {
		if strings.Contains(lower, word) {
			return takesSecrets.MatchString(harmless.Replace(strings.Join(strings.Fields(lower), " ")))
		}
	}
	return false
}

// InStatement returns SQL text with parts replaced, as PostgreSQL's scanner divides it. The text need not parse, and may
// have been cut short. Everything from the first thing that is no token is hidden.
func InStatement(sql string, extent Extent) string {
	if len(sql) > longestRemembered {
		return hideInStatement(sql, extent)
	}
	hidden, isKnown := remembered.Get(statement{sql, extent})
	if !isKnown {
		hidden = hideInStatement(sql, extent)
		remembered.Add(statement{strings.Clone(sql), extent}, hidden)
	}
	return hidden
}

type statement struct {
	sql    string
	extent Extent
}

// Scanning a statement for its log line takes a tenth of a short query's time, so the results for the latest are remembered.
const mostRemembered, longestRemembered = 256, 4096

var remembered, _ = lru.New[statement, string](mostRemembered) // Only a size below 1 is refused.

func hideInStatement(sql string, extent Extent) string {
	sql = strings.ToValidUTF8(strings.ReplaceAll(sql, "\x00", " "), "?")
	tokens, scanned := scan(sql)
	var out strings.Builder
	var end int32
	values := valueFinder{sql: sql}
	for i, token := range tokens {
		// A token may end short of its text, so only spaces are copied from between two.
		if gap := sql[min(end, token.Start):token.Start]; strings.TrimSpace(gap) == "" {
			out.WriteString(gap)
		}
		end = max(token.End, token.Start)
		isValue := values.isValue(token)
		switch token.Token {
		case pg.Token_SCONST, pg.Token_USCONST, pg.Token_BCONST, pg.Token_XCONST:
			out.WriteString("'" + Hidden + "'")
		case pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
			out.WriteString("/* " + Hidden + " */")
		case pg.Token_ICONST, pg.Token_FCONST:
			if i > 0 && (tokens[i-1].Token == pg.Token_LIMIT || tokens[i-1].Token == pg.Token_OFFSET) {
				out.WriteString(sql[token.Start:end])
			} else {
				out.WriteString("?")
			}
		case pg.Token_UIDENT:
			out.WriteString("?")
		case pg.Token_IDENT:
			if extent == Names || isValue {
				out.WriteString("?")
			} else {
				out.WriteString(InText(sql[token.Start:end]))
			}
		default:
			if isValue && token.KeywordKind == pg.KeywordKind_UNRESERVED_KEYWORD {
				out.WriteString("?")
			} else {
				out.WriteString(sql[token.Start:end])
			}
		}
	}
	if scanned < len(sql) {
		out.WriteString(" " + Hidden)
	}
	return out.String()
}

// scan returns the tokens of the longest start of sql that it finds to be made of tokens, and that start's length.
func scan(sql string) ([]*pg.ScanToken, int) {
	result, err := pg.Scan(sql)
	var failure *parser.Error
	if errors.As(err, &failure) && failure.Cursorpos > 0 {
		characters := []rune(sql)
		sql = strings.TrimRight(string(characters[:min(failure.Cursorpos-1, len(characters))]), " ")
		result, err = pg.Scan(sql)
	}
	if err != nil {
		return nil, 0
	}
	return result.Tokens, len(sql)
}

// valueFinder finds the words that are values, as in SET app.key TO word, or WITH (password = word).
type valueFinder struct {
	sql string
	// count is how many tokens of the current statement it has seen, and recent has the last two.
	count  int
	recent [2]*pg.ScanToken
	// isSet says that the statement is a SET, isDotted that its setting has a dot, and inValue that its value has begun.
	isSet, isDotted, inValue bool
}

// isValue must be given each token in turn.
func (f *valueFinder) isValue(token *pg.ScanToken) bool {
	switch token.Token {
	case pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
		return false
	case pg.Token_ASCII_59:
		*f = valueFinder{sql: f.sql}
		return false
	}
	isValue := f.inValue
	label, last := f.recent[0], f.recent[1]
	if f.count >= 2 {
		isValue = isValue || last.Token == pg.Token_PASSWORD && token.Token == pg.Token_IDENT ||
			isAssignment(last) && InProperty(strings.Trim(f.text(label), `"`), "") == Hidden
	}
	f.isSet = f.isSet || f.count == 0 && token.Token == pg.Token_SET
	if f.isSet && !f.inValue {
		isOurs := f.count > 0 && strings.EqualFold(f.text(f.recent[1]), "pggateway")
		f.isDotted = f.isDotted || strings.Contains(f.text(token), ".") && !isOurs
		f.inValue = f.isDotted && isAssignment(token)
	}
	f.count++
	f.recent = [2]*pg.ScanToken{f.recent[1], token}
	return isValue
}

func (f *valueFinder) text(token *pg.ScanToken) string {
	return f.sql[token.Start:max(token.Start, token.End)]
}

func isAssignment(token *pg.ScanToken) bool {
	return token.Token == pg.Token_ASCII_61 || token.Token == pg.Token_TO
}

// InMessage cuts an error message at the first quoted part that is not a name in the statement, as that may be a value.
// shown is the statement as InStatement gave it.
func InMessage(message, shown string) string {
	shown = strings.ToLower(strings.ReplaceAll(shown, `"`, ""))
	parts := strings.Split(message, `"`)
	for i := 1; i < len(parts); i += 2 {
		if parts[i] == "" || !strings.Contains(shown, strings.ToLower(parts[i])) {
			return strings.Join(parts[:i], `"`) + Hidden
		}
	}
	return message
}
