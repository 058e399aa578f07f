package frontdoor_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	puppetTools = "die echo env mutate pid wait"
	onlyEcho    = "tools: {allow_list: [echo]}"
	hello       = `{"text":"hello"}`
)

func TestCallsPassTheGate(t *testing.T) {
	t.Parallel()
	everyWay(t, func(t *testing.T, open func(...string) *client) {
		s := newStage(t, "")
		c := open(s.config("a", "tools: {deny_list: [d*, mutate], approval_list: [env]}"))
		c.lists("echo env pid wait")
		for range 10 { // there is no turn, so no budget and no rule against repeats
			harness.Equal(t, "the echo", c.call("echo", hello), "hello")
		}
		c.fails("echo", `{"text":7}`, "isError: ", "schema")
		c.fails("die", "{}", "error: ", "unknown tool")
		c.fails("env", "{}", "isError: ", "approval")
		c.fails("vocero_call", `{"server":"a","tool":"env"}`, "isError: ", "approval")
		c.fails("vocero_call", `{"server":"a","tool":"die"}`, "unknown tool")
		harness.Equal(t, "the calls that ran", len(s.notes("calls")), 10)
	})
}

func TestProgressAndCancellation(t *testing.T) {
	t.Parallel()
	everyWay(t, func(t *testing.T, open func(...string) *client) {
		s := newStage(t, "")
		c := open(s.config("a"))
		ctx, cancel := context.WithCancel(c.ctx)
		defer cancel()
		go c.CallTool(ctx, &mcp.CallToolParams{Name: "wait", Meta: mcp.Meta{"progressToken": "mine"}}) //nolint:errcheck // it is cancelled
		notice := await.Receive(t, "progress", c.progress)
		harness.Equal(t, "the notice", fmt.Sprint(notice.ProgressToken, " ", notice.Message), "mine halfway")
		cancel()
		s.awaitNotes("cancelled", 1)
		c.call("echo", hello)
	})
}

func TestPromptsAndResources(t *testing.T) {
	t.Parallel()
	everyWay(t, func(t *testing.T, open func(...string) *client) {
		c := open(newStage(t, "").config("a"), newStage(t, "legacy").config("b"), newStage(t, "").config("c", "access: {roles: [admin]}"))
		var listed []string
		for _, prompt := range must(c.ListPrompts(c.ctx, nil)).Prompts {
			listed = append(listed, prompt.Name)
		}
		for _, resource := range must(c.ListResources(c.ctx, nil)).Resources {
			listed = append(listed, resource.URI)
		}
		for _, template := range must(c.ListResourceTemplates(c.ctx, nil)).ResourceTemplates {
			listed = append(listed, template.URITemplate)
		}
		harness.Equal(t, "the lists", listed, strings.Fields("a-greet b-greet doc://xa/readme doc://xb/readme doc://xa/page/{n} doc://xb/page/{n}"))

		prompt, err := c.GetPrompt(c.ctx, &mcp.GetPromptParams{Name: "b-greet", Arguments: map[string]string{"who": "you"}})
		c.check(err)
		harness.Equal(t, "the prompt", prompt.Description, "b greets you")
		for uri, owner := range map[string]string{"doc://xa/readme": "a", "doc://xb/page/7": "b"} {
			read, err := c.ReadResource(c.ctx, &mcp.ReadResourceParams{URI: uri})
			c.check(err)
			harness.Equal(t, "the resource", read.Contents[0].Text, owner+" has "+uri)
		}
		_, err = c.ReadResource(c.ctx, &mcp.ReadResourceParams{URI: "doc://xc/readme"})
		harness.Contains(t, "the refusal", fmt.Sprint(err), "unknown resource")
		_, err = c.GetPrompt(c.ctx, &mcp.GetPromptParams{Name: "c-greet"})
		harness.Contains(t, "the refusal", fmt.Sprint(err), "unknown prompt")
	})
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	everyWay(t, func(t *testing.T, open func(...string) *client) {
		c := open(newStage(t, "completes").config("a"), newStage(t, "").config("b"), newStage(t, "completes").config("c", "access: {roles: [admin]}"))
		for ref, want := range map[mcp.CompleteReference]string{
			{Type: "ref/prompt", Name: "a-greet"}:            "[greet y x]",
			{Type: "ref/resource", URI: "doc://xa/page/{n}"}: "[doc://xa/page/{n} y x]",
			{Type: "ref/prompt", Name: "b-greet"}:            "[]",
			{Type: "ref/resource", URI: "doc://xc/page/{n}"}: "unknown resource template",
		} {
			result, err := c.Complete(c.ctx, &mcp.CompleteParams{
				Ref: &ref, Argument: mcp.CompleteParamsArgument{Name: "n", Value: "y"},
				Context: &mcp.CompleteContext{Arguments: map[string]string{"known": "x"}},
			})
			harness.Contains(t, "the completion", fmt.Sprint(result, err), want)
		}
	})
}

func TestWithoutAnIdentity(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	d := startDoor(t, s.config("a"))
	c := d.connect(legacy)
	harness.Equal(t, "the level", d.AwaitLog("no_identity").Get("level").Str, "warn")
	c.fails("echo", hello, "no_identity")
	c.fails("vocero_status", "{}", "no_identity")
	harness.Equal(t, "the prompts", len(must(c.ListPrompts(c.ctx, nil)).Prompts), 0)

	d.reconfigure(s.config("b"))
	await.Until(t, "the reload", func() bool {
		harness.Equal(t, "the tools", len(c.tools()), 0)
		return len(d.Logged("message", "reloaded")) > 0
	})
	harness.Equal(t, "the calls", len(s.notes("calls")), 0)
}

func TestRoles(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "report"})
	public := fake.NewTools(t, fake.Tool{Name: "weather"})
	foreign := fake.NewTools(t, fake.Tool{Name: "payroll"})
	v := harness.Serve(t, tools.Config("a"), public.Config("b", "access: {roles: [user], tenants: [acme]}"), foreign.Config("c", "access: {tenants: [other]}"))
	for key, want := range map[string][2]string{
		harness.UserKey:      {"weather", ""},
		harness.AppKey:       {"report", ""},
		harness.ViewerKey:    {"", "status tools"},
		harness.DeveloperKey: {"report", "status tools start stop call"},
		harness.AdminKey:     {"report", "status tools start stop call reload"},
	} {
		c := dial(t, v, key, modern)
		flat, management := c.names()
		harness.Equal(t, key+"'s tools", [2]string{flat, management}, want)
		for name := range strings.FieldsSeq("report weather payroll vocero_status vocero_stop vocero_call vocero_reload") {
			if !strings.Contains(flat+management, strings.TrimPrefix(name, "vocero_")) {
				c.fails(name, `{"server":"a"}`, "unknown tool")
			}
		}
	}
	harness.Equal(t, "the calls", len(tools.Calls())+len(public.Calls())+len(foreign.Calls()), 0)
	for _, route := range []string{"POST /mcp", "GET /mcp", "DELETE /mcp"} {
		v.Do(route, "").Fails(401, "unauthorized")
	}

	viewer := startDoor(t, tools.Config("a"), as("viewer")).connect(legacy)
	harness.Equal(t, "a viewer's call on stdio", viewer.call("report", "{}"), "report done")
}

func TestEgress(t *testing.T) {
	t.Parallel()
	c := startDoor(t, newStage(t, "").config("a", onlyEcho), as("developer"), "tool_access: {mode: egress}").connect(modern)
	c.lists("")
	c.fails("echo", hello, "unknown tool")
	harness.Contains(t, "the tools", c.call("vocero_tools", "{}"), echoDigest, "Echo the text back.")
	harness.Equal(t, "the echo", c.call("vocero_call", `{"server":"a","tool":"echo","arguments":`+hello+`}`), "hello")
}

func TestClashesAreRenamed(t *testing.T) {
	t.Parallel()
	a, b := newStage(t, ""), newStage(t, "legacy")
	c := startDoor(t, a.config("a", "tools: {allow_list: [echo, pid]}"), b.config("b", onlyEcho), as("admin")).connect(modern)
	c.lists("a-echo pid b-echo")
	c.call("b-echo", hello)
	c.fails("echo", hello, "unknown tool")
	harness.Equal(t, "the calls", fmt.Sprint(a.notes("calls"), b.notes("calls")), "[] [echo]")
}

func TestResultsPassWholeAndBadToolsAreLeftOut(t *testing.T) {
	t.Parallel()
	d := startDoor(t, newStage(t, "raw").config("a"), as("service-account"))
	harness.Equal(t, "the list", d.exchange(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Get("result.tools").Raw,
		`[{"name":"whole","inputSchema":{"type":"object"}},{"name":"a-vocero_status","inputSchema":{"type":"object"}}]`)
	harness.Contains(t, "the reason", d.AwaitLog("tool_skipped").Get("reason").Str, "odd", "inputSchema")
	for _, name := range []string{"whole", "a-vocero_status"} {
		answer := d.exchange(`{"jsonrpc":"2.0","id":98765432109876543210,"method":"tools/call","params":{"name":"` + name + `"}}`)
		harness.Equal(t, "the answer", answer.Get("id").Raw+answer.Get("result").Raw, "98765432109876543210"+wholeResult)
	}
}

func TestMalformedMessages(t *testing.T) {
	t.Parallel()
	d, v := startDoor(t, as("admin")), harness.Serve(t)
	const ping = `{"jsonrpc":"2.0","id":"p","method":"ping"}`
	for message, code := range map[string]int64{
		`{"jsonrpc":`:                               -32700,
		strings.Repeat("[", 1<<20):                  -32600,
		`[]`:                                        -32600,
		`{"id":1,"method":"ping"}`:                  -32600,
		`{"jsonrpc":"2.0","id":1}`:                  -32600,
		`{"jsonrpc":"2.0","method":[]}`:             -32600,
		strings.Replace(ping, `"p"`, "{}", 1):       -32600,
		`{"jsonrpc":"2.0","id":1,"method":"dance"}`: -32601,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":[1]}`:                                                                -32602,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call"}`:                                                                             -32602,
		`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01"}}}`: -32022,
	} {
		what := fmt.Sprintf("the code for %.60s", message)
		harness.Equal(t, what, d.exchange(message).Get("error.code").Int(), code)
		harness.Equal(t, what, v.Do("POST /mcp", message, harness.Bearer(harness.AppKey)).JSON().Get("error.code").Int(), code)
	}
	huge := `"` + strings.Repeat("x", 5<<20) + `"`
	harness.Contains(t, "the error", d.exchange(huge).Get("error.message").Str, "larger than")
	v.Do("POST /mcp", huge, harness.Bearer(harness.AppKey), "Expect: 100-continue").Fails(413, "too_large")

	harness.Equal(t, "a batch's answer", d.exchange("["+ping+",7]\r").Get("#.id").Raw, `["p",null]`)
	harness.Equal(t, "the answer", d.exchange("\n"+ping).Get("result").Raw, "{}")
}

func TestModernHeadersMustMatchTheBody(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "report", Schema: `{"type":"object","properties":{"city":{"type":"string","x-mcp-header":"City"}}}`})
	v := harness.Serve(t, tools.Config("a"))
	post := func(change string) *harness.Response {
		return v.Do("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"report","arguments":{"city":"Ñuñoa"},`+
			modernMeta+`}}`, harness.Bearer(harness.AppKey),
			"Mcp-Protocol-Version: "+modern, "Mcp-Method: tools/call", "Mcp-Name: report", "Mcp-Param-City: =?base64?w5F1w7FvYQ==?=", change)
	}
	for _, wrong := range []string{"Mcp-Protocol-Version: " + legacy, "Mcp-Method:", "Mcp-Name: other", "Mcp-Param-City: Lima"} {
		harness.Equal(t, "the code for "+wrong, post(wrong).Is(400).JSON().Get("error.code").Int(), -32020)
	}
	harness.Contains(t, "the answer", post("Mcp-Name: report").Is(200).Body, "report done")
	harness.Equal(t, "the calls", len(tools.Calls()), 1)
}
