package frontdoor_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestReloadAppliesPolicyAndKeepsUnchangedServers(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	d := startDoor(t, s.config("a"), as("admin"))
	c := d.connect(legacy)
	pid := c.call("pid", "{}")

	d.reconfigure(s.config("a", "tools: {allow_list: [pid]}"), fake.NewTools(t, fake.Tool{Name: "report"}).Config("b"), as("admin"))
	d.AwaitLog("reloaded")
	await.Receive(t, "the change notice", c.changes)
	c.fails("echo", hello, "unknown tool")
	c.lists("pid report")

	d.reconfigure("auth: {stido: {}}")
	harness.Contains(t, "the error", d.AwaitLog("reload_failed").Get("error").Str, "auth.stido")
	c.fails("vocero_reload", "{}", "isError: ", "auth.stido")
	c.lists("pid report")
	harness.Equal(t, "the pid", c.call("pid", "{}"), pid)
}

func TestAFileThatIsCutShortChangesNothing(t *testing.T) {
	t.Parallel()
	d := startDoor(t, as("admin"), newStage(t, "").config("a", "tools: {allow_list: [pid]}"))
	c := d.connect(legacy)
	c.lists("pid")
	whole := string(must(os.ReadFile(d.config)))
	for i, part := range []string{"", "# Our servers\n", whole[:strings.Index(whole, "mcp_servers:")+len("mcp_servers:")]} {
		c.check(os.WriteFile(d.config, []byte(part), 0o600))
		d.awaitLogs("reload_failed", 2*i+1)
		c.fails("vocero_reload", "{}", "isError: ", "half saved")
		c.lists("pid")
	}
}

func TestACallOutlivesTheReloadOfItsServer(t *testing.T) {
	t.Parallel()
	before, after := newStage(t, ""), newStage(t, "")
	v := harness.Serve(t, before.config("a"))
	c := dial(t, v, harness.AppKey, modern)
	answer := make(chan string)
	go func() { answer <- c.try("wait", "{}") }()
	before.awaitNotes("calls", 1)

	v.Reconfigure(after.config("a"), "prompt: Be brief.")
	v.AwaitLog("reloaded")
	harness.Equal(t, "the keys that wait for a restart", v.AwaitLog("restart_needed").Get("keys").Raw, `["prompt"]`)
	harness.Equal(t, "the pid", c.call("pid", "{}"), after.notes("started")[0])
	before.tell("go on")
	harness.Equal(t, "the answer", await.Receive(t, "the answer", answer), "waited")
	before.awaitLiving(0)
}

func TestReloadOnSIGHUPAndOnTheServersFile(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "mcp.json")
	write := func(servers string) {
		if err := os.WriteFile(file, []byte(`{"mcpServers":{`+servers+`}}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("")
	d := startDoor(t, "mcp_servers_file: "+file, as("admin"))
	c := d.connect(modern)
	d.Signal(syscall.SIGHUP)
	d.awaitLogs("reloaded", 1)
	write(`"a":{"url":"` + fake.NewTools(t, fake.Tool{Name: "report"}).URL + `"}`)
	d.awaitLogs("reloaded", 2)
	c.lists("report")
}

func TestTheDoorDoesNotStartItself(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "mcp.json")
	config := harness.ConfigFile(t, "mcp_servers_file: "+file)
	// The program is a stand-in, so that a failure here starts no chain of doors.
	servers := `{"mcpServers":{"door":{"command":"false","args":["mcp","--config",` + strconv.Quote(config) + `]}}}`
	if err := os.WriteFile(file, []byte(servers), 0o600); err != nil {
		t.Fatal(err)
	}
	p, code := harness.Run(t, "check", "--config", config)
	harness.Equal(t, "the exit code", code, 0)
	harness.Lacks(t, "the report", p.Stdout(), "mcp_servers.door")
}
