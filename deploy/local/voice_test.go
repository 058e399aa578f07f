//go:build unix

package local

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/upstream/realtime"
)

const (
	prompt  = "You answer questions about reports."
	finding = "Sales rose in the northern region."
)

// story takes far longer to synthesise than a caller takes to interrupt it.
var story = slices.Repeat([]string{"There was a house by the sea. "}, 500)

// script stands in for the language model, since one that is small enough for a
// test cannot choose a tool. It goes by the last message and not by order,
// because the pipeline makes requests ahead of need and throws some away.
func script(r fake.ModelRequest) fake.Reply {
	_, latest := r.Latest()
	latest = latest[strings.LastIndex(latest, "\n")+1:] // it joins messages that had no answer between them
	has := func(word string) bool { return strings.Contains(strings.ToLower(latest), word) }
	call := func(name string) fake.Reply {
		if strings.Contains(r.System(), "VOCERO_MCP") {
			return fake.Say(strings.SplitAfter(fake.Marker(name, `{"topic":"Sales. All of them."}`), " ")...)
		}
		return fake.Call(name, `{"topic":"Sales. All of them."}`)
	}
	switch {
	case has("northern"):
		return fake.Say(finding)
	case has("pay_invoice done"):
		return fake.Say("It is paid.")
	case has("repeats an earlier call") && len(r.Tools()) == 0:
		return fake.Say("I give up.")
	case has("going round"):
		return call("circle")
	case has("window seat"):
		return fake.Say("It is booked.")
	case has("screen"):
		return call("show")
	case has("both"):
		return fake.Call("get_report", `{"n":1}`).And("get_report", `{"n":2}`)
	case has("report"):
		return call("get_report")
	case has("table"):
		return call("book_table")
	case has("invoice"):
		return call("pay_invoice")
	case has("story"):
		return fake.Say(story...)
	case has("explain"):
		reply := call("book_table")
		reply.Text = story
		return reply
	default:
		return fake.Say("Very well, goodbye.")
	}
}

// A world is one pipeline, which takes one call at a time.
type world struct {
	model    *fake.Model
	pipeline *pipeline
	caller   caller
}

// A scene is Alice on the phone to a vocerod of her own.
type scene struct {
	phone
	*world
	conversation *harness.Conversation
	tools        *fake.Tools
	booking      *fake.Gate
}

func (w *world) call(t *testing.T, config ...string) *scene {
	s := &scene{world: w, booking: fake.NewGate(t)}
	s.booking.Deaf = true
	s.tools = fake.NewTools(t,
		fake.Tool{Name: "get_report", ReadOnly: true, Result: finding},
		fake.Tool{Name: "book_table", Gate: s.booking, Result: "A window seat is booked."},
		fake.Tool{Name: "circle", Result: "Still going round."},
		fake.Tool{Name: "pay_invoice"})
	server := harness.Serve(t, append(config, "prompt: "+prompt, "limits: {turn_timeout_s: 600}", w.model.Config(), w.pipeline.config(), fake.NewLogin(t).Config(),
		s.tools.Config("backend", "credential: caller", "call_timeout_s: 600", "tools: {approval_list: [pay_*]}"))...)
	s.conversation = server.Login(fake.Alice.Phone)
	s.phone = phone{s.conversation.Dial(), t, w.caller}
	t.Cleanup(func() {
		s.hadNoError()
		if t.Failed() {
			t.Logf("the model's last request:\n%s", s.modelSaw())
		}
	})
	return s
}

func (s *scene) modelSaw() string { return strings.Join(s.model.Last().Lines(), "\n") }
func (s *scene) history() string  { return strings.Join(s.conversation.History(), "\n") }

// goesOn checks that the call still works.
func (s *scene) goesOn() {
	s.t.Helper()
	s.speak("Thank you, that is all for today.")
	s.answer("goodbye")
}

func TestVoice(t *testing.T) {
	w := &world{caller: startCaller(t), model: fake.NewModel(t).Otherwise(script)}
	// The pipeline sends "tool_choice":"none" with no tools, which llama.cpp takes and OpenAI does not.
	lenient := proxy(t, func(body []byte) (string, []byte) {
		if !gjson.GetBytes(body, "tools").Exists() {
			body, _ = sjson.DeleteBytes(body, "tool_choice")
		}
		return w.model.URL, body
	})
	w.pipeline = startPipeline(t, lenient+"/v1")
	_, err := realtime.Dial(t.Context(), "ws://127.0.0.1:"+w.pipeline.port+"/v1/realtime", "another-key")
	harness.Contains(t, "a call with the wrong key", fmt.Sprint(err), "HTTP 401")

	type test struct {
		name string
		play func(*scene)
	}
	for _, calling := range []string{"native", "marker"} {
		for _, test := range []test{
			{"a spoken call", spokenCall},
			{"speaking over a tool", speakingOverATool},
			{"an approval", approval},
			{"cancelling and typing", cancellingAndTyping},
			{"a second socket", secondSocket},
			{"a client's system message", systemMessage},
		} {
			t.Run(calling+"/"+test.name, func(t *testing.T) { test.play(w.call(t, "speech: {tool_calling: "+calling+"}")) })
		}
	}
	for _, test := range []test{
		{"two calls at once", twoCalls},
		{"speaking over a preamble", speakingOverAPreamble},
		{"a pause in a sentence", pause},
		{"a loop", loop},
		{"the client's own function", clientsFunction},
		{"a restart during a tool", restartDuringATool},
	} {
		t.Run("native/"+test.name, func(t *testing.T) { test.play(w.call(t)) })
	}
}
