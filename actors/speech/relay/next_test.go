package relay

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
)

func TestARefusedFollowUpIsSentAgainUnlessAResponseBeganWithItsOutcomes(t *testing.T) {
	for name, test := range map[string]struct {
		order   []string
		creates int
	}{
		"it began with both":             {[]string{"first", "second", "begins", "busy"}, 1},
		"it began between them":          {[]string{"first", "begins", "second", "busy"}, 2},
		"it began before them":           {[]string{"begins", "first", "second", "busy"}, 2},
		"nothing is acknowledged":        {[]string{"begins", "busy"}, 2},
		"it showed only after a refusal": {[]string{"first", "second", "busy", "begins"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t, false)
			s.upstream(call("r1", "first", "look"), call("r1", "second", "look"), done("r1", "completed"))
			events := map[string]string{
				"begins": audio("r2", "answer"),
				"busy":   `{"type":"error","error":{"code":"conversation_already_has_active_response"}}`,
			}
			for _, id := range []string{"first", "second"} {
				s.FromConversation(messages.Settled{Call: messages.Call{ID: id, Outcome: messages.Outcome{Status: messages.Succeeded}}})
				item := gjson.Get(s.upstreamGot[len(s.upstreamGot)-1], "item")
				events[id] = fmt.Sprintf(`{"type":"conversation.item.added","item":%s}`, item.Raw)
			}
			s.FromConversation(messages.FollowUp{})
			for _, name := range test.order {
				s.upstream(events[name])
			}
			s.upstream(done("r2", "completed"))
			s.wait(patience)
			s.has(s.upstreamGot, test.creates, `"response.create"`)
			s.has(s.clientGot, 0, "error")
		})
	}
}
