package operator

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestMain(m *testing.M) { fake.Main(m) }

const (
	// words are in all that callers, models and tools say.
	words = "private-words"

	serverKey = "planted-header-of-a-server"
	urlKey    = "planted-query-of-a-server"
	childKey  = "planted-variable-of-a-child"
	forwarded = "planted-header-of-a-caller"
	storeKey  = "planted-secret-key-0123456789-0123456789"
	mistyped  = "planted-mistyped-key"
)

// A plant is a server with a mark in every secret, and upstreams that are
// careless with what they are sent.
type plant struct {
	*harness.Server
	t            *testing.T
	model        *fake.Model
	speech       *fake.Speech
	login        *fake.Login
	theirs, ours *fake.Tools // with the caller's credential, and the operator's
	alice        *harness.Conversation
	seen         map[string]string // by place
}

func newPlant(t *testing.T, collector string) *plant {
	echo := func(call fake.Invocation) string { return words + " for " + call.Bearer + call.Header.Get("X-Api-Key") }
	p := &plant{
		t: t, model: fake.NewModel(t), speech: fake.NewSpeech(t, fake.Dialect{}), login: fake.NewLogin(t), seen: map[string]string{},
		theirs: fake.NewTools(t, fake.Tool{Name: "look", Run: echo}, fake.Tool{Name: "pay", Run: echo, IsError: true},
			fake.Tool{Name: "count", Schema: `{"type":"object","properties":{"q":{"type":"integer"}}}`}),
		ours: fake.NewLegacyTools(t, fake.Tool{Name: "file", Run: echo}),
	}
	p.Server = harness.ServeWith(t, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector},
		"logging: {level: trace}", "secret_key: "+storeKey, p.model.Config(), p.speech.Config(), p.login.Config(),
		p.theirs.Config("theirs", "credential: caller", "tools: {approval_list: [pay]}"),
		p.ours.Config("ours", "headers: {X-Api-Key: "+serverKey+"}"),
		fmt.Sprintf("mcp_servers: {ours: {endpoint: %q}}", p.ours.URL+"?key="+urlKey),
		fake.ChildConfig("child"), "mcp_servers: {child: {env: {API_KEY: "+childKey+"}}}")
	p.alice = p.Login(fake.Alice.Phone)
	return p
}

func (p *plant) note(place string, texts ...any) { p.seen[place] += fmt.Sprintln(texts...) }

func (p *plant) answer(r *harness.Response) *harness.Response {
	if r.Status >= http.StatusBadRequest {
		p.note("errors", r.Header, r.Body)
	} else {
		p.note("answers", r.Header, r.Body)
	}
	return r
}

const query = `{"q":"` + words + `"}`

func (p *plant) converse() {
	p.model.Script(fake.Call("look", query).And("count", query).And("pay", query), fake.Say(words))
	approval := p.answer(p.alice.Say(words)).Is(http.StatusAccepted).JSON().Get("approval.id").Str
	p.watch()
	p.answer(p.alice.Do("POST /api/conversations/current/approvals/"+approval, `{"approve":true}`, harness.Streamed)).Is(http.StatusOK)
	for _, failure := range []fake.Reply{
		fake.Fail(http.StatusUnauthorized, "Incorrect key: "+fake.ModelKey),
		fake.Fail(http.StatusBadRequest, "The key "+fake.ModelKey+" may not"),
		{Chunks: []string{words}},
		{Text: []string{words}, Cut: true},
	} {
		p.model.Script(failure)
		p.answer(p.alice.Say(words)).Is(http.StatusBadGateway)
	}
	p.model.Script(fake.Fail(http.StatusBadRequest, "Refused: "+words)) // which is for the caller's eyes alone
	p.note("answers", p.alice.Say(words).Is(http.StatusBadGateway).Body, p.alice.State().Raw)
	p.answer(p.alice.Do("POST /api/reasoning", `{"transcript":["`+words+`"]}`, harness.Turn(99))).Is(http.StatusBadRequest)
	p.answer(p.Do("POST /api/conversations", query, harness.Bearer(harness.AppKey))).Is(http.StatusUnauthorized)
	p.answer(p.Do("POST /api/conversations?key="+mistyped, "", harness.Bearer(mistyped))).Is(http.StatusUnauthorized)
}

func (p *plant) speak() {
	caller := p.Dial("?conversation_id="+p.alice.ID, "Cookie: "+p.alice.Cookie, "Sec-WebSocket-Protocol: realtime, openai-insecure-api-key."+p.alice.Token)
	up := p.speech.Session()
	caller.Say(words)
	up.Asked().Call("look", query).Done()
	up.Asked().Say(words).Done()
	up.Hear(words).Say(words).End("failed")
	caller.Send(words)
	up.Send(`{"type":"error","error":{"code":"insufficient_quota","message":"The key ` + fake.SpeechKey + ` has no credit"}}`)
	caller.UntilText("no credit")
	up.Send(`{"type":"error","error":{"code":"invalid_api_key","message":"` + fake.SpeechKey + words + `"}}`)
	next := p.speech.Session()
	next.UntilText(words)
	p.watch()
	caller.Close(1000)
	p.note("answers", caller.Received())
	p.note("speech", up.Request.URL, up.Request.Header, up.Received(), next.Received())
}

func (p *plant) respond() {
	const request = `{"input":"` + words + `","instructions":"` + words + `","metadata":` + query + `,
		"tools":[{"type":"mcp","server_url":"vocero/ours","require_approval":"never","authorization":"` + forwarded + `"}]}`
	p.model.Script(fake.Call("file", query), fake.Say(words))
	id := p.answer(p.Do("POST /v1/responses", request, harness.Bearer(harness.AppKey))).Is(http.StatusOK).JSON().Get("id").Str
	p.answer(p.Do("GET /v1/responses/"+id, "", harness.Bearer(harness.AppKey))).Is(http.StatusOK)
}

func (p *plant) knock() {
	call := func(name, arguments string) {
		body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + `}}`
		p.answer(p.Do("POST /mcp", body, harness.Bearer(harness.AdminKey))).Is(http.StatusOK)
	}
	call("file", query)
	call("order", `{"fault":"blurt","q":"`+words+`"}`)
	await.Until(p.t, "the child's output", func() bool { return len(p.Logged("message", "child_output")) >= 3 })
	p.ours.Refuse(http.StatusInternalServerError)
	call("file", query)
	call("vocero_status", "{}")
}

// watch notes all that an operator can see, short of an export.
func (p *plant) watch() {
	for _, page := range []string{"actors", "actors?view=ended", "summary", "servers", "conversations/" + p.alice.ID + "/timeline"} {
		p.note("status", read(p.Server, page).Raw)
	}
	for _, path := range []string{"/metrics", "/debug/pprof/goroutine?debug=2", "/readyz", "/api/config"} {
		p.note("status", p.Do("GET "+path, "", harness.Bearer(harness.AdminKey)).Is(http.StatusOK).Body)
	}
}

func TestNoSecretOrTranscriptLeavesItsPath(t *testing.T) {
	t.Parallel()
	var spans receiver
	p := newPlant(t, spans.listen(t, "http/protobuf"))
	p.converse()
	p.speak()
	p.respond()
	p.knock()
	p.watch()
	check, _ := harness.Run(t, "check", "--config", p.ConfigPath)
	p.note("files", p.Stored())
	p.Stop() // which sends the spans
	p.note("files", p.Stored())
	p.note("logs", p.Log(), p.Stdout(), check.Log(), check.Stdout())
	p.note("traces", spans.text)
	for _, r := range p.model.Requests() {
		p.note("model", r.Header, r.Raw)
	}
	p.note("login", p.login.Requests())
	p.note("their server", p.theirs.Headers(), p.theirs.Calls())
	p.note("our server", p.ours.Headers(), p.ours.Calls())
	for _, place := range []string{"logs", "traces", "status", "files"} {
		harness.Contains(t, place, p.seen[place], p.alice.ID) // so there was something to search
	}

	for mark, path := range map[string][]string{
		words:            {"answers", "model", "speech", "their server", "our server", "login"},
		fake.Alice.Phone: {"login"}, fake.LoginKey: {"login"}, fake.Alice.Token: {"their server"},
		fake.ModelKey: {"model"}, fake.SpeechKey: {"speech"}, serverKey: {"our server"}, forwarded: {"our server"},
		urlKey: nil, childKey: nil, storeKey: nil, mistyped: nil, harness.AppKey: nil, harness.AdminKey: nil,
		p.alice.Token: nil, strings.TrimPrefix(p.alice.Cookie, "vocero_session="): nil,
	} {
		for place, text := range p.seen {
			t.Run(place, func(t *testing.T) {
				if slices.Contains(path, place) {
					harness.Contains(t, place, text, mark)
				} else {
					harness.Lacks(t, place, text, spellings(mark)...)
				}
			})
		}
	}
}

// spellings returns a mark as it is, in hex, and in Base64 at each alignment.
func spellings(mark string) []string {
	all := []string{mark, hex.EncodeToString([]byte(mark))}
	for skip := range 3 {
		whole := mark[skip:]
		all = append(all, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	return all
}
