//go:build interop

package interop

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// A call is a program on a voice socket, and the upstream's end of it.
type call struct {
	*harness.Process
	t     *testing.T
	up    *fake.Session
	tools *fake.Tools
}

func dial(t *testing.T, program string, args ...string) call {
	speech, tools := fake.NewSpeech(t, fake.Dialect{}), reports(t)
	v := harness.Serve(t, "prompt: You answer questions about reports.", speech.Config(), tools.Config("reports"))
	p := harness.Start(t, client(t, v, program, args...))
	t.Cleanup(func() { t.Log(p.Stdout()) })
	return call{p, t, speech.Session(), tools}
}

// useTools plays a call to a server's tool and then one to the client's function.
// It returns the response that follows.
func (c call) useTools() *fake.Response {
	c.up.Asked().Call("look", "{}").Done()
	c.up.Asked().Call("locate", "{}").Done()
	response := c.up.Asked()
	harness.Equal(c.t, "the tools", c.up.Tools(), []string{"book", "break", "locate", "look"})
	harness.Equal(c.t, "the instructions", strings.HasSuffix(c.up.Settings().Get("instructions").Str, "\nBe brief."), true)
	harness.Equal(c.t, "the upstream's conversation", c.up.Lines(),
		[]string{"user: How are sales here?", "call: look {}", "tool: +4%", "call: locate {}", "tool: Lima"})
	return response
}

func (c call) ends(lines ...string) {
	c.t.Helper()
	harness.Equal(c.t, "the exit code", c.Wait(), 0)
	harness.Equal(c.t, "the output", c.Stdout(), strings.Join(lines, "\n")+"\n")
}

func TestRealtimeSDKs(t *testing.T) {
	t.Parallel()
	for _, argv := range [][]string{{"realtime.py"}, {"realtime.js", "ws"}, {"realtime.js", "browser"}} {
		run(t, strings.Join(argv, " "), func(t *testing.T) {
			c := dial(t, argv[0], argv[1:]...)
			c.useTools().Say("Sales are up ", "in Lima.").Done()
			c.ends("session: Be brief. locate", "vocero.tool.started look", "vocero.tool.finished look", "function: locate",
				"heard: Sales are up ", "heard: in Lima.", "said: Sales are up in Lima.")
		})
	}
}

func TestAgentsSDKWithARealtimeSession(t *testing.T) {
	t.Parallel()
	c := dial(t, "agents_realtime.py")
	cut := c.useTools().Say("Sales are up ", "in Lima.")
	c.up.Until("input_audio_buffer.append")
	item := c.up.SpeechStarted()
	truncate := c.up.Until("conversation.item.truncate")
	harness.Equal(t, "what was played", fmt.Sprint(truncate.Get("item_id"), " ", truncate.Get("audio_end_ms")), cut.ItemID+" 100")
	c.up.SpeechStopped(item)
	c.up.Transcribe(item, "Enough.")
	c.up.Begin().Say("Goodbye.").Done()

	c.up.Asked().Call("book", "{}").Call("locate", "{}").Done() // one round, with both sides' calls
	last := c.up.Asked()
	harness.Equal(t, "the calls", c.tools.Ran(), []string{"look {}", "book {}"})
	c.tools.Refuse(500)
	last.Call("break", "{}").Done()
	c.ends("function: locate", "heard: Sales are up ", "heard: in Lima.", "heard: Goodbye.", "function: locate", "error: tool_server_error")
}

func TestTheManualsVoiceExample(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/voice.md")
	must(t, err)
	speech := fake.NewSpeech(t, fake.Dialect{})
	v := harness.Serve(t, speech.Config(), "auth: {api_keys: [{key: your-vocerod-key, id: you, roles: [user]}]}")
	example := regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(manual)[1]
	example = regexp.MustCompile(`127\.0\.0\.1:8080`).ReplaceAll(example, []byte(strings.TrimPrefix(v.URL, "http://")))
	harness.Contains(t, "the example", string(example), strings.TrimPrefix(v.URL, "http://"))

	p := harness.Start(t, command(t, "python", "-c", string(example)))
	up := speech.Session()
	up.Asked().Say("Hi.").Done()
	await.Until(t, "the end of the response", func() bool { return p.Exited() || slices.Contains(strings.Fields(p.Stdout()), "response.done") })
	harness.Contains(t, "the output", p.Stdout(), "session.created\n", "response.output_audio.delta\n", "response.done\n")
	harness.Lacks(t, "the output", p.Stdout(), "error")
	harness.Equal(t, "the upstream's conversation", up.Lines(), []string{"user: Hello", "assistant: Hi."})
}
