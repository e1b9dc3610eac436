package reflection

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/access"
)

const (
	refreshEveryOption = "refresh_every"
	refreshEveryKey    = catalog.OwnPrefix + "refresh-every"

	scheduleTick = 500 * time.Millisecond
	// scheduleListing is how soon a new Reflection is noticed.
	scheduleListing = 2 * time.Second
	// idlePause lengthens a pause for each request to a catalog's server that follows it, so that an idle gateway sends few.
	idlePause = 4 * time.Second
	// schedulePatience is how long the next refresh waits for the last one. Quick refreshes thus run one
	// by one and leave the server to its users, and a slow one holds up no other.
	schedulePatience = 100 * time.Millisecond
	// scheduleReview is how soon a change of refresh_every made elsewhere is noticed.
	scheduleReview = 10 * time.Second
	// automaticPeriod is how often an automatic Reflection is refreshed, unless that would take over a tenth of the time.
	automaticPeriod = 10 * time.Second
)

// Schedule refreshes the Reflections that have refresh_every, and the automatic ones. Several run at once, each under its
// table's lease.
type Schedule struct {
	Catalog  catalog.Catalog
	Registry *Registry
	Log      *zerolog.Logger
	// User returns a user's rights, and whether there is such a user.
	User func(name string) (access.User, bool)
	// Refresh runs one refresh in its owner's name but with the given rights, and logs it as any statement.
	Refresh func(ctx context.Context, name catalog.Name, owner string, rights access.User)
	// RefreshAutomatic is nil if the server leaves automatic Reflections alone.
	RefreshAutomatic func(ctx context.Context, name catalog.Name)
	// IsFresh reports whether a refresh would find nothing to do.
	IsFresh func(ctx context.Context, name catalog.Name) bool

	// entries is the registry as it was last listed.
	entries     []*registered
	nextListing time.Time
	// turns is keyed by a Reflection's id.
	turns   map[string]turn
	running sync.WaitGroup
	// places bounds the refreshes that run at once.
	places chan struct{}
}

// turn says when a Reflection is next to be looked at.
type turn struct {
	due time.Time
	// finished is not nil while a refresh runs. It then gives the next due time.
	finished chan time.Time
}

// Run goes on until ctx ends.
func (s *Schedule) Run(ctx context.Context) {
	defer s.running.Wait()
	s.places = make(chan struct{}, max(4, runtime.GOMAXPROCS(0)))
	tick := time.NewTicker(scheduleTick)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			s.refreshDue(ctx)
		}
	}
}

func (s *Schedule) refreshDue(ctx context.Context) {
	tx := s.Catalog.Begin()
	if time.Now().After(s.nextListing) && s.listEntries(ctx, tx) != nil {
		return
	}
	turns := map[string]turn{}
	for _, entry := range s.entries {
		next := s.turns[entry.id]
		select {
		case due := <-next.finished:
			next = turn{due: due}
		default:
			if next.finished == nil && time.Now().After(next.due) {
				next = s.refreshIfDue(ctx, tx, entry)
			}
		}
		turns[entry.id] = next
	}
	s.turns = turns
}

// listEntries reads the whole registry, which also tells queries where to look.
func (s *Schedule) listEntries(ctx context.Context, tx catalog.Transaction) error {
	s.nextListing = time.Now().Add(scheduleListing)
	homes, err := s.Registry.allHomes(ctx, tx)
	if err != nil {
		return err
	}
	if s.Registry.InOwnSchemas {
		// Each schema takes one request for its properties, and one for the namespaces under it.
		s.nextListing = s.nextListing.Add(2 * time.Duration(len(homes)) * idlePause)
	}
	entries, err := s.Registry.listIn(ctx, tx, homes)
	if err != nil {
		return err
	}
	s.entries = entries
	return nil
}

// review returns how soon a Reflection is looked at again.
func (s *Schedule) review() time.Duration {
	if !s.Registry.InOwnSchemas {
		return scheduleReview
	}
	return max(scheduleReview, time.Duration(len(s.entries))*idlePause)
}

// refreshIfDue goes by the time that the table records, so that gateways which share a catalog do not
// each repeat the work.
func (s *Schedule) refreshIfDue(ctx context.Context, tx catalog.Transaction, entry *registered) turn {
	after := func(wait time.Duration) turn { return turn{due: time.Now().Add(wait)} }
	relation, _ := tx.Lookup(ctx, entry.name()) // After a failure it is looked up again at the next review.
	r, _ := asReflection(relation)
	if r == nil {
		return after(s.review())
	}
	period, _ := refreshPeriod(r.Table.Info().Properties)
	if entry.isAutomatic() && s.RefreshAutomatic != nil {
		period = max(automaticPeriod, s.review())
	}
	if period == 0 {
		return after(s.review())
	}
	if wait := period - time.Since(time.UnixMilli(r.state.RefreshedAt)); wait > 0 {
		return after(min(wait, s.review()))
	}
	refresh := func() { s.RefreshAutomatic(ctx, entry.name()) }
	if !entry.isAutomatic() {
		rights, err := s.rightsFor(ctx, tx, r)
		if err != nil {
			s.Log.Error().Err(err).Str("reflection", entry.name().String()).Msg("its owner cannot refresh it")
			return after(period)
		}
		refresh = func() { s.Refresh(ctx, entry.name(), r.owner(), rights) }
	}
	finished := make(chan time.Time, 1)
	s.running.Go(func() {
		took := s.refreshUnderLease(ctx, r, entry.name(), refresh)
		if entry.isAutomatic() {
			period = max(period, 9*took)
		}
		finished <- time.Now().Add(period)
	})
	select {
	case due := <-finished:
		return turn{due: due}
	case <-time.After(schedulePatience):
		return turn{finished: finished}
	}
}

// refreshUnderLease waits for a place, and refreshes a Reflection unless it is fresh or another gateway is refreshing it.
func (s *Schedule) refreshUnderLease(ctx context.Context, r *Reflection, name catalog.Name, refresh func()) (took time.Duration) {
	select {
	case s.places <- struct{}{}:
		defer func() { <-s.places }()
	case <-ctx.Done():
		return 0
	}
	if s.IsFresh(ctx, name) {
		return 0
	}
	err := UnderLease(ctx, s.Catalog, name, r.Table.Info().SnapshotID, func() error {
		started := time.Now()
		refresh()
		took = time.Since(started)
		return nil
	})
	if err != nil && !errors.Is(err, ErrLeased) && ctx.Err() == nil {
		s.Log.Error().Err(err).Stringer("reflection", name).Msg("the lease for its refresh could not be taken")
	}
	return took
}

func (s *Schedule) rightsFor(ctx context.Context, tx catalog.Transaction, r *Reflection) (access.User, error) {
	owner, known := s.User(r.owner())
	if !known {
		return access.User{}, access.ErrUnknownRole(r.owner())
	}
	return scheduledRights(ctx, tx, owner, r)
}

// withStoredPeriod returns a copy of a statement's options, with refresh_every under its stored key.
func withStoredPeriod(options map[string]string) (map[string]string, error) {
	properties := map[string]string{}
	maps.Copy(properties, options)
	if text, set := options[refreshEveryOption]; set {
		delete(properties, refreshEveryOption)
		properties[refreshEveryKey] = text
	}
	_, err := refreshPeriod(properties)
	return properties, err
}

// refreshPeriod returns 0 if the properties ask for no scheduled refresh.
func refreshPeriod(properties map[string]string) (time.Duration, error) {
	text, set := properties[refreshEveryKey]
	if !set {
		return 0, nil
	}
	value, err := types.ParseText(types.Interval, text, nil)
	interval, _ := value.(types.Duration)
	hours := (float64(interval.Months)*30+float64(interval.Days))*24 + float64(interval.Micros)/float64(time.Hour/time.Microsecond)
	if period := time.Duration(min(hours, 1e6) * float64(time.Hour)); err == nil && period >= time.Second-time.Millisecond {
		return period, nil
	}
	return 0, pgerr.New(pgerr.InvalidParameterValue, `invalid value for %s: "%s"`, refreshEveryOption, text).
		WithHint("Give an interval of a second or more, such as '5 min'.")
}
