package store

import (
	"context"
	"time"

	"github.com/vocerod/vocerod/messages"
)

// Responses is the part of a [Store] that serves the Responses API. To anyone
// but its owner, a response or an approval is [ErrNotFound].
type Responses interface {
	// PutResponse adds or replaces a response, unless it was deleted. It returns
	// at once and later calls done, which must not block.
	PutResponse(owner messages.Principal, r Response, done func(error))
	// FindResponse returns a response without its link.
	FindResponse(ctx context.Context, owner messages.Principal, id string) (Response, error)
	// Chain returns the links that lead up to a response and its own, oldest
	// first, and counts as a use. A deleted response has none. Of a
	// chain past [MaxChainLinks] or [MaxChainBytes] it returns the end, and whole is false.
	Chain(ctx context.Context, owner messages.Principal, id string) (links []Link, whole bool, err error)
	// DeleteResponse erases what a response holds, leaving no trace in the store's files.
	DeleteResponse(ctx context.Context, owner messages.Principal, id string) error
	// ExpireResponses deletes the responses last used before t that no other
	// follows, and the expired approvals.
	ExpireResponses(ctx context.Context, t time.Time) error

	// Grant lets each approval be spent.
	Grant(ctx context.Context, approvals ...Approval) error
	// Spend takes the approval with this digest. Only one caller ever gets it.
	Spend(ctx context.Context, digest messages.Proof) (Approval, error)

	// Seal encrypts what owner is to hold and give back; Unseal opens it for owner alone.
	Seal(owner messages.Principal, plain []byte) []byte
	Unseal(owner messages.Principal, sealed []byte) ([]byte, error)
}

// The most of a chain that is read.
const (
	MaxChainLinks = 1000
	MaxChainBytes = 64 << 20
)

// A Response is one stored answer of the Responses API.
type Response struct {
	ID, Previous string
	Link         Link
	Body, Input  []byte
}

// A Link is what one response adds to the history of its chain.
//
// Links are stored: a change to the JSON names needs a migration.
type Link struct {
	// Outcomes close calls that earlier links left open, by call ID.
	Outcomes map[string]messages.Outcome `json:"outcomes,omitempty"`
	Messages []*messages.Message         `json:"messages,omitempty"`
}

// An Approval is leave to run one call.
type Approval struct {
	// Digest covers the principal, the approval's secret ID and the arguments.
	Digest       messages.Proof
	Server, Tool string
	Expires      time.Time
}
