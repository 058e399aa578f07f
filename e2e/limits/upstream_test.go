//go:build linux && !race

package limits

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const eventStream = "text/event-stream"

// gush starts a server that answers with head, and then with chunk up to size bytes.
func gush(t *testing.T, contentType, head, chunk string, size int) string {
	chunk = strings.Repeat(chunk, max(1, 64*kib/len(chunk)))
	return fake.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", contentType)
		_, err := io.WriteString(w, head)
		for sent := 0; err == nil && sent < size; sent += len(chunk) {
			_, err = io.WriteString(w, chunk)
		}
		if contentType == eventStream {
			_, _ = io.WriteString(w, "\n\n")
		}
	})
}

func TestAModelsReply(t *testing.T) {
	each(t, providers(), func(t *testing.T, provider string) {
		r := newRigFor(t, provider)
		calls := func(n int) (reply fake.Reply) {
			for i := range n {
				reply = reply.And("unknown", fmt.Sprintf(`{"n":%d}`, i))
			}
			return reply
		}
		long := strings.Repeat("x", 4*mib)
		r.model.Script(fake.Say(long), fake.Say(long, long, long), calls(256), fake.Say("Fine."), calls(5000))
		harness.Equal(t, "the answer's size", len(r.converse().Say("Hello").JSON().Get("answer").Str), 4*mib)
		r.converse().Say("Hello").Fails(http.StatusBadGateway, "model_error", "4 MiB")
		r.converse().Say("Hello").Answers("Fine.")
		r.converse().Say("Hello").Fails(http.StatusBadGateway, "model_error", "256 tool calls")
	})
}

func TestWhatAModelSends(t *testing.T) {
	type answer struct {
		contentType, head, chunk string
		size                     int
		want                     string
	}
	each(t, map[string]answer{
		"an endless event":  {eventStream, "data: ", "x", endless, "larger than 16 MiB"},
		"an endless answer": {"application/json", `"`, "x", endless, "larger than 16 MiB"},
		"endless text":      {eventStream, "", `data: {"choices":[{"delta":{"content":"` + strings.Repeat("x", 100) + `"}}]}` + "\n\n", endless, "4 MiB"},
		"a deep event":      {eventStream, "data: ", "[", 15 * mib, "nested more than 1000 deep"},
		"a deep answer":     {"application/json", "", "[", 15 * mib, "nested more than 1000 deep"},
	}, func(t *testing.T, a answer) {
		r := newRig(t, fmt.Sprintf("models: {default: {base_url: %q}}", gush(t, a.contentType, a.head, a.chunk, a.size)))
		r.converse().Say("Hello").Fails(http.StatusBadGateway, "model_error", a.want)
	})
}

func TestAModelsDeepArgumentsGoBackToIt(t *testing.T) {
	each(t, providers(), func(t *testing.T, provider string) {
		r := newRigFor(t, provider, fake.NewRawTools(t, "raw", "application/json", fake.OrderTool))
		for _, levels := range []int{justUnderNesting, nearTheDecodersLimit, mib} {
			r.model.Script(fake.Call("order", `{"a":`+fake.Nest(levels)+`}`))
			r.converse().Say("Hello").Answers("Fine.")
			_, told := r.model.Last().Latest()
			harness.Contains(t, "the outcome", told, "nested more than 100 deep")
		}
	})
}

func TestALoginBackendsAnswer(t *testing.T) {
	type answer struct {
		head, chunk string
		size        int
		want        string
	}
	const alice = `{"sessionToken":"token","user":{"id":"alice"},"note":`
	each(t, map[string]answer{
		"just under": {alice + fake.Nest(justUnderNesting) + "}", " ", mib - 64*kib, "conversationId"},
		"endless":    {alice, " ", endless, "more than 1048576 bytes"},
		"deep":       {alice, "[", mib - 64*kib, "nested more than 1000 deep"},
	}, func(t *testing.T, a answer) {
		r := newRig(t, fmt.Sprintf("auth: {login: {url: %q}}", gush(t, "application/json", a.head, a.chunk, a.size)))
		harness.Contains(t, "the answer", r.post("/api/conversations", `{"phoneNumber":"1"}`).Body, a.want)
	})
}

func TestAnIssuersAnswer(t *testing.T) {
	t.Parallel()
	issuer := fake.NewIssuer(t)
	token := harness.Bearer(issuer.Token("alice", nil))
	for _, url := range []string{gush(t, "application/json", "", " ", endless), gush(t, "application/json", "", "[", mib)} {
		r := newRig(t, issuer.Config(), fmt.Sprintf("auth: {jwt: {issuer: %q}}", url))
		r.Do("POST /api/conversations", "", token).Fails(http.StatusServiceUnavailable, "unavailable", "issuer")
		harness.Lacks(t, "the log", r.Log(), "Timeout")
	}

	padded := fake.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, sized(`{"issuer":"http://`+r.Host+`","jwks_uri":"`+issuer.URL+`/keys","note":"*"}`, mib))
	})
	newRig(t, issuer.Config(), fmt.Sprintf("auth: {jwt: {issuer: %q}}", padded)).Converse(issuer.Token("alice", map[string]any{"iss": padded}))
}

func TestAToolsResult(t *testing.T) {
	each(t, map[string]string{"JSON": "application/json", "events": eventStream, "a child": ""}, func(t *testing.T, contentType string) {
		server := fake.ChildConfig("raw")
		if contentType != "" {
			server = fake.NewRawTools(t, "raw", contentType, fake.OrderTool)
		}
		r := newRig(t, server)
		order := func(what string, n int) string { return r.call("order", fmt.Sprintf(`{%q:%d}`, what, n)) }
		harness.Contains(t, "the result", order("nest", justUnderNesting), fake.Nest(justUnderNesting))
		harness.Contains(t, "the result", order("nest", 7*mib), "nested more than 1000 deep")
		batch := r.post("/mcp", "["+callOf("order", fmt.Sprintf(`{"nest":%d}`, nearTheDecodersLimit+2))+"]")
		harness.Contains(t, "the result", batch.Body, "nested more than 1000 deep")

		harness.Contains(t, "the result", order("pad", 16*mib-kib), "as ordered...")
		r.model.Script(fake.Call("order", fmt.Sprintf(`{"pad":%d}`, 16*mib-kib)))
		r.converse().Say("Hello").Answers("Fine.")
		_, told := r.model.Last().Latest()
		harness.Contains(t, "the end of what the model got", told[256*kib:], "the limit is 262144")
		harness.Contains(t, "the result", order("pad", 48*mib), "larger than 16 MiB")
	})
}

func TestACatalog(t *testing.T) {
	tool := func(name, value string) string {
		return `{"name":"` + name + `","inputSchema":{"type":"object","default":` + value + `}}`
	}
	many := make([]string, 15_000)
	for i := range many {
		many[i] = tool(fmt.Sprint("tool", i), sized(`"*"`, 1000))
	}
	// Indented for a prompt, each zero would take two thousand bytes.
	deepAndWide := strings.Repeat("[", justUnderNesting) + list("0", 490_000) + strings.Repeat("]", justUnderNesting)
	type catalog struct {
		tools []string
		want  string
	}
	each(t, map[string]catalog{
		"just under":    {many, "Fine."},
		"far over":      {append(many[:len(many):len(many)], tool("huge", sized(`"*"`, 32*mib))), "larger than 16 MiB"},
		"deep and wide": {[]string{tool("odd", deepAndWide)}, "Fine."},
		"too wide":      {[]string{tool("odd", list("0", 7*mib))}, "more than 500000 values"},
		"too deep":      {[]string{tool("odd", fake.Nest(nearTheDecodersLimit-2))}, "nested more than 1000 deep"},
	}, func(t *testing.T, c catalog) {
		server := fake.NewRawTools(t, "raw", "application/json", c.tools...)
		for _, calling := range []string{"native", "marker"} {
			r := newRig(t, server, "models: {default: {tool_calling: "+calling+"}}")
			harness.Contains(t, "the answer", r.converse().Say("Hello").Body, c.want)
		}
	})
}

func TestAListInPages(t *testing.T) {
	type catalog struct{ pages, pageSize, want int64 }
	each(t, map[string]catalog{
		"just under":    {1000, 100, 1000},
		"endless":       {endless, 100, 1001},
		"endless, wide": {endless, mib, 16},
	}, func(t *testing.T, c catalog) {
		url := fake.Serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			request := gjson.ParseBytes(body)
			page := request.Get("params.cursor").Int() + 1
			answer := fake.AnswerRaw(request, sized(fmt.Sprintf(`{"name":"tool%d","title":"*"}`, page), int(c.pageSize)))
			if request.Get("method").Str == "tools/list" && page < c.pages {
				answer, _ = sjson.Set(answer, "result.nextCursor", fmt.Sprint(page))
			}
			fmt.Fprint(w, answer)
		})
		r := newRig(t, fmt.Sprintf("mcp_servers: {raw: {mode: remote, endpoint: %q}}", url))
		listed := r.post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).JSON()
		harness.Equal(t, "the tools listed", listed.Get("result.tools.#").Int(), c.want)
	})
}
