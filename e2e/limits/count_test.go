//go:build linux && !race

package limits

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/harness"
)

func TestSubscriptions(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	listen := func(uris int) *harness.Pending {
		const revision = "2026-07-28"
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":%s},
			"_meta":{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{}}}}`, list(`"note://a"`, uris), revision)
		return r.Go("POST /mcp", body, harness.Bearer(harness.AppKey), harness.Streamed, "Mcp-Method: subscriptions/listen", "Mcp-Protocol-Version: "+revision)
	}
	listen(100).AwaitText("notifications/subscriptions/acknowledged")
	harness.Contains(t, "the answer", listen(300_000).Wait().Body, "at most 100 resources")
}

func TestInterruptsAheadOfTheirTurns(t *testing.T) {
	t.Parallel()
	c := newRig(t).converse()
	for turn := range 64 {
		c.Interrupt(harness.Turn(2 + turn))
	}
	c.Do("POST /api/conversations/current/interrupt", "", harness.Turn(1000)).Fails(http.StatusTooManyRequests, "rate_limited", "64 interrupts")
	c.Say("Hello").Answers("Fine.")
}

func TestUnansweredApprovalsInAnInput(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	send := func(approvals int) *harness.Response {
		items := make([]string, approvals)
		for i := range items {
			items[i] = fmt.Sprintf(`{"type":"mcp_approval_request","id":"mcpr_%d","name":"pay","arguments":"{}"}`, i)
		}
		return r.post("/v1/responses", `{"input":[{"role":"user","content":"Pay"},`+strings.Join(items, ",")+`,{"role":"user","content":"No"}]}`)
	}
	send(256).Is(http.StatusOK)
	send(50_000).Fails(http.StatusBadRequest, "invalid_value", "more than 256")
}
