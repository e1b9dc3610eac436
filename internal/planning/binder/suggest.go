package binder

import (
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// maxEdits is how far a misspelt name may be from one that is suggested.
const maxEdits = 3

// suggest adds the one or two columns nearest in spelling, as PostgreSQL does.
func suggest(f failure, s *scope, qualifier, name string) failure {
	best := maxEdits
	var nearest []string
	for ; s != nil; s = s.parent {
		for _, r := range s.relations {
			if r.name == "" {
				continue
			}
			penalty := 0
			if qualifier != "" {
				penalty = editDistance(qualifier, r.name)
			}
			for _, column := range r.columns {
				distance := editDistance(column.name, name)
				if strings.EqualFold(column.name, name) {
					distance = 0 // Other engines make names in capitals, which are far off letter by letter.
				}
				if distance > len(name)/2 || distance+penalty > best {
					continue
				}
				if distance+penalty < best {
					best, nearest = distance+penalty, nil
				}
				nearest = append(nearest, r.name+"."+column.name)
			}
		}
	}
	switch len(nearest) {
	case 1:
		return f.hint(`Perhaps you meant to reference the column "%s".`, nearest[0])
	case 2:
		return f.hint(`Perhaps you meant to reference the column "%s" or the column "%s".`, nearest[0], nearest[1])
	}
	return f
}

// suggestRelation adds the relation nearest in spelling, which may be in another schema or case.
func suggestRelation(f failure, missing catalog.Name, neighbors []catalog.Name) failure {
	best := min(maxEdits, len(missing.Relation)/2) + 1
	result := f
	for _, name := range neighbors {
		if distance := editDistance(strings.ToLower(name.Relation), strings.ToLower(missing.Relation)); distance < best {
			best = distance
			result = f.hint("Perhaps you meant the relation %s.%s.", types.QuoteIdentifier(name.Schema), types.QuoteIdentifier(name.Relation))
		}
	}
	return result
}

func editDistance(from, to string) int {
	target := []rune(to)
	row := make([]int, len(target)+1)
	for j := range row {
		row[j] = j
	}
	for _, a := range from {
		diagonal := row[0]
		row[0]++
		for j, b := range target {
			if a != b {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(target)]
}
