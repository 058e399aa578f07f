package sim

import (
	"bytes"
	"slices"
	"time"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/actors/speech/relay"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

type object = realtime.Object

// A voiceCall is the real relay between queues that drain at the seed's whim.
type voiceCall struct {
	w        *world
	name     string
	relay    *relay.Relay
	upstream *speaker // nil while it is being dialled
	markers  bool

	requests []messages.Request
	toClient []realtime.Frame
	wakeAt   time.Time
	approval string

	interruptions  int // that the relay has been given
	lastFromCaller int // the latest of them that the upstream did not announce itself
	replies        map[string]*reply
}

func (v *voiceCall) String() string                { return v.name }
func (v *voiceCall) Now() time.Time                { return v.w.now }
func (v *voiceCall) ToClient(frame realtime.Frame) { v.toClient = append(v.toClient, frame) }
func (v *voiceCall) Redial(string)                 { panic("no upstream here refuses a session") }
func (v *voiceCall) Wake(after time.Duration)      { v.wakeAt = v.w.now.Add(after) }

func (v *voiceCall) ToConversation(request messages.Request) {
	if _, spoke := request.(messages.Spoke); spoke {
		v.interruptions++ // for an item that has waited for an upstream
	}
	v.requests = append(v.requests, request)
}

func (v *voiceCall) ToUpstream(frame realtime.Frame) {
	v.w.log("    to upstream %s", frame.Data)
	if frame.Event().Type == "response.create" {
		v.upstream.unanswered++
	}
	v.upstream.inbox = append(v.upstream.inbox, sentFrame{frame, v.interruptions})
}

func (v *voiceCall) DropSpeech() {
	v.toClient = slices.DeleteFunc(v.toClient, func(frame realtime.Frame) bool { return frame.Speech })
}

func (v *voiceCall) Tell(output messages.Output) {
	if v.w.voice != v {
		return // it has hung up
	}
	if _, hush := output.(messages.Hush); hush {
		v.interrupted()
		v.lastFromCaller = v.interruptions
	}
	v.relay.FromConversation(output)
}

// interrupted marks the moment from which all that has begun is stale.
func (v *voiceCall) interrupted() {
	v.interruptions++
	for _, r := range v.replies {
		r.stale = r.stale || r.seen
	}
}

func (w *world) voiceMoves() []move {
	v := w.voice
	if v == nil {
		return nil
	}
	var moves []move
	if len(v.requests) > 0 {
		moves = append(moves, move{40, func() { v.request(shift(&v.requests)) }})
	}
	if len(v.toClient) > 0 {
		moves = append(moves, move{40, func() { v.hear(shift(&v.toClient)) }})
	}
	if v.upstream == nil {
		return append(moves, move{20, func() {
			w.log("! connected, markers: %v", v.markers)
			v.upstream = newSpeaker(v)
			v.relay.Connected(v.markers)
		}})
	}
	return append(moves, v.upstream.moves()...)
}

func (v *voiceCall) request(request messages.Request) {
	w := v.w
	switch request.(type) {
	case messages.Spoke:
		clear(w.sentInTurn)
		if t := w.text.running; t != nil {
			t.stale = true
		}
	case messages.Interrupt:
		if t := w.text.running; t != nil {
			t.stale = true
		}
	}
	w.step(rules.Requested{From: v, Request: request})
}

// wakeRelay lets time pass, which it does only when all else is still.
func (w *world) wakeRelay() bool {
	v := w.voice
	if v == nil || v.wakeAt.IsZero() {
		return false
	}
	w.now, v.wakeAt = w.now.Add(time.Second), time.Time{}
	v.relay.Tick()
	return true
}

func (w *world) callerMoves() []move {
	v := w.voice
	if v == nil {
		return []move{{30, w.dial}}
	}
	moves := []move{
		{4, func() {
			v.say(object{"type": "conversation.item.create", "item": object{"type": "message", "role": "user",
				"content": []object{{"type": "input_text", "text": w.token("question")}}}}, v.relay.Live())
			v.say(object{"type": "response.create"}, false)
		}},
		{1, func() { v.say(object{"type": "response.cancel"}, true) }},
		{1, func() { v.say(object{"type": "response.create"}, false) }},
		{1, w.hangUp},
	}
	if v.upstream != nil {
		moves = append(moves, move{4, v.upstream.hearSpeech}, move{1, func() {
			w.log("! upstream lost")
			v.interruptions++ // what it was saying is cut short
			v.relay.Disconnected()
			v.upstream, v.markers = nil, v.markers != w.chance(20)
		}})
	}
	if v.approval != "" {
		moves = append(moves, move{10, func() {
			id := v.approval
			v.approval = ""
			w.decided(id, func(approve bool) {
				v.say(object{"type": "vocero.approval.response", "id": id, "approve": approve}, false)
			})
		}})
	}
	return moves
}

func (w *world) dial() {
	v := &voiceCall{w: w, name: w.token("voice"), markers: w.chance(50), replies: map[string]*reply{}}
	v.relay = relay.New(v, v.name, nil)
	w.voice = v
}

func (w *world) hangUp() {
	v := w.voice
	w.log("! hung up")
	v.relay.Hangup(nil)
	w.voice = nil
	for _, request := range append(v.requests, messages.Leave{}) {
		v.request(request)
	}
}

func (v *voiceCall) say(event object, interrupts bool) {
	frame := realtime.Encode(event)
	v.w.log("> client %s", frame.Data)
	if interrupts {
		v.interrupted()
		v.lastFromCaller = v.interruptions
	}
	v.relay.FromClient(frame)
}

// hear is the client getting a frame.
func (v *voiceCall) hear(frame realtime.Frame) {
	w, e := v.w, frame.Event()
	w.log("    to client %s", frame.Data)
	for _, secret := range []string{prompt, "VOCERO", "<<", `\u003c\u003c`, "MARK", "RESULT", "function_call"} {
		w.require(!bytes.Contains(frame.Data, []byte(secret)), "promise 5: the client was sent %s", frame.Data)
	}
	if e.Type == "vocero.approval.requested" {
		v.approval = e.Get("id").Str
		w.approvalOf[v.approval] = e.Get("arguments").Raw
	}
	if r := v.replies[e.Get("response_id").Str]; r != nil && e.Get("delta").Exists() {
		w.require(!r.stale, "promise 1: the client heard %s after an interruption", frame.Data)
		r.heard = append(r.heard, e.Get("delta").Str)
	}
}

// checkCallSettled holds when nothing is in any queue.
func (w *world) checkCallSettled() {
	v := w.voice
	for id, r := range v.replies {
		if r.isAnswer && r.completed && !r.crossed && r.cause == v.interruptions {
			w.reached["voice answered"] = true
			w.require(slices.Equal(r.heard, r.deltas), "promise 1: of %s the client heard %q, not %q", id, r.heard, r.deltas)
		}
	}
	state, _, _ := w.actor.rules.Activity()
	w.require(state == "listening" || state == "awaiting_approval", "promise 7: the turn is left %s", state)
	v.upstream.checkSettled()
}
