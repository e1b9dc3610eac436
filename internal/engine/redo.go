package engine

import (
	"context"
	"maps"
	"math/rand/v2"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
)

// redo is a transaction's only change, as long as it is also its last statement. If another commit
// has rewritten the same files, it can then be run again on the table as it is now, which is what
// READ COMMITTED would have done. The client has been told a count of rows, which must still hold.
type redo struct {
	command  command
	request  *request
	settings *settings
	tag      string
	// tables are those that its names meant, and must mean again.
	tables map[catalog.Name]string
}

// runChange runs a command that uses the catalog.
func (s *Session) runChange(ctx context.Context, c command, r *request) (string, error) {
	first, x := !s.tx.Changed(), s.current
	// Catching up would gain an INSERT of constants nothing, and cost a batch of them much.
	if insert := r.Node.GetInsertStmt(); first || insert != nil && !namesRelation(insert.SelectStmt, insert.WithClause) {
		s.refreshNames()
	} else if err := s.takeSnapshot(ctx); err != nil {
		return "", err
	}
	switch statementOf(r.Node).(type) {
	case *pg.DeleteStmt, *pg.UpdateStmt, *pg.ClusterStmt:
		x.tables = map[catalog.Name]string{}
	}
	tag, err := c.run(ctx, s, r)
	if first && !s.settings.repeatable && x.tables != nil {
		s.block.redo = &redo{command: c, request: r, settings: x.env.settings, tag: tag, tables: x.tables}
	}
	return tag, err
}

// noteTable records what a name meant, for a statement that may be run again.
func (x *execution) noteTable(relation catalog.Relation) {
	if table, stored := relation.(catalog.Stored); stored && x.tables != nil {
		x.tables[table.Name()] = table.Info().UUID
	}
}

// commitChanges commits, and runs the change again for as long as that gets past a conflict.
func (s *Session) commitChanges(ctx context.Context) error {
	const attempts, pause = 40, 10 * time.Millisecond
	// A slow change that has lost a few times is likely to go on losing.
	const slowAttempts, patience = 3, 15 * time.Second
	again, started := s.block.redo, time.Now()
	for attempt := 1; ; attempt++ {
		conflict := s.tx.Commit(ctx)
		if again == nil || attempt == attempts || attempt >= slowAttempts && time.Since(started) > patience || !pgerr.Is(conflict, pgerr.SerializationFailure) {
			return conflict
		}
		s.tx.Rollback(ctx)
		time.Sleep(rand.N(time.Duration(attempt) * pause))
		if same, err := s.runAgain(ctx, again); !same {
			return conflict
		} else if err != nil {
			return withoutPosition(err)
		}
	}
}

// runAgain runs a change under its own settings. same is false if it found other tables, or another
// count of rows.
func (s *Session) runAgain(ctx context.Context, again *redo) (same bool, err error) {
	outer, settings, lasting := s.current, s.settings, s.lasting
	defer func() { s.current, s.settings, s.lasting = outer, settings, lasting }()
	s.settings = again.settings
	x, tag := s.newExecution(again.request.Text), ""
	defer x.memory.Close()
	x.command, x.tables = again.command.name, map[catalog.Name]string{}
	err = s.step(ctx, x, func(ctx context.Context) (err error) {
		tag, err = again.command.run(ctx, s, again.request)
		return err
	})
	return pgerr.Is(err, pgerr.QueryCanceled) || maps.Equal(x.tables, again.tables) && (err != nil || tag == again.tag), err
}
