//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/vocerod/vocerod/e2e/postgres"
)

const loopback = "127.0.0.1"

// A rig is what a peer is configured from.
type rig struct {
	scenario
	dir           string // empty, and removed afterwards
	address, port string // to serve on
	upstream      string // the host:port of every fake upstream
	store         string // YAML, unless the store is the default
	database      *postgres.Server

	// A peer that is spoken to in its own way changes these.
	headers    []string
	echoCall   string // the parameters of a call of echo, with %s for the text
	echoAnswer string // the path of that text in the answer
}

func newRig(ctx context.Context, s scenario, upstream string) (*rig, error) {
	r := &rig{scenario: s, upstream: upstream, echoCall: `{"name":"echo","arguments":{"text":"%s"}}`, echoAnswer: "result.content.0.text"}
	free, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, err
	}
	defer free.Close()
	r.address, r.port = free.Addr().String(), fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	if r.dir, err = os.MkdirTemp("", "vocerod-bench"); err == nil && s.postgres {
		err = r.startDatabase(ctx)
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *rig) startDatabase(ctx context.Context) (err error) {
	if r.database, err = postgres.New(); errors.Is(err, postgres.ErrNotInstalled) {
		return notInstalled{err}
	} else if err != nil {
		return err
	}
	url, err := r.database.NewDatabase(ctx)
	r.store = fmt.Sprintf("{store: {url: %q}, secret_key: the-key-of-a-throw-away-database}", url)
	return err
}

func (r *rig) close() {
	if r.database != nil {
		r.database.Close()
	}
	_ = os.RemoveAll(r.dir) // the system clears it in the end
}

// write puts a file in the rig's directory, which is where peers run.
func (r *rig) write(name, content string) error {
	return os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600)
}

func (r *rig) toolServer() string { return "http://" + r.upstream + r.toolset.path() }
