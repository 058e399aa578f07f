//go:build unix

package store

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/vocerod/vocerod/e2e/await"
	server "github.com/vocerod/vocerod/e2e/postgres"
	"github.com/vocerod/vocerod/messages"
)

func newDatabase(t *testing.T, pg *server.Server) messages.Secret {
	t.Helper()
	url, err := pg.NewDatabase(t.Context())
	must(t, err)
	return messages.Secret(url)
}

func openAt(t *testing.T, url messages.Secret) Store {
	t.Helper()
	s, err := OpenPostgres(t.Context(), url, testKey)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func connectTo(t *testing.T, url messages.Secret) *postgres {
	t.Helper()
	db, err := connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { must(t, db.close()) })
	return db
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	pg := server.For(t)
	testContract(t, func(t *testing.T) func() Store {
		url := newDatabase(t, pg)
		return func() Store { return openAt(t, url) }
	})

	t.Run("nodes start together, and one of them owns a conversation", func(t *testing.T) {
		url, nodes := newDatabase(t, pg), make([]Store, 4)
		errs := make([]error, len(nodes))
		var wg sync.WaitGroup
		for i := range nodes {
			wg.Go(func() { nodes[i], errs[i] = OpenPostgres(t.Context(), url, testKey) })
		}
		wg.Wait()
		for i, node := range nodes {
			must(t, errs[i])
			defer node.Close()
		}
		first := begin(t, nodes[0], "a")
		second, _ := claim(t, nodes[1], "a")
		wantErr(t, <-appending(nodes[0], "a", first, said("fenced")), ErrFenced)
		must(t, <-appending(nodes[1], "a", second, said("kept")))
		_, journal := claim(t, nodes[2], "a")
		equal(t, journal, said("kept"))
	})

	t.Run("a node that stops halfway through a commit holds nobody up", func(t *testing.T) {
		url := newDatabase(t, pg)
		s := openAt(t, url)
		owner := begin(t, s, "a")
		conn, err := connectTo(t, url).pool.Acquire(t.Context())
		must(t, err)
		stopped := conn.Hijack().PgConn()
		defer stopped.Close(t.Context())
		half := stopped.StartPipeline(t.Context())
		half.SendQueryParams(`UPDATE conversations SET epoch = 100`, nil, nil, nil, nil)
		half.SendFlushRequest()
		must(t, half.Flush())
		result, err := half.GetResults()
		must(t, err)
		must(t, result.(*pgconn.ResultReader).Read().Err)

		await.Until(t, "another node to take over", func() bool { return s.Assign(t.Context(), "a", owner, "another") == nil })
	})

	t.Run("a node that stops while it migrates holds nobody up for long", func(t *testing.T) {
		url := newDatabase(t, pg)
		stopped, waiting := connectTo(t, url), connectTo(t, url)
		must(t, stopped.inTurn(t.Context(), await.Patience, func() error {
			await.Until(t, "a start to give up and say why", func() bool {
				_, err := waiting.open(t.Context(), testKey, time.Second)
				return strings.Contains(fmt.Sprint(err), "another node")
			})
			return nil
		}))
		err := stopped.inTurn(t.Context(), time.Second, func() error {
			openAt(t, url)
			return nil
		})
		equal(t, err != nil, true)
	})

	t.Run("commits wait for the disk, whatever the default", func(t *testing.T) {
		for given, want := range map[messages.Secret]string{"off": "on", "remote_apply": "remote_apply"} {
			db, got := connectTo(t, newDatabase(t, pg)+"&synchronous_commit="+given), ""
			must(t, db.pool.QueryRow(t.Context(), `SHOW synchronous_commit`).Scan(&got))
			equal(t, got, want)
		}
	})

	t.Run("a SQLite store moves in, once", func(t *testing.T) {
		dir, url := t.TempDir(), newDatabase(t, pg)
		from := openIn(t, dir)
		must(t, <-appending(from, "a", begin(t, from, "a"), said("one", "two")))
		want, err := from.Find(t.Context(), "a")
		must(t, err)
		_, err = Move(t.Context(), dir, url, testKey)
		wantMention(t, err, "is in use")

		// A table that a later migration adds must not be left behind.
		all, err := from.column[string](t.Context(), `SELECT name FROM sqlite_schema WHERE type = 'table'
			AND name NOT IN ('key_check', 'goose_db_version', 'sqlite_sequence') ORDER BY rowid`)
		must(t, err)
		equal(t, all, tables)
		must(t, from.Close())

		_, err = Move(t.Context(), dir, url, testKey)
		must(t, err)
		to := openAt(t, url)
		got, err := to.Find(t.Context(), "a")
		must(t, err)
		equal(t, got, want)
		_, journal := claim(t, to, "a")
		equal(t, journal, said("one", "two"))
		_, err = Move(t.Context(), dir, url, testKey)
		wantMention(t, err, "nothing was moved")
	})
}

func TestPostgresOutage(t *testing.T) {
	t.Parallel()
	pg := server.For(t)
	url := newDatabase(t, pg)
	s := openAt(t, url)
	owner := begin(t, s, "a")
	must(t, <-appending(s, "a", owner, said("before")))

	must(t, pg.Stop())
	_, opening := OpenPostgres(t.Context(), url, testKey)
	for _, err := range []error{<-appending(s, "a", owner, said("during")), s.Ping(t.Context()), opening} {
		if err == nil || strings.Contains(fmt.Sprint(err), server.Password) {
			t.Errorf("got %v, want an error without the password", err)
		}
	}

	must(t, pg.Start())
	_, journal := claim(t, s, "a")
	equal(t, journal, said("before"))
}

func TestABadURLIsExplainedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for url, cause := range map[messages.Secret]string{
		"postgres://vocero:a@hush@127.0.0.1/vocero":                                         "%40",
		"postgres://vocero:12/hush@127.0.0.1/vocero":                                        "%2F",
		"postgres://vocero:hush@127.0.0.1/vocero?sslmode=never":                             "parameters",
		"postgres://vocero:hush@127.0.0.1/vocero?sslmode=verify-full&sslrootcert=/none.crt": "/none.crt",
	} {
		_, err := parseURL(url)
		wantMention(t, err, cause)
		equal(t, strings.Contains(err.Error(), "hush"), false)
	}
}
