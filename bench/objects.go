package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// remoteQueries lists, for each dataset, queries of the other suites as file/name, and lookups by their text.
var remoteQueries = []struct {
	data    *dataset
	queries []string
	lookup  string
}{
	{orders, []string{"topk/latest", "topk/group-by", "topk/join", "unrelated/largest", "scan/filter-sum"},
		"SELECT * FROM orders WHERE order_id = 17000000"},
	{tpch, []string{"tpch/q02", "tpch/q03", "tpch/q05", "tpch/q08", "tpch/q21"},
		"SELECT * FROM lineitem WHERE l_orderkey = 3000001 ORDER BY l_linenumber"},
}

// remoteRig is an object store with copies of the datasets, whose catalog is in PostgreSQL.
type remoteRig struct {
	*bench
	store           *objectStore
	folder, catalog string
}

// objects times queries in new processes: on local files, on an object store, and there again with the disk cache filled.
func (b *bench) objects(ctx context.Context) error {
	if b.postgres == "" {
		fmt.Println("\nobjects was skipped: it needs -postgres, for its catalog")
		return nil
	}
	folder, err := os.MkdirTemp("", "pggateway-objects-")
	if err != nil {
		return err
	}
	defer removeScratch(folder)
	rig := &remoteRig{bench: b, folder: folder}
	dropCatalog, err := rig.createCatalog(ctx)
	if err != nil {
		return err
	}
	defer dropCatalog()
	if rig.store, err = startObjectStore(ctx, filepath.Join(filepath.Dir(b.python), "weed"), folder); err != nil {
		return err
	}
	defer rig.store.stop()
	return rig.report(ctx)
}

// createCatalog makes a schema of its own in the scratch database.
func (r *remoteRig) createCatalog(ctx context.Context) (drop func(), _ error) {
	schema := fmt.Sprint("objects_", os.Getpid())
	address, err := url.Parse(r.postgres)
	if err != nil {
		return nil, err
	}
	settings := address.Query()
	settings.Set("search_path", schema)
	address.RawQuery = settings.Encode()
	r.catalog = address.String()
	postgres, err := connect(ctx, r.postgres)
	if err != nil {
		return nil, err
	}
	if _, err := postgres.query(ctx, "CREATE SCHEMA "+schema); err != nil {
		postgres.close()
		return nil, err
	}
	return func() {
		_, _ = postgres.query(context.WithoutCancel(ctx), "DROP SCHEMA "+schema+" CASCADE") // It is a scratch database.
		postgres.close()
	}, nil
}

// flags returns those with which a gateway reaches the store at an endpoint.
func (r *remoteRig) flags(endpoint string) ([]string, error) {
	file := filepath.Join(r.folder, "gateway.yaml")
	const properties = "properties: {s3.endpoint: %q, s3.region: us-east-1, s3.access-key-id: key, s3.secret-access-key: secret}"
	flags := []string{"--config", file, "--catalog", r.catalog, "--cache-dir", filepath.Join(r.folder, "cache")}
	return flags, os.WriteFile(file, fmt.Appendf(nil, properties, endpoint), 0o600)
}

func (r *remoteRig) report(ctx context.Context) error {
	fmt.Print("\n### On an object store\n\n| Query | Local, ms | First, ms | ÷ floor | Requests | MB | Restarted, ms | ÷ floor | Requests |\n")
	fmt.Print("|---|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	var firstRatios, restartRatios []float64
	for _, set := range remoteQueries {
		queries := r.chooseQueries(set.queries)
		if name := set.data.schema + "-lookup"; r.only.MatchString(name) {
			queries = append(queries, query{name: name, sql: set.lookup})
		}
		if len(queries) == 0 {
			continue
		}
		local, err := r.warehouse(ctx, set.data)
		if err == nil {
			err = r.upload(ctx, local, set.data)
		}
		if err != nil {
			return err
		}
		for _, q := range queries {
			runs, err := r.measure(ctx, local, set.data.schema, q.sql)
			if err != nil {
				return fmt.Errorf("%s: %w", q.name, err)
			}
			onDisk := runs[0]
			first := runs[1]
			restarted := runs[2]
			trip := float64(roundTrip.Milliseconds())
			firstRatio := first.milliseconds / (onDisk.milliseconds + 4*trip)
			restartRatio := restarted.milliseconds / (onDisk.milliseconds + trip)
			firstRatios = append(firstRatios, firstRatio)
			restartRatios = append(restartRatios, restartRatio)
			fmt.Printf("| %s | %.0f | %.0f | %.2f | %d | %.1f | %.0f | %.2f | %d |\n", q.name, onDisk.milliseconds,
				first.milliseconds, firstRatio, first.requests, float64(first.bytes)/1e6, restarted.milliseconds, restartRatio, restarted.requests)
		}
	}
	fmt.Printf("| Geometric mean | | | %.2f | | | | %.2f | |\n", geometricMean(firstRatios), geometricMean(restartRatios))
	return nil
}

func (r *remoteRig) chooseQueries(paths []string) (chosen []query) {
	for _, path := range paths {
		file, name, _ := strings.Cut(path, "/")
		chosen = append(chosen, slices.DeleteFunc(r.queries(file), func(q query) bool { return q.name != name })...)
	}
	return chosen
}

// upload imports each local table's files. Those of one write are imported together, which gives the same files and manifests.
func (r *remoteRig) upload(ctx context.Context, local string, d *dataset) error {
	flags, err := r.flags(r.store.direct)
	if err != nil {
		return err
	}
	for _, table := range d.tables {
		writes, err := r.linkFiles(ctx, local, d.schema, table)
		if err != nil {
			return err
		}
		// With more threads, a table that has no partitions would get a file for each.
		args := slices.Concat([]string{"GOMAXPROCS=1", r.binary, "import", "--warehouse", "s3://lake", "--table", d.schema + "." + table}, flags)
		if d == orders && table == "orders" {
			args = append(args, "--partition-by", "day(order_timestamp)")
		}
		for _, files := range writes {
			if err := command(ctx, "env", slices.Concat(args, files)...); err != nil {
				return err
			}
		}
	}
	return nil
}

// linkFiles returns links to the files that each commit added to a local table. From a file's own folder, such as
// day=2023-01-01, import would take another column.
func (r *remoteRig) linkFiles(ctx context.Context, local, schema, table string) (writes [][]string, _ error) {
	_, c, leave, err := r.visit(ctx, local, schema, "")
	if err != nil {
		return nil, err
	}
	defer leave()
	_, commits, err := milliseconds(ctx, c.query,
		"SELECT string_agg(file_path, ' ' ORDER BY file_path) FROM "+table+"$files GROUP BY sequence_number ORDER BY sequence_number")
	for _, commit := range commits {
		var links []string
		for path := range strings.SplitSeq(strings.TrimPrefix(fmt.Sprint(commit[0]), "file://"), " file://") {
			links = append(links, filepath.Join(r.folder, filepath.Base(path)))
			err = cmp.Or(err, os.Symlink(path, links[len(links)-1]))
		}
		writes = append(writes, links)
	}
	return writes, err
}

// firstRun is a query's run in a new process.
type firstRun struct {
	milliseconds    float64
	requests, bytes int64
	rows            [][]any
}

// measure returns the median runs on local files, on the store with an empty cache, and on the store after that.
func (r *remoteRig) measure(ctx context.Context, local, schema, sql string) (medians [3]firstRun, _ error) {
	remote, err := r.flags(r.store.proxy.URL)
	if err != nil {
		return medians, err
	}
	var runs [3][]firstRun
	// The proxy first reads the objects in a round that does not count.
	for range r.runs + 1 {
		if err := os.RemoveAll(filepath.Join(r.folder, "cache")); err != nil {
			return medians, err
		}
		for i, warehouse := range []string{local, "s3://lake", "s3://lake"} {
			flags := []string{"--maintain-every", "0"}
			if warehouse != local {
				flags = append(flags, remote...)
			}
			if i == 1 {
				flags = append(flags, "--cpu-profile", r.cpuProfile)
			}
			run, err := r.runOnce(ctx, warehouse, schema, sql, flags)
			if err != nil {
				return medians, err
			}
			runs[i] = append(runs[i], run)
			if err := agreeWith("the gateway on local files", sameValue, run.rows, runs[0][0].rows); err != nil {
				return medians, err
			}
		}
	}
	for i, list := range runs {
		list = list[1:]
		slices.SortFunc(list, func(a, b firstRun) int { return cmp.Compare(a.milliseconds, b.milliseconds) })
		medians[i] = list[len(list)/2]
	}
	return medians, nil
}

func (r *remoteRig) runOnce(ctx context.Context, warehouse, schema, sql string, flags []string) (run firstRun, _ error) {
	_, c, leave, err := r.visit(ctx, warehouse, schema, "", flags...)
	if err != nil {
		return run, err
	}
	defer leave()
	r.store.requests.Store(0)
	r.store.bytes.Store(0)
	run.milliseconds, run.rows, err = milliseconds(ctx, c.query, sql)
	run.requests = r.store.requests.Load()
	run.bytes = r.store.bytes.Load()
	return run, err
}
