//go:build linux && !race

package limits

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// A route takes JSON, with a string or any value in place of a *.
type route struct {
	path, text, value string
	limit             int
}

var routes = map[string]route{
	"login":      {"/api/conversations", `{"phoneNumber":"` + fake.Alice.Phone + `","note":"*"}`, `{"phoneNumber":"` + fake.Alice.Phone + `","note":*}`, 64 * kib},
	"turn":       {"/api/reasoning", `{"transcript":"*"}`, `{"transcript":"Hello","note":*}`, mib},
	"front door": {"/mcp", `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"note":"*"}}`, `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"note":*}}`, 4 * mib},
	"response":   {"/v1/responses", `{"input":"*"}`, `{"input":"Hello","tools":[{"type":"function","name":"f","parameters":{"default":*}}]}`, 24 * mib},
}

// headers open a new conversation to the request, if it needs one.
func (r rig) headers(path string) []string {
	if path != "/api/reasoning" {
		return []string{harness.Bearer(harness.AppKey)}
	}
	c := r.converse()
	return []string{c.Proof(), "X-Vocero-Conversation: " + c.ID, harness.Turn(1)}
}

// A spring counts the white space that is drawn from it.
type spring struct{ drawn atomic.Int64 }

func (s *spring) Read(p []byte) (int, error) {
	s.drawn.Add(int64(len(p)))
	return copy(p, strings.Repeat(" ", len(p))), nil
}

func TestBodies(t *testing.T) {
	each(t, routes, func(t *testing.T, route route) {
		r := newRig(t, fake.NewLogin(t).Config())
		r.Do("POST "+route.path, sized(route.text, route.limit), r.headers(route.path)...).Is(http.StatusOK)
		r.Do("POST "+route.path, sized(route.text, route.limit+1), append(r.headers(route.path), "Expect: 100-continue")...).
			Fails(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprint(route.limit))

		var body spring // of no stated length
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.URL+route.path, io.LimitReader(&body, endless))
		harness.Equal(t, "error", err, nil)
		req.Header = harness.Headers(r.headers(route.path)...)
		// The connection may be reset before the refusal is read.
		if resp, err := (&http.Client{Timeout: await.Patience}).Do(req); err == nil {
			resp.Body.Close()
			harness.Equal(t, "the status", resp.StatusCode, http.StatusRequestEntityTooLarge)
		}
		if drawn := body.drawn.Load(); drawn > int64(route.limit)+64*mib {
			t.Errorf("the server took %d bytes of an endless body", drawn)
		}
	})
}

func TestNestingInRequests(t *testing.T) {
	each(t, routes, func(t *testing.T, route route) {
		r := newRig(t, fake.NewLogin(t).Config())
		send := func(value string) *harness.Response {
			return r.Do("POST "+route.path, strings.Replace(route.value, "*", value, 1), r.headers(route.path)...)
		}
		harness.Lacks(t, "the answer", send(fake.Nest(justUnderNesting)).Is(http.StatusOK).Body, `"error":{`)
		harness.Lacks(t, "the answer", send(`"`+strings.Repeat(`[\"`, 5000)+`"`).Is(http.StatusOK).Body, `"error":{`)
		for _, value := range []string{fake.Nest(nearTheDecodersLimit), strings.Repeat("[", route.limit-200)} {
			harness.Contains(t, "the answer", send(value).Is(http.StatusBadRequest).Body, "nested more than 1000 deep")
		}
	})
}

func TestHeaders(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Do("GET /healthz", "", sized("X-Note: *", 63*kib)).Is(http.StatusOK)
	r.Do("GET /healthz", "", sized("X-Note: *", 100*kib)).Is(http.StatusRequestHeaderFieldsTooLarge)

	notes := make([]string, 501)
	for i := range notes {
		notes[i] = fmt.Sprintf("X-Note-%d: a", i)
	}
	r.Do("GET /healthz", "", notes[:490]...).Is(http.StatusOK)
	r.Do("GET /healthz", "", notes...).Is(http.StatusRequestHeaderFieldsTooLarge)
}

func TestHeadersThatNeverEnd(t *testing.T) {
	t.Parallel()
	conn, err := net.Dial("tcp", strings.TrimPrefix(newRig(t).URL, "http://"))
	harness.Equal(t, "error", err, nil)
	defer conn.Close()
	fmt.Fprint(conn, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n")
	harness.Equal(t, "error", conn.SetReadDeadline(time.Now().Add(await.Patience)), nil)
	if _, err := io.ReadAll(conn); err != nil {
		t.Fatalf("the server has not hung up: %v", err)
	}
}

func TestCounts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	harness.Equal(t, "the answers", r.post("/mcp", list(ping, 64)).JSON().Get("#.result|#").Int(), 64)
	harness.Contains(t, "the answer", r.post("/mcp", list("0", 400_000)).Body, "at most 64")

	functions := make([]string, 512)
	for i := range functions {
		functions[i] = fmt.Sprintf(`{"type":"function","name":"f%d"}`, i)
	}
	r.post("/v1/responses", `{"input":"Hello","tools":[`+strings.Join(functions, ",")+`]}`).Is(http.StatusOK)
	harness.Contains(t, "the answer", r.post("/v1/responses", `{"input":"Hello","tools":`+list("0", 400_000)+`}`).Is(http.StatusBadRequest).Body, "more than 512")

	metadata := func(keys, keySize, valueSize int) *harness.Response {
		pairs := make([]string, keys)
		for i := range pairs {
			pairs[i] = fmt.Sprintf(`"%0*d":"%0*d"`, keySize, i, valueSize, 0)
		}
		return r.post("/v1/responses", `{"input":"Hello","metadata":{`+strings.Join(pairs, ",")+`}}`)
	}
	metadata(16, 64, 512).Is(http.StatusOK)
	for _, refused := range []*harness.Response{metadata(100_000, 8, 1), metadata(1, 100_000, 1), metadata(1, 1, 100_000)} {
		harness.Contains(t, "the answer", refused.Is(http.StatusBadRequest).Body, "takes 16 keys")
	}
}

// Decoded, an empty object takes a hundred times the room that it does in a body.
func TestManySmallValues(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const message = `{"role":"user","content":"Hello"}`
	r.post("/v1/responses", `{"input":`+list(message, 20_000)+`}`).Is(http.StatusOK)
	harness.Contains(t, "the answer", r.post("/v1/responses", `{"input":`+list("{}", 249_000)+`}`).Body, "input[0].role")
	many := list("{}", 8*mib-100)
	for _, body := range []string{`{"input":` + many + `}`, `{"input":[{"role":"user","content":` + many + `}]}`} {
		harness.Contains(t, "the answer", r.post("/v1/responses", body).Is(http.StatusBadRequest).Body, "more than 500000 values")
	}
}

func TestArguments(t *testing.T) {
	t.Parallel()
	r := newRig(t, fake.NewRawTools(t, "raw", "application/json", fake.OrderTool))
	harness.Contains(t, "the result", r.call("order", `{"a":`+fake.Nest(99)+`}`), "as ordered")
	harness.Contains(t, "the result", r.call("order", `{"a":`+fake.Nest(justUnderNesting)+`}`), "nested more than 100 deep")
	harness.Contains(t, "the result", r.call("order", sized(`{"a":"*"}`, 4*mib-200)), "as ordered")
}

func TestRequestsUnderWayInAConversation(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.converse()
	// A request is under way from its headers on, and these never get their bodies.
	body, stalled := io.Pipe()
	defer stalled.Close()
	hold := func() {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, r.URL+"/api/reasoning", io.NopCloser(body))
		req.Header = harness.Headers(c.Proof(), "X-Vocero-Conversation: "+c.ID, harness.Turn(1))
		if resp, err := http.DefaultClient.Do(req); err == nil {
			resp.Body.Close()
		}
	}
	for range 255 {
		go hold()
	}
	c.State()
	for range 500 {
		go hold()
	}
	await.Until(t, "a refusal", func() bool {
		go hold() // an earlier poll may have had the last place while all the others came
		return c.Do("GET /api/conversations/current", "").Status == http.StatusTooManyRequests
	})
	r.converse().Say("Hello").Answers("Fine.")
}

func TestAConversationsSize(t *testing.T) {
	t.Parallel()
	speech := fake.NewSpeech(t, fake.Dialect{})
	r := newRig(t, speech.Config())
	c, long := r.converse(), strings.Repeat("x", mib-1000)
	for range 64 {
		c.Say(long).Answers("Fine.")
	}
	caller := c.Dial()
	caller.Type(long) // which takes it past the limit
	caller.Type("More")
	harness.Equal(t, "the error", code(caller.Until("error").Result), "too_large")
	_, reason := caller.Closed()
	harness.Equal(t, "the reason", reason, "conversation_full")

	c.Say("More").Fails(http.StatusRequestEntityTooLarge, "too_large", "start a new one")
	r.Restart()
	r.CapMemory(memoryCap)
	c.Say("More").Fails(http.StatusRequestEntityTooLarge, "too_large", "start a new one")
	harness.Equal(t, "the messages kept", len(c.History()), 2*64+1)
}

func TestTheConfigFile(t *testing.T) {
	t.Parallel()
	check := func(text string) string {
		path := filepath.Join(t.TempDir(), "vocerod.yaml")
		harness.Equal(t, "error", os.WriteFile(path, []byte(text), 0o600), nil)
		p := harness.Start(t, harness.Command(t, "pin", "--config", path))
		p.Wait()
		return p.Log()
	}
	for want, text := range map[string]string{
		"nothing to pin":    sized("prompt: *", 8*mib),
		"larger than 8 MiB": sized("prompt: *", 32*mib),
		"depth":             "prompt: " + strings.Repeat("[", 8*mib-100),
	} {
		harness.Contains(t, "the error", check(text), want)
	}
}
