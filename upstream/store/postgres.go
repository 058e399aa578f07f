package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/vocerod/vocerod/messages"
)

const (
	// postgresPatience bounds each read and commit, so that requests get a quick
	// answer while the database is hung.
	postgresPatience = 4 * time.Second
	// migrationLock is the advisory lock that nodes starting together queue on.
	migrationLock = 0x766f6365726f // "vocero"
)

var errPostgresURL = errors.New("store.url is not a PostgreSQL URL") // and may hold a password

// OpenPostgres opens the store in a database that many nodes may share.
func OpenPostgres(ctx context.Context, url, key messages.Secret) (Store, error) {
	db, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	s, err := db.open(ctx, key)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the store at store.url: %w", err), db.close())
	}
	return s, nil
}

// CheckPostgres reports whether a database can be reached. It changes nothing.
func CheckPostgres(ctx context.Context, url messages.Secret) error {
	db, err := connect(ctx, url)
	if err != nil {
		return err
	}
	return errors.Join(db.pool.Ping(ctx), db.close())
}

type postgres struct {
	pool *pgxpool.Pool
	sql  *sql.DB // the same pool, for the code that SQLite shares
}

func connect(ctx context.Context, url messages.Secret) (*postgres, error) {
	cfg, err := pgxpool.ParseConfig(url.Reveal())
	if err != nil {
		return nil, errPostgresURL
	}
	if cfg.ConnConfig.ConnectTimeout == 0 {
		cfg.ConnConfig.ConnectTimeout = postgresPatience
	}
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return &postgres{pool, stdlib.OpenDBFromPool(pool)}, nil
}

func (db *postgres) open(ctx context.Context, key messages.Secret) (*sqlStore, error) {
	err := pgx.BeginFunc(ctx, db.pool, func(lock pgx.Tx) error {
		if _, err := lock.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
			return err
		}
		return migrate(ctx, db.sql, goose.DialectPostgres, "migrations/postgres")
	})
	if err != nil {
		return nil, err
	}
	return newSQLStore(ctx, backend{committer: db, reads: db.sql, writes: db.sql, patience: postgresPatience, release: db.close}, key)
}

// commit sends the statements in one round trip, as one implicit transaction. So
// a node that freezes halfway holds no lock: the server finishes without it.
func (db *postgres) commit(statements []*statement) error {
	if len(statements) == 0 {
		return nil
	}
	var batch pgx.Batch
	for _, s := range statements {
		batch.Queue(s.query, s.args...).Query(func(rows pgx.Rows) error {
			if rows.Next() {
				if err := rows.Scan(s.into...); err != nil {
					return err
				}
			}
			rows.Close()
			s.matched = rows.CommandTag().RowsAffected() > 0
			return rows.Err()
		})
	}
	ctx, cancel := context.WithTimeout(context.Background(), postgresPatience)
	defer cancel()
	err := db.pool.SendBatch(ctx, &batch).Close()
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.SeverityUnlocalized == "ERROR" {
		return rejection{err}
	}
	if err != nil {
		db.pool.Reset() // if the server has restarted, the other connections are dead too
	}
	return err
}

// scrub leaves it to VACUUM. What is left until then is encrypted.
func (*postgres) scrub() error { return nil }

func (db *postgres) close() error {
	defer db.pool.Close()
	return db.sql.Close()
}

// unstorable reports whether an error is PostgreSQL's refusal of text with a NUL
// or broken UTF-8 in it. No id that it holds has either.
func unstorable(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "22021"
}
