package tree

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/vocerod/vocerod/messages"
)

// endedPerKind is how many stopped actors of each kind are remembered.
const endedPerKind = 32

// An Actor is one row of the record.
type Actor struct {
	ID          string `json:"id"`
	Kind        Kind   `json:"kind"`
	Name        string `json:"name,omitempty"`
	Parent      string `json:"parent"`
	Node        string `json:"node,omitempty"` // in a cluster
	State       string `json:"state"`
	StateMS     int64  `json:"state_ms"` // how long it has been in that state
	AgeMS       int64  `json:"age_ms"`
	Mailbox     int    `json:"mailbox"`
	Restarts    int    `json:"restarts"`
	Generation  uint64 `json:"generation"`
	PendingTool string `json:"pending_tool,omitempty"`
	PID         int    `json:"pid,omitempty"`
	LastError   string `json:"last_error"`

	CloseReason string    `json:"close_reason,omitempty"`
	EndedAt     time.Time `json:"ended_at,omitzero"`
}

// A View is a choice of actors, and their order.
type View string

// The views.
const (
	Running View = ""      // by kind, and then newest first
	Busy    View = "busy"  // those with work in hand, whoever has had it longest first
	Ended   View = "ended" // the last to stop, latest first
)

// A Query asks for a page of actors.
type Query struct {
	View   View
	Kind   Kind // empty for all
	Limit  int
	Cursor string // from the page before; only [Running] has more than one
}

// A place is where a node comes in the [Running] view.
type place struct {
	rank   int // its kind's
	serial uint64
}

func (p place) before(q place) bool {
	return cmp.Or(cmp.Compare(p.rank, q.rank), cmp.Compare(q.serial, p.serial)) < 0
}

const cursorFormat = "%d.%d"

// ErrCursor refuses a cursor that no page has given.
var ErrCursor = messages.Faultf(messages.CodeBadRequest, "cursor must be the next_cursor of an earlier page")

// Counts returns how many actors there are of each kind, and how many are busy.
func (t *Tree) Counts() (byKind map[Kind]int, busy int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts), t.busy.Len()
}

// List returns a page of actors and the cursor of the next, if there is one.
func (t *Tree) List(q Query) (actors []Actor, next string, err error) {
	var nodes []*Node
	switch q.View {
	case Running:
		nodes, next, err = t.listRunning(q)
	case Busy:
		nodes = t.listBusy(q)
	case Ended:
		return t.listEnded(q), "", nil
	default:
		err = messages.Faultf(messages.CodeBadRequest, "view must be %s or %s", Busy, Ended)
	}
	actors = make([]Actor, len(nodes))
	now := time.Now()
	for i, node := range nodes {
		actors[i] = node.row(now)
	}
	return actors, next, err
}

func (t *Tree) listRunning(q Query) (nodes []*Node, next string, err error) {
	from := place{rank: slices.Index(Kinds, q.Kind), serial: ^uint64(0)}
	if q.Cursor != "" {
		if _, err := fmt.Sscanf(q.Cursor, cursorFormat, &from.rank, &from.serial); err != nil {
			return nil, "", ErrCursor
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.nodes.AscendGreaterOrEqual(&Node{place: from}, func(n *Node) bool {
		switch {
		case !q.admits(n.Kind):
			return false
		case len(nodes) == q.Limit:
			next = fmt.Sprintf(cursorFormat, n.place.rank, n.place.serial)
			return false
		}
		nodes = append(nodes, n)
		return true
	})
	return nodes, next, nil
}

func (t *Tree) listBusy(q Query) (nodes []*Node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for e := t.busy.Front(); e != nil && len(nodes) < q.Limit; e = e.Next() {
		if n := e.Value.(*Node); q.admits(n.Kind) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (t *Tree) listEnded(q Query) []Actor {
	actors := []Actor{}
	t.mu.Lock()
	for kind, ended := range t.ended {
		if q.admits(kind) {
			actors = append(actors, ended...)
		}
	}
	t.mu.Unlock()
	slices.SortFunc(actors, func(a, b Actor) int { return b.EndedAt.Compare(a.EndedAt) })
	return actors[:min(len(actors), q.Limit)]
}

func (q Query) admits(kind Kind) bool { return q.Kind == "" || q.Kind == kind }

func (n *Node) row(now time.Time) Actor {
	n.mu.Lock()
	defer n.mu.Unlock()
	age := now.Sub(n.started)
	return Actor{
		ID: n.ID, Kind: n.Kind, Name: n.Name, Parent: n.Parent,
		State: cmp.Or(n.status.State, "starting"), StateMS: max(age-n.changed, 0).Milliseconds(), AgeMS: age.Milliseconds(),
		Mailbox: n.mailbox.UserMessageCount(), Restarts: n.restarts,
		Generation: n.status.Generation, PendingTool: n.status.PendingTool, PID: n.status.PID,
		LastError: n.status.LastError, CloseReason: n.closeReason,
	}
}

func (t *Tree) add(n *Node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spawned++
	n.place = place{slices.Index(Kinds, n.Kind), t.spawned}
	t.nodes.ReplaceOrInsert(n)
	t.counts[n.Kind]++
}

func (t *Tree) setBusy(n *Node, busy bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case busy && n.busy == nil:
		n.busy = t.busy.PushBack(n)
	case !busy && n.busy != nil:
		t.busy.Remove(n.busy)
		n.busy = nil
	}
}

func (t *Tree) remove(n *Node) {
	t.setBusy(n, false)
	now := time.Now()
	last := n.row(now)
	last.State, last.StateMS, last.EndedAt = "ended", 0, now
	last.CloseReason = cmp.Or(last.CloseReason, "stopped")

	t.mu.Lock()
	defer t.mu.Unlock()
	t.nodes.Delete(n)
	t.counts[n.Kind]--
	ended := t.ended[n.Kind]
	t.ended[n.Kind] = append(ended[max(0, len(ended)+1-endedPerKind):], last)
}
