package telemetry

import (
	"context"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/vocerod/vocerod/messages"
)

// A Surface is the way by which a turn came in.
type Surface string

// The surfaces.
const (
	Text      Surface = "text"
	Voice     Surface = "voice"
	Responses Surface = "responses"
)

// An Outcome is how a turn or step stands: one of these, a fault's code, or a
// tool call's status.
type Outcome string

// The outcomes that are no failure.
const (
	Running       Outcome = "running"
	OK            Outcome = "ok"
	Answered      Outcome = "answered"
	NeedsApproval Outcome = "needs_approval"
	Interrupted           = Outcome(messages.CodeInterrupted)
	Cancelled     Outcome = "cancelled"
)

func (o Outcome) failed() bool {
	switch o {
	case OK, Answered, NeedsApproval, Interrupted, Cancelled, Outcome(messages.Succeeded), Outcome(messages.NotRun):
		return false
	default:
		return true
	}
}

// A StepKind is a kind of work in a turn.
type StepKind string

// The kinds of step.
const (
	Listen    StepKind = "listen" // the caller is speaking
	ListTools StepKind = "list_tools"
	AskModel  StepKind = "model"
	CallTool  StepKind = "tool"
	Save      StepKind = "save"
	Interrupt StepKind = "interrupt"
	Reconnect StepKind = "reconnect"
)

// A Turn reports on one turn. It and its steps are for one goroutine at a time.
type Turn struct {
	origin  *Origin
	span    trace.Span // nil unless tracing is on
	record  *record
	waiting time.Time // since when the caller has waited for an answer
}

// Begin starts a turn, of which start gives the surface, numbers and time.
func (t *Timelines) Begin(conversation string, origin *Origin, start TurnRecord) *Turn {
	start.RequestID, start.Outcome = origin.RequestID, Running
	turn := &Turn{origin: origin, waiting: start.StartedAt}
	if turn.span = startTurnSpan(conversation, origin, start); turn.span != nil {
		turn.origin = &Origin{origin.RequestID, turn.span.SpanContext()}
		start.TraceID = turn.origin.Span.TraceID().String()
	}
	start.Steps = make([]StepRecord, 0, 6) // those of a turn with one call
	turn.record = &record{TurnRecord: start}
	t.add(conversation, turn.record)
	return turn
}

// Context returns ctx for work that belongs to the turn.
func (t *Turn) Context(ctx context.Context) context.Context { return WithOrigin(ctx, t.origin) }

// FirstText notes the model's text. Only the first note counts.
func (t *Turn) FirstText(at time.Time) {
	if t.record.FirstText == 0 {
		t.record.update(func(r *TurnRecord) { r.FirstText = Millis(at.Sub(r.StartedAt)) })
		firstToken.Observe(at.Sub(t.waiting).Seconds())
		recent.observe(at, firstTokenSeries, at.Sub(t.waiting))
	}
}

// FirstAudio notes audio on its way to the caller. Only the first note counts.
func (t *Turn) FirstAudio(at time.Time) {
	if t.record.FirstAudio == 0 {
		t.record.update(func(r *TurnRecord) { r.FirstAudio = Millis(at.Sub(r.StartedAt)) })
		firstAudio.Observe(at.Sub(t.waiting).Seconds())
		recent.observe(at, firstAudioSeries, at.Sub(t.waiting))
	}
}

// End ends the turn. Its steps may end later.
func (t *Turn) End(now time.Time, outcome Outcome, cause string) {
	t.record.update(func(r *TurnRecord) {
		r.Duration, r.Outcome = Millis(now.Sub(r.StartedAt)), outcome
		if outcome.failed() {
			// What follows a colon is an upstream's own words, which may quote the caller's.
			ours, _, _ := strings.Cut(cause, ": ")
			r.Error = clip(ours)
		}
	})
	surface := string(t.record.Surface)
	turns.WithLabelValues(surface, string(outcome)).Inc()
	if outcome != Interrupted {
		turnDuration.WithLabelValues(surface).Observe(now.Sub(t.waiting).Seconds())
	}
	recent.turnEnded(now, outcome, now.Sub(t.waiting))
	endSpan(t.span, now, outcome)
}

// A Step reports on one piece of work.
type Step struct {
	turn  *Turn
	kind  StepKind
	index int // in the turn's record, or past its end if there was no room
	began time.Time
	span  trace.Span // nil unless tracing is on
}

// Step starts a step, of which start gives the kind and names.
func (t *Turn) Step(began time.Time, start StepRecord) Step {
	start.Name = clip(start.Name)
	start.Start, start.Outcome = Millis(max(began.Sub(t.record.StartedAt), 0)), Running
	step := Step{t, start.Kind, len(t.record.Steps), began, startStepSpan(t.origin, began, start)}
	t.record.update(func(r *TurnRecord) {
		if len(r.Steps) < maxSteps {
			r.Steps = append(r.Steps, start)
		} else {
			r.Omitted++
		}
	})
	return step
}

// Context returns ctx for the step's work, and the requests that it makes.
func (s Step) Context(ctx context.Context) context.Context {
	if s.span != nil {
		ctx = trace.ContextWithSpan(ctx, s.span)
	}
	return s.turn.Context(ctx)
}

// Used counts the tokens of a model's reply.
func (s Step) Used(usage messages.Usage) {
	s.turn.record.update(func(r *TurnRecord) { r.Usage = r.Usage.Plus(usage) })
	inputTokens.Add(float64(max(usage.Input, 0)))
	outputTokens.Add(float64(max(usage.Output, 0)))
	noteUsage(s.span, usage)
}

// Overrule replaces the verdict that a call began with.
func (s Step) Overrule(verdict string) {
	if s.index < maxSteps {
		s.turn.record.update(func(r *TurnRecord) { r.Steps[s.index].Verdict = verdict })
	}
	if s.span != nil {
		s.span.SetAttributes(verdictKey.String(verdict))
	}
}

// End ends the step. It is stale if its turn had no more use for it.
func (s Step) End(now time.Time, outcome Outcome, stale bool) {
	took := now.Sub(s.began)
	if s.index < maxSteps {
		s.turn.record.update(func(r *TurnRecord) {
			step := &r.Steps[s.index]
			step.Duration, step.Outcome, step.Stale = Millis(took), outcome, stale
		})
	}
	if stale {
		staleResults.WithLabelValues(string(s.kind)).Inc()
	}
	switch s.kind {
	case Listen:
		s.turn.waiting = now
	case AskModel:
		modelDuration.WithLabelValues(string(s.turn.record.Surface)).Observe(took.Seconds())
	case Interrupt:
		interruptLatency.Observe(took.Seconds())
	default:
	}
	endSpan(s.span, now, outcome)
}

// clip bounds text that came from outside, and lets go of what it was cut from.
func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(strings.Clone(text[:maxText]), "")
}
