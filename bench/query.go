package main

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"
)

// query is an entry of a file under queries. A peer that needs other SQL has it below a line with its name:
//
//	-- name: lengths
//	SELECT cardinality(tags) FROM events;
//	-- duckdb:
//	SELECT len(tags) FROM events;
type query struct {
	name, sql string
	spellings map[string]string
}

var peerLine = regexp.MustCompile(`(?m)^-- (duckdb|clickhouse):$`)

// queries returns the entries of a file that -query chooses.
func (b *bench) queries(file string) (queries []query) {
	for _, entry := range strings.Split(source("queries/"+file+".sql", "{scale}", strconv.Itoa(b.scale)), "-- name: ")[1:] {
		name, body, _ := strings.Cut(entry, "\n")
		if !b.only.MatchString(name) {
			continue
		}
		texts := peerLine.Split(body, -1)
		q := query{name, strings.TrimSpace(texts[0]), map[string]string{}}
		for i, line := range peerLine.FindAllStringSubmatch(body, -1) {
			q.spellings[line[1]] = strings.TrimSpace(texts[i+1])
		}
		queries = append(queries, q)
	}
	return queries
}

func (q query) spelling(peer string) string { return cmp.Or(q.spellings[peer], q.sql) }

// spelledFor returns an engine that runs the query in a peer's spelling, whatever SQL it is given.
func (q query) spelledFor(peer string, e engine) engine {
	return func(ctx context.Context, _ string) ([][]any, error) { return e(ctx, q.spelling(peer)) }
}
