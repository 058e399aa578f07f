package frontdoor_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	legacy = "2025-06-18"
	modern = "2026-07-28"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func as(role string) string {
	return "auth: {stdio: {principal: {id: local, tenant_id: acme, roles: [" + role + "]}}}"
}

// A stage is the test's side of a [puppet].
type stage struct {
	t           *testing.T
	dir, quirks string
}

func newStage(t *testing.T, quirks string) stage {
	dir := t.TempDir()
	// A puppet outlives a killed vocerod by a moment, and a late note would fail the removal.
	t.Cleanup(func() { _ = os.Rename(dir, dir+"-over") })
	return stage{t, dir, quirks}
}

func (s stage) config(name string, settings ...string) string {
	return fmt.Sprintf("mcp_servers: {%s: {command: [%q], env: {PUPPET: %q, PUPPET_DIR: %q, LABEL: %[1]s, GORACE: atexit_sleep_ms=0}, %[5]s}}",
		name, must(os.Executable()), s.quirks, s.dir, strings.Join(settings, ", "))
}

func (s stage) tell(name string) { _ = must(os.Create(filepath.Join(s.dir, name))).Close() }

func (s stage) notes(name string) []string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name))
	return strings.Fields(string(text))
}

func (s stage) awaitNotes(name string, n int) {
	s.t.Helper()
	await.Until(s.t, fmt.Sprint(n, " notes in ", name), func() bool { return len(s.notes(name)) >= n })
}

// living returns the puppets and their descendants that have not been reaped.
func (s stage) living() []string {
	return slices.DeleteFunc(append(s.notes("started"), s.notes("descendants")...), func(pid string) bool {
		return syscall.Kill(must(strconv.Atoi(pid)), 0) != nil
	})
}

func (s stage) awaitLiving(n int) {
	s.t.Helper()
	await.Until(s.t, fmt.Sprint(n, " living processes"), func() bool { return len(s.living()) == n })
}

// A door is `vocerod mcp`.
type door struct {
	*harness.Process
	t      *testing.T
	config string
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Reader
}

func startDoor(t *testing.T, config ...string) *door {
	t.Helper()
	d := &door{t: t, config: harness.ConfigFile(t, config...)}
	cmd := harness.Command(t, "mcp", "--config", d.config)
	cmd.Env = append(cmd.Env, "OPERATORS_SECRET=hunter2", "XDG_PUPPET=kept")
	stdout, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer theirs.Close()
	t.Cleanup(func() { stdout.Close() })
	d.stdin, d.stdout, d.lines, cmd.Stdout = must(cmd.StdinPipe()), stdout, bufio.NewReader(stdout), theirs
	d.Process = harness.Start(t, cmd)
	return d
}

func (d *door) connect(revision string) *client {
	d.t.Helper()
	return connect(d.t, &mcp.IOTransport{Reader: io.NopCloser(d.stdout), Writer: d.stdin}, revision)
}

// exchange sends a line and returns the next one.
func (d *door) exchange(line string) gjson.Result {
	must(io.WriteString(d.stdin, line+"\n"))
	return gjson.Parse(must(d.lines.ReadString('\n')))
}

func (d *door) reconfigure(config ...string) {
	d.t.Helper()
	if err := os.Rename(harness.ConfigFile(d.t, config...), d.config); err != nil {
		d.t.Fatal(err)
	}
}

func (d *door) awaitLogs(message string, n int) {
	d.t.Helper()
	await.Until(d.t, message, func() bool { return len(d.Logged("message", message)) >= n })
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func dial(t *testing.T, v *harness.Server, key, revision string) *client {
	t.Helper()
	c := connect(t, &mcp.StreamableClientTransport{Endpoint: v.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(key)}}, revision)
	t.Cleanup(func() { c.Close() })
	return c
}

// everyWay runs a test over both transports, in both eras. open connects as a developer.
func everyWay(t *testing.T, test func(t *testing.T, open func(config ...string) *client)) {
	for _, revision := range []string{legacy, modern} {
		t.Run("stdio "+revision, func(t *testing.T) {
			t.Parallel()
			test(t, func(config ...string) *client {
				return startDoor(t, append(config, as("developer"))...).connect(revision)
			})
		})
		t.Run("http "+revision, func(t *testing.T) {
			t.Parallel()
			test(t, func(config ...string) *client {
				return dial(t, harness.Serve(t, config...), harness.DeveloperKey, revision)
			})
		})
	}
}

type client struct {
	*mcp.ClientSession
	t        *testing.T
	ctx      context.Context
	changes  chan struct{}
	updates  chan string
	progress chan *mcp.ProgressNotificationParams
}

func connect(t *testing.T, transport mcp.Transport, revision string) *client {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*await.Patience)
	t.Cleanup(cancel)
	c := &client{t: t, ctx: ctx, updates: make(chan string, 1000), changes: make(chan struct{}, 1000), progress: make(chan *mcp.ProgressNotificationParams, 10)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { c.changes <- struct{}{} },
		ResourceUpdatedHandler:      func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { c.updates <- r.Params.URI },
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { c.progress <- r.Params },
	}).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	c.check(err)
	harness.Equal(t, "the revision", session.InitializeResult().ProtocolVersion, revision)
	c.ClientSession = session
	return c
}

func (c *client) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) tools() []*mcp.Tool {
	c.t.Helper()
	list, err := c.ListTools(c.ctx, nil)
	c.check(err)
	return list.Tools
}

// names returns the listed names, the door's own apart and without their prefix.
func (c *client) names() (flat, management string) {
	c.t.Helper()
	for _, tool := range c.tools() {
		if name, own := strings.CutPrefix(tool.Name, "vocero_"); own {
			management += " " + name
		} else {
			flat += " " + name
		}
	}
	return strings.TrimSpace(flat), strings.TrimSpace(management)
}

func (c *client) lists(want string) {
	c.t.Helper()
	flat, _ := c.names()
	harness.Equal(c.t, "the tools", flat, want)
}

// try returns a call's text, after "isError: " or "error: " if it failed.
func (c *client) try(name, arguments string) string {
	result, err := c.CallTool(c.ctx, &mcp.CallToolParams{Name: name, Arguments: gjson.Parse(arguments).Value()})
	if err != nil {
		return "error: " + err.Error()
	}
	text := "(not text)"
	if content, ok := result.Content[0].(*mcp.TextContent); ok {
		text = content.Text
	}
	if result.IsError {
		return "isError: " + text
	}
	return text
}

func (c *client) call(name, arguments string) string {
	c.t.Helper()
	text := c.try(name, arguments)
	if strings.HasPrefix(text, "error: ") || strings.HasPrefix(text, "isError: ") {
		c.t.Fatalf("%s: %s", name, text)
	}
	return text
}

func (c *client) fails(name, arguments string, words ...string) {
	c.t.Helper()
	harness.Contains(c.t, name+"'s answer", c.try(name, arguments), words...)
}

// awaitState waits for the first server to be in a state, and returns its status.
func (c *client) awaitState(state string) (status gjson.Result) {
	c.t.Helper()
	await.Until(c.t, "the state "+state, func() bool {
		status = gjson.Get(c.call("vocero_status", "{}"), "servers.0")
		return status.Get("state").Str == state
	})
	return status
}
