package frontdoor

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/vocerod/vocerod/upstream/mcp"
)

// FuzzRequest checks that whatever a client sends can be answered.
func FuzzRequest(f *testing.F) {
	f.Add([]byte(`[{"jsonrpc":"2.0","id":"a","method":"ping"},{"id":1.5e3},{"jsonrpc":"2.0","method":"notifications/cancelled","params":[]}]`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"f","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`))
	f.Add([]byte(`[1,{"id":2`))
	f.Fuzz(func(t *testing.T, data []byte) {
		requests, batch := parse(data)
		if len(requests) == 0 || len(requests) > maxBatch || !batch && len(requests) > 1 {
			t.Fatalf("%d requests, batch: %v", len(requests), batch)
		}
		for _, r := range requests {
			if !json.Valid(data) && r.refusal == nil {
				t.Fatal("it was taken")
			}
			if !r.wantsAnswer() {
				continue
			}
			for _, answer := range []mcp.Message{{ID: r.ID, Error: r.refusal}, {ID: r.ID, Error: checkHeaders(http.Header{}, r)}} {
				if line := answer.Encode(); !json.Valid(line) {
					t.Fatalf("answered %s", line)
				}
			}
		}
	})
}
