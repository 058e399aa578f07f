package directory

import (
	"context"
	"time"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/model"
)

// A transient is a resident that no proof opens, and that leaves with its one visit.
type transient struct{ *resident }

// Transient begins the only visit to a conversation with a model and a journal
// of its own. The conversation ends once the visit is closed and its work is done.
func (d *Directory) Transient(ctx context.Context, id string, access messages.Access, provider model.Provider, journal conversation.Journal) (*Visit, error) {
	runtime := *d.runtime
	runtime.Model = provider
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.makeRoom() {
		return nil, errFull
	}
	r := &resident{dir: d, caller: access.Caller, usedAt: time.Now(), visits: 1}
	r.node = runtime.SpawnWith(id, access, journal, transient{r})
	d.residents[id] = r
	return &Visit{ID: id, Caller: access.Caller, node: r.node, origin: telemetry.OriginOf(ctx)}, nil
}

// Left implements [conversation.Host].
func (t transient) Left(listeners int) {
	d := t.dir
	d.mu.Lock()
	defer d.mu.Unlock()
	if t.visits -= listeners; t.visits > 0 { // an operator may be looking
		return
	}
	delete(d.residents, t.node.ID)
	t.node.Closing("finished")
	t.node.Stop()
	d.signalQuiet()
}
