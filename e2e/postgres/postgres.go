//go:build unix

// Package postgres runs a throw-away PostgreSQL server on loopback, for tests
// and benchmarks.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/vocerod/vocerod/e2e/port"
)

// Password is in every URL, so that a test can look for it where it must not be.
const Password = "postgres-password"

// NoSync keeps a busy disk from timing commits out. The server's own crash still
// loses nothing.
const NoSync = "fsync=off"

// ErrNotInstalled says that this machine has no PostgreSQL server.
var ErrNotInstalled = errors.New("PostgreSQL is not installed: there is no initdb on PATH or under /usr/lib/postgresql")

// A Server is a PostgreSQL server with a directory and a port of its own.
type Server struct {
	bin, dir  string
	port      int
	settings  []string
	owner     *syscall.Credential // nil unless this is root, as whom it will not run
	databases atomic.Int64
}

// For returns a server that lasts as long as a test. Without PostgreSQL the test
// is skipped, unless VOCERO_TEST_POSTGRES is set.
func For(t testing.TB) *Server {
	t.Helper()
	s, err := New(NoSync)
	if errors.Is(err, ErrNotInstalled) && os.Getenv("VOCERO_TEST_POSTGRES") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// New makes and starts a server, with settings such as [NoSync].
func New(settings ...string) (s *Server, err error) {
	s = &Server{settings: append([]string{"listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=200"}, settings...)}
	if s.bin, err = findPrograms(); err != nil {
		return nil, err
	}
	if s.port, err = port.Reserve(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "vocerod-postgres"); err != nil {
		return nil, err
	}
	if err = s.dropRoot(); err == nil {
		err = s.run("initdb", "--no-sync", "--auth=trust", "--username=vocero", "--encoding=UTF8", "--locale=C")
	}
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// NewDatabase returns the URL of a new, empty database.
func (s *Server) NewDatabase(ctx context.Context) (string, error) {
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	name := fmt.Sprint("vocero", s.databases.Add(1))
	_, err = conn.Exec(ctx, "CREATE DATABASE "+name)
	return s.url(name), err
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://vocero:%s@127.0.0.1:%d/%s?sslmode=disable", Password, s.port, database)
}

// Start starts a server that was stopped, and waits until it answers.
func (s *Server) Start() error {
	options := fmt.Sprintf("-p %d -c %s", s.port, strings.Join(s.settings, " -c "))
	return s.run("pg_ctl", "start", "--wait", "--timeout=120", "--log", filepath.Join(s.dir, "log"), "-o", options)
}

// Stop ends the server as a crash would.
func (s *Server) Stop() error { return s.run("pg_ctl", "stop", "--wait", "--mode=immediate") }

// Close stops the server and removes its files.
func (s *Server) Close() {
	_ = s.Stop() // it may not be running
	_ = os.RemoveAll(s.dir)
}

func (s *Server) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "PGDATA="+filepath.Join(s.dir, "data"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

func (s *Server) dropRoot() error {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(s.dir, uid, gid)
}

func findPrograms() (dir string, err error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb), nil
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) == 0 {
		return "", ErrNotInstalled
	}
	return filepath.Dir(debian[len(debian)-1]), nil
}
