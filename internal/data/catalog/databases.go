package catalog

import (
	"cmp"
	"errors"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// SameDatabase is the Database of a name that the gateway has put into a query of its own. It means the database
// that the statement works in, where a user's name with no Database means the connection's. SQL cannot spell it.
const SameDatabase = "\x00"

// In returns the name with a Database, if it has none.
func (n Name) In(database string) Name {
	n.Database = cmp.Or(n.Database, database)
	return n
}

// ErrNoDatabase is the cause with which a lookup fails if the server has no database of that name.
var ErrNoDatabase = errors.New("cross-database references are not implemented")

// ErrTwoDatabases refuses a change to a second database in one transaction.
func ErrTwoDatabases(first, second string) error {
	return pgerr.Unsupported(`changing the databases "%s" and "%s" in one transaction`, first, second).
		WithHint("Commit between the changes: no two catalogs can commit together.")
}
