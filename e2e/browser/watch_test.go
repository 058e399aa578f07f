//go:build browser

package browser

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// childServer is a server in a process of its own: vocerod's front door, with no tools behind it.
func childServer(t *testing.T, name string) string {
	return fmt.Sprintf("mcp_servers: {%s: {command: [%q, mcp, --config, %q], shared: true, idle_ttl_s: 600}}", name, harness.Binary(t), harness.ConfigFile(t))
}

func runningChild(t *testing.T, v *harness.Server) (pid int) {
	t.Helper()
	await.Until(t, "a child to run", func() bool {
		pid = int(v.Actors().Get(`actors.#(state=="running").pid`).Int())
		return pid != 0
	})
	return pid
}

func TestTreeFollowsAKilledChild(t *testing.T) {
	t.Parallel()
	v := harness.Serve(t, childServer(t, "math"))
	p := signIn(t, v, harness.AdminKey)
	p.click("link", "Watch")
	pid := runningChild(t, v)
	p.sees(`.actor[aria-level="2"]`, fmt.Sprint("pid ", pid), "running")
	p.sees(".server", "math", "ready")
	p.look("watch-quiet")

	child, err := os.FindProcess(pid)
	must(t, err)
	must(t, child.Kill())
	p.misses(".actor", fmt.Sprint("pid ", pid))
	p.click("radio", "Ended")
	p.sees(".actor", "Process", "math", "killed")
	p.look("watch-ended")

	p.click("radio", "All")
	p.click("button", "Stop math")
	p.sees(".server", "math", "stopped")
	p.click("button", "Start math")
	p.sees(".server", "math", "ready")
	p.sees(".actor", fmt.Sprint("pid ", runningChild(t, v)), "running")
}

func TestWatchShowsWhatIsWrongAndWhy(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	reports := fake.NewTools(t, fake.Tool{Name: "get_report", Gate: gate}, fake.Tool{Name: "list_reports"}, fake.Tool{Name: "add_note"})
	crm := fake.NewTools(t)
	crm.Refuse(503)
	model := fake.NewModel(t, fake.Call("list_reports", `{}`).And("add_note", `{}`), fake.Say("There are two."), fake.Call("get_report", `{}`))
	pin := fmt.Sprintf("tool_projection: {pins: {add_note: %q}}", strings.Repeat("a", 64))
	v := harness.Serve(t, model.Config(), crm.Config("crm", "optional: true"), childServer(t, "math"),
		reports.Config("reports", pin, "call_timeout_s: 600"), "limits: {turn_timeout_s: 600}") // it stays stuck, however slow the browser
	stuck := v.Converse(harness.AppKey)
	stuck.Say("A private question").Answers("There are two.")
	turn := stuck.Begin("Another private question")
	v.Converse(harness.AppKey).State()

	p := signIn(t, v, harness.AdminKey)
	p.click("link", "Watch")
	p.sees(".server", "reports", "Pin drift", "add_note")
	p.sees("#attention li", "crm has failed", "503")
	p.sees(".actor", stuck.ID[:8], "calling tool", "waits for get_report")
	p.sees(`figure[aria-label="Turns"] strong`, "1")
	p.sees("#attention li", stuck.ID[:8], "waiting for get_report")
	p.click("link", "Conversation "+stuck.ID[:8])
	p.sees("#turns .step", "get_report", "running")
	p.sees("#turns .step", "add_note", "not run")
	p.look("watch")
	harness.Lacks(t, "the view", p.do("#watch", "textContent").Str, "private", "There are two")

	harness.Contains(t, "the export", p.do("", "download", "#export").Str, "A private question")
	p.click("button", "End the conversation")
	turn.Wait().Is(401)
	p.click("radio", "Ended")
	p.sees(".actor", stuck.ID[:8], "deleted")
}

func TestViewerPagesByKeyboardAndCannotAct(t *testing.T) {
	t.Parallel()
	v := harness.Serve(t, fake.NewTools(t).Config("reports"))
	oldest := v.Converse(harness.AppKey)
	oldest.State() // a conversation has no actor until it is used
	for range 60 {
		v.Converse(harness.AppKey).State()
	}
	p := signIn(t, v, harness.ViewerKey)
	p.do("role=link[name='Watch']", "press", "Enter")
	p.sees("#counts", "61 conversations")
	p.misses(".actor", oldest.ID[:8])
	p.do("#next", "press", "Enter")

	// Focus stays with a conversation although choosing it draws its row anew.
	p.do("#conversation-"+oldest.ID, "press", "Enter")
	p.sees("#timeline-id", oldest.ID)
	p.sees(".actor[aria-current] a:focus", oldest.ID[:8])

	p.click("button", "Stop reports")
	p.sees("#action-problem", "may not")
}
