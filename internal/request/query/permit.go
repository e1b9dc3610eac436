package query

import (
	"context"

	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// Permit fails unless a statement has the privileges that it needs, by its role or from the views that it reads.
func Permit(ctx context.Context, s *statement.Context, needs []*plan.Need) error {
	for _, need := range needs {
		holder := s.In(need.Relation.Name().Database)
		permit := func(actor *access.Holder) error {
			if err := holder.Rights.Permit(actor, need); err != nil {
				return err
			}
			return reflection.CheckSources(ctx, holder, actor, need.Relation)
		}
		actor := holder.Rights.ActorFor(need, s.User)
		if err := permit(actor); err != nil {
			return err
		}
		if own := holder.Rights.Own(); actor != own && permit(own) != nil {
			s.Entry.IsLent = true
		}
		if !actor.HasAny(acl.OfRelation(need.Relation), need.Privilege) {
			s.Entry.IsByColumns = true
		}
	}
	return nil
}
