package iceberg

import (
	"context"
	"maps"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A rename rewrites the views and Reflections that name the relation. Two transactions that rename two sources of one view
// would conflict over it, where PostgreSQL's would not. So such a change is made again on whatever others have committed.

// hasOnlyFollowed reports whether the transaction has made no other change to a relation.
func (x *transaction) hasOnlyFollowed(name catalog.Name) bool {
	p, isChanged := x.relations[name]
	return !isChanged || p != nil && p.isFollower
}

func (x *transaction) followInProperties(
	ctx context.Context, name catalog.Name, follow func(map[string]string) (map[string]string, error),
) error {
	isFollower := x.hasOnlyFollowed(name)
	err := x.change(ctx, name, func(_ context.Context, d *draft) ([]table.Update, error) {
		changed, err := follow(d.properties)
		return d.propertyUpdates(changed), err
	})
	if err == nil {
		x.markFollower(name, x.relations[name], isFollower)
	}
	return err
}

func (x *transaction) markFollower(name catalog.Name, p *pending, isFollower bool) {
	marked := *p
	marked.isFollower = isFollower
	x.put(name, &marked)
}

// followAgain is replay for a follower. One that another has dropped needs no change any more.
func (x *transaction) followAgain(ctx context.Context, name catalog.Name, p *pending) error {
	latest, err := x.committed(ctx, name)
	if err != nil || latest != nil && isSameVersion(latest, p.old) {
		return err
	}
	isGone := latest == nil || latest.UUID() != p.old.UUID()
	if !isGone && latest.Table != nil {
		replayed, err := x.replay(ctx, p)
		if err == nil {
			x.markFollower(name, replayed, true)
		}
		return err
	}
	x.relations = maps.Clone(x.relations)
	delete(x.relations, name)
	if isGone {
		return nil
	}
	for _, follow := range p.follows {
		relation, err := x.Lookup(ctx, name)
		if err != nil {
			return err
		}
		following, err := follow(relation.(*catalog.View))
		if following != nil && err == nil {
			err = x.CreateView(ctx, following)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
