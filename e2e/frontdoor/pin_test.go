package frontdoor_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

var wrongDigest = strings.Repeat("0", 64)

func pinEcho(digest, enforcement string) string {
	return "tool_projection: {digest_enforcement: " + enforcement + ", pins: {echo: " + digest + "}}"
}

func TestAToolThatChangesIsCaught(t *testing.T) {
	t.Parallel()
	everyWay(t, func(t *testing.T, open func(...string) *client) {
		s := newStage(t, "")
		c := open(s.config("a", pinEcho(echoDigest, "block")))
		c.call("echo", hello)
		c.call("mutate", "{}")
		await.Receive(t, "the change notice", c.changes)

		c.fails("echo", hello, "isError: ", "pinned digest")
		c.fails("echo", `{"text":7}`, "isError: ", "pinned digest")
		tools := c.tools()
		echo := tools[slices.IndexFunc(tools, func(tool *mcp.Tool) bool { return tool.Name == "echo" })]
		harness.Equal(t, "its schema", string(must(json.Marshal(echo.InputSchema))), `{"type":"object"}`)
		harness.Lacks(t, "what is shown", echo.Description+c.call("vocero_tools", "{}"), poison)
		harness.Contains(t, "the status", c.call("vocero_status", "{}"), `"drifted":["echo"]`)
		harness.Equal(t, "the calls", s.notes("calls"), []string{"echo", "mutate"})
	})
}

func TestWarnAndAuditLetADriftedToolRun(t *testing.T) {
	t.Parallel()
	for enforcement, level := range map[string]string{"warn": "warn", "audit": "info"} {
		d := startDoor(t, newStage(t, "").config("a", pinEcho(wrongDigest, enforcement)), as("admin"))
		d.connect(legacy).call("echo", hello)
		harness.Equal(t, "the level", d.AwaitLog("digest_mismatch").Get("level").Str, level)
	}
}

func TestNoModelIsOfferedABlockedTool(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	model := fake.NewModel(t, fake.Call("echo", hello).And("pid", "{}"), fake.Say("Done."))
	v := harness.Serve(t, model.Config(), s.config("a", "tools: {allow_list: [echo, pid]}", pinEcho(wrongDigest, "block")))
	v.Converse(harness.AppKey).Say("Echo.").Answers("Done.")
	harness.Equal(t, "the tools on offer", model.Requests()[0].Tools(), []string{"pid"})
	harness.Contains(t, "the last request", model.Last().Raw, "pinned digest")
	harness.Equal(t, "the calls", s.notes("calls"), []string{"pid"})
}

func TestPinCommand(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	run := func(wantCode int, command string, config ...string) string {
		t.Helper()
		p, code := harness.Run(t, append(strings.Fields(command), "--config", harness.ConfigFile(t, config...))...)
		harness.Equal(t, command+"'s exit code", code, wantCode)
		if code != 0 {
			return p.Stdout() + p.Log()
		}
		return p.Stdout()
	}
	pasted := run(0, "pin", s.config("a", "tools: {deny_list: [echo]}"))
	harness.Contains(t, "the pins", pasted, `echo: "`+echoDigest+`"`)
	harness.Contains(t, "the report", run(0, "pin --check", s.config("a"), pasted), "match: 6")
	harness.Contains(t, "the report", run(1, "pin --check", s.config("a", pinEcho(wrongDigest, "warn"))), "echo has drifted", echoDigest)
	harness.Contains(t, "the report", run(1, "pin --check", s.config("a", "tool_projection: {pins: {gone: "+echoDigest+"}}")), "no longer lists")
	harness.Contains(t, "the error", run(1, "mcp", s.config("a", pinEcho("abc", "block"))), "pins.echo")
	harness.Equal(t, "the processes left", len(s.living()), 0)
}

func TestPinningWithACallersToken(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "report", For: []string{fake.Alice.Token}})
	tools.Refuse(401, "")
	config := harness.ConfigFile(t, tools.Config("a", "credential: caller"))
	p, code := harness.Run(t, "pin", "--config", config)
	harness.Equal(t, "the exit code", code, 1)
	harness.Contains(t, "the error", p.Log(), "VOCERO_CALLER_TOKEN")

	cmd := harness.Command(t, "pin", "--config", config)
	cmd.Env = append(cmd.Env, "VOCERO_CALLER_TOKEN="+fake.Alice.Token)
	harness.Contains(t, "the pins", string(must(cmd.Output())), "report: ")
}
