// Package voice tests the Realtime relay of the built binary. Each test plays
// both the caller and the model behind a scripted upstream.
package voice

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/e2e/wire"
)

const (
	prompt  = "You answer questions about reports."
	markers = "speech: {tool_calling: marker}"
)

// A line is a server, and Alice's conversation on it.
type line struct {
	*harness.Server
	t      *testing.T
	model  *fake.Model
	speech *fake.Speech
	tools  *fake.Tools
	alice  *harness.Conversation

	caller *harness.Call // after dial
	up     *fake.Session
}

// newLine starts a server with the tools look and book. Those given replace or add to them.
func newLine(t *testing.T, dialect fake.Dialect, tools []fake.Tool, config ...string) *line {
	t.Helper()
	usual := []fake.Tool{{Name: "look", ReadOnly: true, Result: "look-result"}, {Name: "book", Result: "book-result"}}
	l := &line{t: t, model: fake.NewModel(t), speech: fake.NewSpeech(t, dialect), tools: fake.NewTools(t, append(usual, tools...)...)}
	l.Server = harness.Serve(t, append([]string{
		"prompt: " + prompt, l.model.Config(), l.speech.Config(), fake.NewLogin(t).Config(), l.tools.Config("reports", "credential: caller"),
	}, config...)...)
	l.alice = l.Login(fake.Alice.Phone)
	return l
}

// call is a line on which Alice has dialled.
func call(t *testing.T, dialect fake.Dialect, config ...string) *line {
	t.Helper()
	return newLine(t, dialect, nil, config...).dial()
}

// slowCall is a call on which the tool book waits at a gate.
func slowCall(t *testing.T, dialect fake.Dialect, config ...string) (*line, *fake.Gate) {
	t.Helper()
	gate := fake.NewGate(t)
	return newLine(t, dialect, []fake.Tool{{Name: "book", Result: "book-result", Gate: gate}}, config...).dial(), gate
}

// dial connects, and sets up the session as clients do.
func (l *line) dial() *line {
	l.t.Helper()
	l.caller, l.up = l.alice.Dial(), l.speech.Session()
	l.caller.Send(`{"type":"session.update","session":{"type":"realtime"}}`)
	l.flush()
	return l
}

// ask types a question, and returns the response that it starts.
func (l *line) ask(text string) *fake.Response {
	l.t.Helper()
	l.caller.Say(text)
	return l.up.Asked()
}

// answer speaks a response, and waits until the caller has all of it.
func (l *line) answer(r *fake.Response, chunks ...string) {
	l.t.Helper()
	r.Say(chunks...).Done()
	l.untilDone(r)
}

func (l *line) untilDone(r *fake.Response) {
	l.t.Helper()
	await.Until(l.t, "the end of "+r.ID, func() bool {
		return slices.ContainsFunc(l.caller.Events("response.done"), func(e wire.Event) bool { return e.Get("response.id").Str == r.ID })
	})
}

var flushes atomic.Int64

// flush sends an unknown event each way, and so waits for all frames ahead of it.
func (l *line) flush() {
	l.t.Helper()
	kind := fmt.Sprint("test.flush.", flushes.Add(1))
	l.caller.Send(`{"type":"` + kind + `"}`)
	l.up.Until(kind)
	l.up.Send(`{"type":"` + kind + `"}`)
	l.caller.Until(kind)
}

// heard checks all the audio that the caller has had.
func (l *line) heard(chunks ...string) {
	l.t.Helper()
	l.flush()
	harness.Equal(l.t, "what the caller heard", l.caller.Heard(), chunks)
}

// created checks how many response.create events the upstream has had.
func (l *line) created(n int) {
	l.t.Helper()
	l.flush()
	harness.Equal(l.t, "response.create events", len(l.up.Events("response.create")), n)
}

func (l *line) ran(lines ...string) {
	l.t.Helper()
	harness.Equal(l.t, "the calls that ran", l.tools.Ran(), lines)
}

func (l *line) upstreamHolds(lines ...string) {
	l.t.Helper()
	harness.Equal(l.t, "the upstream's conversation", l.up.Lines(), lines)
}

func (l *line) upstreamText() string { return strings.Join(l.up.Lines(), "\n") }

// hasHistory waits for a history, as audio does not wait for the store.
func (l *line) hasHistory(lines ...string) {
	l.t.Helper()
	var got []string
	defer func() {
		if !slices.Equal(got, lines) {
			l.t.Logf("the history is %q", got)
		}
	}()
	await.Until(l.t, fmt.Sprintf("the history %q", lines), func() bool {
		got = l.alice.History()
		return slices.Equal(got, lines)
	})
}

// fails waits for an error event with a code.
func (l *line) fails(code string) wire.Event {
	l.t.Helper()
	event := l.caller.Until("error")
	harness.Equal(l.t, "the code in "+event.Raw, event.Get("error.code").Str, code)
	return event
}

func (l *line) noErrors() {
	l.t.Helper()
	l.flush()
	for _, e := range l.caller.Events("error") {
		if e.Get("error.event_id").Str != "own_cancel" { // the answer to a cancel with nothing to cancel
			l.t.Fatalf("the caller got %s", e.Raw)
		}
	}
}

var snakeCase = regexp.MustCompile(`^[a-z]+(_[a-z]+)*$`)

// closedByName waits for a close frame with a named reason, and returns its code.
func closedByName(t *testing.T, caller *harness.Call) int {
	t.Helper()
	code, reason := caller.Closed()
	if !snakeCase.MatchString(reason) {
		t.Fatalf("closed with %d %q, want a named reason", code, reason)
	}
	return code
}

func each[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

var ga = fake.Dialect{}
