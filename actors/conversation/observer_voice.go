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

// SpeechEnded says that the caller has stopped speaking.
type SpeechEnded struct{}

// AudioBegan says that the first audio of a response is on its way to the caller.
type AudioBegan struct{ At time.Time }

// Reconnected says that a speech session has replaced one that was lost.
type Reconnected struct{ LostAt time.Time }

func (SpeechEnded) notice() {}
func (AudioBegan) notice()  {}
func (Reconnected) notice() {}

// A watchedCall is what the observer knows of a voice call.
type watchedCall struct {
	listener messages.Listener
	latest   *telemetry.Turn // which may have ended
	playing  *telemetry.Turn // was answered, though the client may still be playing that
	spoke    bool            // and the message for it has yet to come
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
		if r.Author == messages.User {
			if o.voice.spoke && r.Text != "" { // it was typed
				o.endStep(voiceListening, telemetry.OK)
			}
			o.voice.spoke = false
		}
		if t := o.voice.playing; t != nil && r.Truncated {
			o.voice.playing = nil
			o.interrupted(t, messages.Spoke{})
		}
	case messages.Responding:
		o.voice.playing = nil
		o.endStep(voiceListening, telemetry.OK)
	case messages.Responded:
		o.endStep(voiceResponse, outcomeOf(r.Fault))
	}
}

func (o *observer) afterVoice(e rules.Requested, state *rules.Conversation) {
	if _, attaching := e.Request.(messages.Attach); attaching {
		o.stopListening()
		o.voice = &watchedCall{listener: e.From}
	}
	if !o.inCall(e.From) {
		return
	}
	switch e.Request.(type) {
	case messages.Spoke:
		o.voice.spoke = true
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
		o.stopListening()
		o.voice = nil
	}
}

// stopListening ends a voice turn that no response has begun for, if there is one.
func (o *observer) stopListening() {
	if t := o.turn(rules.Stamp{}); t != nil {
		o.endStep(voiceListening, telemetry.OK)
		o.endTurn(t, telemetry.Interrupted, "")
	}
}

func (o *observer) noticed(notice Notice) {
	if _, is := notice.(Reconnected); is {
		telemetry.CountReconnect()
	}
	if o.voice == nil || o.voice.latest == nil {
		return
	}
	switch n := notice.(type) {
	case SpeechEnded:
		o.now = time.Now()
		o.endStep(voiceListening, telemetry.OK)
	case AudioBegan:
		o.voice.latest.FirstAudio(n.At)
	case Reconnected:
		o.voice.latest.Step(n.LostAt, telemetry.StepRecord{Kind: telemetry.Reconnect}).End(time.Now(), telemetry.OK, false)
	}
}
