package operator

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	mcpAccept = "Accept: application/json, text/event-stream"
	mcpCall   = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"book","arguments":{}}}`
)

func drain(t *testing.T, s *harness.Server) {
	s.Signal(syscall.SIGTERM)
	await.Until(t, "the server to stop being ready", func() bool { return !s.Ready() })
}

func exitsCleanly(t *testing.T, s *harness.Server) {
	t.Helper()
	harness.Equal(t, "exit code", s.Wait(), 0)
	harness.Equal(t, "errors logged", len(s.Logged("level", "error")), 0)
}

func TestDrainLetsLiveWorkFinishAndRefusesMore(t *testing.T) {
	t.Parallel()
	gate, speech := fake.NewGate(t), fake.NewSpeech(t, fake.Dialect{})
	tools := fake.NewTools(t, fake.Tool{Name: "book", Gate: gate})
	model := fake.NewModel(t, fake.Call("book", `{}`), fake.Say("Booked."))
	// The limit is beyond any test's patience, so only finished work ends this drain.
	s := harness.Serve(t, model.Config(), speech.Config(), tools.Config("desk"), "limits: {drain_timeout_s: 600}")
	text, voice := s.Converse(harness.AppKey), s.Converse(harness.AppKey)
	notices := s.Go("GET /mcp", "", admin, harness.Streamed)
	turn, direct := text.Begin("Book it"), s.Go("POST /mcp", mcpCall, admin, mcpAccept)
	gate.Reached()
	gate.Reached()
	call := voice.Dial()
	call.Send(`{"type":"session.update","session":{}}`)
	session := speech.Session()
	call.Until("session.updated")

	drain(t, s)
	s.Do("POST /api/conversations", "", admin).Fails(http.StatusServiceUnavailable, "unavailable")
	s.Do("POST /mcp", mcpCall, admin, mcpAccept).Is(http.StatusServiceUnavailable)
	text.Say("More").Fails(http.StatusServiceUnavailable, "unavailable")
	harness.Equal(t, "a new call", s.Handshake("", admin).Status, http.StatusServiceUnavailable)
	s.Do("GET /healthz", "").Is(http.StatusOK)
	awaitValue(t, s, "summary", "busy", "1")

	gate.Open()
	turn.Wait().Answers("Booked.")
	harness.Contains(t, "the front door's answer", direct.Wait().Is(http.StatusOK).Body, "book done")
	session.Hear("Book another").Call("book", `{}`).Done()
	session.Asked().Say("Done.").Done()
	call.UntilHeard("Done.")
	call.Close(1000)
	exitsCleanly(t, s)
	notices.Wait().Is(http.StatusOK) // it held nothing up, and was ended rather than cut
}

func TestDrainCutsOffWhatOutlastsIt(t *testing.T) {
	t.Parallel()
	gate, speech := fake.NewGate(t), fake.NewSpeech(t, fake.Dialect{})
	tools := fake.NewTools(t, fake.Tool{Name: "book", Gate: gate})
	model := fake.NewModel(t, fake.Call("book", `{}`), fake.Say("Let me check."))
	s := harness.Serve(t, model.Config(), speech.Config(), tools.Config("desk"), "limits: {drain_timeout_s: 0.1}")
	text, voice := s.Converse(harness.AppKey), s.Converse(harness.AppKey)
	turn, direct := text.Begin("Book it"), s.Go("POST /mcp", mcpCall, admin, mcpAccept)
	gate.Reached()
	gate.Reached()
	call := voice.Dial()
	call.Say("Tell me a story")
	speech.Session().Asked().Say("Once")
	call.UntilHeard("Once")

	s.Signal(syscall.SIGTERM)
	turn.Wait().Fails(http.StatusServiceUnavailable, "unavailable", "shutting down")
	harness.Contains(t, "the front door's answer", direct.Wait().Body, "cut off by a shutdown")
	harness.Equal(t, "the call's error", call.Until("error").Get("error.code").Str, "unavailable")
	code, _ := call.Closed()
	harness.Equal(t, "the close code", code, 1012)
	exitsCleanly(t, s)

	s.Restart()
	harness.Equal(t, "the call's first message", voice.History()[0], "user: Tell me a story")
	text.Say("Did it work?").Answers("Let me check.")
	harness.Contains(t, "the next request", model.Last().Raw, "outcome is unknown")
	harness.Equal(t, "calls", len(tools.Calls()), 2)
}
