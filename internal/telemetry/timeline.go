package telemetry

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/vocerod/vocerod/messages"
)

// Timelines are kept for the conversations that were last active, and apart from
// them, so that an idle conversation pays nothing for its past.
const (
	maxTimelines = 4096
	maxTurns     = 16 // in a timeline
	maxSteps     = 64 // in a turn
	maxText      = 256
)

// A TurnRecord is a turn as an operator sees it.
type TurnRecord struct {
	Surface    Surface   `json:"surface"`
	Turn       uint64    `json:"turn,omitempty"` // the client's number for it
	Generation uint64    `json:"generation"`
	RequestID  string    `json:"request_id,omitempty"`
	TraceID    string    `json:"trace_id,omitempty"`
	StartedAt  time.Time `json:"started_at"`
	Duration   Millis    `json:"duration_ms"`
	FirstText  Millis    `json:"first_token_ms,omitempty"`
	FirstAudio Millis    `json:"first_audio_ms,omitempty"`
	Outcome    Outcome   `json:"outcome"`
	Error      string    `json:"error,omitempty"`

	Usage   messages.Usage `json:"tokens,omitzero"`
	Steps   []StepRecord   `json:"steps"`
	Omitted int            `json:"omitted_steps,omitempty"`
}

// A StepRecord is one bar of a turn's waterfall.
type StepRecord struct {
	Kind     StepKind `json:"kind"`
	Name     string   `json:"name,omitempty"`
	Server   string   `json:"server,omitempty"`
	Verdict  string   `json:"verdict,omitempty"`
	Start    Millis   `json:"start_ms"` // from the turn's
	Duration Millis   `json:"duration_ms"`
	Outcome  Outcome  `json:"outcome"`
	// Stale says that it ended after its turn had, and what it brought was dropped.
	Stale bool `json:"stale,omitempty"`
}

// Millis is a duration that is written in milliseconds.
type Millis time.Duration

// MarshalJSON implements [json.Marshaler].
func (m Millis) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(time.Duration(m).Microseconds())/1000, 'f', -1, 64), nil
}

// Timelines holds conversations' recent turns. It is safe for concurrent use,
// and nil holds nothing.
type Timelines struct {
	mu            sync.Mutex
	conversations *simplelru.LRU[string, []*record]
	// Each response has an id of its own, so they would soon crowd out the rest.
	responses *simplelru.LRU[string, []*record]
}

// A record is written by a conversation while an operator reads it.
type record struct {
	mu sync.Mutex
	TurnRecord
}

// NewTimelines returns an empty set of timelines.
func NewTimelines() *Timelines {
	t := &Timelines{}
	t.conversations, _ = simplelru.NewLRU[string, []*record](maxTimelines, nil) // the size is positive
	t.responses, _ = simplelru.NewLRU[string, []*record](maxTimelines, nil)
	return t
}

func (t *Timelines) add(conversation string, r *record) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if r.Surface == Responses {
		t.responses.Add(conversation, []*record{r})
		return
	}
	turns, _ := t.conversations.Peek(conversation)
	if len(turns) == maxTurns {
		turns = slices.Delete(turns, 0, 1)
	}
	t.conversations.Add(conversation, append(turns, r))
}

// Forget erases a conversation's timeline.
func (t *Timelines) Forget(conversation string) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.conversations.Remove(conversation)
	t.responses.Remove(conversation)
}

// Of returns a conversation's recent turns, oldest first. What is still running
// has the time that it has taken so far.
func (t *Timelines) Of(conversation string) []TurnRecord {
	t.mu.Lock()
	defer t.mu.Unlock()
	records, found := t.conversations.Peek(conversation)
	if !found {
		records, _ = t.responses.Peek(conversation)
	}
	turns := make([]TurnRecord, len(records))
	for i, r := range records {
		turns[i] = r.snapshot()
	}
	return turns
}

func (r *record) snapshot() TurnRecord {
	r.mu.Lock()
	defer r.mu.Unlock()
	turn, elapsed := r.TurnRecord, Millis(time.Since(r.StartedAt))
	if turn.Outcome == Running {
		turn.Duration = elapsed
	}
	turn.Steps = append([]StepRecord{}, turn.Steps...)
	for i, step := range turn.Steps {
		if step.Outcome == Running {
			turn.Steps[i].Duration = elapsed - step.Start
		}
	}
	return turn
}

func (r *record) update(change func(*TurnRecord)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.TurnRecord)
}
