package iceberg

import (
	"context"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// frozenStates are the states of the catalog that this process's frozen transactions see. Such a transaction may yet
// read any metadata file that its state names.
type frozenStates struct {
	mu     sync.Mutex
	states map[*metastore.State]bool
}

func (f *frozenStates) add(state *metastore.State) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.states == nil {
		f.states = map[*metastore.State]bool{}
	}
	f.states[state] = true
}

func (f *frozenStates) remove(state *metastore.State) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.states, state)
}

func (f *frozenStates) need(name catalog.Name, location string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for state := range f.states {
		if state.Pointers[name] == location {
			return true
		}
	}
	return false
}

// dropOldMetadata arranges to remove the metadata files that a committed change has made obsolete. One that a frozen
// transaction needs is left for VACUUM.
func (x *transaction) dropOldMetadata(change metastore.RelationChange) {
	c := x.catalog
	if c.sql == nil {
		return
	}
	old := slices.DeleteFunc(c.sql.OldMetadata(change), func(location string) bool { return c.frozen.need(change.From, location) })
	if len(old) > 0 {
		x.obsolete = append(slices.Clip(x.obsolete), func(ctx context.Context) bool { return change.New.Store.Discard(ctx, old) })
	}
}
