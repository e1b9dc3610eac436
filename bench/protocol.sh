#!/bin/sh
# Measures the protocol beside PostgreSQL 17: SELECT 1 under pgbench, and a result of five million rows.
set -eu
cd "$(dirname "$0")/.."
go test ./integration -run '^$' -bench SelectOne -benchtime 30000x -count 3
go test ./integration -run '^$' -bench Stream -benchtime 2x
