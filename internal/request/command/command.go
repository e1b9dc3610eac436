package command

import (
	"context"
	"io"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/request/constraint"
	"github.com/pggateway/pggateway/internal/request/foreign"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/internal/request/views"
	"github.com/pggateway/pggateway/sqlparse"
)

// Context is a statement, with the services that commands use.
type Context struct {
	*statement.Context
	Queries     query.Planner
	Reflections *reflection.Store
	Constraints *constraint.Enforcer
	Dependents  *views.Dependents
	Folders     *foreign.Folders
	// Client is nil if there is none to COPY with.
	Client Client
}

// Client is the other end of a COPY.
type Client interface {
	// CopyIn starts COPY FROM STDIN. The reader gives the data, and io.EOF at its end.
	CopyIn(binary bool, columns int) (io.Reader, error)
	// CopyOut starts COPY TO STDOUT. Each Write is one row, and Close marks a complete result.
	CopyOut(binary bool, columns int) (io.WriteCloser, error)
}

// Command is a statement that uses the catalog.
type Command struct {
	// Name stands for the statement in errors.
	Name string
	// Run works through s.Tx. If it fails, the caller undoes what it did. An empty tag stands for the name.
	Run func(ctx context.Context, s *Context) (tag string, err error)
	// TalksToClient marks one that cannot be run again after a conflict, as it has taken or sent rows.
	TalksToClient bool
	// Result is nil unless the command returns rows. Each Run fills it anew, and the caller closes it.
	Result *Result
}

// For returns the command of a statement. This is the one list of them. SELECT INTO must come as CREATE TABLE AS.
func For(node *pg.Node) (Command, error) {
	if Modifies(node) {
		return modifyCommand(node), nil
	}
	switch n := syntax.StatementOf(node).(type) {
	case *pg.TruncateStmt:
		return define("TRUNCATE TABLE", truncate, n), nil
	case *pg.CopyStmt:
		c := define("COPY", copyRows, n)
		c.TalksToClient = true
		if n.IsFrom {
			c.Name = "COPY FROM"
		}
		return c, nil
	case *pg.CreateSchemaStmt:
		return define("CREATE SCHEMA", createSchema, n), nil
	case *pg.CreateStmt:
		return define("CREATE TABLE", createTable, n), nil
	case *pg.CreateTableAsStmt:
		if n.Objtype == pg.ObjectType_OBJECT_MATVIEW {
			return define("CREATE MATERIALIZED VIEW", createReflection, n), nil
		}
		return define("CREATE TABLE AS", createTableAs, n), nil
	case *pg.RefreshMatViewStmt:
		return define("REFRESH MATERIALIZED VIEW", refreshReflection, n), nil
	case *pg.ViewStmt:
		return define("CREATE VIEW", createView, n), nil
	case *pg.CreateForeignTableStmt:
		return define("CREATE FOREIGN TABLE", createForeignTable, n), nil
	case *pg.CreateSeqStmt:
		return define("CREATE SEQUENCE", createSequence, n), nil
	case *pg.AlterSeqStmt:
		return define("ALTER SEQUENCE", alterSequence, n), nil
	case *pg.CreateFunctionStmt:
		return define("CREATE FUNCTION", createFunction, n), nil
	case *pg.IndexStmt:
		return define("CREATE INDEX", createIndex, n), nil
	case *pg.AlterTableStmt:
		return define("ALTER TABLE", alterTable, n), nil
	case *pg.RenameStmt:
		return define("ALTER TABLE", rename, n), nil
	case *pg.AlterObjectSchemaStmt:
		return define("ALTER TABLE", setSchema, n), nil
	case *pg.CommentStmt:
		return define("COMMENT", comment, n), nil
	case *pg.DropStmt:
		return define("DROP", drop, n), nil
	case *pg.CreateRoleStmt:
		return define("CREATE ROLE", createRole, n), nil
	case *pg.AlterRoleStmt:
		return define("ALTER ROLE", alterRole, n), nil
	case *pg.DropRoleStmt:
		return define("DROP ROLE", dropRoles, n), nil
	case *pg.GrantRoleStmt:
		return define(verbOf(n.IsGrant)+" ROLE", grantRoles, n), nil
	case *pg.GrantStmt:
		return define(verbOf(n.IsGrant), grant, n), nil
	case *pg.AlterDefaultPrivilegesStmt:
		return define("ALTER DEFAULT PRIVILEGES", alterDefaultPrivileges, n), nil
	case *pg.AlterOwnerStmt:
		return define("ALTER SCHEMA", alterOwner, n), nil
	case *pg.ReassignOwnedStmt:
		return define("REASSIGN OWNED", reassignOwned, n), nil
	case *pg.DropOwnedStmt:
		return define("DROP OWNED", dropOwned, n), nil
	case *pg.LockStmt:
		return define("LOCK TABLE", lock, n), nil
	case *pg.ConstraintsSetStmt:
		return define("SET CONSTRAINTS", setConstraints, n), nil
	case *pg.CallStmt:
		return define("CALL", call, n), nil
	case *pg.ClusterStmt:
		return define("CLUSTER", cluster, n), nil
	case *pg.VacuumStmt:
		if !n.IsVacuumcmd {
			return define("ANALYZE", vacuum, n), nil
		}
		return define("VACUUM", vacuum, n), nil
	}
	return Command{}, pgerr.Unsupported("the %s statement", sqlparse.StatementName(node))
}

func define[N any](name string, run func(context.Context, *Context, *N) (string, error), node *N) Command {
	return Command{Name: name, Run: func(ctx context.Context, s *Context) (string, error) { return run(ctx, s, node) }}
}
