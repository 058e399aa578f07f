package responses

import (
	"testing"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// FuzzRequest checks that any body becomes a history, or is refused as the client's fault.
func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"input":"Hello","metadata":{"a":"b"},"text":{"format":{"type":"json_schema","schema":{}}},"tool_choice":{"type":"mcp","name":"f"},
"tools":[{"type":"function","name":"f"},{"type":"mcp","server_url":"vocero/s","allowed_tools":{"tool_names":["f"]},"require_approval":{"never":{"read_only":true}},"headers":{"Authorization":"x"}}]}`))
	f.Add([]byte(`{"input":[{"role":"user","content":[{"type":"input_image","image_url":"http://a"}]},{"type":"reasoning"},{"role":"assistant","content":"Hi"},
{"type":"function_call","call_id":"c","name":"f","arguments":"{}"},{"type":"function_call_output","call_id":"c","output":"x"},
{"type":"mcp_approval_request","id":"mcpr_a","name":"f"},{"type":"mcp_approval_response","approval_request_id":"mcpr_a","approve":true},
{"type":"mcp_call","id":"m","name":"f","approval_request_id":"mcpr_a","output":"x","error":null},{"role":"assistant","content":"Done"}]}`))
	caller, servers := messages.Caller{Roles: []messages.Role{messages.RoleAdmin}}, map[string]*config.Server{"s": {ForwardHeaders: []string{"Authorization"}}}
	f.Fuzz(func(t *testing.T, body []byte) {
		thread := newThread(nil)
		r, err := readRequest(body)
		if err == nil {
			_, err = readTools(r, caller, servers)
		}
		if err == nil {
			encode(r.settings) // as the response repeats them
			err = thread.addInput(r.Input, func(string) *thought { return nil })
		}
		if err == nil && len(thread.history) == 0 || err != nil && messages.AsFault(err).Code == messages.CodeInternal {
			t.Fatalf("got %d messages and %v", len(thread.history), err)
		}
	})
}
