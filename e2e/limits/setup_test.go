//go:build linux && !race

// Package limits tries the limits of docs/limits.md on the built binary, just
// under and far over, with a cap on its memory and a deadline on every wait.
package limits

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	memoryCap = 768 * mib
	// endless is several times the cap, so that only a limit can survive it.
	endless = 4 << 30

	// These leave room for the message that the nesting is put in.
	justUnderNesting = 990
	// Go's JSON decoders stop at 10,000, so what they take need not fit a new envelope.
	nearTheDecodersLimit = 9996
)

func TestMain(m *testing.M) { fake.Main(m) }

// A rig is a capped server whose model says "Fine." unless it has a script.
type rig struct {
	*harness.Server
	t     *testing.T
	model *fake.Model
}

func newRig(t *testing.T, config ...string) rig {
	t.Helper()
	return newRigFor(t, "openai", config...)
}

func newRigFor(t *testing.T, provider string, config ...string) rig {
	t.Helper()
	r := rig{t: t, model: fake.NewModel(t).Otherwise(func(fake.ModelRequest) fake.Reply { return fake.Say("Fine.") })}
	r.Server = harness.Serve(t, append([]string{r.model.ConfigAs(provider)}, config...)...)
	r.CapMemory(memoryCap)
	return r
}

func (r rig) converse() *harness.Conversation { return r.Converse(harness.AppKey) }

func (r rig) post(path, body string) *harness.Response {
	r.t.Helper()
	return r.Do("POST "+path, body, harness.Bearer(harness.AppKey))
}

// call calls a tool through the front door.
func (r rig) call(tool, arguments string) string {
	r.t.Helper()
	return r.post("/mcp", callOf(tool, arguments)).Is(http.StatusOK).Body
}

func callOf(tool, arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `}}`
}

// sized fills out the * in a template, so that the whole has size bytes.
func sized(template string, size int) string {
	return strings.Replace(template, "*", strings.Repeat("x", size-len(template)+1), 1)
}

func list(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

func code(event gjson.Result) string { return event.Get("error.code").Str }

func each[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

func providers() map[string]string {
	all := map[string]string{}
	for _, provider := range fake.Providers {
		all[provider] = provider
	}
	return all
}
