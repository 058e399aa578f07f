//go:build linux

package chaos

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

var faults = []string{"hang", "reset", "trickle", "garbage"}

// stalls reports whether a fault lasts until somebody gives up.
func stalls(fault string) bool { return fault == "hang" || fault == "trickle" }

// A trap springs a fault on the first request that has its mark.
type trap struct {
	set    atomic.Pointer[snare]
	sprung chan struct{}
}

type snare struct{ mark, fault string }

// springs returns the fault that a request has earned, if any.
func (p *trap) springs(request string) string {
	s := p.set.Load()
	if s == nil || !strings.Contains(request, s.mark) || !p.set.CompareAndSwap(s, nil) {
		return ""
	}
	p.sprung <- struct{}{}
	return s.fault
}

// before returns a URL that stands for target, but for the trap.
func (p *trap) before(t *testing.T, target string) string {
	u, err := url.Parse(target)
	harness.Equal(t, "error", err, nil)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: u.Scheme, Host: u.Host})
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // vocerod has hung up
	return fake.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a cut body has no mark
		r.Body = io.NopCloser(bytes.NewReader(body))
		if fault := p.springs(string(body)); fault != "" {
			misbehave(r.Context(), w, fault)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}) + u.Path
}

func misbehave(ctx context.Context, w http.ResponseWriter, fault string) {
	w.Header().Set("Content-Type", "text/event-stream")
	control := http.NewResponseController(w)
	switch fault {
	case "hang":
		<-ctx.Done()
	case "trickle":
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			fmt.Fprint(w, " ")
			_ = control.Flush()
		}
	case "garbage":
		fmt.Fprint(w, fake.Garbage)
	case "reset":
		fmt.Fprint(w, "data: {")
		_ = control.Flush()
		if conn, _, err := control.Hijack(); err == nil {
			_ = conn.(*net.TCPConn).SetLinger(0)
			conn.Close()
		}
	}
}

func (p *trap) respond(s *fake.Session, r *fake.Response) {
	_, text := latest(s)
	switch p.springs(text) {
	case "hang":
	case "trickle":
		r.Audio("a", "b", "c")
	case "reset":
		r.Audio("a")
		s.Drop()
	case "garbage":
		s.Send("{", `{"type":"response.done","response":[}`, `{"type":"response.output_audio.delta","delta":7}`, "null")
		s.SendBinary(fake.Garbage)
		fallthrough
	default:
		respond(s, r)
	}
}

func TestAFaultyUpstreamHurtsOnlyItsCallerAndHeals(t *testing.T) {
	t.Parallel()
	for upstream, c := range map[string]struct {
		surfaces []string
		cause    string
	}{
		"model":  {[]string{"text", "stream", "responses"}, "the model"},
		"tools":  {surfaces, "jobs"},
		"login":  {[]string{"text"}, "the login backend"},
		"speech": {[]string{"voice"}, ""}, // it is redialed, and the caller answered
	} {
		t.Run(upstream, func(t *testing.T) {
			t.Parallel()
			w, trap := newWorld(t), &trap{sprung: make(chan struct{}, 1)}
			var detour string
			switch upstream {
			case "model":
				detour = fmt.Sprintf("models: {default: {base_url: %q}}", trap.before(t, w.model.URL))
			case "tools":
				detour = fmt.Sprintf("mcp_servers: {jobs: {endpoint: %q}}", trap.before(t, w.tools.URL))
			case "login":
				detour = fmt.Sprintf("auth: {login: {url: %q}}", trap.before(t, w.login.URL))
			case "speech":
				w.speech.Unattended(trap.respond)
			}
			s, crowd := w.serve(detour), newCrowd(1)
			bystanders := crowd.start(t, s)
			for _, surface := range c.surfaces {
				for _, fault := range faults {
					victim := &caller{name: "victim of " + fault + " on " + surface, surface: surface, url: s.URL}
					trap.set.Store(&snare{victim.name, fault})
					err := suffer(t, victim, trap, bystanders, stalls(fault))
					if !stalls(fault) && (err == nil) != (c.cause == "") || !stalls(fault) && !strings.Contains(fmt.Sprint(err), c.cause) {
						t.Errorf("%s got %v, want the cause %q", victim.name, err, c.cause)
					}
					victim.unsure = false // it moves on
					harness.Equal(t, "the next job's error", victim.work(t.Context()), nil)
					victim.hangUp()
				}
			}
			bystanders.endsWell()
			w.audit(s, crowd)
		})
	}
}

// suffer walks a victim into the trap, while the bystanders go on.
func suffer(t *testing.T, victim *caller, trap *trap, bystanders *shift, givesUp bool) error {
	t.Helper()
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	result := make(chan error, 1)
	go func() { result <- victim.work(ctx) }()
	await.Receive(t, victim.name+" to spring the trap", trap.sprung)
	bystanders.goesOn()
	if givesUp {
		giveUp()
	}
	return await.Receive(t, victim.name+" to have an answer", result)
}

func TestAFaultyChildHurtsOnlyItsCallerAndHeals(t *testing.T) {
	t.Parallel()
	w, crowd := newWorld(t), newCrowd(1)
	s := w.serve(fake.ChildConfig("child", "access: {roles: [developer, admin]}"))
	bystanders := crowd.start(t, s)
	neighbour, victim := s.Converse(harness.AdminKey), s.Converse(harness.DeveloperKey)
	for _, fault := range faults {
		turn := victim.Begin(fmt.Sprintf(`{"fault":%q}`, fault), harness.Streamed)
		turn.AwaitText("tool.started")
		neighbour.Say("{}").Answers("as ordered")
		bystanders.goesOn()
		if fault == "reset" {
			harness.Contains(t, "the stream", turn.Wait().Body, "tool_server_error", "child")
		}
		victim.Say("{}").Answers("as ordered") // which supersedes a turn that is stuck
	}
	bystanders.endsWell()
	w.audit(s, crowd)
}
