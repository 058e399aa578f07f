package frontdoor_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestAMalformedAnswerFailsItsCallAtOnce(t *testing.T) {
	t.Parallel()
	c := startDoor(t, newStage(t, "raw").config("a", "call_timeout_s: 3600"), as("admin")).connect(legacy)
	for _, answer := range []string{`"result":{"mean":NaN}`, `"error":"it broke"`} {
		c.fails("whole", fmt.Sprintf(`{"answer":%q}`, answer), "isError: ", "the answer is not", "may have taken effect")
	}
}

func TestAStreamMayEndWithoutABlankLine(t *testing.T) {
	t.Parallel()
	results := map[string]string{
		"initialize": `{"protocolVersion":"` + legacy + `","capabilities":{"tools":{}}}`,
		"tools/list": `{"tools":[{"name":"report"}]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gjson.ParseBytes(must(io.ReadAll(r.Body)))
		if result := results[request.Get("method").Str]; result != "" {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, `data: {"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request.Get("id").Raw, result)
		}
	}))
	defer server.Close()
	startDoor(t, fmt.Sprintf("mcp_servers: {a: {endpoint: %q}}", server.URL), as("admin")).connect(legacy).lists("report")
}

func TestRequestsThatShareAnIDAreAllAnswered(t *testing.T) {
	t.Parallel()
	first, second := fake.NewGate(t), fake.NewGate(t)
	tools := fake.NewTools(t, fake.Tool{Name: "first", Gate: first, Result: "one"}, fake.Tool{Name: "second", Gate: second, Result: "two"})
	v := harness.Serve(t, tools.Config("a"))
	call := func(name string, gate *fake.Gate) *harness.Pending {
		defer gate.Reached()
		return v.Go("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`"}}`,
			harness.Bearer(harness.AppKey), "Mcp-Session-Id: same")
	}
	one, two := call("first", first), call("second", second)
	first.Open()
	harness.Contains(t, "the first answer", one.Wait().Body, "one")
	second.Open()
	harness.Contains(t, "the second answer", two.Wait().Body, "two")
}
