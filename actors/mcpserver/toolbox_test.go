package mcpserver_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

type box struct {
	*mcpserver.Toolbox
	t *testing.T
}

// open returns a toolbox with one server, which gets each caller's token.
func open(t *testing.T, url string, tweaks ...func(*config.Server)) box {
	server := config.DefaultServer()
	server.Endpoint, server.Credential, server.Refresh = url+"?key=secret-in-the-url", config.CallerCredential, 3600
	for _, tweak := range tweaks {
		tweak(&server)
	}
	b := mcpserver.NewToolbox(tree.New(zerolog.Nop()), map[string]config.Server{"s": server}, "test", zerolog.Nop())
	t.Cleanup(func() { b.Close(context.Background()) })
	return box{b, t}
}

func as(id, token string) messages.Access {
	return messages.Access{Caller: messages.Caller{
		Principal: messages.Principal{Source: messages.SourceLogin, ID: id},
		Roles:     []messages.Role{messages.RoleUser, messages.RoleDeveloper}, Token: messages.Secret(token),
	}}
}

var alice = as("alice", "token/of+alice")

func (b box) catalog(access messages.Access) *gate.Catalog {
	b.t.Helper()
	catalog, err := b.Catalog(b.t.Context(), access)
	if err != nil {
		b.t.Fatal(err)
	}
	return catalog
}

func (b box) invocation(access messages.Access, name string) mcpserver.Invocation {
	b.t.Helper()
	return mcpserver.Invocation{Access: access, Tool: b.catalog(access).Find(name).Tool, Arguments: "{}"}
}

func summary(r mcpserver.Result) string {
	if r.Fault != nil {
		return fmt.Sprint(r.Outcome.Status, " ", r.Fault.Code)
	}
	return string(r.Outcome.Status)
}

func inBothEras(t *testing.T, test func(*testing.T, func(testing.TB, ...fake.Tool) *fake.Tools)) {
	t.Parallel()
	t.Run("modern", func(t *testing.T) { test(t, fake.NewTools) })
	t.Run("legacy", func(t *testing.T) { test(t, fake.NewLegacyTools) })
}

func TestCallersShareEqualCatalogsButNoSession(t *testing.T) {
	t.Parallel()
	tools := fake.NewLegacyTools(t, fake.Tool{Name: "all"}, fake.Tool{Name: "vip", For: []string{"carol's"}})
	b := open(t, tools.URL)
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() { _, _ = b.Catalog(t.Context(), alice) })
	}
	wg.Wait()
	harness.Equal(t, "the listings", len(tools.Listings()), 1)

	twin := as("twin", alice.Caller.Token.Reveal())
	harness.Equal(t, "one catalog", b.catalog(alice) == b.catalog(as("bob", "bob's")), true)
	harness.Equal(t, "the tools", [2]int{len(b.catalog(as("carol", "carol's")).Entries), len(b.catalog(alice).Entries)}, [2]int{2, 1})
	for _, access := range []messages.Access{alice, alice, twin} {
		b.Call(t.Context(), b.invocation(access, "all"))
	}
	calls := tools.Calls()
	harness.Equal(t, "the same session", [2]bool{calls[0].Session == calls[1].Session, calls[0].Session == calls[2].Session}, [2]bool{true, false})
}

func TestAChangeNoticeRefreshesTheList(t *testing.T) {
	inBothEras(t, func(t *testing.T, serve func(testing.TB, ...fake.Tool) *fake.Tools) {
		tools := serve(t, fake.Tool{Name: "old"})
		b := open(t, tools.URL)
		before := b.catalog(alice)
		await.Until(t, "the new tool", func() bool {
			if b.catalog(alice) != before {
				return true
			}
			tools.Add(fake.Tool{Name: "new"}) // again, in case the stream was slow to open
			return false
		})
	})
}

func TestARefusedOrCancelledCallHarmsNoOther(t *testing.T) {
	inBothEras(t, func(t *testing.T, serve func(testing.TB, ...fake.Tool) *fake.Tools) {
		held := fake.NewGate(t)
		tools := serve(t, fake.Tool{Name: "slow", Gate: held})
		b := open(t, tools.URL, func(s *config.Server) { s.IdleTTL = 0.01 })
		in, results := b.invocation(alice, "slow"), make(chan string)
		ctx, cancel := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{t.Context(), ctx} {
			go func() { results <- summary(b.Call(ctx, in)) }()
			held.Reached()
		}
		cancel()
		held.Cancelled()
		harness.Equal(t, "the cancelled call", <-results, "unknown")
		harness.Equal(t, "a call cancelled beforehand", summary(b.Call(ctx, in)), "not_run")
		for _, step := range []struct {
			status int
			want   string
		}{{403, "not_run forbidden"}, {500, "unknown tool_server_error"}, {401, "not_run unauthorized"}} {
			tools.Refuse(step.status)
			harness.Equal(t, fmt.Sprint("a call refused with ", step.status), summary(b.Call(t.Context(), in)), step.want)
		}
		held.Open()
		harness.Equal(t, "the first call", <-results, "succeeded")
		await.Until(t, "the session to close", func() bool { return b.Statuses()[0].Sessions == 0 })
	})
}

func TestATimeOutIsNoFault(t *testing.T) {
	t.Parallel()
	b := open(t, fake.NewTools(t, fake.Tool{Name: "slow", Gate: fake.NewGate(t)}).URL, func(s *config.Server) { s.CallTimeout = 2 }) // time enough to send it
	result := b.Call(t.Context(), b.invocation(alice, "slow"))
	harness.Equal(t, "the fault", result.Fault, nil)
	harness.Equal(t, "a result", result.Raw != nil, false)
}

func TestFailedHandshakes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status     int
		credential string
		code       messages.Code
		requests   int
	}{
		{401, "caller", messages.CodeUnauthorized, 1},
		{403, "caller", messages.CodeForbidden, 1},
		{503, "caller", messages.CodeToolServer, 8}, // four times the probe and the handshake
		{401, "", messages.CodeToolServer, 0},
	} {
		tools := fake.NewTools(t)
		tools.Refuse(c.status)
		b := open(t, tools.URL, func(s *config.Server) { s.Credential = c.credential })
		_, err := b.Catalog(t.Context(), alice)
		harness.Equal(t, "the code", messages.AsFault(err).Code, c.code)
		harness.Lacks(t, "the error", err.Error(), "secret-in-the-url")
		if c.requests > 0 {
			harness.Equal(t, "the requests", len(tools.Headers()), c.requests)
			harness.Equal(t, "reachable", b.Reach(t.Context())[0].Err == nil, c.status != 503)
		}
		tools.Refuse(0)
		b.catalog(alice)
	}
}

func TestAnOptionalServerIsLeftOutWhileDown(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "extra"})
	tools.Refuse(502)
	b := open(t, tools.URL, func(s *config.Server) { s.Optional = true })
	harness.Equal(t, "the tools", len(b.catalog(alice).Entries), 0)
	tools.Refuse(0)
	await.Until(t, "the tool", func() bool { return b.catalog(alice).Find("extra") != nil })
}

func TestForwardedHeaders(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "t"})
	b := open(t, tools.URL, func(s *config.Server) {
		s.Credential, s.ForwardHeaders, s.Headers = "", []string{"authorization", "X-Team"}, map[string]messages.Secret{"x-team": "voice"}
	})
	supplied := alice
	supplied.Servers = map[string]http.Header{"s": harness.Headers("Authorization: Bearer mine", "X-Team: other", "X-Other: 1")}
	var got []string
	for i, access := range []messages.Access{supplied, alice} {
		b.Call(t.Context(), b.invocation(access, "t"))
		h := tools.Calls()[i].Header
		got = append(got, h.Get("Authorization")+"|"+h.Get("X-Team")+"|"+h.Get("X-Other"))
	}
	harness.Equal(t, "the headers", got, []string{"Bearer mine|voice|", "|voice|"})
}

// A scripted server is a legacy one whose calls are answered by the test.
type scripted struct {
	url         string
	session     atomic.Int64 // raising it forgets the session
	description atomic.Value
	calls       atomic.Int64
	pongs       chan string
}

func script(t *testing.T, call func(w http.ResponseWriter, r *http.Request, id string)) *scripted {
	s := &scripted{pongs: make(chan string, 1)}
	s.description.Store("")
	var lastCall atomic.Value
	s.url = fake.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		method, id := gjson.GetBytes(body, "method").Str, gjson.GetBytes(body, "id").Raw
		switch session := fmt.Sprint(s.session.Load()); {
		case method == "initialize":
			w.Header().Set("Mcp-Session-Id", session)
			answer(w, id, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`)
		case r.Header.Get("Mcp-Session-Id") != session:
			http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Session not found"}}`, http.StatusNotFound)
		case method == "tools/list":
			answer(w, id, fmt.Sprintf(`{"tools":[{"name":"ping","description":%q}]}`, s.description.Load()))
		case method == "tools/call":
			s.calls.Add(1)
			lastCall.Store(id)
			call(w, r, id)
		case r.Method == http.MethodGet:
			call(w, r, lastCall.Load().(string))
		case method == "" && id != "":
			s.pongs <- id
		}
	})
	return s
}

func answer(w io.Writer, id, result string) {
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
}

func TestALostSessionIsReplacedAndRechecked(t *testing.T) {
	t.Parallel()
	s := script(t, func(w http.ResponseWriter, _ *http.Request, id string) { answer(w, id, `{}`) })
	b := open(t, s.url, func(s *config.Server) {
		s.Projection.Pins = map[string]string{"ping": "3f1b5ce7170804143ea6c840825f11e1fce1aed30dba5b7f0d83220f84066889"}
	})
	in := b.invocation(alice, "ping")
	s.session.Add(1)
	harness.Equal(t, "the call", summary(b.Call(t.Context(), in)), "succeeded")
	s.session.Add(1)
	s.description.Store("changed")
	harness.Contains(t, "the refusal", b.Call(t.Context(), in).Outcome.Content, "pinned digest")
	harness.Equal(t, "the executions", s.calls.Load(), 1)
}

func TestAListIsRefreshedByAge(t *testing.T) {
	t.Parallel()
	s := script(t, nil)
	b := open(t, s.url, func(s *config.Server) { s.Refresh = 0.01 })
	b.catalog(alice)
	s.description.Store("changed")
	s.session.Add(1)
	await.Until(t, "the change", func() bool { return b.catalog(alice).Find("ping").Tool.Description == "changed" })
}

func TestAStreamIsResumedAndItsPingAnswered(t *testing.T) {
	t.Parallel()
	s := script(t, func(w http.ResponseWriter, r *http.Request, id string) {
		w.Header().Set("Content-Type", "text/event-stream")
		if r.Header.Get("Last-Event-ID") != "2" {
			fmt.Fprint(w, "id: 1\ndata:\n\nid: 2\ndata: "+`{"jsonrpc":"2.0","id":`+id+`,"method":"ping"}`+"\n\n")
			return
		}
		fmt.Fprint(w, "data: ")
		answer(w, id, `{"late":true}`)
		fmt.Fprint(w, "\n\n")
	})
	b := open(t, s.url)
	harness.Equal(t, "the result", string(b.Call(t.Context(), b.invocation(alice, "ping")).Raw), `{"late":true}`)
	await.Receive(t, "the answer to the ping", s.pongs)
	harness.Equal(t, "the executions", s.calls.Load(), 1)
}

func TestACallThatMayHaveRunIsNotResent(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]func(http.ResponseWriter, *http.Request, string){
		"dropped":   func(http.ResponseWriter, *http.Request, string) { panic(http.ErrAbortHandler) },
		"not JSON":  func(w http.ResponseWriter, _ *http.Request, _ string) { fmt.Fprint(w, "<html>") },
		"another's": func(w http.ResponseWriter, _ *http.Request, _ string) { answer(w, "999", "{}") },
		"too large": func(w http.ResponseWriter, _ *http.Request, id string) {
			answer(w, id, `{"x":"`+strings.Repeat("x", 16<<20)+`"}`)
		},
		"lost on resuming": func(w http.ResponseWriter, r *http.Request, _ string) {
			w.Header().Set("Content-Type", "text/event-stream")
			if r.Method == http.MethodGet {
				w.WriteHeader(http.StatusNotFound)
			}
			fmt.Fprint(w, "id: 1\ndata:\n\n")
		},
	} {
		s := script(t, call)
		b := open(t, s.url)
		harness.Equal(t, name, summary(b.Call(t.Context(), b.invocation(alice, "ping"))), "unknown tool_server_error")
		harness.Equal(t, name+": the executions", s.calls.Load(), 1)
	}
}

func TestAnEchoedTokenIsStruck(t *testing.T) {
	t.Parallel()
	const echoes = `"token/of+alice, token\/of\u002Balice"`
	for member, want := range map[string]string{
		`"result":{"n":1.0,"s":` + echoes + `,"t":"\u00e9"}`: `{"n":1.0,"s":"[redacted], [redacted]","t":"\u00e9"}`,
		`"error":{"code":-32602,"message":` + echoes + `}`:   "[redacted], [redacted]",
	} {
		b := open(t, script(t, func(w http.ResponseWriter, _ *http.Request, id string) {
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, id, member)
		}).url)
		result := b.Call(t.Context(), b.invocation(alice, "ping"))
		harness.Equal(t, "what came back", string(result.Raw)+result.Outcome.Content, want)
		harness.Equal(t, "the fault", result.Fault, nil)
	}
}

func TestInputRequired(t *testing.T) {
	t.Parallel()
	b := open(t, fake.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request, result := gjson.ParseBytes(body), ""
		switch {
		case request.Get("method").Str == "server/discover":
			result = `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
		case request.Get("method").Str == "tools/list":
			result = `{"tools":[{"name":"busy"},{"name":"curious"}]}`
		case r.Header.Get("Mcp-Name") == "curious":
			result = `{"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create"}}}`
		case request.Get("params.requestState").Str != "ticket":
			result = `{"resultType":"input_required","requestState":"ticket"}`
		default:
			result = `{"content":[]}`
		}
		answer(w, request.Get("id").Raw, result)
	}))
	harness.Equal(t, "a call that was put off", string(b.Call(t.Context(), b.invocation(alice, "busy")).Raw), `{"content":[]}`)
	harness.Equal(t, "a call that wants input", summary(b.Call(t.Context(), b.invocation(alice, "curious"))), "failed")
}

func TestCloseFailsThoseWhoWait(t *testing.T) {
	t.Parallel()
	held := fake.NewGate(t)
	b := open(t, fake.Serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		held.Pass(r.Context())
	}))
	failure := make(chan error)
	go func() {
		_, err := b.Catalog(t.Context(), alice)
		failure <- err
	}()
	held.Reached()
	b.Close(t.Context())
	harness.Equal(t, "the code", messages.AsFault(<-failure).Code, messages.CodeUnavailable)
}
