package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/vocerod/vocerod/messages"
)

// The writes, in SQL that SQLite and PostgreSQL both take.
const (
	insertConversation = `INSERT INTO conversations (id, caller, token, proofs, used_at) VALUES ($1, $2, $3, $4, $5)`
	assignConversation = `UPDATE conversations SET epoch = epoch + 1, host = $3 WHERE id = $1 AND epoch = $2`
	claimConversation  = `UPDATE conversations SET epoch = epoch + 1, used_at = $2 WHERE id = $1 RETURNING epoch, appends`
	countAppend        = `UPDATE conversations SET appends = appends + 1, used_at = $2 WHERE id = $1 AND epoch = $3`
	insertAppend       = `INSERT INTO journal (conversation, seq, records) SELECT id, appends, $2 FROM conversations WHERE id = $1 AND epoch = $3`
	touchConversation  = `UPDATE conversations SET used_at = $2 WHERE id = $1 AND used_at < $2`
	revokeConversation = `UPDATE conversations SET token = NULL, proofs = NULL WHERE id = $1`
	deleteConversation = `DELETE FROM conversations WHERE id = $1`
	deleteJournal      = `DELETE FROM journal WHERE conversation = $1`
)

// An sqlStore is a [Store] in any SQL database whose schema is up to date.
type sqlStore struct {
	reads    *sql.DB
	patience time.Duration
	writer   *writer
	sealer   sealer
	release  func() error
}

// A backend is what an [sqlStore] needs of its database.
type backend struct {
	committer
	reads, writes *sql.DB
	patience      time.Duration // for one read
	release       func() error
}

func newSQLStore(ctx context.Context, db backend, key messages.Secret) (*sqlStore, error) {
	sealer, err := newSealer(key)
	if err != nil {
		return nil, err
	}
	if err := sealer.checkKey(ctx, db.writes); err != nil {
		return nil, err
	}
	return &sqlStore{db.reads, db.patience, startWriter(db.committer), sealer, sync.OnceValue(db.release)}, nil
}

// query calls each with every row of a read.
func (s *sqlStore) query(ctx context.Context, each func(*sql.Rows) error, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	rows, err := s.reads.QueryContext(ctx, query, args...)
	if err != nil {
		return orNotFound(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// row reads the one row of a query, or returns [ErrNotFound].
func (s *sqlStore) row(ctx context.Context, into []any, query string, args ...any) error {
	found := ErrNotFound
	return cmp.Or(s.query(ctx, func(rows *sql.Rows) error {
		found = nil
		return rows.Scan(into...)
	}, query, args...), found)
}

// column returns the rows of a query for one column.
func (s *sqlStore) column[T any](ctx context.Context, query string, args ...any) (values []T, err error) {
	err = s.query(ctx, func(rows *sql.Rows) error {
		values = append(values, *new(T))
		return rows.Scan(&values[len(values)-1])
	}, query, args...)
	return values, err
}

func orNotFound(err error) error {
	if unstorable(err) {
		return ErrNotFound
	}
	return err
}

func (s *sqlStore) Create(ctx context.Context, c messages.Conversation) error {
	caller, err := s.sealer.sealJSON(c.ID, c.Caller)
	if err != nil {
		return err
	}
	var token, proofs []byte
	if c.Caller.Token != "" {
		token = s.sealer.seal(c.ID, []byte(c.Caller.Token.Reveal()))
	}
	for _, proof := range c.Proofs {
		proofs = append(proofs, proof[:]...)
	}
	if c.UsedAt.IsZero() {
		c.UsedAt = time.Now()
	}
	return s.writer.await(ctx, &write{key: c.ID, statements: one(insertConversation, c.ID, caller, token, proofs, c.UsedAt.UnixMilli())})
}

func (s *sqlStore) Find(ctx context.Context, id string) (messages.Conversation, error) {
	var caller, token, proofs []byte
	var usedAt int64
	c := messages.Conversation{ID: id}
	err := s.row(ctx, []any{&caller, &token, &proofs, &usedAt, &c.Host, &c.Epoch},
		`SELECT caller, token, proofs, used_at, host, epoch FROM conversations WHERE id = $1`, id)
	if err != nil {
		return messages.Conversation{}, err
	}
	c.UsedAt = time.UnixMilli(usedAt)
	if err := s.sealer.openJSON(id, caller, &c.Caller); err != nil {
		return messages.Conversation{}, fmt.Errorf("read the caller: %w", err)
	}
	if len(token) > 0 {
		if token, err = s.sealer.open(id, token); err != nil {
			return messages.Conversation{}, fmt.Errorf("open the caller's token: %w", err)
		}
		c.Caller.Token = messages.Secret(token)
	}
	for proof := range slices.Chunk(proofs, len(messages.Proof{})) {
		c.Proofs = append(c.Proofs, messages.Proof(proof))
	}
	return c, nil
}

func (s *sqlStore) Assign(ctx context.Context, id string, seen Epoch, host string) error {
	return s.writer.await(ctx, &write{key: id, refusal: ErrFenced, statements: one(assignConversation, id, int64(seen), host)})
}

func (s *sqlStore) Claim(ctx context.Context, id string) (Epoch, []messages.Record, error) {
	var epoch, appends int64
	claim := statement{query: claimConversation, args: []any{id, time.Now().UnixMilli()}, into: []any{&epoch, &appends}}
	if err := s.writer.await(ctx, &write{key: id, statements: []statement{claim}, refusal: ErrNotFound}); err != nil {
		return 0, nil, err
	}
	records, err := s.journal(ctx, id, int(appends))
	return Epoch(epoch), records, err
}

// journal reads the records of a conversation's first appends.
func (s *sqlStore) journal(ctx context.Context, id string, appends int) ([]messages.Record, error) {
	if appends == 0 {
		return nil, nil
	}
	rows, err := s.column[[]byte](ctx, `SELECT records FROM journal WHERE conversation = $1 AND seq <= $2 ORDER BY seq`, id, appends)
	if err != nil {
		return nil, err
	}
	if len(rows) < appends { // deleted since the claim
		return nil, ErrNotFound
	}
	var journal []messages.Record
	for i, row := range rows {
		var records []messages.Record
		if err := s.sealer.openJSON(id, row, &records); err != nil {
			return nil, fmt.Errorf("read append %d of the journal: %w", i+1, err)
		}
		journal = append(journal, records...)
	}
	return journal, nil
}

func (s *sqlStore) Append(id string, owner Epoch, records []messages.Record, done func(error)) {
	row, err := s.sealer.sealJSON(id, records)
	if err != nil {
		done(err)
		return
	}
	s.writer.submit(&write{key: id, refusal: ErrFenced, done: done, statements: []statement{
		{query: countAppend, args: []any{id, time.Now().UnixMilli(), int64(owner)}},
		{query: insertAppend, args: []any{id, row, int64(owner)}},
	}})
}

func (s *sqlStore) Revoke(ctx context.Context, id string) error {
	return s.writer.await(ctx, &write{key: id, erases: true, statements: one(revokeConversation, id)})
}

func (s *sqlStore) Delete(ctx context.Context, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	wr := &write{key: slices.Min(ids), erases: true}
	for _, id := range slices.Sorted(slices.Values(ids)) {
		wr.statements = append(wr.statements, statement{query: deleteConversation, args: []any{id}}, statement{query: deleteJournal, args: []any{id}})
	}
	return s.writer.await(ctx, wr)
}

func (s *sqlStore) Touch(id string, usedAt time.Time) {
	s.writer.submit(&write{key: id, statements: one(touchConversation, id, usedAt.UnixMilli()), done: func(error) {}})
}

func (s *sqlStore) UnusedSince(ctx context.Context, t time.Time, limit int) ([]string, error) {
	// Nothing waits for a Touch, and one still queued must count.
	if err := s.writer.await(ctx, &write{}); err != nil {
		return nil, err
	}
	return s.column[string](ctx, `SELECT id FROM conversations WHERE used_at < $1 ORDER BY used_at LIMIT $2`, t.UnixMilli(), limit)
}

func (s *sqlStore) Ping(ctx context.Context) error { return s.reads.PingContext(ctx) }

func (s *sqlStore) Close() error {
	s.writer.close()
	return s.release()
}
