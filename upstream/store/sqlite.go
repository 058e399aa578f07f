package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"github.com/vocerod/vocerod/messages"
)

const (
	databaseFile   = "vocero.db"
	maxReaders     = 4
	sqlitePatience = 30 * time.Second
	lockPatience   = 5 * time.Second // as in the options below
	scrubPatience  = time.Second

	writerOptions = "_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(ON)&_txlock=immediate"
	readerOptions = "_pragma=busy_timeout(5000)&_pragma=query_only(ON)"
)

// OpenSQLite opens the store in dir, making both if need be. Until it is closed,
// no other process can.
func OpenSQLite(ctx context.Context, dir string, key messages.Secret) (Store, error) {
	lock, err := lockDir(dir)
	if err != nil {
		return nil, err
	}
	db := &sqlite{unlock: lock.Unlock, prepared: map[string]*sql.Stmt{}}
	s, err := db.open(ctx, filepath.Join(dir, databaseFile), key)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the store in %s: %w", dir, err), db.close())
	}
	return s, nil
}

type sqlite struct {
	reads, writes *sql.DB
	prepared      map[string]*sql.Stmt // on writes
	unlock        func() error
	scrubOwed     bool
}

func (db *sqlite) open(ctx context.Context, path string, key messages.Secret) (*sqlStore, error) {
	// SQLite would make the file readable by all. Its log takes this mode too.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	if db.writes, err = openPool(path, writerOptions, 1); err != nil {
		return nil, err
	}
	if db.reads, err = openPool(path, readerOptions, maxReaders); err != nil {
		return nil, err
	}
	if err := migrate(ctx, db.writes, goose.DialectSQLite3, "migrations/sqlite"); err != nil {
		return nil, err
	}
	if err := db.scrub(); err != nil { // a crash may have cut the last one short
		return nil, err
	}
	return newSQLStore(ctx, backend{committer: db, reads: db.reads, writes: db.writes, patience: sqlitePatience, release: db.close}, key)
}

func openPool(path, options string, conns int) (*sql.DB, error) {
	pool, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?"+options)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(conns)
	pool.SetMaxIdleConns(conns)
	return pool, nil
}

func (db *sqlite) commit(statements []*statement) error {
	if db.scrubOwed {
		_ = db.scrub() // it stays owed
	}
	if len(statements) == 0 {
		return nil
	}
	if err := db.run(&statement{query: `BEGIN IMMEDIATE`}); err != nil {
		return err
	}
	var err error
	for _, s := range statements {
		if failure := db.run(s); failure != nil {
			err = rejection{failure}
			break
		}
	}
	if err == nil {
		err = db.run(&statement{query: `COMMIT`})
	}
	if err != nil {
		_ = db.run(&statement{query: `ROLLBACK`}) // SQLite may have done so already
	}
	return err
}

// run runs a statement on the one connection that writes. A [sql.Tx] would add
// a goroutine to each commit, and parse BEGIN and COMMIT anew.
func (db *sqlite) run(s *statement) (err error) {
	prepared := db.prepared[s.query]
	if prepared == nil {
		if prepared, err = db.writes.Prepare(s.query); err != nil {
			return err
		}
		db.prepared[s.query] = prepared
	}
	if s.into != nil {
		err := prepared.QueryRow(s.args...).Scan(s.into...)
		if s.matched = err == nil; errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	}
	result, err := prepared.Exec(s.args...)
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	s.matched = changed > 0
	return err
}

// scrub empties the write-ahead log, which holds pages as they were before a
// delete. A long read such as a backup prevents that, and no write moves while
// this waits. So it waits once, briefly, and each later commit tries again.
func (db *sqlite) scrub() error {
	wait := scrubPatience
	if db.scrubOwed {
		wait = 0
	}
	var logged, moved int
	err := db.waitForLocks(wait)
	if err == nil {
		err = db.writes.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&db.scrubOwed, &logged, &moved)
	}
	if err := errors.Join(err, db.waitForLocks(lockPatience)); err != nil {
		return fmt.Errorf("empty the write-ahead log: %w", err)
	}
	return nil
}

func (db *sqlite) waitForLocks(wait time.Duration) error {
	_, err := db.writes.Exec(fmt.Sprint("PRAGMA busy_timeout = ", wait.Milliseconds()))
	return err
}

func (db *sqlite) close() error {
	var err error
	for _, pool := range []*sql.DB{db.reads, db.writes} {
		if pool != nil {
			err = errors.Join(err, pool.Close())
		}
	}
	return errors.Join(err, db.unlock())
}
