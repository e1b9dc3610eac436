package sqlparse

import (
	"cmp"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// statementName matches the key words with which a statement starts, apart from options such as OR REPLACE.
var statementName = regexp.MustCompile(`^(?:(CREATE|ALTER|DROP) (?:(?:OR REPLACE|TEMPORARY|UNLOGGED|CONSTRAINT|TRUSTED|UNIQUE) )*)?` +
	`(ACCESS METHOD|DEFAULT PRIVILEGES|EVENT TRIGGER|FOREIGN DATA WRAPPER|FOREIGN TABLE|IMPORT FOREIGN SCHEMA|OPERATOR CLASS|` +
	`OPERATOR FAMILY|REASSIGN OWNED|SECURITY LABEL|TEXT SEARCH [A-Z]+|USER MAPPING|[A-Z]+)`)

// StatementName says what SQL calls a statement, such as CREATE TYPE.
func StatementName(statement *pg.Node) string {
	if statement.GetAlterDatabaseRefreshCollStmt() != nil { // The deparser cannot write this one.
		return "ALTER DATABASE"
	}
	text, err := Deparse(statement)
	words := statementName.FindStringSubmatch(text)
	if err != nil || words == nil {
		return "given"
	}
	return strings.TrimSpace(words[1] + " " + words[2])
}

// objectNames has the kinds of object that the parser abbreviates.
var objectNames = map[string]string{
	"MATVIEW": "MATERIALIZED VIEW", "FDW": "FOREIGN DATA WRAPPER", "FOREIGN_SERVER": "SERVER", "LARGEOBJECT": "LARGE OBJECT",
	"OPCLASS": "OPERATOR CLASS", "OPFAMILY": "OPERATOR FAMILY", "STATISTIC_EXT": "STATISTICS",
	"TABCONSTRAINT": "CONSTRAINT", "DOMCONSTRAINT": "CONSTRAINT", "PARAMETER_ACL": "PARAMETER",
	"TSCONFIGURATION": "TEXT SEARCH CONFIGURATION", "TSDICTIONARY": "TEXT SEARCH DICTIONARY",
	"TSPARSER": "TEXT SEARCH PARSER", "TSTEMPLATE": "TEXT SEARCH TEMPLATE",
}

// ObjectName says what SQL calls a kind of object, such as OPERATOR CLASS.
func ObjectName(kind pg.ObjectType) string {
	name := strings.TrimPrefix(kind.String(), "OBJECT_")
	return cmp.Or(objectNames[name], strings.ReplaceAll(name, "_", " "))
}

// alterationNames has the actions of ALTER TABLE whose names in the parser are not their key words.
var alterationNames = map[string]string{
	"ChangeOwner": "OWNER TO", "SetTableSpace": "SET TABLESPACE", "DropCluster": "SET WITHOUT CLUSTER", "DropOids": "SET WITHOUT OIDS",
	"SetUnLogged": "SET UNLOGGED", "AddInherit": "INHERIT", "DropInherit": "NO INHERIT", "AddOf": "OF", "DropOf": "NOT OF",
	"SetOptions": "ALTER COLUMN ... SET (...)", "ResetOptions": "ALTER COLUMN ... RESET (...)",
	"GenericOptions": "OPTIONS", "AlterColumnGenericOptions": "ALTER COLUMN ... OPTIONS",
	"AddIdentity": "ADD GENERATED AS IDENTITY", "SetIdentity": "SET GENERATED", "DetachPartitionFinalize": "DETACH PARTITION ... FINALIZE",
}

var (
	// wordStart finds the words of a name such as SetStorage.
	wordStart    = regexp.MustCompile(`\B[A-Z]`)
	abbreviation = strings.NewReplacer("TRIG", "TRIGGER", "ROW SECURITY", "ROW LEVEL SECURITY")
)

// AlterationName says what SQL calls an action of ALTER TABLE, such as OWNER TO.
func AlterationName(action pg.AlterTableType) string {
	name := strings.TrimPrefix(action.String(), "AT_")
	return cmp.Or(alterationNames[name], abbreviation.Replace(strings.ToUpper(wordStart.ReplaceAllString(name, " $0"))))
}
