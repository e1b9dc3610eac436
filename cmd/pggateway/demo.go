package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// demoData makes 180 days of orders, in commits of 30 days that each have their own manifest.
var demoData = append([]string{
	`CREATE SCHEMA IF NOT EXISTS sales`,
	`CREATE TABLE sales.customers AS
	 SELECT i::bigint AS customer_id, 'Customer ' || i AS name,
	        (ARRAY['Americas', 'Europe', 'Asia', 'Africa', 'Oceania'])[1 + i % 8 % 5] AS region
	 FROM generate_series(1, 20000) AS i`,
	`CREATE TABLE sales.orders (order_id bigint NOT NULL, customer_id bigint, order_timestamp timestamp,
	                            order_status text, net_amount numeric(12, 2))
	 WITH (partition_by = 'day(order_timestamp)')`,
}, demoOrders(0), demoOrders(1), demoOrders(2), demoOrders(3), demoOrders(4), demoOrders(5), demoReflection)

func demoOrders(month int) string {
	const perDay, days = 10_000, 30
	return fmt.Sprintf(`INSERT INTO sales.orders
		SELECT i, 1 + floor(20000 * random() * random()),
		       timestamp '2025-01-01' + (i / %d * 86400 + floor(random() * 86400)) * interval '1 second',
		       CASE WHEN random() < 0.8 THEN 'COMPLETE' WHEN random() < 0.6 THEN 'PENDING' ELSE 'RETURNED' END,
		       floor(500 + 50000 * random() * random())::bigint * 0.01
		FROM generate_series(%d::bigint, %d) AS i`, perDay, month*days*perDay, (month+1)*days*perDay-1)
}

const (
	demoTopK = `SELECT order_id, customer_id, order_timestamp, net_amount FROM sales.orders
WHERE order_status = 'COMPLETE' ORDER BY order_timestamp DESC, order_id DESC LIMIT 5`
	demoReflection = `CREATE MATERIALIZED VIEW sales.daily_revenue AS
		SELECT c.region, o.order_status, o.order_timestamp::date AS day, count(*) AS orders, sum(o.net_amount) AS revenue
		FROM sales.orders o JOIN sales.customers c ON o.customer_id = c.customer_id GROUP BY 1, 2, 3`
	demoDashboard = `SELECT region, count(*) AS orders, sum(net_amount) AS revenue
FROM sales.orders JOIN sales.customers USING (customer_id) GROUP BY region ORDER BY revenue DESC`
	demoUnplanned = `SELECT order_status, max(net_amount) AS largest, min(net_amount) AS smallest
FROM sales.orders GROUP BY order_status ORDER BY order_status`
	demoTune = "CALL pggateway.tune()"
)

func demoCommand() *cobra.Command {
	c := &config{}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Generate a sample warehouse, show what queries skip in it, and serve it",
		Long: "Generate a sample warehouse, show what queries skip in it, and serve it.\n" +
			"Without --warehouse it lies in a temporary folder, which is removed at the end, and --auto-reflections is 1GB.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := c.load(cmd, os.Environ()); err != nil {
				return err
			}
			if c.warehouse == "" && c.catalog == "" {
				if c.warehouse, err = os.MkdirTemp("", "pggateway-demo-"); err != nil {
					return err
				}
				defer func() { err = cmp.Or(err, os.RemoveAll(c.warehouse)) }()
				c.autoReflections = cmp.Or(c.autoReflections, "1GB")
			}
			for name, address := range map[string]*string{"listen": &c.listen, "http": &c.http} {
				if !cmd.Flags().Changed(name) {
					*address = freeAddress(*address)
				}
			}
			if !cmd.Flags().Changed("log-level") {
				c.logLevel = "warn"
			}
			return c.with(cmd.Context(), func(l *lakehouse) error { return l.demo(cmd.Context(), cmd) })
		},
	}
	c.addStorageFlags(cmd.Flags())
	c.addServerFlags(cmd.Flags(), "127.0.0.1:8080")
	return cmd
}

// freeAddress returns an address, or one that lets the system choose if it is taken.
func freeAddress(address string) string {
	if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
		return address
	}
	return "127.0.0.1:0"
}

func (l *lakehouse) demo(ctx context.Context, cmd *cobra.Command) error {
	t := &tour{lakehouse: l, out: cmd.OutOrStdout()}
	return l.serve(ctx, cmd.ErrOrStderr(), func(e *engine.Engine) error { return t.run(ctx, e) }, func(protocol, page net.Addr) {
		host, port, _ := net.SplitHostPort(protocol.String()) // it is a TCP address
		t.say("\nServing until Ctrl-C. Connect with:\n\n  psql -h %s -p %s %s\n\n", host, port, l.Name())
		if page != nil {
			t.say("Query profiles are at http://%s/\n", page)
		}
	})
}

// tour is what the demo shows before it serves.
type tour struct {
	*lakehouse
	out     io.Writer
	session *engine.Session
}

func (t *tour) say(format string, args ...any) { _, _ = fmt.Fprintf(t.out, format, args...) } // the demo goes on

// run uses the server's own engine, so that the profiles page has the queries, unless that admits only some users.
func (t *tour) run(ctx context.Context, e *engine.Engine) (err error) {
	if !e.Gate().Trusting() {
		if e, err = t.newEngine(signon.Config{}, nil); err != nil {
			return err
		}
	}
	if t.session, err = e.Connect(engine.Login{User: "demo"}); err != nil {
		return err
	}
	defer t.session.Close()
	if err := t.generate(ctx); err != nil {
		return err
	}
	for _, step := range [][2]string{
		{"The latest orders. The scan goes best first, and stops when nothing left can win:", demoTopK},
		{"A dashboard query. It does not name the materialized view sales.daily_revenue, and need not:", demoDashboard},
		{"A query for which nobody has made a materialized view:", demoUnplanned},
	} {
		t.say("\n%s\n\n%s;\n\n", step[0], step[1])
		if err := t.session.Run(ctx, step[1], &output{out: t.out, format: "table"}); err != nil {
			return err
		}
		if err := t.sayReading(ctx, step[1]); err != nil {
			return err
		}
	}
	return t.tune(ctx)
}

func (t *tour) generate(ctx context.Context) error {
	existing, err := t.Begin().Lookup(ctx, catalog.Name{Schema: "sales", Relation: "orders"})
	if existing != nil || err != nil {
		return err
	}
	started := time.Now()
	t.say("Generating 1,800,000 orders in %s ... ", t.config.warehouse)
	for _, sql := range demoData {
		if _, err := t.session.Collect(ctx, sql); err != nil {
			return err
		}
	}
	t.say("done in %.1f s.\n", time.Since(started).Seconds())
	return nil
}

// tune shows the server making a Reflection, if it has a budget for that.
func (t *tour) tune(ctx context.Context) error {
	if budget, _ := parseSize(t.config.autoReflections); budget == 0 { // The engine has accepted the size, or there is none.
		return nil
	}
	t.say("\nWith --auto-reflections, the server makes Reflections for queries that come again. This has it do so now:\n\n%s;\n", demoTune)
	for _, sql := range []string{demoUnplanned, demoTune} {
		if _, err := t.session.Collect(ctx, sql); err != nil {
			return err
		}
	}
	t.say("\nThe same query again:\n")
	return t.sayReading(ctx, demoUnplanned)
}

func (t *tour) sayReading(ctx context.Context, sql string) error {
	summary, err := describeReading(ctx, t.session, sql)
	if err == nil {
		t.say("\n%s\n", summary)
	}
	return err
}

// profileNode is the part of EXPLAIN's JSON that the demo tells of.
type profileNode struct {
	Relation   string `json:"Relation Name"`
	Reflection string
	Metrics    map[string]int64
	Plans      []profileNode
}

// describeReading runs a query again, and says what its scans read.
func describeReading(ctx context.Context, session *engine.Session, sql string) (string, error) {
	result, err := session.Collect(ctx, "EXPLAIN (ANALYZE, FORMAT JSON) "+sql)
	if err != nil {
		return "", err
	}
	var profiles []struct {
		Plan      profileNode
		Execution float64 `json:"Execution Time"`
	}
	if err := json.Unmarshal([]byte(result.Rows[0][0].(string)), &profiles); err != nil {
		return "", err
	}
	text := fmt.Sprintf("It ran in %.1f ms.", profiles[0].Execution)
	for nodes := []profileNode{profiles[0].Plan}; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Plans...) {
		n := nodes[0]
		count := func(c profile.Counter) int64 { return n.Metrics[c.String()] }
		if n.Reflection != "" {
			text += fmt.Sprintf(" ⚡ The Reflection %s answered it, from %d rows.", n.Reflection, count(profile.RowsRead))
		} else if n.Relation != "" {
			text += fmt.Sprintf(" Of %s it read %d of %d manifests and %d of %d data files, and skipped the rest.", n.Relation,
				count(profile.ManifestsRead), count(profile.ManifestsTotal), count(profile.DataFilesRead), count(profile.DataFilesTotal))
		}
	}
	return text, nil
}
