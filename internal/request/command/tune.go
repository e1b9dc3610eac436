package command

import (
	"context"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/request/reflection"
)

// Tuner is a statement.Connection to a server that can make Reflections by itself.
type Tuner interface {
	// Tune does a round in a database, in transactions of its own. It returns what went wrong with single Reflections.
	Tune(ctx context.Context, database string) (warnings []error, err error)
}

func tune(ctx context.Context, s *Context, _ []string) error {
	if !s.Rights.IsAdmin() {
		return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for procedure tune").WithDetail("Only an admin may call it.")
	}
	if err := s.Rights.CheckWritable(reflection.AutomaticSchema); err != nil {
		return err
	}
	warnings, err := s.Connection.(Tuner).Tune(ctx, s.Server.Database)
	for _, warning := range warnings {
		s.Connection.Tell("WARNING", pgerr.New(pgerr.Warning, "%s", warning))
	}
	return err
}
