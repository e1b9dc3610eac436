package tuning

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/reflection"
)

// The journal is what the gateways of a database know of its workload. It is JSON in a property of a table that has no
// rows, since only a table's properties can be changed on the condition that nobody else has.
const (
	journalFormat = 1
	journalKey    = catalog.OwnPrefix + "workload"

	// Time passes in periods. One ends after periodLength or with CALL pggateway.tune(), but only if some query has run in it.
	periodLength = 72 * time.Hour
	// idlePeriods is after how many without use a shape is forgotten, and a Reflection dropped.
	idlePeriods = 2
	mostShapes  = 100
)

var journalTable = reflection.AutomaticName("workload")

type journal struct {
	Format int `json:"format"`
	// PeriodStart is when the current period began, and HasRuns says that some query has run since.
	PeriodStart int64 `json:"period-start-ms"`
	HasRuns     bool  `json:"has-runs,omitempty"`
	// Shapes and Accounts are keyed by their designs' names.
	Shapes   map[string]*shape   `json:"shapes"`
	Accounts map[string]*account `json:"accounts"`
}

// recency says when something was last of use.
type recency struct {
	// IsUsed is for the current period, and Idle counts the periods that have ended since the last with a use.
	IsUsed bool `json:"used,omitempty"`
	Idle   int  `json:"idle,omitempty"`
}

// endPeriod reports whether it has now been idle for too long.
func (r *recency) endPeriod() bool {
	r.Idle++
	if r.IsUsed {
		r.Idle = 0
	}
	r.IsUsed = false
	return r.Idle >= idlePeriods
}

// account is what has been measured of a Reflection. It outlasts the Reflection, so that one which did not fit or pay is not
// built again at once.
type account struct {
	Bytes int64 `json:"bytes"`
	// SavedMillis and RefreshMillis are halved with each period.
	SavedMillis   float64 `json:"saved-ms"`
	RefreshMillis float64 `json:"refresh-ms"`
	// IsUseless says that its query failed, or that the optimizer passed it over once it was built.
	IsUseless bool `json:"useless,omitempty"`
	recency
}

func (j *journal) account(name string) *account {
	if j.Accounts[name] == nil {
		j.Accounts[name] = &account{recency: recency{IsUsed: true}}
	}
	return j.Accounts[name]
}

// endPeriod forgets what has been idle for too long.
func (j *journal) endPeriod() {
	j.PeriodStart = time.Now().UnixMilli()
	j.HasRuns = false
	maps.DeleteFunc(j.Shapes, func(_ string, s *shape) bool { return s.endPeriod() })
	for _, a := range j.Accounts {
		a.endPeriod()
	}
}

// fade makes all that has happened so far count for half.
func (j *journal) fade() {
	for _, s := range j.Shapes {
		s.Runs /= 2
	}
	for _, a := range j.Accounts {
		a.SavedMillis /= 2
		a.RefreshMillis /= 2
	}
}

// trim forgets the shapes that have taken least time, if there are too many.
func (j *journal) trim() {
	names := slices.SortedFunc(maps.Keys(j.Shapes), func(a, b string) int {
		first, second := j.Shapes[a], j.Shapes[b]
		return cmp.Or(first.Idle-second.Idle, cmp.Compare(second.Runs*second.Millis, first.Runs*first.Millis))
	})
	for _, name := range names[min(len(names), mostShapes):] {
		delete(j.Shapes, name)
	}
}

// createJournal makes the schema and the table, unless they exist. It returns the table's snapshot.
func createJournal(ctx context.Context, tx catalog.Transaction) (int64, error) {
	hasSchema, err := tx.HasSchema(ctx, journalTable.Schema)
	if err == nil && !hasSchema {
		err = tx.CreateSchema(ctx, journalTable.Schema)
	}
	if err != nil {
		return 0, err
	}
	relation, err := tx.Lookup(ctx, journalTable)
	if err != nil {
		return 0, err
	}
	if table, isStored := relation.(catalog.Stored); isStored {
		return table.Info().SnapshotID, nil
	}
	return 0, tx.CreateTable(ctx, catalog.TableDefinition{Name: journalTable, Columns: []catalog.Column{{Name: "unused", Type: types.Bool}}})
}

// readJournal starts again if the journal is damaged, and refuses one that a later version wrote.
func readJournal(ctx context.Context, tx catalog.Transaction) (*journal, error) {
	relation, err := tx.Lookup(ctx, journalTable)
	if err != nil {
		return nil, err
	}
	j := &journal{}
	if table, isStored := relation.(catalog.Stored); isStored {
		err = json.Unmarshal([]byte(table.Info().Properties[journalKey]), j)
	}
	if j.Format > journalFormat {
		return nil, pgerr.New(pgerr.FeatureNotSupported, `the history of queries in "%s" was written by a later version`, journalTable)
	}
	if err != nil || j.Format != journalFormat || j.Shapes == nil || j.Accounts == nil {
		j = &journal{Format: journalFormat, PeriodStart: time.Now().UnixMilli(), Shapes: map[string]*shape{}, Accounts: map[string]*account{}}
	}
	maps.DeleteFunc(j.Shapes, func(_ string, s *shape) bool { return s == nil || s.Design.Settings == nil })
	maps.DeleteFunc(j.Accounts, func(_ string, a *account) bool { return a == nil })
	return j, nil
}

// write leaves out the shapes that hold a number from a query.
func (j *journal) write(ctx context.Context, tx catalog.Transaction) error {
	stored := *j
	stored.Shapes = maps.Clone(j.Shapes)
	maps.DeleteFunc(stored.Shapes, func(_ string, s *shape) bool { return s.Design.HasNumbers })
	return tx.Alter(ctx, journalTable, catalog.Alteration{Set: map[string]string{journalKey: catalog.JSON(stored)}})
}
