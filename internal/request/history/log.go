package history

import (
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/secrets"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/sqlparse"
)

// recordedText is the most bytes of a statement that are kept or logged.
const recordedText = 16 << 10

func shortened(sql string) (text, ellipsis string) {
	text = strings.TrimSpace(sql)
	if len(text) <= recordedText {
		return text, ""
	}
	return strings.ToValidUTF8(text[:recordedText], ""), "…"
}

func parses(sql string) bool {
	_, err := sqlparse.Parse(sql)
	return err == nil
}

// given describes what a statement gets beside its text, which its plan or its error message may quote.
type given struct{ parameters, secret bool }

// NoteParameters takes in the values of a statement's parameters. There are none if they could not be read.
func (e *Entry) NoteParameters(count int, values []any) {
	e.parameterBytes = vector.ValueSize(types.Row(values))
	hasSecret := slices.ContainsFunc(values, func(value any) bool {
		text, isText := value.(string)
		return isText && secrets.InText(text) != text
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	e.given = given{parameters: count > 0, secret: hasSecret}
}

// NoteExecuted takes in the text of the prepared statement that an EXECUTE runs.
func (e *Entry) NoteExecuted(sql string) {
	_, hasSecret := shownText(sql, true, given{})
	e.mu.Lock()
	defer e.mu.Unlock()
	e.given.secret = e.given.secret || hasSecret
}

// shownText is a statement as its own user and admins see it. They see it as it was written, so that they know it
// again, unless it may hold a secret or does not parse. withheld says that something in it, or given to it, is hidden.
func shownText(sql string, isParsed bool, inputs given) (text string, withheld bool) {
	written, ellipsis := shortened(sql)
	isSensitive := secrets.MayBeIn(sql[:min(len(sql), profiledBytes)])
	switch {
	case isSensitive && !isParsed:
		text = secrets.InStatement(written, secrets.Names)
	case isSensitive || !isParsed:
		text = secrets.InStatement(written, secrets.Literals)
	default:
		text = written
	}
	return text + ellipsis, text != written || inputs.secret || isSensitive && (inputs.parameters || ellipsis != "")
}

// logStatement writes a statement's line, which has none of its literals. failure is as the client got it, or nil.
func (h *History) logStatement(e *Entry, record Record, failure *pgerr.Error) {
	var line *zerolog.Event
	switch {
	case failure != nil && failure.Code == pgerr.InternalError:
		line = h.log.Error().Str("detail", secrets.InText(record.Error.Detail))
	case failure == nil && e.IsRepeat:
		line = h.log.Debug()
	default:
		line = h.log.Info()
	}
	if !line.Enabled() {
		return
	}
	extent := secrets.Literals
	if failure != nil && !parses(e.Text) {
		extent = secrets.Names
	}
	written, ellipsis := shortened(e.Text)
	text := secrets.InStatement(written, extent)
	if failure != nil {
		line = line.Str("sqlstate", string(failure.Code)).Str("error", loggedMessage(record.Error, text))
	}
	line.Int64("id", record.ID).Int32("pid", record.PID).Str("user", record.User).Dur("ms", record.Duration).
		Int64("rows", record.Rows).Str("sql", text+ellipsis).Msg("query")
}

// loggedMessage leaves out of an error's message the values that it may quote.
func loggedMessage(failure *pgerr.Error, statement string) string {
	switch class := string(failure.Code[:2]); class {
	case "08", "40", "53", "57", "58", "XX": // These are of connections, conflicts, resources and files, which an operator must see named.
		return secrets.InText(failure.Message)
	case "22":
		return secrets.InMessage(beforeValues(failure.Message), statement)
	}
	return secrets.InText(secrets.InMessage(failure.Message, statement))
}

// beforeValues cuts a message about data short. It may have a value in quotes, after a colon or as a number.
func beforeValues(message string) string {
	if at := strings.IndexAny(message, `:'"0123456789`); at >= 0 {
		return strings.TrimSpace(message[:at]) + " " + secrets.Hidden
	}
	return message
}

// WithoutHiddenValues returns a statement's error as its role may see it. It may come of a hidden value, or name a file after one.
func (e *Entry) WithoutHiddenValues(err error) error {
	if !e.IsLent && !e.IsByColumns {
		return err
	}
	failure := pgerr.From(err)
	switch string(failure.Code[:2]) {
	case "08", "23", "25", "40", "42", "57": // These are of the connection, the statement's text and the rows that it writes.
		return err
	case "58", "XX": // These name files.
	default:
		if !e.IsLent {
			return err
		}
	}
	message := beforeValues(failure.Message)
	if message == failure.Message && failure.Detail == "" {
		return err
	}
	return pgerr.New(failure.Code, "%s", message).WithDetail("No value is shown, as the statement reads a table that is partly hidden.")
}

// Shown returns a statement's text as pg_stat_activity may show it.
func Shown(sql string) string {
	text, _ := shownText(sql, parses(sql), given{})
	return text
}
