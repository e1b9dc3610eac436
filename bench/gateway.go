package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// gateway is a server process.
type gateway struct {
	process *exec.Cmd
	url     string
}

func (b *bench) startGateway(warehouse, schema string, flags ...string) (*gateway, error) {
	process := exec.Command(b.binary, append([]string{"serve", "--warehouse", warehouse, "--listen", "127.0.0.1:0"}, flags...)...)
	log, err := process.StderrPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return nil, err
	}
	g := &gateway{process: process}
	lines := bufio.NewReader(log)
	first, _ := lines.ReadString('\n') // a failure shows in the line
	var listening struct{ Address string }
	if json.Unmarshal([]byte(first), &listening) != nil || listening.Address == "" {
		g.stop()
		return nil, fmt.Errorf("the gateway did not start: %s", first)
	}
	go func() { _, _ = io.Copy(io.Discard, lines) }() // it ends with the process
	g.url = fmt.Sprintf(
		"postgres://bench@%s/lakehouse?sslmode=disable&search_path=%s&pggateway.threads=%d",
		listening.Address,
		schema,
		b.threads,
	)
	return g, nil
}

// visit starts a gateway and connects to it, with some settings. leave undoes both.
func (b *bench) visit(
	ctx context.Context,
	warehouse, schema, settings string,
	flags ...string,
) (g *gateway, c client, leave func(), err error) {
	if g, err = b.startGateway(warehouse, schema, flags...); err != nil {
		return nil, c, nil, err
	}
	if c, err = connect(ctx, g.url+settings); err != nil {
		g.stop()
		return nil, c, nil, err
	}
	return g, c, func() {
		c.close()
		g.stop()
	}, nil
}

func (g *gateway) peakMemory() int { return peakMemory(g.process.Process.Pid) }

func (g *gateway) stop() {
	// The process may have ended already.
	_ = g.process.Process.Signal(syscall.SIGTERM)
	_ = g.process.Wait()
}

// client is a connection that speaks the PostgreSQL protocol.
type client struct{ *pgconn.PgConn }

func connect(ctx context.Context, url string) (client, error) {
	conn, err := pgconn.Connect(ctx, url)
	return client{conn}, err
}

func (c client) close() { _ = c.Close(context.Background()) } // nothing is pending

func (c client) query(ctx context.Context, sql string) (rows [][]any, err error) {
	results, err := c.Exec(ctx, sql).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, stored := range results[len(results)-1].Rows {
		row := make([]any, len(stored))
		for i, cell := range stored {
			if cell != nil {
				row[i] = string(cell)
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory returns the most megabytes that a process has had resident, or 0 where that is not told.
func peakMemory(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if match := highWaterMark.FindSubmatch(status); match != nil {
		kilobytes, _ := strconv.Atoi(string(match[1]))
		return kilobytes >> 10
	}
	return 0
}
