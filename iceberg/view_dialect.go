package iceberg

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/view"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

const dialect = "postgresql"

func isOurDialect(r view.Representation) bool {
	return strings.HasPrefix(strings.ToLower(r.Dialect), "postgres")
}

// bestText returns a view's text in our dialect, or else in the one of which most can be translated.
func bestText(texts []view.Representation) view.Representation {
	if i := slices.IndexFunc(texts, isOurDialect); i >= 0 {
		return texts[i]
	}
	for _, preferred := range []string{"trino", "spark"} {
		if i := slices.IndexFunc(texts, func(r view.Representation) bool { return strings.EqualFold(r.Dialect, preferred) }); i >= 0 {
			return texts[i]
		}
	}
	return texts[0]
}

// names returns what other engines may call this catalog.
func (c *Catalog) names() []string {
	aliases := cmp.Or(c.options.Properties[catalog.AliasesProperty], "iceberg")
	return append(strings.Fields(strings.ReplaceAll(aliases, ",", " ")), c.Name())
}

// nextTexts returns the texts of the version that replaces old with v. Only a view that keeps its meaning keeps the other
// engines' texts. Any other would lose them, which the view's properties must allow.
func nextTexts(old view.Metadata, v *catalog.View) ([]view.Representation, error) {
	ours := view.NewRepresentation(v.SQL, dialect)
	var others []view.Representation
	for _, text := range old.CurrentVersion().Representations {
		if isOurDialect(text) {
			ours.Dialect = text.Dialect
		} else {
			others = append(others, text)
		}
	}
	if v.Follow != nil {
		return append(others, ours), nil
	}
	if len(others) > 0 && !old.Properties().GetBool(view.ReplaceDropDialectAllowedKey, view.ReplaceDropDialectAllowedDefault) {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"replacing view %q would drop its text for %s", v.ViewName, others[0].Dialect).
			WithHint("Drop the view and create it again, or set its property %s to true in that engine.", view.ReplaceDropDialectAllowedKey)
	}
	return []view.Representation{ours}, nil
}
