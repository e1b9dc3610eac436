package reflection

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A lease is a property of a table, by which one gateway tells the others that it is working on that table. It only saves
// work: if two do hold it, as when their clocks differ, their commits still keep the table right.
const (
	leaseKey = catalog.OwnPrefix + "lease"
	// leaseTerm is how long a lease outlasts a gateway that has died. A live one renews it three times in a term.
	leaseTerm = 30 * time.Second
)

type lease struct {
	Format int    `json:"format"`
	Holder string `json:"holder"`
	Until  int64  `json:"until-ms"`
}

// ErrLeased says that another gateway is doing the work, or has just done it.
var ErrLeased = errors.New("another gateway holds the lease")

// UnderLease does some work while it holds the lease of a table. It fails with ErrLeased if another has that, or if the
// table no longer has the given snapshot.
func UnderLease(ctx context.Context, c catalog.Catalog, name catalog.Name, snapshot int64, work func() error) error {
	holder := rand.Text()
	take := func(info *catalog.TableInfo, current lease) (catalog.Alteration, bool) {
		taken := lease{Format: format, Holder: holder, Until: time.Now().Add(leaseTerm).UnixMilli()}
		isFree := current.Until < time.Now().UnixMilli() && info.SnapshotID == snapshot
		return catalog.Alteration{Set: map[string]string{leaseKey: catalog.JSON(taken)}}, isFree || current.Holder == holder
	}
	if err := changeLease(ctx, c, name, take); err != nil {
		return err
	}
	renewing, stop := context.WithCancel(ctx)
	var renewal sync.WaitGroup
	renewal.Go(func() {
		for {
			select {
			case <-renewing.Done():
				return
			case <-time.After(leaseTerm / 3):
				_ = changeLease(renewing, c, name, take) // The next renewal may succeed.
			}
		}
	})
	defer func() {
		stop()
		renewal.Wait()
		// A server that is shutting down gives its lease up too. One that it cannot give up expires.
		releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTerm/10)
		defer cancel()
		_ = changeLease(releasing, c, name, func(_ *catalog.TableInfo, current lease) (catalog.Alteration, bool) {
			return catalog.Alteration{Reset: []string{leaseKey}}, current.Holder == holder
		})
	}()
	return work()
}

// changeLease commits the change that decide allows. It decides again if another commit to the table comes first.
func changeLease(
	ctx context.Context, c catalog.Catalog, name catalog.Name, decide func(*catalog.TableInfo, lease) (_ catalog.Alteration, allowed bool),
) error {
	const attempts = 3
	for range attempts {
		tx := c.Begin()
		relation, err := tx.Lookup(ctx, name)
		if err != nil {
			return err
		}
		table, isStored := relation.(catalog.Stored)
		if !isStored {
			return pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, name)
		}
		var current lease
		_ = json.Unmarshal([]byte(table.Info().Properties[leaseKey]), &current) // One that is missing or damaged has expired.
		change, allowed := decide(table.Info(), current)
		if !allowed {
			return ErrLeased
		}
		if err = tx.Alter(ctx, name, change); err == nil {
			err = tx.Commit(ctx)
		}
		tx.Rollback(ctx)
		if !pgerr.Is(err, pgerr.SerializationFailure) {
			return err
		}
	}
	return ErrLeased
}
