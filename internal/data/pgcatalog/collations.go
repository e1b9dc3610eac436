package pgcatalog

import (
	"cmp"

	"github.com/pggateway/pggateway/internal/base/types"
)

// fixedCollationOIDs are those that every PostgreSQL has.
var fixedCollationOIDs = map[string]int{"default": 100, "C": 950, "POSIX": 951, "ucs_basic": 962, "unicode": 963, "pg_c_utf8": 811}

// firstCollationOID is among the OIDs that PostgreSQL gives the collations that it imports.
const firstCollationOID = 12400

func collationOID(c types.Collation) int {
	return cmp.Or(fixedCollationOIDs[c.String()], firstCollationOID+int(c))
}

func collationRows() (rows []Row) {
	for _, c := range types.Collations() {
		row := Row{
			"oid": collationOID(c), "collname": c.String(), "collnamespace": catalogSchemaOID, "collowner": ownerOID,
			"collisdeterministic": true, "collencoding": -1,
		}
		switch {
		case c.IsLinguistic():
			row["collprovider"] = "i"
			row["colllocale"] = c.Locale()
		case c == types.DefaultCollation:
			row["collprovider"] = "d"
		default:
			row["collprovider"] = "c"
			row["collcollate"] = c.String()
			row["collctype"] = c.String()
		}
		rows = append(rows, row)
	}
	return rows
}
