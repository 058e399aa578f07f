package conversation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

// A Delivery is a request, with where and when it came from.
type Delivery struct {
	rules.Requested
	Origin *telemetry.Origin
	SentAt time.Time
	// Epoch is one that the store has shown since the request came, if any.
	Epoch store.Epoch
}

// An observer watches the events that go into the rules and the effects that come
// out, and reports the turns and steps that they amount to. It changes nothing.
type observer struct {
	id        string
	timelines *telemetry.Timelines

	turns []*watchedTurn // that have yet to end, oldest first
	steps []watchedStep
	voice *watchedCall // nil without a call

	savingSince time.Time // zero unless a save is under way
	inMemory    bool      // is the journal of a response, which counts its own commits

	// The step of the rules that is in progress.
	now       time.Time
	event     rules.Event
	delivery  *Delivery
	justEnded *watchedTurn // by the latest effect
}

// before sees an event ahead of the rules.
func (o *observer) before(now time.Time, event rules.Event) {
	o.now, o.event = now, event
	switch e := event.(type) {
	case rules.ToolsListed:
		o.endStep(stepKey{kind: telemetry.ListTools, stamp: e.Stamp}, outcomeOf(e.Fault))
	case rules.ModelText:
		if t := o.turn(e.Stamp); t != nil && t.outcome == "" {
			t.FirstText(now)
		}
	case rules.ModelReplied:
		key := stepKey{kind: telemetry.AskModel, stamp: e.Stamp}
		if i := o.stepIndex(key); i >= 0 {
			o.steps[i].Used(e.Reply.Usage)
		}
		o.endStep(key, outcomeOf(e.Fault))
	case rules.CallReturned:
		key := stepKey{telemetry.CallTool, e.Stamp, e.Ref}
		if i := o.stepIndex(key); i >= 0 && e.Verdict != gate.Allowed {
			o.steps[i].Overrule(string(e.Verdict))
		}
		o.endStep(key, telemetry.Outcome(e.Outcome.Status))
	case rules.Saved:
		if !o.inMemory {
			telemetry.CountCommit(now.Sub(o.savingSince))
		}
		o.savingSince = time.Time{}
		o.endStep(stepKey{kind: telemetry.Save}, telemetry.OK)
	case rules.Requested:
		o.beforeVoice(e)
	}
}

// effect sees an effect ahead of the actor.
func (o *observer) effect(effect rules.Effect) {
	o.justEnded = nil
	switch e := effect.(type) {
	case rules.Begin:
		o.scopeOpened(e.Stamp)
	case rules.End:
		o.scopeClosed(e.Stamp)
	case rules.ListTools:
		o.startStep(o.turn(e.Stamp), stepKey{kind: telemetry.ListTools, stamp: e.Stamp}, telemetry.StepRecord{})
	case rules.AskModel:
		o.startStep(o.turn(e.Stamp), stepKey{kind: telemetry.AskModel, stamp: e.Stamp}, telemetry.StepRecord{})
	case rules.CallTool:
		o.startStep(o.turn(e.Stamp), stepKey{telemetry.CallTool, e.Stamp, e.Ref},
			telemetry.StepRecord{Name: e.Tool.Name, Server: e.Tool.Server, Verdict: string(gate.Allowed)})
	case rules.Audit:
		o.refused(e.Call, e.Verdict)
	case rules.Save:
		o.savingSince = o.now
		o.startStep(o.latest(), stepKey{kind: telemetry.Save}, telemetry.StepRecord{})
	case rules.Tell:
		o.told(e)
	}
}

// after follows the last effect of an event.
func (o *observer) after(state *rules.Conversation) {
	if e, ok := o.event.(rules.Requested); ok {
		o.afterVoice(e, state)
	}
	for _, t := range slices.Backward(o.turns) {
		if t.outcome != "" && o.savingSince.IsZero() { // no last output can still be waiting
			o.endTurn(t, t.outcome, "")
		}
	}
	o.event, o.justEnded = nil, nil
}

// dropped ends all that was under way.
func (o *observer) dropped(fault *messages.Fault) {
	o.now = time.Now()
	for _, s := range o.steps {
		s.End(o.now, telemetry.Cancelled, false)
	}
	for _, t := range o.turns {
		t.End(o.now, telemetry.Outcome(fault.Code), fault.Message)
	}
	*o = observer{id: o.id, timelines: o.timelines}
}

// context returns ctx for the work that the latest effect starts.
func (o *observer) context(ctx context.Context, stamp rules.Stamp) context.Context {
	if last := len(o.steps) - 1; last >= 0 && o.steps[last].key.stamp == stamp {
		return o.steps[last].Context(ctx)
	}
	return telemetry.WithOrigin(ctx, o.arrival().Origin)
}

// logContext names the request that the latest effect is for.
func (o *observer) logContext() context.Context {
	if t := cmp.Or(o.justEnded, o.latest()); t != nil {
		return t.Context(context.Background())
	}
	return telemetry.WithOrigin(context.Background(), o.arrival().Origin)
}

// arrival returns the request in hand, or a stand-in if the event is no request.
func (o *observer) arrival() Delivery {
	if o.delivery == nil {
		return Delivery{Origin: telemetry.OriginOf(context.Background()), SentAt: o.now}
	}
	return *o.delivery
}

func (o *observer) scopeOpened(stamp rules.Stamp) {
	e, _ := o.event.(rules.Requested)
	start := telemetry.TurnRecord{Surface: telemetry.Text, Generation: stamp.Generation}
	switch r := e.Request.(type) {
	case messages.Attach, messages.Spoke:
		return // the scope is for listing the call's tools
	case messages.Ask:
		start.Turn = r.Turn
	case messages.Resume:
		start.Surface, o.inMemory = telemetry.Responses, true
	}
	t := o.turn(rules.Stamp{})
	if t != nil && t.listener != e.From {
		o.stopListening()
		t = nil
	}
	if t == nil {
		t = o.beginTurn(e.From, start)
	}
	t.stamp = stamp
}

func (o *observer) beginTurn(from messages.Listener, start telemetry.TurnRecord) *watchedTurn {
	if o.inCall(from) {
		start.Surface = telemetry.Voice
	}
	arrival := o.arrival()
	start.StartedAt = arrival.SentAt
	t := &watchedTurn{Turn: o.timelines.Begin(o.id, arrival.Origin, start), listener: from}
	o.turns = append(o.turns, t)
	if o.inCall(from) {
		o.voice.latest = t.Turn
	}
	return t
}

func (o *observer) scopeClosed(stamp rules.Stamp) {
	t := o.turn(stamp)
	if t == nil {
		return
	}
	t.outcome = telemetry.Answered
	e, requested := o.event.(rules.Requested)
	if _, responded := e.Request.(messages.Responded); requested && !responded {
		t.outcome = telemetry.Interrupted
		o.interrupted(t.Turn, e.Request)
	}
	if o.inCall(t.listener) {
		o.endStep(voiceResponse, telemetry.Cancelled)
		if t.outcome == telemetry.Answered {
			o.voice.playing = t.Turn
		}
	}
}

func (o *observer) interrupted(t *telemetry.Turn, by messages.Request) {
	t.Step(o.arrival().SentAt, telemetry.StepRecord{Kind: telemetry.Interrupt, Name: interruptCause(by)}).
		End(time.Now(), telemetry.OK, false)
}

func interruptCause(request messages.Request) string {
	switch request.(type) {
	case messages.Interrupt:
		return "requested"
	case messages.Spoke:
		return "barge_in"
	case messages.Leave:
		return "hung_up"
	default:
		return "superseded"
	}
}

func (o *observer) told(e rules.Tell) {
	i := slices.IndexFunc(o.turns, func(t *watchedTurn) bool { return t.outcome != "" && t.listener == e.To })
	if i < 0 {
		return
	}
	switch output := e.Output.(type) {
	case messages.Answer:
		o.endTurn(o.turns[i], telemetry.Answered, "")
	case messages.ApprovalNeeded:
		o.noteRefusal(o.turns[i], output.Call, gate.NeedsApproval)
		o.endTurn(o.turns[i], telemetry.NeedsApproval, "")
	case messages.Failure:
		o.endTurn(o.turns[i], telemetry.Outcome(output.Fault.Code), output.Fault.Message)
	}
}

func (o *observer) refused(call messages.Call, verdict gate.Verdict) {
	if t := o.latest(); t != nil {
		o.noteRefusal(t, call, verdict)
	}
}

func (o *observer) noteRefusal(t *watchedTurn, call messages.Call, verdict gate.Verdict) {
	step := telemetry.StepRecord{Kind: telemetry.CallTool, Name: cmp.Or(call.Tool, call.Name), Server: call.Server, Verdict: string(verdict)}
	t.Step(o.now, step).End(o.now, telemetry.Outcome(messages.NotRun), false)
}
