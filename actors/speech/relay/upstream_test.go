package relay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
)

func TestEchoesOfOurOwnEventsStayHidden(t *testing.T) {
	s := newScript(t, false)
	s.upstream(call("r1", "c1", "look"), done("r1", "completed"))
	s.FromConversation(messages.Settled{Call: messages.Call{ID: "c1", Outcome: messages.Outcome{Status: messages.Succeeded, Content: "private"}}})
	s.FromConversation(messages.FollowUp{})
	s.has(s.upstreamGot, 1, "private")
	s.upstream(s.upstreamGot...)
	s.has(s.clientGot, 0, "private")
	s.has(s.clientGot, 0, "response.create")
}

func TestAnInterruptedItemCanBeRetrieved(t *testing.T) {
	s := newScript(t, false)
	s.upstream(audio("r1", "heard"), speech, done("r1", "cancelled"), `{"type":"conversation.item.retrieved","item":{"id":"itemr1","role":"assistant"}}`)
	s.has(s.clientGot, 1, "retrieved")
}

func TestOurLateCancelIsNoErrorOfTheClients(t *testing.T) {
	s := newScript(t, false)
	s.upstream(audio("r1", "heard"))
	s.client(question)
	s.upstream(done("r1", "completed"), `{"type":"error","error":{"code":"response_cancel_not_active","event_id":null}}`)
	s.has(s.clientGot, 0, "error")
}

func TestARejectionThatNamesNoEventCannotDropThePrompt(t *testing.T) {
	s := newScript(t, false)
	s.client(`{"type":"session.update","session":{"output_modalities":7}}`)
	s.upstreamGot = nil
	s.upstream(`{"type":"error","error":{"type":"unknown_or_invalid_event"}}`)
	s.has(s.upstreamGot, 1, prompt)
	s.has(s.upstreamGot, 0, "output_modalities")
}

func TestRejectedUpdatesCannotDropThePrompt(t *testing.T) {
	s := newScript(t, false)
	const bad = `{"type":"session.update","session":{"tools":[{"name":"bad name"}]}}`
	s.client(bad, bad)
	var accepted transcripts
	for i := 0; i < len(s.upstreamGot) && i < 10; i++ {
		if update := s.upstreamGot[i]; strings.Contains(update, "bad name") {
			s.upstream(fmt.Sprintf(`{"type":"error","error":{"param":"session.tools","event_id":%q}}`, gjson.Get(update, "event_id").Str))
		} else {
			accepted = append(accepted, update)
		}
	}
	s.has(accepted, 1, prompt)
	s.has(accepted, 1, `"look"`)
}

func TestAClientIsReadOnceItsFirstUpstreamIsReadyOrLost(t *testing.T) {
	s := &script{t: t}
	s.Relay = New(s, "call", nil)
	s.Connected(false)
	s.upstream(`{"type":"session.created","session":{"type":"realtime"}}`)
	if s.Begun() {
		t.Error("it has begun without the conversation's history")
	}
	if s.Disconnected(); !s.Begun() {
		t.Error("a client that was greeted is not read while its upstream is away")
	}
}
