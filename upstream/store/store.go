// Package store keeps conversations and their journals. Every backend is a
// [Store] and passes the same contract tests.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/vocerod/vocerod/messages"
)

var (
	// ErrNotFound says that no conversation has the id.
	ErrNotFound = errors.New("no such conversation")
	// ErrFenced says that the conversation has a newer owner, or is gone.
	ErrFenced = errors.New("the conversation has another owner")
)

// An Epoch numbers the owners of a conversation. Only the latest may append.
type Epoch int64

// A Store is safe for concurrent use. A write that has reported success is on
// disk, and the writes to one conversation or response take effect in the order in
// which they were called.
type Store interface {
	// Create adds a conversation with an empty journal. The caller's token is
	// stored encrypted.
	Create(ctx context.Context, c messages.Conversation) error
	// Find returns a conversation without changing it.
	Find(ctx context.Context, id string) (messages.Conversation, error)

	// Assign records a conversation's new host and fences out its owner, unless its
	// epoch is no longer seen: that is [ErrFenced]. It does not count as a use.
	Assign(ctx context.Context, id string, seen Epoch, host string) error
	// Claim makes the caller the conversation's owner, fencing out all earlier
	// ones, and returns its whole journal. It counts as a use.
	Claim(ctx context.Context, id string) (Epoch, []messages.Record, error)
	// Append adds records to a journal, all or none, and counts as a use. It
	// returns at once and later calls done, which must not block. An append that
	// fails may or may not be stored, so its owner must claim again before the next.
	Append(id string, owner Epoch, records []messages.Record, done func(error))

	// Revoke erases a conversation's proofs and its caller's token.
	Revoke(ctx context.Context, id string) error
	// Delete erases conversations and their journals, leaving nothing readable
	// in the store's files once any backup has ended. An unknown id is no error.
	Delete(ctx context.Context, ids ...string) error

	// Touch notes a use, unless a later one is known. It returns at once.
	Touch(id string, usedAt time.Time)
	// UnusedSince returns up to limit conversations last used before t.
	UnusedSince(ctx context.Context, t time.Time, limit int) ([]string, error)

	Responses

	// Ping reports whether the store can be used.
	Ping(ctx context.Context) error
	// Close finishes the writes that were accepted and refuses later ones.
	Close() error
}
