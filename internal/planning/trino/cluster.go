package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strconv"

	client "github.com/trinodb/trino-go-client/trino"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Cluster is a Trino coordinator. It is safe for concurrent use.
type Cluster struct {
	db *sql.DB
	// catalog is Trino's name for the gateway's catalog.
	catalog string
	// impersonates says that a query runs as the gateway's user, and not as that of the URL.
	impersonates bool
}

// Open prepares to use the coordinator at a URL such as https://user:password@host?catalog=iceberg,
// without reaching it. Other parameters are impersonate, and those of Trino's Go client.
func Open(address string) (*Cluster, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the address of Trino must be a URL such as http://host:8080?catalog=iceberg")
	}
	options := u.Query()
	defaults := map[string]string{
		"catalog":               "iceberg",
		"source":                "pggateway",
		"query_timeout":         "8760h",
		"request_retry_timeout": "3s",
	}
	for key, fallback := range defaults {
		options.Set(key, cmp.Or(options.Get(key), fallback))
	}
	impersonates, err := strconv.ParseBool(cmp.Or(options.Get("impersonate"), "true"))
	if err != nil {
		return nil, errors.New("impersonate, in the address of Trino, must be true or false")
	}
	options.Del("impersonate")
	u.RawQuery = options.Encode()
	if u.User == nil {
		u.User = url.User("pggateway")
	}
	db, err := sql.Open("trino", u.String())
	return &Cluster{db: db, catalog: options.Get("catalog"), impersonates: impersonates}, err
}

// Close drops the idle connections.
func (c *Cluster) Close() error { return c.db.Close() }

// Query is a statement for Trino, as a table. Each of its columns arrives as text.
type Query struct {
	cluster  *Cluster
	columns  []catalog.Column
	sql      string
	user     string
	isSorted bool
}

// Name implements catalog.Table.
func (q *Query) Name() catalog.Name { return catalog.Name{Relation: q.cluster.catalog} }

// Columns implements catalog.Table.
func (q *Query) Columns() []catalog.Column { return q.columns }

// Version implements catalog.Table.
func (q *Query) Version() string { return "" }

// NodeType implements catalog.Table.
func (q *Query) NodeType() string { return "Trino Query" }

// IsSorted implements catalog.Sorted.
func (q *Query) IsSorted() bool { return q.isSorted }

// RemoteSQL is for EXPLAIN.
func (q *Query) RemoteSQL() string { return q.sql }

// Scan implements catalog.Table. Closing the scan, or canceling ctx, cancels the query in Trino.
func (q *Query) Scan(ctx context.Context, request catalog.ScanRequest) (catalog.Scan, error) {
	var headers []any
	if q.cluster.impersonates && q.user != "" {
		headers = append(headers, sql.Named("X-Trino-User", q.user))
	}
	rows, err := q.cluster.db.QueryContext(ctx, q.sql, headers...)
	if err != nil {
		return nil, translateError(ctx, err)
	}
	texts := make([]sql.NullString, max(len(q.columns), 1))
	targets := []any{}
	for i := range texts {
		targets = append(targets, &texts[i])
	}
	fill := func(ctx context.Context, into *vector.Batch) error {
		for into.Clear(); into.Len < request.BatchSize && rows.Next(); {
			if err := rows.Scan(targets...); err != nil {
				return translateError(ctx, err)
			}
			for i, read := range request.Columns {
				value, err := parse(read.T, texts[read.Index])
				if err != nil {
					return err
				}
				into.Columns[i].AppendValue(value)
			}
			into.Len++
		}
		if err := rows.Err(); err != nil {
			return translateError(ctx, err)
		}
		return nil
	}
	return catalog.NewSerialScan(request, fill, func() { _ = rows.Close() }), nil // Its error is that of rows.Err.
}

func parse(t types.Type, text sql.NullString) (any, error) {
	if !text.Valid {
		return nil, nil
	}
	return types.ParseText(t, text.String, nil)
}

var errorCodes = map[string]pgerr.Code{
	"DIVISION_BY_ZERO":             pgerr.DivisionByZero,
	"NUMERIC_VALUE_OUT_OF_RANGE":   pgerr.NumericValueOutOfRange,
	"INVALID_CAST_ARGUMENT":        pgerr.NumericValueOutOfRange,
	"PERMISSION_DENIED":            pgerr.InsufficientPrivilege,
	"TABLE_NOT_FOUND":              pgerr.UndefinedTable,
	"SCHEMA_NOT_FOUND":             pgerr.UndefinedTable,
	"CATALOG_NOT_FOUND":            pgerr.InvalidCatalogName,
	"USER_CANCELED":                pgerr.QueryCanceled,
	"ADMINISTRATIVELY_KILLED":      pgerr.QueryCanceled,
	"EXCEEDED_TIME_LIMIT":          pgerr.QueryCanceled,
	"EXCEEDED_LOCAL_MEMORY_LIMIT":  pgerr.OutOfMemory,
	"EXCEEDED_GLOBAL_MEMORY_LIMIT": pgerr.OutOfMemory,
	"CLUSTER_OUT_OF_MEMORY":        pgerr.OutOfMemory,
}

func translateError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	const hint = "SET pggateway.engine = 'local' runs the query on the gateway."
	var reported *client.ErrTrino
	if errors.As(err, &reported) {
		return pgerr.New(cmp.Or(errorCodes[reported.ErrorName], pgerr.IOError), "Trino: %s", reported.Message).WithHint(hint)
	}
	return pgerr.New(pgerr.IOError, "could not run the query on Trino: %w", err).WithHint(hint)
}
