// Package directory finds a conversation's actor, or brings it into memory, and
// lets it go again when it has been idle. In a cluster, it finds it on any member.
package directory

import (
	"container/list"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

// maxVisits bounds the requests that one conversation has under way, and with
// that its mailbox.
const maxVisits = 256

var (
	errFull = messages.Faultf(messages.CodeUnavailable, "limits.max_conversations conversations are all busy; try again")
	errBusy = messages.Faultf(messages.CodeRateLimited, "this conversation already has %d requests under way", maxVisits)
)

// A Directory is safe for concurrent use.
type Directory struct {
	runtime *conversation.Runtime
	store   store.Store
	peers   Peers // nil on a single node

	mu        sync.Mutex
	residents map[string]*resident
	idle      list.List     // of *resident without visits, least recently used first
	quiet     chan struct{} // closed when all are idle, if Close waits for that
	leaving   bool          // its cluster
}

// A resident is a conversation in memory. The directory's lock guards it.
type resident struct {
	dir    *Directory
	node   *tree.Node
	caller messages.Caller
	proofs []messages.Proof
	usedAt time.Time
	visits int           // until its actor has reported them as left
	idle   *list.Element // nil while it has visits

	superseded bool // by an actor on another node
	deleted    bool
}

// New returns a directory with nothing in memory.
func New(runtime *conversation.Runtime, s store.Store) *Directory {
	return &Directory{runtime: runtime, store: s, residents: map[string]*resident{}}
}

// Create stores a conversation that any of proofs will open, and returns its id.
func (d *Directory) Create(ctx context.Context, caller messages.Caller, proofs ...messages.Proof) (string, error) {
	c := messages.Conversation{ID: rand.Text(), Caller: caller, Proofs: proofs, UsedAt: time.Now()}
	if err := d.store.Create(ctx, c); err != nil {
		return "", d.storeFault(ctx, err)
	}
	return c.ID, nil
}

// Open begins a visit to a conversation, if one of proofs opens it. A wrong
// proof wakes nothing.
func (d *Directory) Open(ctx context.Context, id string, proofs ...messages.Proof) (*Visit, error) {
	if id == "" || len(proofs) == 0 {
		return nil, messages.ErrNoAccess
	}
	opens := func(locks []messages.Proof) bool {
		return slices.ContainsFunc(proofs, func(p messages.Proof) bool { return slices.Contains(locks, p) })
	}
	if d.peers != nil {
		return d.route(ctx, id, opens, false)
	}
	return d.open(ctx, id, func(r *resident, now time.Time) bool { return opens(r.proofs) && !d.expired(r, now) })
}

// An entitlement decides whether a visit may begin, with the lock held.
type entitlement func(r *resident, now time.Time) bool

func (d *Directory) open(ctx context.Context, id string, may entitlement) (*Visit, error) {
	if visit, err := d.admit(ctx, id, may, nil); visit != nil || err != nil {
		return visit, err
	}
	stored, err := d.store.Find(ctx, id)
	if err != nil {
		return nil, d.storeFault(ctx, err)
	}
	return d.admit(ctx, id, may, &stored)
}

// admit lets a visit in to a resident, or else to stored, which it makes one.
// With neither it returns nothing.
func (d *Directory) admit(ctx context.Context, id string, may entitlement, stored *messages.Conversation) (*Visit, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.residents[id]
	if r == nil {
		if stored == nil {
			return nil, nil
		}
		r = &resident{dir: d, caller: stored.Caller, proofs: stored.Proofs, usedAt: stored.UsedAt}
	}
	if !may(r, time.Now()) {
		return nil, messages.ErrNoAccess
	}
	if r.node == nil {
		if !d.makeRoom() {
			return nil, errFull
		}
		r.node = d.runtime.Spawn(id, r.caller, d.store, r)
		d.residents[id] = r
	}
	return r.visit(ctx)
}

func (r *resident) visit(ctx context.Context) (*Visit, error) {
	if r.visits == maxVisits {
		return nil, errBusy
	}
	if r.idle != nil {
		r.dir.idle.Remove(r.idle)
	}
	r.visits, r.idle, r.usedAt = r.visits+1, nil, time.Now()
	return &Visit{ID: r.node.ID, Caller: r.caller, node: r.node, origin: telemetry.OriginOf(ctx)}, nil
}

func (d *Directory) makeRoom() bool {
	if len(d.residents) >= d.runtime.Limits.MaxConversations {
		if d.idle.Len() == 0 {
			return false
		}
		d.evict(d.oldest(), "evicted")
	}
	return true
}

// Left implements [conversation.Host].
func (r *resident) Left(listeners int) {
	d := r.dir
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.visits -= listeners; r.visits == 0 {
		r.usedAt, r.idle = time.Now(), d.idle.PushBack(r)
		if r.superseded {
			d.evict(r, "superseded")
		} else if r.deleted {
			d.evict(r, "deleted")
		}
		d.signalQuiet()
	}
}

// Ended implements [conversation.Host].
func (r *resident) Ended(deleted bool) {
	r.dir.mu.Lock()
	defer r.dir.mu.Unlock()
	r.proofs, r.deleted = nil, deleted
}

func (d *Directory) storeFault(ctx context.Context, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return messages.ErrNoAccess
	}
	if ctx.Err() == nil {
		d.runtime.Log.Error().Ctx(ctx).Err(err).Msg("store_failed")
	}
	return messages.ErrStore
}
