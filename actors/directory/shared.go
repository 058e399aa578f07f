package directory

import (
	"context"
	"errors"
	"time"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

// routeTimeout outlasts the time that a cluster takes to notice a dead member.
const routeTimeout = 8 * time.Second

var (
	// ErrAbsent says that a node does not hold a conversation, or no longer will.
	ErrAbsent = errors.New("the conversation is not on this node")
	// ErrUnreachable says that a node has not answered.
	ErrUnreachable = messages.Faultf(messages.CodeUnavailable, "the node that holds the conversation cannot be reached; try again")
)

// Peers are the members of a cluster, each known by its address.
type Peers interface {
	Self() string
	Has(member string) bool
	// Enter calls [Directory.Enter] on another member.
	Enter(ctx context.Context, member string, t Ticket) (Remote, error)
	// Place calls [Directory.Adopt] on the member that the cluster picks, which
	// may be another for each draw.
	Place(ctx context.Context, t Ticket, draw int) error
}

// A Remote is a visit on another member. Its methods do not block.
type Remote interface {
	Send(messages.Listener, messages.Request)
	Notify(conversation.Notice)
}

// A Ticket says that the store, read after a request came, lets that request in.
type Ticket struct {
	ID string
	// Epoch is the conversation's at that reading. An actor with an older one has
	// been superseded, and must not answer from its memory.
	Epoch store.Epoch
	// Operator lets the visit in even if the conversation has expired.
	Operator bool
}

// Share makes the directory one of a cluster's. Call it before the first visit.
func (d *Directory) Share(peers Peers) { d.peers = peers }

// route begins a visit on whichever member holds a conversation. Only the store
// says who that is and what opens it, so no member has a cache to go stale.
func (d *Directory) route(ctx context.Context, id string, opens func([]messages.Proof) bool, operator bool) (*Visit, error) {
	ctx, cancel := context.WithTimeout(ctx, routeTimeout)
	defer cancel()
	for draw, pause := 0, time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		stored, err := d.store.Find(ctx, id)
		if ctx.Err() != nil { // the time went on the members; the store gives up sooner
			return nil, ErrUnreachable
		}
		if err != nil {
			return nil, d.storeFault(ctx, err)
		}
		if !opens(stored.Proofs) {
			return nil, messages.ErrNoAccess
		}
		ticket := Ticket{id, store.Epoch(stored.Epoch), operator}
		visit, err := d.enterAt(ctx, stored, ticket)
		if errors.Is(err, ErrAbsent) {
			err = d.peers.Place(ctx, ticket, draw)
			if draw++; err == nil {
				continue
			}
		}
		if !errors.Is(err, ErrAbsent) && !errors.Is(err, ErrUnreachable) {
			return visit, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (d *Directory) enterAt(ctx context.Context, stored messages.Conversation, t Ticket) (*Visit, error) {
	switch {
	case stored.Host == d.peers.Self():
		return d.Enter(ctx, t)
	case !d.peers.Has(stored.Host):
		return nil, ErrAbsent
	}
	remote, err := d.peers.Enter(ctx, stored.Host, t)
	if err != nil {
		return nil, err
	}
	return &Visit{ID: t.ID, Caller: stored.Caller, remote: remote, origin: telemetry.OriginOf(ctx)}, nil
}

// Enter begins a visit to a conversation in this node's memory, or returns
// [ErrAbsent]. It does not block.
func (d *Directory) Enter(ctx context.Context, t Ticket) (*Visit, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.residents[t.ID]
	switch {
	case r == nil:
		return nil, ErrAbsent
	case r.visits == 0 && d.leaving:
		d.evict(r, "handed_over")
		return nil, ErrAbsent
	case !t.Operator && d.expired(r, time.Now()):
		return nil, messages.ErrNoAccess
	}
	visit, err := r.visit(ctx)
	if err == nil {
		visit.epoch = t.Epoch
	}
	return visit, err
}

// Adopt makes this node, which the cluster knows as self, a conversation's host.
// It returns [ErrAbsent] if the ticket is out of date, or if the node is leaving or
// cannot read the store, as whoever wrote the ticket just could.
func (d *Directory) Adopt(ctx context.Context, t Ticket, self string) error {
	stored, err := d.store.Find(ctx, t.ID)
	if err != nil || store.Epoch(stored.Epoch) != t.Epoch {
		return ErrAbsent
	}
	// Memory first: whoever reads that this is the host must find it here.
	if err := d.lodge(stored); err != nil {
		return err
	}
	switch err := d.store.Assign(ctx, t.ID, t.Epoch, self); {
	case errors.Is(err, store.ErrFenced):
		return ErrAbsent
	case err != nil:
		return d.storeFault(ctx, err)
	}
	return nil
}

func (d *Directory) lodge(stored messages.Conversation) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch r := d.residents[stored.ID]; {
	case d.leaving:
		return ErrAbsent
	case r != nil:
		if stored.UsedAt.After(r.usedAt) { // it has been elsewhere meanwhile
			r.usedAt = stored.UsedAt
		}
	case !d.makeRoom():
		return errFull
	default:
		r = &resident{dir: d, caller: stored.Caller, usedAt: stored.UsedAt}
		r.node = d.runtime.Spawn(stored.ID, r.caller, fence{d.store, r}, r)
		d.residents[stored.ID], r.idle = r, d.idle.PushBack(r)
	}
	return nil
}

// HandOver makes a node give up each conversation as soon as it is idle, and
// adopt no more.
func (d *Directory) HandOver() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.leaving = true
}

// A fence is a journal that notes when its resident has been superseded.
type fence struct {
	conversation.Journal
	*resident
}

func (f fence) Append(id string, owner store.Epoch, records []messages.Record, done func(error)) {
	f.Journal.Append(id, owner, records, func(err error) {
		if errors.Is(err, store.ErrFenced) {
			f.dir.mu.Lock()
			f.superseded = true
			f.dir.mu.Unlock()
		}
		done(err)
	})
}

// heldElsewhere reports whether it is for another member to expire a
// conversation: only its host knows whether it is in use.
func (d *Directory) heldElsewhere(ctx context.Context, id string) bool {
	if d.peers == nil {
		return false
	}
	stored, err := d.store.Find(ctx, id)
	return err != nil || (stored.Host != d.peers.Self() && d.peers.Has(stored.Host))
}
