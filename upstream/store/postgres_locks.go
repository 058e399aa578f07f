package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// PostgreSQL keeps the locks of a node that has frozen, or lost its power or its
// network, for as long as the connection seems open. That can be hours.

const (
	// migrationLock is the advisory lock that nodes starting together queue on.
	migrationLock = 0x766f6365726f // "vocero"
	// abandonedAfter is how long a node may take to send a commit that holds another up.
	abandonedAfter = time.Second

	// None of PostgreSQL's timeouts before version 17 runs in the middle of a batch.
	endAbandonedCommits = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = session_user AND application_name = current_setting('application_name')
		AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite') AND xact_start <= now() - $1::interval
		AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event_type = 'Lock')`
)

// aside opens a connection outside the pool, whose only one may be in use.
func (db *postgres) aside(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
}

// inTurn runs do while no other node does. The server ends a turn that outlasts patience.
func (db *postgres) inTurn(ctx context.Context, patience time.Duration, do func() error) error {
	conn, err := db.aside(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return pgx.BeginFunc(ctx, conn, func(turn pgx.Tx) error {
		_, err := turn.Exec(ctx, fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = %d; SELECT pg_advisory_xact_lock(%d)`,
			patience.Milliseconds(), migrationLock))
		if err != nil {
			return fmt.Errorf("wait for another node to upgrade the schema: %w", err)
		}
		return do()
	})
}

// endAbandoned rolls back the commits that other nodes have half sent, and that
// hold one up. If it cannot, the one that is held up reports the failure.
func (db *postgres) endAbandoned(ctx context.Context) {
	if conn, err := db.aside(ctx); err == nil {
		defer conn.Close(ctx)
		_, _ = conn.Exec(ctx, endAbandonedCommits, abandonedAfter)
	}
}
