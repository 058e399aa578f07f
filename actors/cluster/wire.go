package cluster

import (
	"encoding/gob"
	"errors"
	"fmt"

	"go.opentelemetry.io/otel/trace"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
)

// bodies are what a frame can carry. Members of different versions meet in a
// rolling upgrade: a field may be added, but nothing may be renamed.
var bodies = []any{
	enter{}, verdict{}, hushed{}, question{}, answer{},

	messages.Ask{}, messages.Interrupt{}, messages.Decide{}, messages.Read{}, messages.Delete{}, messages.Leave{},
	messages.Attach{}, messages.Recall{}, messages.Spoke{}, messages.Said{},
	messages.Responding{}, messages.Responded{}, messages.Resolve{},

	messages.Accepted{}, messages.Delta{}, messages.ToolStarted{}, messages.ToolFinished{}, messages.ApprovalNeeded{},
	messages.Answer{}, messages.Done{}, messages.Failure{}, messages.Dismissed{}, messages.Transcript{},
	messages.Briefing{}, messages.Replay{}, messages.Hush{}, messages.Settled{}, messages.FollowUp{}, messages.Mirror{},

	conversation.SpeechEnded{}, conversation.AudioBegan{}, conversation.Reconnected{},
}

func init() { Register(bodies...) }

// Register lets values of these types be a question or an answer.
func Register(values ...any) {
	for _, v := range values {
		gob.RegisterName(fmt.Sprintf("%T", v), v) // every frame has the name, so without its import path
	}
}

// enter opens a visit's stream, and is answered by a [verdict]. It has no caller
// and no proof in it: the host reads the first from the store, and trusts a
// member to have checked the second.
type enter struct {
	Ticket    directory.Ticket
	RequestID string
	Trace     trace.TraceID
	Span      trace.SpanID
	Flags     trace.TraceFlags
}

func newEnter(t directory.Ticket, o *telemetry.Origin) enter {
	return enter{t, o.RequestID, o.Span.TraceID(), o.Span.SpanID(), o.Span.TraceFlags()}
}

func (e enter) origin() *telemetry.Origin {
	span := trace.SpanContextConfig{TraceID: e.Trace, SpanID: e.Span, TraceFlags: e.Flags, Remote: true}
	return &telemetry.Origin{RequestID: e.RequestID, Span: trace.NewSpanContext(span)}
}

// A verdict is a directory's error, or its lack of one.
type verdict struct {
	Absent bool
	Fault  *messages.Fault
}

func verdictOf(err error) verdict {
	switch {
	case err == nil:
		return verdict{}
	case errors.Is(err, directory.ErrAbsent):
		return verdict{Absent: true}
	default:
		return verdict{Fault: messages.AsFault(err)}
	}
}

func (v verdict) err() error {
	switch {
	case v.Absent:
		return directory.ErrAbsent
	case v.Fault != nil:
		return v.Fault
	default:
		return nil
	}
}

// hushed says that a call has obeyed a [messages.Hush].
type hushed struct{}

// A question opens a stream that ends with its [answer].
type question struct{ Body any }

type answer struct {
	Body  any
	Fault *messages.Fault
}
