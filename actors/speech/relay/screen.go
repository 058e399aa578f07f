package relay

import (
	"cmp"
	"strings"

	"github.com/vocerod/vocerod/internal/marker"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// maxHeld is about two minutes of audio whose text has yet to come.
const maxHeld = 8 << 20

var errHeldTooMuch = messages.Faultf(messages.CodeSpeech, "the speech upstream sent more than %d bytes of a response before its text", maxHeld)

// A screen holds back a response for as long as it could be a marker.
type screen struct {
	scanner marker.Scanner
	text    transcript
	held    backlog
	fault   *messages.Fault
}

// A transcript gathers a response's text from its deltas, or else from its
// .done events, of which some upstreams send one for each sentence.
type transcript struct {
	strings.Builder
	hasDeltas bool
	lastDone  string
}

// add returns what an event adds to the text. sep goes between .done events.
func (t *transcript) add(e realtime.Event, sep string) (piece string) {
	switch e.Type {
	case transcriptDelta, textDelta:
		if !t.hasDeltas {
			t.Reset() // of what a .done event said ahead of them
		}
		t.hasDeltas, piece = true, e.Delta
	case transcriptDone, textDone:
		whole := cmp.Or(e.Get("transcript").Str, e.Get("text").Str)
		// A repeat is a doubled event, unless it is as short as the pieces of "<<<".
		if t.hasDeltas || (whole == t.lastDone && len(whole) > len("<<")) {
			return ""
		}
		if t.lastDone, piece = whole, whole; t.Len() > 0 {
			piece = sep + strings.TrimLeft(whole, sep)
		}
	}
	if t.Len()+len(piece) <= maxItemText {
		t.WriteString(piece)
	}
	return piece
}

func (r *Relay) screen(resp *response, frame realtime.Frame, e realtime.Event) {
	s := resp.screen
	s.scanner.Feed(s.text.add(e, ""))
	if s.held.bytes > maxHeld {
		s.fault = errHeldTooMuch
	}
	if s.scanner.Marker() || s.fault != nil || marker.Within(wholeText(e)) {
		resp.hidden = true
		s.held.take()
	}
	switch {
	case resp.hidden:
	case s.scanner.Undecided() && !resp.cut:
		s.held.add(frame)
	default:
		r.releaseHeld(resp)
		r.release(resp, frame, e)
	}
}

// wholeText returns the text of an event that repeats what deltas have said.
func wholeText(e realtime.Event) string {
	if e.Type == audioDelta || e.Type == transcriptDelta || e.Type == textDelta {
		return ""
	}
	var text strings.Builder
	for _, path := range []string{"transcript", "text", "part.transcript", "part.text"} {
		text.WriteString(e.Get(path).Str)
	}
	text.WriteString(realtime.ItemText(e.Get("item")))
	for item := range e.Get("response.output").Values() {
		text.WriteString(realtime.ItemText(item))
	}
	return text.String()
}

func (r *Relay) releaseHeld(resp *response) {
	for _, frame := range resp.screen.held.take() {
		r.release(resp, frame, frame.Event())
	}
}

// unscreen decides, at its end, what a response was: an answer, which is
// released; a marker, which becomes a call; or a fault.
func (r *Relay) unscreen(resp *response, done realtime.Event) *messages.Fault {
	s := resp.screen
	if s == nil {
		return nil
	}
	defer func() { resp.screen = nil }()
	text, output := s.text.String(), wholeText(done)
	if strings.TrimSpace(text) == "" {
		text = output
	}
	call, err := marker.Parse(text)
	switch {
	case s.fault != nil:
		return s.fault
	case err != nil:
		resp.hidden = true
		return messages.AsFault(err)
	case call != nil:
		resp.hidden, call.ID = true, r.newID("call_")
		resp.calls = append(resp.calls, &draft{Call: *call, complete: true, marker: true})
	case resp.hidden || marker.Within(output):
		resp.hidden = true
		return messages.Faultf(messages.CodeMalformedMarker, "the model wrote a tool marker that its transcript does not have")
	default:
		r.releaseHeld(resp)
	}
	return nil
}
