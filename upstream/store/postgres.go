package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strings"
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
	// openPatience bounds a start, with its migrations and those that it waits for.
	openPatience = 2 * time.Minute
	// readOnly is the SQLSTATE of a write to a primary that has been demoted.
	readOnly = "25006"
)

// These quote nothing of the URL, which may hold a password.
var (
	errPostgresURL = errors.New("store.url is not a PostgreSQL URL; check its host, port and parameters")
	errUnescaped   = errors.New("store.url has a stray @ or /; in a password or parameter, write them as %40 and %2F")
)

// OpenPostgres opens the store in a database that many nodes may share.
func OpenPostgres(ctx context.Context, url, key messages.Secret) (Store, error) {
	db, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	s, err := db.open(ctx, key, openPatience)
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

func parseURL(url messages.Secret) (*pgxpool.Config, error) {
	// The rest of such a password would pass for a host or database, which errors name.
	_, rest, _ := strings.Cut(url.Reveal(), "://")
	if strings.LastIndex(rest, "@") > strings.IndexAny(rest, "@/") {
		return nil, errUnescaped
	}
	cfg, err := pgxpool.ParseConfig(url.Reveal())
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("store.url: %w", file)
	}
	if err != nil {
		return nil, errPostgresURL
	}
	return cfg, nil
}

func connect(ctx context.Context, url messages.Secret) (*postgres, error) {
	cfg, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if cfg.ConnConfig.ConnectTimeout == 0 {
		cfg.ConnConfig.ConnectTimeout = postgresPatience
	}
	// By this name, nodes know each other's sessions.
	params := cfg.ConnConfig.RuntimeParams
	params["application_name"] = cmp.Or(params["application_name"], "vocerod")
	cfg.AfterConnect = commitToDisk
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return &postgres{pool, stdlib.OpenDBFromPool(pool)}, nil
}

// commitToDisk overrides the one setting under which a commit would be reported
// before it is on disk.
func commitToDisk(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, postgresPatience)
	defer cancel()
	_, err := conn.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}

func (db *postgres) open(ctx context.Context, key messages.Secret, patience time.Duration) (*sqlStore, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := db.inTurn(ctx, patience, func() error { return migrate(ctx, db.sql, goose.DialectPostgres, "migrations/postgres") })
	if err != nil {
		return nil, err
	}
	return newSQLStore(ctx, backend{committer: db, reads: db.sql, writes: db.sql, patience: postgresPatience, release: db.close}, key)
}

// commit sends the statements in one round trip, as one implicit transaction. So
// once they are sent, the server finishes even if this node does not.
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
	defer time.AfterFunc(abandonedAfter, func() { db.endAbandoned(ctx) }).Stop()
	err := db.pool.SendBatch(ctx, &batch).Close()
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.SeverityUnlocalized == "ERROR" && failure.Code != readOnly {
		return rejection{err}
	}
	if err != nil {
		db.pool.Reset() // after a restart or a failover, the other connections are no better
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
