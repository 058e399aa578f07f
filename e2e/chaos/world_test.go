//go:build linux

// Package chaos holds the built binary to its promises while things go wrong
// around it. Flags set the sizes; `make chaos` runs the full ones.
package chaos

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/internal/marker"
)

var (
	kills  = flag.Int("kills", 4, "how often to kill the server")
	cycles = flag.Int("cycles", 200, "how many conversations to open and close")
)

func TestMain(m *testing.M) { fake.Main(m) }

// A world is what stands behind a server. Asked for a job, its models call the
// tool write with the job's name, and then say that it is done.
type world struct {
	t      *testing.T
	model  *fake.Model
	speech *fake.Speech
	tools  *fake.Tools
	login  *fake.Login
}

func newWorld(t *testing.T) *world {
	t.Helper()
	write := fake.Tool{Name: "write", Run: func(call fake.Invocation) string { return done(gjson.Get(call.Arguments, "job").Str) }}
	return &world{
		t: t, tools: fake.NewTools(t, write), login: fake.NewLogin(t),
		model:  fake.NewModel(t).Otherwise(reply),
		speech: fake.NewSpeech(t, fake.Dialect{}).Unattended(respond),
	}
}

func done(job string) string      { return "done " + job + "." }
func arguments(job string) string { return fmt.Sprintf(`{"job":%q}`, job) }

func reply(r fake.ModelRequest) fake.Reply {
	role, text := r.Latest()
	switch {
	case role == "tool":
		return fake.Say(text)
	case strings.HasPrefix(text, "{"): // arguments for a raw server
		return fake.Call("order", text)
	}
	return fake.Call("write", arguments(text))
}

func respond(s *fake.Session, r *fake.Response) {
	if role, text := latest(s); role == "tool" {
		r.Say(text).Done()
	} else {
		r.Call("write", arguments(text)).Done()
	}
}

// latest passes over the outcome of a call that was cut off, which can follow the
// caller's next words.
func latest(s *fake.Session) (role, text string) {
	lines := slices.DeleteFunc(s.Lines(), func(line string) bool { return marker.IsResult(strings.TrimPrefix(line, "user: ")) })
	role, text, _ = strings.Cut(lines[len(lines)-1], ": ")
	return role, text
}

// config points a server at the world.
func (w *world) config(more ...string) []string {
	return append([]string{
		w.model.Config(), w.speech.Config(), w.tools.Config("jobs", "access: {roles: [user, service-account]}"), w.login.Config(),
		"logging: {level: info}", "limits: {max_history_tokens: 500, requests_per_minute: 0}",
	}, more...)
}

func (w *world) serve(more ...string) *harness.Server {
	w.t.Helper()
	return harness.Serve(w.t, w.config(more...)...)
}

// ran returns the jobs that were written, and checks that none was twice.
func (w *world) ran() map[string]bool {
	w.t.Helper()
	jobs := map[string]bool{}
	for _, call := range w.tools.Calls() {
		job := gjson.Get(call.Arguments, "job").Str
		if jobs[job] {
			w.t.Errorf("%s was written twice", job)
		}
		jobs[job] = true
	}
	return jobs
}

// audit checks the server's memory of a crowd against what the world has seen.
func (w *world) audit(s *harness.Server, crowd crowd) {
	w.t.Helper()
	ran := w.ran()
	for _, c := range crowd {
		if i := slices.IndexFunc(c.answered, func(job string) bool { return !ran[job] }); i >= 0 {
			w.t.Errorf("%s was answered and never written", c.answered[i])
		}
		for _, id := range c.responses {
			stored := s.Do("GET /v1/responses/"+id, "", harness.Bearer(harness.AppKey)).Is(200).JSON()
			harness.Equal(w.t, "the status of "+id, stored.Get("status").Str, "completed")
		}
		if c.conversation != "" {
			w.auditConversation(s, c, ran)
		}
	}
}

func (w *world) auditConversation(s *harness.Server, c *caller, ran map[string]bool) {
	w.t.Helper()
	export := s.Do("GET /api/operator/conversations/"+c.conversation+"/transcript", "", harness.Bearer(harness.AdminKey)).Is(200).Body
	for job := range ran {
		ours, kept := strings.HasPrefix(job, c.name+"-"), strings.Contains(export, job+`\"}`)
		if ours != kept {
			w.t.Errorf("the call for %s is in the history of %s: %v", job, c.name, kept)
		}
	}
	harness.Lacks(w.t, "the history of "+c.name, export, `"running"`)
	if c.surface == "voice" {
		return // speech does not wait for the store
	}
	for _, job := range c.answered {
		var found bool
		if _, export, found = strings.Cut(export, `"text":"`+done(job)); !found {
			w.t.Fatalf("the answer to %s is lost, or out of order", job)
		}
	}
}
