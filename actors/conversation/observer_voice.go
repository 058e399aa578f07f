package conversation

import (
	"time"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
)

// A Notice is something that only a voice call can see. It is for the observer,
// and the rules never hear of it.
type Notice interface{ notice() }

// AudioBegan says that the first audio of a response is on its way to the caller.
type AudioBegan struct{ At time.Time }

// Reconnected says that a speech session has replaced one that was lost.
type Reconnected struct{ LostAt time.Time }

func (AudioBegan) notice()  {}
func (Reconnected) notice() {}

// A watchedCall is what the observer knows of a voice call.
type watchedCall struct {
	listener messages.Listener
	latest   *telemetry.Turn // which may have ended
	heard    string          // the id of the caller's latest message
}

// A call has one of each of these at a time.
var (
	voiceListening = stepKey{kind: telemetry.Listen}
	voiceResponse  = stepKey{kind: telemetry.AskModel}
)

func (o *observer) inCall(l messages.Listener) bool { return o.voice != nil && o.voice.listener == l }

func (o *observer) beforeVoice(e rules.Requested) {
	if !o.inCall(e.From) {
		return
	}
	switch r := e.Request.(type) {
	case messages.Said:
		if r.Author == messages.User && r.ID != o.voice.heard {
			o.voice.heard = r.ID
			o.endStep(voiceListening, telemetry.OK)
		}
	case messages.Responding:
		o.endStep(voiceListening, telemetry.OK)
	case messages.Responded:
		o.endStep(voiceResponse, outcomeOf(r.Fault))
	}
}

func (o *observer) afterVoice(e rules.Requested, state *rules.Conversation) {
	if _, attaching := e.Request.(messages.Attach); attaching {
		o.stopListening(telemetry.Interrupted)
		o.voice = &watchedCall{listener: e.From}
	}
	if !o.inCall(e.From) {
		return
	}
	switch e.Request.(type) {
	case messages.Spoke:
		// Speech that comes in several bursts before any response is one turn.
		t := o.turn(rules.Stamp{})
		if t == nil {
			_, generation, _ := state.Activity()
			t = o.beginTurn(e.From, telemetry.TurnRecord{Generation: generation})
		}
		if o.stepIndex(voiceListening) < 0 {
			o.startStep(t, voiceListening, telemetry.StepRecord{})
		}
	case messages.Responding:
		if t := o.latest(); t != nil && t.listener == e.From && t.stamp != (rules.Stamp{}) && t.outcome == "" && o.stepIndex(voiceResponse) < 0 {
			o.startStep(t, voiceResponse, telemetry.StepRecord{})
		}
	case messages.Leave:
		o.stopListening(telemetry.Interrupted)
		o.voice = nil
	}
}

// stopListening ends a voice turn that no response has begun for, if there is one.
func (o *observer) stopListening(outcome telemetry.Outcome) {
	if t := o.turn(rules.Stamp{}); t != nil {
		o.endStep(voiceListening, telemetry.OK)
		o.endTurn(t, outcome, "")
	}
}

func (o *observer) noticed(notice Notice) {
	if o.voice == nil || o.voice.latest == nil {
		return
	}
	switch n := notice.(type) {
	case AudioBegan:
		o.voice.latest.FirstAudio(n.At)
	case Reconnected:
		o.voice.latest.Step(n.LostAt, telemetry.StepRecord{Kind: telemetry.Reconnect}).End(time.Now(), telemetry.OK, false)
	}
}
