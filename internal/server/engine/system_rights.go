package engine

import (
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/pgcatalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/foreign"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/views"
)

// The methods here make a systemView a pgcatalog.Rights.

func (v *systemView) Roles() []acl.Role {
	var connected []string
	for _, s := range v.session.engine.allSessions() {
		connected = append(connected, s.login.User)
	}
	return v.statement.Rights.Roles(connected...)
}

func (v *systemView) Memberships() []acl.Membership {
	return v.statement.Rights.Directory().Memberships
}
func (v *systemView) RecordOf(o acl.Object) acl.Record    { return v.statement.Rights.RecordOf(o) }
func (v *systemView) Holder(role string) pgcatalog.Holder { return v.statement.Rights.Of(role) }
func (v *systemView) RightsFailure() error                { return v.statement.Rights.Failure() }

func (v *systemView) ReadsSources(role string, name catalog.Name) (bool, error) {
	s := v.statement
	ctx := v.Context()
	if s.Rights.Of(role).IsAdmin() {
		return true, nil
	}
	relation, err := s.System.Lookup(catalog.Describing(ctx), name)
	if relation == nil {
		return true, err
	}
	needs := []*plan.Need{{Relation: relation, Privilege: acl.Select}}
	if view, isView := relation.(*catalog.View); isView && !foreign.IsTable(view) {
		// A view that is broken fails for everyone, whatever their rights.
		if q, err := views.Rebind(query.StoredBinder(ctx, s), view); err == nil {
			needs = append(needs, q.Bound.Needs...)
		}
	}
	for i, need := range needs {
		holder := s.In(need.Relation.Name().Database)
		actor := holder.Rights.ActorFor(need, role)
		if i > 0 && !actor.Meets(need) {
			return false, nil
		}
		if err := reflection.CheckSources(ctx, holder, actor, need.Relation); pgerr.Is(err, pgerr.InsufficientPrivilege) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}
