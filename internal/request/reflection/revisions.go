package reflection

import (
	"fmt"
	"regexp"

	"golang.org/x/text/collate"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// revisionsOf returns what a query adds to its digest, so that rows which were stored before one of its
// functions was corrected, or under another collation, count as stale.
func revisionsOf(root plan.Node) (revisions []string) {
	var collations []string
	plan.EachCall(root, func(call *expr.Call) {
		if function.FollowsLocale(call.Function) {
			collations = append(collations, fmt.Sprint(call.Args[1].(*expr.Const).Value, " of CLDR ", collate.CLDRVersion))
		}
		if isRevised(call) {
			revisions = []string{"functions at revision 2"}
		}
	})
	return append(revisions, collations...)
}

var (
	revisedFunctions = regexp.MustCompile(`^(to_number|to_date|regexp_.*|jsonb_path_.*|json_value|json_query|@[?@])$`)
	revisedKeyWords  = regexp.MustCompile(`(?i)TZ|TM|Y,YYY`)
)

// isRevised reports whether a call may give another result than it did at the first revision.
func isRevised(call *expr.Call) bool {
	isText := func(i int) bool { return call.Args[i].Type().Category() == types.CategoryString }
	mayHold := func(i int, test func(string) bool) bool {
		constant, known := call.Args[i].(*expr.Const)
		if !known {
			return true
		}
		text, _ := constant.Value.(string)
		return test(text)
	}
	switch name := call.Function.Name; {
	case call.Function.IsCast:
		return call.Function.OnlyStyle && isText(0)
	case name == "substring":
		return isText(1)
	case name == "to_timestamp":
		return isText(0)
	case name == "timezone":
		return isText(0) && mayHold(0, types.FollowsZone)
	case name == "to_char":
		return call.Args[0].Type().Category() != types.CategoryDateTime || mayHold(1, revisedKeyWords.MatchString)
	default:
		return revisedFunctions.MatchString(name)
	}
}
