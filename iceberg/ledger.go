package iceberg

import (
	"runtime"
	"slices"
	"weak"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// ledger counts, against the server's memory, what a transaction keeps from one statement to the next. Savepoints and
// cursors keep earlier states without saying for how long, so a value counts until the collector has taken it.
type ledger struct {
	// resources are those of the last statement that wrote. Their account may be closed.
	resources catalog.Resources
	// changedRows counts the rows that were written to or deleted from each table's main branch, even if that was undone.
	changedRows map[catalog.Name]int64
	charges     []charge
	// charged sums the charges, and swept is what it was after the last sweep.
	charged, swept int64
	// account holds what the pool has granted. It is opened on first use.
	account *memory.Account
}

type charge struct {
	isLive func() bool
	bytes  int64
}

// track charges for a value while it lives.
func track[T any](l *ledger, value *T, bytes int64) {
	pointer := weak.Make(value)
	l.charges = append(l.charges, charge{isLive: func() bool { return pointer.Value() != nil }, bytes: bytes})
	l.charged += bytes
}

// versionBytes estimates what one more version of a table takes, if it lists so many files and manifests itself.
func versionBytes(v *version, listed int) int64 {
	const fixedBytes, columnBytes, listedBytes, snapshotBytes = 16 << 10, 1 << 10, 128, 24
	return int64(fixedBytes + columnBytes*len(v.schema.Fields) + listedBytes*listed + snapshotBytes*metastore.OwnSnapshots(v.Table))
}

func (l *ledger) countChanged(name catalog.Name, rows int64) {
	if l.changedRows == nil {
		l.changedRows = map[catalog.Name]int64{}
	}
	l.changedRows[name] += rows
}

func (l *ledger) pool() *memory.Pool { return l.resources.Memory.Pool() }

// sweep drops the charges for the values that the collector has taken.
func (l *ledger) sweep() {
	l.charges = slices.DeleteFunc(l.charges, func(c charge) bool { return !c.isLive() })
	l.charged = 0
	for _, c := range l.charges {
		l.charged += c.bytes
	}
	l.swept = l.charged
}

// balance brings the reservation up to date, and reports whether the pool had the room. It fails if the transaction
// keeps a large part of all the memory, as very many savepoints can make it do.
func (l *ledger) balance() (hadRoom bool, _ error) {
	const slack = 1 << 20
	pool := l.pool()
	if l.charged > l.swept+l.swept/4+slack {
		l.sweep()
	}
	if l.charged > pool.Limit()/2 {
		runtime.GC()
		l.sweep()
		if l.charged > pool.Limit()/3 {
			return false, pgerr.New(pgerr.OutOfMemory, "out of memory").
				WithDetail("The transaction keeps %d bytes for its changes and savepoints.", l.charged).
				WithHint("Release savepoints, commit more often, or raise the server's --memory-limit.")
		}
	}
	if l.account == nil {
		l.account = pool.NewAccount(0)
	}
	reserved := l.account.Used()
	if l.charged <= reserved {
		l.account.Release(reserved - l.charged)
		return true, nil
	}
	return l.account.TryReserve(l.charged - reserved), nil
}

// openResources returns resources for work outside the statement that wrote. Their Memory must be closed.
func (l *ledger) openResources() catalog.Resources {
	resources := l.resources
	resources.Memory = l.pool().NewAccount(l.resources.Memory.Limit())
	return resources
}

// close gives all back, and leaves the ledger as if new.
func (l *ledger) close() {
	if l.account != nil {
		l.account.Close()
	}
	*l = ledger{}
}
