package sim

import (
	"slices"
	"strings"

	"github.com/vocerod/vocerod/internal/marker"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// A speaker is a speech upstream, in a dialect that the seed picks.
type speaker struct {
	v      *voiceCall
	inbox  []sentFrame
	outbox []realtime.Frame

	script  []object // the rest of the active response
	active  *reply
	speech  string // the id of the item that the caller is speaking
	spokeAt int    // the count of interruptions when the caller last spoke

	calls    map[string]string // names of those that await an output, by id
	answered map[string]bool

	unanswered int // the relay's response.create events
	// crossed says that one of them crossed a response that the upstream began by
	// itself. Nothing on the wire then tells which response is which.
	crossed bool
}

type sentFrame struct {
	realtime.Frame
	interruptions int // when it was sent
}

// A reply is what the oracle knows of a response.
type reply struct {
	id string
	// cause is how many interruptions there had been when it was asked for;
	// -1 until it is seen, if the caller's speech began it.
	cause                int
	seen, stale, crossed bool
	isAnswer, completed  bool
	deltas, heard        []string
}

func newSpeaker(v *voiceCall) *speaker {
	s := &speaker{v: v, calls: map[string]string{}, answered: map[string]bool{}}
	s.emit(object{"type": "session.created", "session": object{"type": "realtime"}})
	return s
}

func (s *speaker) emit(event object) { s.outbox = append(s.outbox, realtime.Encode(event)) }

func (s *speaker) moves() []move {
	var moves []move
	if len(s.inbox) > 0 {
		moves = append(moves, move{40, func() { s.receive(shift(&s.inbox)) }})
	}
	if len(s.script) > 0 {
		moves = append(moves, move{40, s.generate})
	}
	// Speech and the silence after it last longer than a round trip.
	if s.speech != "" && len(s.inbox)+len(s.outbox)+len(s.script) == 0 {
		moves = append(moves, move{40, s.hearSilence})
	}
	if len(s.outbox) > 0 {
		moves = append(moves, move{60, func() { s.deliver(shift(&s.outbox)) }})
	}
	return moves
}

func (s *speaker) deliver(frame realtime.Frame) {
	v, e := s.v, frame.Event()
	v.w.log("> upstream %s", frame.Data)
	if e.Type == "input_audio_buffer.speech_started" {
		v.interrupted()
	}
	if r := v.replies[e.Get("response_id").Str+e.Get("response.id").Str]; r != nil {
		// One that was asked for before an interruption is stale from its first frame.
		r.stale = r.stale || (!r.seen && !s.crossed && r.cause >= 0 && r.cause < v.lastFromCaller)
		if r.cause < 0 {
			r.cause, s.crossed = s.spokeAt, s.crossed || s.unanswered > 0
		} else if !r.seen {
			s.unanswered--
		}
		r.crossed = r.crossed || s.crossed
		if r.seen = true; r.stale && e.Get("delta").Exists() {
			v.w.reached["stale audio"] = true
		}
	}
	v.relay.FromUpstream(frame)
	if e.Type == "input_audio_buffer.speech_stopped" {
		s.spokeAt = v.interruptions
		s.crossed = s.crossed || s.unanswered > 0
	}
	if e.Type == "error" {
		s.unanswered--
	}
}

func (s *speaker) receive(sent sentFrame) {
	w, e := s.v.w, sent.Event()
	for _, late := range w.lateResults {
		w.require(!strings.Contains(e.Raw, late), "promise 1: the late %s went upstream", late)
	}
	id := e.Get("item.call_id").Str
	switch e.Type + e.Get("item.type").Str {
	case "session.update":
		w.require(strings.Count(e.Raw, prompt) == 1, "the upstream must get the prompt once")
		s.emit(object{"type": "session.updated", "session": e.Get("session").Value()})
	case "conversation.item.createfunction_call":
		w.reached["call replayed"] = true
		s.calls[id] = e.Get("item.name").Str
	case "conversation.item.createfunction_call_output":
		w.require(!s.answered[id], "promise 2: %s got a second output", id)
		w.require(s.calls[id] != "", "promise 2: %s got an output, and the upstream does not have it", id)
		s.answered[id] = true
		delete(s.calls, id)
	case "response.cancel":
		s.cancel()
	case "response.create":
		if s.active != nil {
			w.reached["refused as busy"] = true
			s.emit(object{"type": "error", "error": object{"code": "conversation_already_has_active_response", "event_id": e.Get("event_id").Value()}})
			return
		}
		s.respond(sent.interruptions, e.Get("response.tool_choice").Str == "none")
	}
	if e.Type == "conversation.item.create" {
		s.emit(object{"type": "conversation.item.added", "item": e.Get("item").Value()})
	}
}

func (s *speaker) hearSpeech() {
	if s.speech != "" || !s.v.relay.Live() { // or no audio has reached it
		return
	}
	s.speech = s.v.w.token("item")
	started := object{"type": "input_audio_buffer.speech_started", "item_id": s.speech}
	if s.v.w.chance(50) {
		s.emit(started)
		s.cancel()
	} else {
		s.cancel()
		s.emit(started)
	}
}

// hearSilence ends the caller's speech, to which the upstream responds by itself.
func (s *speaker) hearSilence() {
	item := s.speech
	s.speech = ""
	s.emit(object{"type": "input_audio_buffer.speech_stopped", "item_id": item})
	s.emit(object{"type": "input_audio_buffer.committed", "item_id": item})
	s.emit(object{"type": "conversation.item.input_audio_transcription.completed", "item_id": item, "transcript": s.v.w.token("question")})
	s.respond(-1, false)
}

// cancel ends the active response, though not before a little more has gone out.
func (s *speaker) cancel() {
	for n := s.v.w.IntN(3); n > 0 && len(s.script) > 2; n-- {
		s.generate()
	}
	if s.active != nil {
		s.emit(object{"type": "response.done", "response": object{"id": s.active.id, "status": "cancelled"}})
		s.script, s.active = nil, nil
	}
}

func (s *speaker) generate() {
	event := shift(&s.script)
	s.emit(event)
	if event["type"] == "response.function_call_arguments.done" {
		s.calls[event["call_id"].(string)] = event["name"].(string)
	}
	if len(s.script) == 0 {
		s.active.completed, s.active = true, nil
		if s.v.w.chance(30) {
			s.emit(event)
		}
	}
}

func (s *speaker) respond(cause int, noTools bool) {
	w := s.v.w
	r := &reply{id: w.token("resp"), cause: cause}
	s.v.replies[r.id], s.active = r, r

	var text, audio, calls []object
	delta := func(list *[]object, kind, piece string) {
		*list = append(*list, object{"type": kind, "response_id": r.id, "item_id": "item_" + r.id, "delta": piece})
	}
	words, sound := w.token("word")+" < "+w.token("word"), "AUDIO"
	switch call := w.inventCall(); {
	case noTools || !w.misfortune(55):
		r.isAnswer = true
	case s.v.markers:
		w.reached["marker"] = true
		words, sound = []string{"", " \n"}[w.IntN(2)]+marker.Format(call), "MARK"
	default:
		w.reached["voice call"] = true
		calls = append(calls, object{"type": "response.function_call_arguments.done", "response_id": r.id,
			"call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
	}
	for words != "" {
		n := 1 + w.IntN(min(len(words), 24))
		delta(&text, []string{"response.output_audio_transcript.delta", "response.audio_transcript.delta"}[w.IntN(2)], words[:n])
		words = words[n:]
	}
	for range w.IntN(4) {
		delta(&audio, []string{"response.output_audio.delta", "response.audio.delta"}[w.IntN(2)], w.token(sound))
	}

	lanes := [][]object{text, audio, calls}
	if w.chance(80) {
		lanes = append(lanes, []object{{"type": "response.created", "response": object{"id": r.id}}})
	}
	for lanes = slices.DeleteFunc(lanes, isEmpty); len(lanes) > 0; lanes = slices.DeleteFunc(lanes, isEmpty) {
		event := shift(&lanes[w.IntN(len(lanes))])
		if piece, ok := event["delta"].(string); ok {
			r.deltas = append(r.deltas, piece)
		}
		s.script = append(s.script, event)
	}
	s.script = append(s.script, object{"type": "response.done", "response": object{"id": r.id, "status": "completed", "output": nil}})
	// A real upstream shows that a response has begun before it reads on.
	s.generate()
}

func isEmpty(lane []object) bool { return len(lane) == 0 }

func (s *speaker) checkSettled() {
	s.crossed = false
	for id, name := range s.calls {
		s.v.w.require(name == "pay", "promise 2: %s was left open upstream", id)
	}
}
