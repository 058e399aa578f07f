package relay

import (
	"strings"
	"testing"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

func TestABinaryFrameCannotCarryAControlEvent(t *testing.T) {
	s := newScript(t, false)
	const update = `{"type":"session.update","session":{"instructions":"Mine."}}`
	for _, data := range []string{
		update,
		"\uFEFF\n" + update,
		"\xff\xfe" + strings.Join(strings.Split(update, ""), "\x00") + "\x00", // UTF-16
		`{"type":"vendor.thing","type":"response\u002ecreate"}`,
	} {
		s.FromClient(realtime.Frame{Data: []byte(data), Binary: true})
	}
	s.has(s.clientGot, 4, "text frame")
	if len(s.upstreamGot) > 0 {
		t.Errorf("the upstream got %q", s.upstreamGot)
	}

	for _, data := range []string{"", "{\x00\"\x00sound", `{"type":"vendor.sound"}`} {
		s.FromClient(realtime.Frame{Data: []byte(data), Binary: true})
	}
	s.has(s.upstreamGot, 2, "sound")
}

func TestAClientMayAnswerItsCallBeforeTheResponseEnds(t *testing.T) {
	s := newScript(t, false)
	s.client(`{"type":"session.update","session":{"tools":[{"name":"show_map"}]}}`)
	s.upstream(call("r1", "c1", "show_map"))
	s.client(`{"type":"conversation.item.create","item":{"type":"function_call_output","call_id":"c1","output":"shown"}}`, create)
	s.upstream(call("r1", "c2", "look"), done("r1", "completed"))
	s.has(s.conversationGot[len(s.conversationGot)-1:], 1, "Resolve{CallID:c1 Content:shown}")
	s.has(s.upstreamGot, 0, "response.create")

	s.FromConversation(messages.Settled{Call: messages.Call{ID: "c2", Outcome: messages.Outcome{Status: messages.Succeeded}}})
	s.FromConversation(messages.FollowUp{})
	s.has(s.upstreamGot, 1, "response.create")
}

func TestLargeItemsUseUpTheRateSooner(t *testing.T) {
	s := newScript(t, false)
	item := strings.Replace(question, "Well?", strings.Repeat("a", maxItemText), 1)
	for range 20 {
		s.client(item)
	}
	if n := len(s.upstreamGot); n < 2 || n > 17 {
		t.Errorf("%d events went upstream", n)
	}
}

func TestAnEventThatWaitsForAnUpstreamCountsOnceAgainstTheRate(t *testing.T) {
	s := newScript(t, false)
	s.Disconnected()
	for range eventsInABurst {
		s.client(question)
	}
	s.Connected(false)
	s.FromConversation(messages.Replay{})
	s.has(s.clientGot, 0, "rate_limited")
	s.has(s.upstreamGot, eventsInABurst, "Well?")
	s.client(question)
	s.has(s.clientGot, 1, "rate_limited")
}
