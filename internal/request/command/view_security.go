package command

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/views"
)

// storeView creates a view, or replaces old if that is not nil.
func storeView(ctx context.Context, s *Context, view, old *catalog.View) error {
	if old != nil && (old.Security.Hides() || view.Security.Lends()) && !s.Rights.Own().Owns(acl.OfRelation(old)) {
		return s.Rights.NotOwner(acl.OfRelation(old))
	}
	if err := checkLenders(ctx, s, view.ViewName); err != nil {
		return err
	}
	return s.Tx.CreateView(ctx, view)
}

// checkLenders fails if a name is read with the rights of a view's owner whom the statement's role is not. Whoever
// decides what the name means could read all that this owner can.
func checkLenders(ctx context.Context, s *Context, name catalog.Name) error {
	if s.Rights.IsAdmin() || name.Schema == catalog.TemporarySchema {
		return nil
	}
	lenders, err := views.LendersOver(ctx, s.System, name, func(view *catalog.View) bool { return calls(ctx, s, view, name) })
	for _, lender := range lenders {
		if !s.Rights.Own().Owns(acl.OfRelation(lender)) {
			return s.Rights.Refuse(pgerr.New(pgerr.InsufficientPrivilege, `permission denied to replace "%s"`, name.FunctionName()).
				WithDetail("Another role's view reads it with that role's rights."))
		}
	}
	return err
}

// calls reports whether a view reaches some functions through the body of another, which its Sources do not show.
func calls(ctx context.Context, s *Context, view *catalog.View, functions catalog.Name) bool {
	if !functions.IsOfFunctions() || !view.Security.Lends() {
		return false
	}
	q, err := views.Rebind(upkeepBinder(ctx, s), view)
	if err != nil {
		return pgerr.Is(err, pgerr.UndefinedFunction) // It may be the one that is missing.
	}
	return slices.ContainsFunc(q.Bound.Reads, func(read plan.Read) bool { return read.Relation.Name().String() == functions.String() })
}

// securityWith sets some of a view's options, or resets them.
func securityWith(security catalog.Security, options map[string]string, resets bool) (catalog.Security, error) {
	for name, text := range options {
		value, isValid := types.ParseBool(text)
		switch {
		case name == "check_option": // No view can be written to.
		case name != "security_invoker" && name != "security_barrier":
			return security, pgerr.New(pgerr.InvalidParameterValue, `unrecognized parameter "%s"`, name)
		case !isValid:
			return security, pgerr.New(pgerr.InvalidParameterValue, `invalid value for boolean option "%s": %s`, name, text)
		case name == "security_barrier":
			security.Barrier = value && !resets
		case resets:
			security.Invoker = nil
		default:
			security.Invoker = &value
		}
	}
	return security, nil
}

func alterViewOptions(ctx context.Context, s *Context, old *catalog.View, options map[string]string, resets bool) (err error) {
	if old.Refusal != nil {
		return old.Refusal
	}
	if old.Foreign != nil {
		return pgerr.Unsupported("setting the options of another engine's view").WithHint("Make it again with CREATE OR REPLACE VIEW.")
	}
	view := *old
	if view.Security, err = securityWith(old.Security, options, resets); err != nil {
		return err
	}
	return storeView(ctx, s, &view, old)
}
