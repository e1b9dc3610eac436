package engine

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/pggateway/pggateway/internal/pgerr"
)

// redo is a transaction's only change, as long as it is also its last statement. If another commit
// has rewritten the same files, it can then be run again on the table as it is now, which is what
// READ COMMITTED would have done. The client has been told a count of rows, which must still hold.
type redo struct {
	command command
	request *request
	tag     string
}

// runChange runs a command that uses the catalog.
func (s *Session) runChange(ctx context.Context, c command, r *request) (string, error) {
	first := !s.tx.Changed()
	s.takeSnapshot()
	tag, err := c.run(ctx, s, r)
	// The data of a COPY has been consumed.
	if first && !s.settings.repeatable && r.Node.GetCopyStmt() == nil {
		s.block.redo = &redo{command: c, request: r, tag: tag}
	}
	return tag, err
}

// commitChanges commits, and runs the change again for as long as that gets past a conflict.
func (s *Session) commitChanges(ctx context.Context) error {
	const attempts, pause = 40, 10 * time.Millisecond
	// A slow change that has lost a few times is likely to go on losing.
	const slowAttempts, patience = 3, 15 * time.Second
	again, outer, started := s.block.redo, s.current, time.Now()
	defer func() { s.current = outer }()
	for attempt := 1; ; attempt++ {
		conflict := s.tx.Commit(ctx)
		if again == nil || attempt == attempts || attempt >= slowAttempts && time.Since(started) > patience || !pgerr.Is(conflict, pgerr.SerializationFailure) {
			return conflict
		}
		s.tx.Rollback(ctx)
		time.Sleep(rand.N(time.Duration(attempt) * pause))
		x := s.newExecution(again.request.Text)
		x.command = again.command.name
		err := s.step(ctx, x, func(ctx context.Context) error {
			tag, err := again.command.run(ctx, s, again.request)
			if err == nil && tag != again.tag {
				return conflict
			}
			return err
		})
		if x.memory.Close(); err != nil {
			return withoutPosition(err)
		}
	}
}
