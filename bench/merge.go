package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
)

// The limits of the merge suite.
const (
	mostMergeFiles = 0.02
	mostMergeTime  = 3
)

// recentChanges makes 10,000 changes to the orders: 7,000 updates and 1,000 deletes within the last week, and 2,000 new
// orders. The argument is a condition on order_id that adds updates of older orders.
const recentChanges = `DROP TABLE IF EXISTS changes; CREATE TABLE changes AS
	WITH week AS (SELECT * FROM orders ORDER BY order_id DESC LIMIT 7 * 41667),
	picked AS (SELECT *, row_number() OVER (ORDER BY md5(order_id::text)) AS n FROM week)
	SELECT CASE WHEN n > 8000 THEN order_id + 1000000 ELSE order_id END AS order_id, customer_id, order_timestamp,
	       'RETURNED' AS order_status, net_amount, quantity + 100 AS quantity, channel, n <= 1000 AS is_deleted
	FROM picked WHERE n <= 10000
	UNION ALL SELECT order_id, customer_id, order_timestamp, 'RETURNED', net_amount, quantity + 100, channel, false FROM orders WHERE %s`

const (
	changedColumns = "c.order_id, c.customer_id, c.order_timestamp, c.order_status, c.net_amount, c.quantity, c.channel"
	mergeChanges   = `MERGE INTO orders o USING changes c ON o.order_id = c.order_id
		WHEN MATCHED AND c.is_deleted THEN DELETE
		WHEN MATCHED THEN UPDATE SET order_status = c.order_status, quantity = c.quantity
		WHEN NOT MATCHED THEN INSERT VALUES (` + changedColumns + ")"
	insertChanges = "INSERT INTO orders SELECT " + changedColumns + " FROM changes c"
	findChanged   = "SELECT count(*) FROM orders JOIN changes USING (order_id)"
)

// merge applies a batch of changes to a copy of sales.orders, which it rolls back after each run.
func (b *bench) merge(ctx context.Context) error {
	original, err := b.warehouse(ctx, orders)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(b.data, "scratch")
	if err != nil {
		return err
	}
	defer removeScratch(scratch)
	if err := os.CopyFS(scratch, os.DirFS(original)); err != nil {
		return err
	}
	_, c, leave, err := b.visit(ctx, scratch, orders.schema, "", "--cpu-profile", b.cpuProfile)
	if err != nil {
		return err
	}
	defer leave()
	s := &script{bench: b, ctx: ctx, client: c}
	s.run(`ALTER TABLE orders SET ("write.update.mode" = 'merge-on-read', "pggateway.auto-compact" = false)`)
	s.run("CALL pggateway.create_tag('orders', 'start')")
	fmt.Print(
		"\n### MERGE\n\n| Changes | Data cache | Files read | `MERGE`, ms | Insert, ms | Query, ms | Times their sum |\n|---|---|--:|--:|--:|--:|--:|\n",
	)
	for _, batch := range []struct {
		name, older string
		late        int
	}{{"10,000 recent", "false", 0}, {"and 3 late ones", "order_id IN (5, 9000000, 20000000)", 3}} {
		s.run(recentChanges, batch.older)
		for _, cache := range []string{"off", "on"} {
			s.run("SET pggateway.data_cache = %s", cache)
			s.measureMerge(batch.name+" | "+cache, batch.late)
		}
	}
	return s.err
}

// measureMerge prints a row of the table. late is how many changes there are beyond the 10,000.
func (s *script) measureMerge(label string, late int) {
	const undo = "CALL pggateway.rollback('orders', 'start')"
	var merges, inserts, queries []float64
	for range s.runs {
		queries = append(queries, s.expect(findChanged, 8000+late))
		insert, _ := s.run(insertChanges)
		s.run(undo)
		merge, _ := s.run(mergeChanges)
		s.expect(
			"SELECT count(*) FILTER (WHERE _change = 'delete'), count(*) FILTER (WHERE quantity > 100) FROM pggateway.changes('orders', 'start')",
			8000+late,
			9000+late,
		)
		s.run(undo)
		inserts = append(inserts, insert)
		merges = append(merges, merge)
	}
	_, plan := s.run("EXPLAIN (ANALYZE, FORMAT JSON) %s", mergeChanges)
	s.run(undo)
	if s.err != nil {
		return
	}
	// The changes are one file more.
	read := sumOfCounter(plan, "DATA_FILES_READ") - 1
	total := sumOfCounter(plan, "DATA_FILES_TOTAL") - 1
	ratio := middle(merges) / (middle(inserts) + middle(queries))
	fmt.Printf("| %s | %d of %d | %.1f | %.1f | %.1f | %.1f |\n", label, read, total, middle(merges), middle(inserts), middle(queries), ratio)
	if read < 1 || float64(read) > mostMergeFiles*float64(total) || ratio > mostMergeTime {
		s.err = fmt.Errorf("a MERGE may read %.0f%% of the files, and take %d times the insert and the query", 100*mostMergeFiles, mostMergeTime)
	}
}

// sumOfCounter adds a counter up over the nodes of a plan in JSON.
func sumOfCounter(plan [][]any, counter string) (sum int) {
	for _, match := range regexp.MustCompile(`"`+counter+`": (\d+)`).FindAllStringSubmatch(fmt.Sprint(plan), -1) {
		n, _ := strconv.Atoi(match[1]) // It is digits.
		sum += n
	}
	return sum
}
