// Package reasoning tests the HTTP API of the built binary: who may call, the
// order of turns, the tool gate, and what survives a crash.
package reasoning

import (
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// A desk is the usual deployment: callers log in, and one tool server gets their tokens.
type desk struct {
	*harness.Server
	model *fake.Model
	tools *fake.Tools
	login *fake.Login
}

func newDesk(t *testing.T, tools *fake.Tools, config ...string) desk {
	t.Helper()
	d := desk{model: fake.NewModel(t), tools: tools, login: fake.NewLogin(t)}
	base := []string{"prompt: You answer questions about reports.", d.model.Config(), d.login.Config()}
	if tools != nil {
		base = append(base, tools.Config("reports", "credential: caller"))
	}
	d.Server = harness.Serve(t, append(base, config...)...)
	return d
}

// echoDesk has no tools, and its model repeats what it hears.
func echoDesk(t *testing.T, config ...string) desk {
	t.Helper()
	d := newDesk(t, nil, config...)
	d.model.Otherwise(fake.Echo)
	return d
}

func (d desk) alice() *harness.Conversation { return d.Login(fake.Alice.Phone) }
func (d desk) bob() *harness.Conversation   { return d.Login(fake.Bob.Phone) }

// modelSaw checks the whole of the latest model request, past its system message.
func (d desk) modelSaw(t *testing.T, lines ...string) {
	t.Helper()
	harness.Equal(t, "what the model saw", d.model.Last().Lines(), lines)
}

// ran checks every call that has reached the tool server.
func (d desk) ran(t *testing.T, lines ...string) {
	t.Helper()
	harness.Equal(t, "the calls that ran", d.tools.Ran(), lines)
}

// told returns the latest model request as text.
func (d desk) told() string { return strings.Join(d.model.Last().Lines(), "\n") }

func hasGeneration(t *testing.T, c *harness.Conversation, want int64) {
	t.Helper()
	harness.Equal(t, "generation", c.State().Get("generation").Int(), want)
}

func hasLastTurn(t *testing.T, c *harness.Conversation, want int64) {
	t.Helper()
	harness.Equal(t, "lastTurn", c.State().Get("lastTurn").Int(), want)
}

type newTools func(testing.TB, ...fake.Tool) *fake.Tools

// eachRevision runs a test against a current and a legacy tool server.
func eachRevision(t *testing.T, test func(*testing.T, newTools)) {
	t.Parallel()
	for name, start := range map[string]newTools{"current": fake.NewTools, "legacy": fake.NewLegacyTools} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start)
		})
	}
}

// eventNames returns the names of events, with a run of deltas as one.
func eventNames(events []harness.Event) []string {
	var names []string
	for _, e := range events {
		if e.Name != "delta" || len(names) == 0 || names[len(names)-1] != "delta" {
			names = append(names, strings.TrimSpace(e.Name+" "+e.Data.Get("name").Str+e.Data.Get("error.code").Str+e.Data.Get("code").Str))
		}
	}
	return names
}

func streamedText(events []harness.Event) string {
	var text strings.Builder
	for _, e := range events {
		if e.Name == "delta" {
			text.WriteString(e.Data.Get("text").Str)
		}
	}
	return text.String()
}
