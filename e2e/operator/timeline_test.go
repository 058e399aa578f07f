package operator

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func metrics(s *harness.Server) string {
	return s.Do("GET /metrics", "", viewer).Is(http.StatusOK).Body
}

// hasTimeline waits for a timeline with a line for each turn, like
// "text answered: model ok". Saves, whose number depends on the disk, are left out.
func hasTimeline(t *testing.T, s *harness.Server, c *harness.Conversation, want ...string) (timeline gjson.Result) {
	t.Helper()
	var got []string
	defer func() {
		if t.Failed() {
			t.Logf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}()
	await.Until(t, "the timeline", func() bool {
		timeline, got = read(s, "conversations/"+c.ID+"/timeline"), nil
		for _, turn := range timeline.Get("turns").Array() {
			got = append(got, describe(turn))
		}
		return slices.Equal(got, want)
	})
	return timeline
}

func describe(turn gjson.Result) string {
	var steps []string
	for _, step := range turn.Get(`steps.#(kind!="save")#`).Array() {
		words := strings.Fields(fmt.Sprintln(step.Get("kind"), step.Get("name"), step.Get("verdict"), step.Get("outcome")))
		if step.Get("stale").Bool() {
			words = append(words, "stale")
		}
		steps = append(steps, strings.Join(words, " "))
	}
	return fmt.Sprintf("%s %s: %s", turn.Get("surface"), turn.Get("outcome"), strings.Join(steps, ", "))
}

func TestTextTurnsFeedTimelineMetricsAndSummary(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	tools := fake.NewTools(t, fake.Tool{Name: "get_report", Result: "private-result"}, fake.Tool{Name: "slow", Gate: gate}, fake.Tool{Name: "pay"})
	model := fake.NewModel(t,
		fake.Call("get_report", `{"of":"private-argument"}`).And("made_up", `{}`), fake.Say("private-answer"),
		fake.Call("slow", `{}`),
		fake.Call("pay", `{}`), fake.Say("Paid."),
		fake.Fail(http.StatusBadRequest, "cannot read private-words"))
	s := harness.Serve(t, model.Config(), tools.Config("reports", "tools: {approval_list: [pay]}"))
	c := s.Converse(harness.AppKey)

	c.Say("private-words", harness.Streamed).Is(http.StatusOK)
	first := "text answered: list_tools ok, model ok, tool made_up unknown_tool not_run, tool get_report allowed succeeded, model ok"
	turn := c.Begin("Slowly")
	gate.Reached()
	hasTimeline(t, s, c, first, "text running: list_tools ok, model ok, tool slow allowed running")
	c.Interrupt()
	turn.Wait().Fails(http.StatusConflict, "interrupted")
	c.At(2).Say("Again").Fails(http.StatusConflict, "stale_turn")
	approval := c.Say("Pay").Is(http.StatusAccepted).JSON().Get("approval.id").Str
	c.Do("POST /api/conversations/current/approvals/"+approval, `{"approve":true}`).Answers("Paid.")
	c.Say("private-words").Fails(http.StatusBadGateway, "model_error")

	timeline := hasTimeline(t, s, c, first,
		"text interrupted: list_tools ok, model ok, tool slow allowed unknown stale, interrupt requested ok",
		"text needs_approval: list_tools ok, model ok, tool pay needs_approval not_run",
		"text answered: list_tools ok, tool pay allowed succeeded, model ok",
		"text model_error: list_tools ok, model model_error")
	harness.Equal(t, "details", timeline.Get("[turns.0.tokens,turns.2.turn,turns.2.generation,turns.4.error]").Raw,
		`[{"input":20,"output":10},3,1,"the model answered 400"]`)

	scrape := metrics(s)
	harness.Contains(t, "metrics", scrape,
		`vocero_turns_total{outcome="answered",surface="text"} 2`,
		`vocero_turns_total{outcome="interrupted",surface="text"} 1`,
		`vocero_tool_calls_total{outcome="succeeded",server="reports",verdict="allowed"} 2`,
		`vocero_tool_calls_total{outcome="not_run",server="",verdict="unknown_tool"} 1`,
		`vocero_stale_results_total{kind="tool"} 1`,
		`vocero_tokens_total{type="input"} 50`,
		`vocero_actors{kind="conversation"} 1`,
		"vocero_first_token_seconds_count 1", "vocero_interrupt_seconds_count 1")
	harness.Lacks(t, "metrics", scrape, "vocero_store_commit_seconds_count 0", "made_up", c.ID)

	summary, totals := read(s, "summary"), map[string]int64{}
	for _, point := range summary.Get("points").Array() {
		for _, name := range []string{"turns", "failed", "interrupted", "tool_calls"} {
			totals[name] += point.Get(name).Int()
		}
	}
	harness.Equal(t, "the summary", totals, map[string]int64{"turns": 5, "failed": 1, "interrupted": 1, "tool_calls": 4})
	harness.Equal(t, "points with a first token", len(summary.Get("points.#.first_token_ms.p95").Array()), 1)
	harness.Lacks(t, "what an operator sees", timeline.Raw+scrape+summary.Raw+s.Log(), "private-")
}

func TestATimelineShowsARefusalAtTheLastMoment(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	tools := fake.NewTools(t, fake.Tool{Name: "slow", Gate: gate}, fake.Tool{Name: "pay"})
	model := fake.NewModel(t, fake.Call("slow", `{}`), fake.Call("pay", `{}`), fake.Say("I cannot."))
	s := harness.Serve(t, model.Config(), tools.Config("reports"))
	c := s.Converse(harness.AppKey)
	turn := c.Begin("Pay")
	gate.Reached()
	s.Reconfigure(model.Config(), tools.Config("reports", "tools: {deny_list: [pay]}"))
	s.AwaitLog("reloaded")
	gate.Open()
	turn.Wait().Answers("I cannot.")
	hasTimeline(t, s, c, "text answered: list_tools ok, model ok, tool slow allowed succeeded, model ok, tool pay unknown_tool not_run, model ok")
}

func TestABargeInDuringPlaybackIsInTheTimeline(t *testing.T) {
	t.Parallel()
	speech := fake.NewSpeech(t, fake.Dialect{})
	s := harness.Serve(t, speech.Config())
	c := s.Converse(harness.AppKey)
	call := c.Dial()
	call.Send(`{"type":"session.update","session":{}}`)
	session := speech.Session()
	call.Until("session.updated")

	answer := session.Hear("Hello").Say("A long", " answer.")
	answer.Done()
	session.SpeechStarted()
	call.Until("response.done")
	call.Until("input_audio_buffer.speech_started")
	call.Send(`{"type":"conversation.item.truncate","item_id":"` + answer.ItemID + `","content_index":0,"audio_end_ms":1}`)
	hasTimeline(t, s, c, "voice answered: listen ok, model ok, interrupt barge_in ok", "voice running: listen running")
}

func TestVoiceTurnsHaveATimeline(t *testing.T) {
	t.Parallel()
	speech := fake.NewSpeech(t, fake.Dialect{})
	s := harness.Serve(t, speech.Config(), fake.NewTools(t, fake.Tool{Name: "get_report"}).Config("reports"))
	c := s.Converse(harness.AppKey)
	call := c.Dial()
	call.Send(`{"type":"session.update","session":{}}`)
	session := speech.Session()
	call.Until("session.updated")

	session.Hear("private-words").Call("get_report", `{}`).Done()
	session.Asked().Say("Here", " it is.").Done()
	first := "voice answered: listen ok, model ok, tool get_report allowed succeeded, model ok"
	hasTimeline(t, s, c, first)

	long := session.Hear("Tell me more").Say("Well")
	call.UntilHeard("Well")
	item := session.SpeechStarted()
	long.End("cancelled")
	second := "voice interrupted: listen ok, model cancelled stale, interrupt barge_in ok"
	hasTimeline(t, s, c, first, second, "voice running: listen running")
	session.SpeechStopped(item)
	hasTimeline(t, s, c, first, second, "voice running: listen ok")
	session.Begin().Say("Yes?").Done()
	call.UntilHeard("Yes?")
	hasTimeline(t, s, c, first, second, "voice answered: listen ok, model ok")

	session.Drop()
	speech.Session()
	timeline := hasTimeline(t, s, c, first, second, "voice answered: listen ok, model ok, reconnect ok")
	harness.Lacks(t, "the timeline", timeline.Raw, "private-")
	harness.Contains(t, "metrics", metrics(s), "vocero_first_audio_seconds_count 3", "vocero_speech_reconnects_total 1")
	harness.Equal(t, "the call's parent", read(s, "actors?kind=speech").Get("actors.0.parent").Str, c.ID)

	call.Close(1000)
	awaitValue(t, s, "actors?view=ended&kind=speech", "actors.0.close_reason", "hung_up")
}

func TestATimelineKeepsTheLatestTurns(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, fake.NewModel(t).Otherwise(fake.Echo).Config())
	c := s.Converse(harness.AppKey)
	for range 20 {
		c.Say("Hi").Is(http.StatusOK)
	}
	harness.Equal(t, "the count, first and last", read(s, "conversations/"+c.ID+"/timeline").Get("[turns.#,turns.0.turn,turns.15.turn]").Raw, "[16,5,20]")
}
