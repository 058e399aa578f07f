package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/vocerod/vocerod/messages"
)

// The writes, in SQL that SQLite and PostgreSQL both take.
const (
	insertConversation = `INSERT INTO conversations (id, caller, token, proofs, used_at) VALUES ($1, $2, $3, $4, $5)`
	claimConversation  = `UPDATE conversations SET epoch = epoch + 1, used_at = $2 WHERE id = $1 RETURNING epoch, appends`
	countAppend        = `UPDATE conversations SET appends = appends + 1, used_at = $2 WHERE id = $1 AND epoch = $3`
	insertAppend       = `INSERT INTO journal (conversation, seq, records) VALUES ($1, (SELECT appends FROM conversations WHERE id = $1), $2)`
	touchConversation  = `UPDATE conversations SET used_at = $2 WHERE id = $1 AND used_at < $2`
	revokeConversation = `UPDATE conversations SET token = NULL, proofs = NULL WHERE id = $1`
	deleteConversation = `DELETE FROM conversations WHERE id = $1`
	deleteJournal      = `DELETE FROM journal WHERE conversation = $1`
)

// An sqlStore is a [Store] in any SQL database whose schema is up to date.
type sqlStore struct {
	reads   *sql.DB
	writer  *writer
	sealer  sealer
	release func() error

	// lapsed holds the owners who lost an append. A later one of theirs would
	// leave a hole in the journal, so they are fenced until they claim again.
	lapsed sync.Map // of ownership
}

type ownership struct {
	id    string
	epoch Epoch
}

// A backend is what an [sqlStore] needs of its database.
type backend struct {
	reads, writes *sql.DB
	scrub         func() error // removes the traces of deleted rows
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
	writer, err := startWriter(ctx, db.writes, db.scrub, insertConversation, claimConversation, countAppend,
		insertAppend, touchConversation, revokeConversation, deleteConversation, deleteJournal,
		putResponse, touchResponse, eraseResponse, expireResponses, insertApproval, spendApproval, expireApprovals)
	if err != nil {
		return nil, err
	}
	return &sqlStore{reads: db.reads, writer: writer, sealer: sealer, release: sync.OnceValue(db.release)}, nil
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
	return s.writer.await(ctx, &write{apply: func(b *batch) error {
		return b.exec(insertConversation, c.ID, caller, token, proofs, c.UsedAt.UnixMilli())
	}})
}

func (s *sqlStore) Find(ctx context.Context, id string) (messages.Conversation, error) {
	var caller, token, proofs []byte
	var usedAt int64
	err := s.reads.QueryRowContext(ctx, `SELECT caller, token, proofs, used_at FROM conversations WHERE id = $1`, id).
		Scan(&caller, &token, &proofs, &usedAt)
	if err != nil {
		return messages.Conversation{}, orNotFound(err)
	}
	c := messages.Conversation{ID: id, UsedAt: time.UnixMilli(usedAt)}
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

func orNotFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

func (s *sqlStore) Claim(ctx context.Context, id string) (Epoch, []messages.Record, error) {
	var epoch Epoch
	var appends int
	err := s.writer.await(ctx, &write{apply: func(b *batch) error {
		return orNotFound(b.statement(claimConversation).QueryRow(id, time.Now().UnixMilli()).Scan(&epoch, &appends))
	}})
	if err != nil {
		return 0, nil, err
	}
	s.lapsed.Delete(ownership{id, epoch - 1})
	records, err := s.journal(ctx, id, appends)
	return epoch, records, err
}

// journal reads the records of a conversation's first appends.
func (s *sqlStore) journal(ctx context.Context, id string, appends int) ([]messages.Record, error) {
	if appends == 0 {
		return nil, nil
	}
	rows, err := column[[]byte](ctx, s.reads, `SELECT records FROM journal WHERE conversation = $1 AND seq <= $2 ORDER BY seq`, id, appends)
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
	finish := func(err error) {
		if err != nil && !errors.Is(err, ErrFenced) {
			s.lapsed.Store(ownership{id, owner}, nil)
		}
		done(err)
	}
	row, err := s.sealer.sealJSON(id, records)
	s.writer.submit(&write{done: finish, apply: func(b *batch) error {
		if err != nil {
			return err // only now, so that it fails in its turn
		}
		if _, lapsed := s.lapsed.Load(ownership{id, owner}); lapsed {
			return ErrFenced
		}
		if err := b.change(ErrFenced, countAppend, id, time.Now().UnixMilli(), int64(owner)); err != nil {
			return err
		}
		return b.exec(insertAppend, id, row)
	}})
}

func (s *sqlStore) Revoke(ctx context.Context, id string) error {
	return s.writer.await(ctx, &write{erases: true, apply: func(b *batch) error { return b.exec(revokeConversation, id) }})
}

func (s *sqlStore) Delete(ctx context.Context, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	ids = slices.Clone(ids) // the write may outlast this call
	return s.writer.await(ctx, &write{erases: true, apply: func(b *batch) error {
		for _, id := range ids {
			if err := errors.Join(b.exec(deleteConversation, id), b.exec(deleteJournal, id)); err != nil {
				return err
			}
		}
		return nil
	}})
}

func (s *sqlStore) Touch(id string, usedAt time.Time) {
	s.writer.submit(&write{
		apply: func(b *batch) error { return b.exec(touchConversation, id, usedAt.UnixMilli()) },
		done:  func(error) {},
	})
}

func (s *sqlStore) UnusedSince(ctx context.Context, t time.Time, limit int) ([]string, error) {
	// Nothing waits for a Touch, and one still queued must count.
	if err := s.writer.await(ctx, &write{apply: func(*batch) error { return nil }}); err != nil {
		return nil, err
	}
	return column[string](ctx, s.reads, `SELECT id FROM conversations WHERE used_at < $1 ORDER BY used_at LIMIT $2`, t.UnixMilli(), limit)
}

func (s *sqlStore) Ping(ctx context.Context) error { return s.reads.PingContext(ctx) }

func (s *sqlStore) Close() error {
	s.writer.close()
	return s.release()
}

// column returns the rows of a query for one column.
func column[T any](ctx context.Context, db *sql.DB, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		var value T
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}
