package responses

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

// A journal is that of one response's conversation. It stays in memory, and is
// stored whole at the points where a crash would matter: before a call that may
// have a side effect, at the end, and when a call outlives the end.
type journal struct {
	store  store.Responses // nil if the response is not to be stored
	owner  messages.Principal
	thread *thread
	// unfinished returns the response's body as a crash would leave it.
	unfinished func() string

	mu       sync.Mutex
	records  []messages.Record
	response store.Response
	finished bool
	told     bool // the client knows of the calls that wait for it
}

// seed starts the journal with the thread. The model is shown the history from
// start on, and as much before that as fits.
func (j *journal) seed(start int) {
	preamble := j.thread.preamble()
	j.records = append(j.records, messages.Record{Position: &messages.Position{Start: max(0, start-preamble)}})
	for _, message := range j.thread.history[preamble:] {
		j.records = append(j.records, messages.Record{Append: message})
	}
}

func (j *journal) Claim(context.Context, string) (store.Epoch, []messages.Record, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return 0, slices.Clip(j.records), nil
}

func (j *journal) Append(_ string, _ store.Epoch, records []messages.Record, done func(error)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.records = append(j.records, records...)
	if j.store == nil || (!j.finished && !slices.ContainsFunc(records, startsSideEffect)) {
		done(nil)
		return
	}
	if j.response.Body == nil {
		j.response.Body = []byte(j.unfinished())
	}
	j.put(done)
}

func startsSideEffect(r messages.Record) bool {
	if r.Append != nil {
		return slices.ContainsFunc(r.Append.Calls, func(c messages.Call) bool { return c.Outcome.Status == messages.Running && !c.ReadOnly })
	}
	return r.Settle != nil && r.Settle.Outcome.Status == messages.Running
}

// Revoke and Delete have nothing to do: no other request can reach the conversation.
func (*journal) Revoke(context.Context, string) error    { return nil }
func (*journal) Delete(context.Context, ...string) error { return nil }

func (j *journal) put(done func(error)) {
	history := slices.Concat(j.thread.history[:j.thread.preamble()], rules.History(j.records))
	j.response.Link = j.thread.link(history, j.told)
	began := time.Now()
	j.store.PutResponse(j.owner, j.response, func(err error) {
		if err == nil {
			telemetry.CountCommit(time.Since(began))
		}
		done(err)
	})
}

// finish stores the response with its last body, and waits until it is on disk.
func (j *journal) finish(ctx context.Context, body []byte, told bool) error {
	if j.store == nil {
		return nil
	}
	stored := make(chan error, 1)
	j.mu.Lock()
	j.response.Body, j.finished, j.told = body, true, told
	j.put(func(err error) { stored <- err })
	j.mu.Unlock()
	select {
	case err := <-stored:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
