package frontdoor_test

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
)

func onLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux hands a process its orphaned descendants, and has /proc")
	}
}

func TestAChildHasItsOwnGroupAndLittleEnvironment(t *testing.T) {
	t.Parallel()
	c := startDoor(t, newStage(t, "").config("a"), as("admin")).connect(modern)
	pid := must(strconv.Atoi(c.call("pid", "{}")))
	harness.Equal(t, "its group", must(syscall.Getpgid(pid)), pid)
	env := c.call("env", "{}")
	harness.Contains(t, "its environment", env, "PATH=", "XDG_PUPPET=kept", "LABEL=a")
	allowed := strings.Fields("PATH HOME USER LANG LC_ALL TERM SHELL TMPDIR PUPPET PUPPET_DIR LABEL GORACE")
	for entry := range strings.Lines(env) {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(allowed, name) && !strings.HasPrefix(name, "XDG_") {
			t.Errorf("it inherited %s", name)
		}
	}
}

func TestNoiseGoesToTheLog(t *testing.T) {
	t.Parallel()
	d := startDoor(t, newStage(t, "noisy").config("a"), "mcp_servers: {a: {env: {SERVICE_API_KEY: swordfish}}}", as("admin"))
	c := d.connect(legacy)
	for range 3 {
		harness.Equal(t, "the echo", c.call("echo", hello), "hello")
	}
	d.Stop()
	harness.Contains(t, "the log", d.Log(), "Puppet 1.0 is ready", "a stray line", "and half a line", "using the key [redacted]")
	harness.Lacks(t, "the log", d.Log(), "swordfish", "hello")
}

func TestAwkwardServersStillConnect(t *testing.T) {
	t.Parallel()
	for _, quirk := range []string{"exits-on-probe", "ignores-probe", "loops", "endless"} {
		t.Run(quirk, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, "raw "+quirk)
			startDoor(t, s.config("a", "tools: {allow_list: [whole]}"), as("admin")).connect(modern).lists("whole")
			harness.Equal(t, "the processes", len(s.living()), 1)
		})
	}
}

func TestNothingIsOrphaned(t *testing.T) {
	t.Parallel()
	onLinux(t)
	for name, end := range map[string]func(*door, *client){
		"end of input": func(d *door, _ *client) { d.stdin.Close() },
		"SIGTERM":      func(d *door, _ *client) { d.Stop() },
		"kill -9":      func(d *door, _ *client) { d.Kill() },
		"crash":        func(_ *door, c *client) { c.fails("die", "{}", "isError: ", "may have taken effect") },
		"stop":         func(_ *door, c *client) { c.call("vocero_stop", `{"server":"a"}`) },
		"reload":       func(d *door, _ *client) { d.reconfigure(as("admin")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, "wrapper")
			d := startDoor(t, s.config("a"), as("admin"))
			c := d.connect(legacy)
			c.call("echo", hello)
			harness.Equal(t, "the processes", len(s.living()), 3)
			end(d, c)
			s.awaitLiving(0)
			harness.Lacks(t, "the log", d.Log(), `"level":"error"`)
		})
	}
}

func TestAFailedAttemptFreesItsLockBeforeTheNext(t *testing.T) {
	t.Parallel()
	onLinux(t)
	for _, quirk := range []string{"crashes", "hangs"} {
		t.Run(quirk, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, "wrapper "+quirk)
			d := startDoor(t, s.config("a", "connect_timeout_s: 2"), as("admin"))
			s.awaitNotes("descendants", 4)
			d.Stop()
			harness.Equal(t, "those who found the lock taken", len(s.notes("contended")), 0)
			harness.Equal(t, "the processes left", len(s.living()), 0)
		})
	}
}

func TestShutdownCancelsAConnect(t *testing.T) {
	t.Parallel()
	s := newStage(t, "hangs")
	d := startDoor(t, s.config("a", "connect_timeout_s: 600"), "limits: {drain_timeout_s: 600}", as("admin"))
	s.awaitNotes("started", 1)
	d.exchange(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"ping"}`)
	d.Stop()
	harness.Equal(t, "the starts and the living", [2]int{len(s.notes("started")), len(s.living())}, [2]int{1, 0})
	harness.Lacks(t, "the log", d.Log(), `"level":"error"`, `"level":"warn"`)
}

func TestAFailedServerSaysWhyAndIsProbed(t *testing.T) {
	t.Parallel()
	for quirks, want := range map[string]struct {
		cause    string
		attempts int
	}{"crashes": {"exit status 3", 4}, "raw cannot-list": {"the index is being rebuilt", 1}} {
		t.Run(quirks, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, quirks)
			d := startDoor(t, s.config("a"), newStage(t, "").config("b", "tools: {allow_list: [pid]}"), as("admin"))
			c := d.connect(legacy)
			harness.Contains(t, "the cause", c.awaitState("failed").Get("last_error").Str, want.cause)
			d.AwaitLog("mcp_server_failed")
			beforeFailing, _, _ := strings.Cut(d.Log(), "mcp_server_failed")
			starts := regexp.MustCompile(`"server":"a".*child_started`).FindAllString(beforeFailing, -1)
			harness.Equal(t, "the attempts", len(starts), want.attempts)
			c.call("pid", "{}") // the other server is still served
			s.tell("mended")
			c.awaitState("ready")
			await.Receive(t, "the change notice", c.changes)
		})
	}
}

func TestAMissingCommandSaysWhatToDo(t *testing.T) {
	t.Parallel()
	c := startDoor(t, "mcp_servers: {a: {command: [no-such-program]}}", as("admin")).connect(modern)
	harness.Contains(t, "the cause", c.awaitState("failed").Get("last_error").Str, "no-such-program", "install it", "mcp_servers.a.command")
}

func TestAnIdleChildStopsAndComesBackOnce(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	d := startDoor(t, s.config("a", "idle_ttl_s: 2"), as("admin")) // it is idle between a listing and a call, too
	c := d.connect(modern)
	c.awaitState("idle")
	s.awaitLiving(0)

	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { c.try("wait", "{}") })
	}
	s.awaitNotes("calls", 8)
	harness.Equal(t, "the starts", len(s.notes("started")), 2)
	s.tell("go on")
	wg.Wait()
	s.awaitLiving(0)
}

func TestAChildForEachPrincipalUnlessShared(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]struct{ distinct, living int }{
		"": {3, 3}, "shared: true": {1, 1}, "max_processes: 2": {3, 2},
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, "")
			v := harness.Serve(t, s.config("a", setting))
			pids := map[string]bool{}
			for _, key := range []string{harness.AppKey, harness.AdminKey, harness.DeveloperKey, harness.DeveloperKey} {
				pids[dial(t, v, key, legacy).call("pid", "{}")] = true
			}
			harness.Equal(t, "the distinct and the living", [2]int{len(pids), len(s.living())}, [2]int{want.distinct, want.living})
			v.Stop()
			harness.Equal(t, "the processes left", len(s.living()), 0)
		})
	}
}

func TestStopAndStart(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	c := startDoor(t, s.config("a"), as("developer")).connect(modern)
	c.lists(puppetTools)
	c.call("vocero_stop", `{"server":"a"}`)
	harness.Equal(t, "the processes", len(s.living()), 0)
	c.lists("")
	c.call("vocero_start", `{"server":"a"}`)
	harness.Equal(t, "the processes", len(s.living()), 1)
	c.lists(puppetTools)
	c.fails("vocero_start", `{"server":"z"}`, "isError: ", "no MCP server")
}

func TestReconnectsLeakNothing(t *testing.T) {
	t.Parallel()
	onLinux(t)
	s := newStage(t, "")
	d := startDoor(t, s.config("a"), as("admin"))
	c := d.connect(legacy)
	descriptors := func() int { return len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", d.PID())))) }
	c.call("echo", hello)
	before := descriptors()
	for range 50 {
		c.fails("die", "{}", "isError: ")
		c.call("echo", hello)
	}
	harness.Equal(t, "the starts and the living", [2]int{len(s.notes("started")), len(s.living())}, [2]int{51, 1})
	harness.Equal(t, "the calls", len(s.notes("calls")), 101)
	await.Until(t, "the descriptors to level", func() bool { return descriptors() <= before })
}
