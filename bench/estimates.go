package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// skewed is the flights, partitioned by an airport that has from one of them to 166,000.
var skewed = &dataset{"skewed", []string{"flights"}, func(ctx context.Context, l *loader) error {
	if err := l.loadFlights(ctx, "--partition-by", "origin"); err != nil {
		return err
	}
	return l.sql(ctx, "CREATE TABLE skewed.analyzed WITH (partition_by = 'origin') AS TABLE skewed.flights; ANALYZE skewed.analyzed")
}}

// filterKinds make a random filter, given the airports of some random flights.
var filterKinds = []struct {
	name string
	make func(r *rand.Rand, origin func() string) string
}{
	{"Whole partitions", func(_ *rand.Rand, origin func() string) string {
		return fmt.Sprintf("origin IN (%s, %s)", origin(), origin())
	}},
	{"A partition and a delay", func(r *rand.Rand, origin func() string) string {
		return fmt.Sprintf("origin = %s AND delay > %d", origin(), r.IntN(70)-10)
	}},
	{"A partition and a distance", func(r *rand.Rand, origin func() string) string {
		low := r.IntN(1000)
		return fmt.Sprintf("origin = %s AND distance BETWEEN %d AND %d", origin(), low, low+200+r.IntN(800))
	}},
	{"Partitions and a range of dates", func(r *rand.Rand, origin func() string) string {
		day := r.IntN(150)
		return fmt.Sprintf(
			"origin IN (%s, %s) AND date >= date '2001-01-01' + %d AND date < date '2001-01-01' + %d",
			origin(),
			origin(),
			day,
			day+3+r.IntN(28),
		)
	}},
	{"Two other columns", func(r *rand.Rand, origin func() string) string {
		return fmt.Sprintf("destination = %s AND delay > %d", origin(), r.IntN(40)-10)
	}},
}

// estimates reports the q-errors of scans.
func (b *bench) estimates(ctx context.Context) error {
	p, err := b.open(ctx, skewed, "")
	if err != nil {
		return err
	}
	defer p.close()
	type estimator struct {
		client client
		table  string
	}
	estimators := []estimator{{p.client, "flights"}, {p.client, "analyzed"}}
	header := "| Filter | As loaded | After ANALYZE |"
	if b.postgres != "" {
		c, err := connect(ctx, b.postgres)
		if err != nil {
			return err
		}
		defer c.close()
		if err := copyFlights(ctx, p.client, c); err != nil {
			return err
		}
		estimators = append(estimators, estimator{c, "pg_temp.flights"})
		header = header + " PostgreSQL |"
	}
	origins, err := p.duck.query(ctx, "SELECT origin FROM flights ORDER BY hash(date, origin, destination, delay) LIMIT 1000")
	if err != nil {
		return err
	}
	fmt.Printf(
		"\n### Estimates\n\nMedian and 95th percentile of the q-error.\n\n%s\n|---|%s\n",
		header,
		strings.Repeat("--:|", len(estimators)),
	)
	r := rand.New(rand.NewPCG(1, 1))
	for _, kind := range filterKinds {
		qErrors := make([][]float64, len(estimators))
		for range 200 {
			filter := kind.make(r, func() string { return literal(origins[r.IntN(len(origins))][0].(string)) })
			count, err := p.client.query(ctx, "SELECT count(*) FROM flights WHERE "+filter)
			if err != nil {
				return err
			}
			actual, _ := strconv.ParseFloat(count[0][0].(string), 64) // a count is a number
			for i, e := range estimators {
				estimate, err := estimatedRows(ctx, e.client, fmt.Sprintf("SELECT * FROM %s WHERE %s", e.table, filter))
				if err != nil {
					return err
				}
				qErrors[i] = append(qErrors[i], qError(estimate, actual))
			}
		}
		line := "| " + kind.name + " |"
		for _, list := range qErrors {
			line += fmt.Sprintf(" %.2f, %.2f |", quantile(list, 0.5), quantile(list, 0.95))
		}
		fmt.Println(line)
	}
	return nil
}

// qError returns an estimate over the true count, or the inverse if that is larger.
func qError(estimate, actual float64) float64 {
	ratio := max(estimate, 1) / max(actual, 1)
	return max(ratio, 1/ratio)
}

func estimatedRows(ctx context.Context, c client, sql string) (float64, error) {
	rows, err := c.query(ctx, "EXPLAIN (FORMAT JSON) "+sql)
	if err != nil {
		return 0, err
	}
	var plans [1]struct {
		Plan struct {
			Rows float64 `json:"Plan Rows"`
		}
	}
	err = json.Unmarshal([]byte(rows[0][0].(string)), &plans)
	return plans[0].Plan.Rows, err
}

func copyFlights(ctx context.Context, from, to client) error {
	if _, err := to.query(
		ctx,
		"CREATE TEMPORARY TABLE flights (date timestamp, delay bigint, distance bigint, origin text, destination text)",
	); err != nil {
		return err
	}
	var rows bytes.Buffer
	if _, err := from.CopyTo(ctx, &rows, "COPY flights (date, delay, distance, origin, destination) TO STDOUT"); err != nil {
		return err
	}
	if _, err := to.CopyFrom(ctx, &rows, "COPY pg_temp.flights FROM STDIN"); err != nil {
		return err
	}
	_, err := to.query(ctx, "ANALYZE pg_temp.flights")
	return err
}
