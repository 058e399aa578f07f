package responses

import (
	"net/http"
	"strings"
	"testing"

	"github.com/openai/openai-go/v4"
	oai "github.com/openai/openai-go/v4/responses"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	. "github.com/vocerod/vocerod/e2e/harness"
)

func TestAProgramForTheHostedToolRunsUnchanged(t *testing.T) {
	eachProvider(t, func(d desk) {
		d.model.Script(fake.Call("get_report", `{"id":1}`).And("pay", `{"sum":2}`), fake.Say("Up ", "4%."))
		r, err := d.client().Responses.New(d.t.Context(), oai.ResponseNewParams{
			Model:        "fake-model",
			Instructions: openai.String("Be brief."),
			Input:        oai.ResponseNewParamsInputUnion{OfString: openai.String("Sales?")},
			Tools: []oai.ToolUnionParam{{OfMcp: &oai.ToolMcpParam{
				ServerLabel: "books", ServerURL: openai.String(d.tools.URL),
				RequireApproval: oai.ToolMcpRequireApprovalUnionParam{OfMcpToolApprovalSetting: openai.String("never")},
			}}},
		})
		Equal(d.t, "error", err, nil)
		d.has(r, `mcp_list_tools books ["get_report","pay"]`, `mcp_call books get_report {"id":1} +4%`, `mcp_call books pay {"sum":2} paid`, "message Up 4%.")
		Equal(d.t, "result", []any{r.Status, r.OutputText(), r.Usage.InputTokens, r.Usage.TotalTokens}, []any{oai.ResponseStatusCompleted, "Up 4%.", int64(20), int64(30)})
		tool := r.Output[0].AsMcpListTools().Tools[0]
		Equal(d.t, "tool", []any{tool.Description, tool.InputSchema}, []any{"Gets a report.", map[string]any{"type": "object"}})
		Contains(d.t, "prompt", d.model.Last().System(), "Be brief.")
		d.modelSaw("user: Sales?", `call: get_report {"id":1}`, `call: pay {"sum":2}`, "tool: +4%", "tool: paid")
	})
}

func TestAStreamIsOneResponseOverAllRounds(t *testing.T) {
	eachProvider(t, func(d desk) {
		d.model.Script(fake.Say("One ", "moment.").And("get_report", "{}"), fake.Say("Up ", "\"4%\"\n"))
		r, events := d.stream(asking, unattended)
		d.has(r, listed, "message One moment.", "mcp_call reports get_report {} +4%", "message Up \"4%\"\n")
		const text = " output_item.added content_part.added output_text.delta output_text.done content_part.done output_item.done"
		Equal(d.t, "events", strings.Join(events, " "), "created in_progress"+
			" output_item.added mcp_list_tools.in_progress mcp_list_tools.completed output_item.done"+text+
			" output_item.added mcp_call.in_progress mcp_call_arguments.delta mcp_call_arguments.done mcp_call.completed output_item.done"+
			text+" completed")
	})
}

func TestTextIsStreamedAsItComesAndAHangUpCancels(t *testing.T) {
	eachProvider(t, func(d desk) {
		gate := fake.NewGate(d.t)
		d.model.Script(fake.Call("get_report", "{}"), fake.Say("Sales are").Held(gate))
		pending := d.begin(asking, unattended, `"stream":true`)
		pending.AwaitText("Sales are")
		pending.HangUp()
		gate.Cancelled()
		await.Until(d.t, "the conversation to end", func() bool { return d.Actors().Get("counts.conversation").Int() == 0 })
	})
}

func TestAFailureMidStreamIsAnEvent(t *testing.T) {
	eachProvider(t, func(d desk) {
		d.model.Script(fake.Reply{Text: []string{"Sales are"}, Cut: true})
		r, events := d.stream(asking)
		d.has(r, "message incomplete Sales are")
		Equal(d.t, "end", []string{events[len(events)-1], string(r.Status), string(r.Error.Code)}, []string{"failed", "failed", "server_error"})
		Contains(d.t, "the message", r.Error.Message, "model_error: ")
	})
}

func TestAClientDoesNotRetryAfterASideEffect(t *testing.T) {
	d := newDesk(t)
	d.model.Script(fake.Call("pay", "{}"), fake.Fail(400, "no"))
	d.refuses(502, "model_error", "", asking, unattended) // the client would try a 502 twice more
	d.ran("pay {}")
}

func TestAFailedListingCallsNoModel(t *testing.T) {
	d := newDesk(t)
	d.tools.Refuse(http.StatusUnauthorized)
	d.refuses(401, "unauthorized", "", asking, `"stream":true`, `"tools":[{"type":"mcp","server_url":"vocero/reports","authorization":"stale"}]`)
	Equal(t, "model requests", len(d.model.Requests()), 0)
}

func TestRefusedAndFailedCallsAreItems(t *testing.T) {
	d := newDesk(t)
	broken := fake.NewTools(t, fake.Tool{Name: "break", IsError: true})
	d.reconfigure(broken.Config("broken"))
	d.model.Script(fake.Call("pay", `{"sum":"x"}`).And("break", "{}").And("made_up", "{}"), fake.Say("Sorry."))
	r, _ := d.stream(asking, unattended)
	d.has(r, `mcp_list_tools broken ["break"]`, listed, `mcp_call reports pay {"sum":"x"} failed mcp_protocol_error`,
		"mcp_call broken break {} failed mcp_tool_execution_error", "message Sorry.")
	d.ran()
}

func TestMaxToolCalls(t *testing.T) {
	d := newDesk(t)
	d.model.Script(fake.Call("pay", `{"sum":1}`), fake.Call("pay", `{"sum":2}`), fake.Say("One paid."))
	first := d.create(asking, unattended, `"max_tool_calls":1`)
	Equal(t, "tools at last", d.model.Last().Tools(), nil)

	// The next response has an allowance of its own, which cannot exceed the operator's.
	many := fake.Call("pay", `{"sum":1}`)
	for _, id := range "12345678" {
		many = many.And("get_report", `{"id":`+string(id)+"}")
	}
	d.model.Script(many, fake.Say("Done."))
	d.create(asking, unattended, after(first), `"max_tool_calls":100`)
	Equal(t, "calls", len(d.tools.Ran()), 1+8)
}

func TestMaxOutputTokensCoversAllRounds(t *testing.T) {
	d := newDesk(t)
	d.model.Script(fake.Call("get_report", "{}"), fake.Reply{Text: []string{"Sales"}, Calls: []fake.ToolCall{{Name: "pay"}}, OutOfTokens: true})
	r, events := d.stream(asking, unattended, `"max_output_tokens":30`)
	d.has(r, listed, "mcp_call reports get_report {} +4%", "message incomplete Sales")
	Equal(t, "end", []string{events[len(events)-1], r.IncompleteDetails.Reason}, []string{"incomplete", "max_output_tokens"})
	Equal(t, "what was left", d.model.Last().Get("max_tokens").Int(), 25)

	d.model.Script(fake.Call("get_report", "{}"))
	Equal(t, "status", d.create(asking, unattended, `"max_output_tokens":16`).Status, "incomplete")
	d.ran("get_report {}", "get_report {}")
}

func TestToolChoiceHoldsForTheFirstRound(t *testing.T) {
	d := newDesk(t)
	for choice, want := range map[string]string{
		`"required"`: `"required"`,
		`{"type":"mcp","server_label":"reports"}`:              `"required"`,
		`{"type":"mcp","server_label":"reports","name":"pay"}`: `{"type":"function","function":{"name":"pay"}}`,
	} {
		d.model.Script(fake.Call("pay", "{}"), fake.Say("Paid."))
		d.create(asking, unattended, `"tool_choice":`+choice)
		requests := d.model.Requests()
		Equal(t, choice, []string{requests[len(requests)-2].Get("tool_choice").Raw, d.model.Last().Get("tool_choice").Raw}, []string{want, ""})
	}
	d.refuses(400, "invalid_value", "tool_choice", asking, unattended, `"tool_choice":{"type":"mcp","server_label":"reports","name":"nope"}`)

	d.model.Script(fake.Call("pay", "{}"))
	d.begin(asking, unattended, `"tool_choice":"none"`).Wait().Fails(502, "tool_loop")
	Equal(t, "calls", len(d.tools.Ran()), 3)
}

func TestClientFunctionsMixWithServerTools(t *testing.T) {
	const tools = `"tools":[` + weather + `,{"type":"mcp","server_url":"vocero","require_approval":"never"}]`
	eachProvider(t, func(d desk) {
		calls := fake.Call("get_report", "{}").And("weather", `{"city":"Lima"}`)
		calls.Signature = "sig-123"
		d.model.Script(calls)
		r, _ := d.stream(asking, tools)
		d.has(r, listed, "reasoning", "mcp_call reports get_report {} +4%", `function_call weather {"city":"Lima"}`)
		Lacks(d.t, "response", r.RawJSON(), "sig-123")
		d.refuses(400, "invalid_value", "input", after(r), tools, `"input":"Well?"`)

		output := `{"type":"function_call_output","call_id":"` + r.Output[3].CallID + `","output":"sunny"}`
		for _, fields := range [][]string{{after(r), input(output)}, {`"store":false`, input(replay(r), output)}} {
			d.model.Script(fake.Say("Up, and sunny."))
			d.has(d.create(append(fields, tools)...), listed, "message Up, and sunny.")
			d.modelSaw("user: Sales?", "call: get_report {}", `call: weather {"city":"Lima"}`, "tool: +4%", "tool: sunny")
			Contains(d.t, "request", d.model.Last().Wire.Raw, "sig-123")
		}
		d.ran("get_report {}")

		d.model.Script(fake.Say("Hm."))
		d.as(AdminKey).create(input(replay(r), output), tools)
		Lacks(d.t, "another principal's request", d.model.Last().Wire.Raw, "sig-123")
	})
}

func TestAFunctionKeepsItsNameOverAServersTool(t *testing.T) {
	d := newDesk(t)
	d.model.Otherwise(func(r fake.ModelRequest) fake.Reply { return fake.Call("pay", "{}").And(r.Tools()[2], `{"sum":1}`) })
	r := d.create(asking, `"tools":[{"type":"function","name":"pay"},{"type":"mcp","server_url":"vocero","require_approval":"never"}]`)
	d.has(r, listed, `mcp_call reports pay {"sum":1} paid`, "function_call pay {}")
}

func TestOptionsImagesAndStructuredOutput(t *testing.T) {
	d := newDesk(t, "prompt: Be kind.")
	d.model.Script(fake.Say(`{"n":1}`))
	r := d.create(`"instructions":"Count."`, `"temperature":0`, `"top_p":0.5`, `"reasoning":{"effort":"low"}`, `"metadata":{"k":"v"}`,
		`"text":{"format":{"type":"json_schema","name":"count","strict":true,"schema":{"type":"object"}}}`,
		input(`{"role":"developer","content":"In JSON."}`,
			`{"role":"user","content":[{"type":"input_text","text":"How many?"},{"type":"input_image","image_url":"data:image/png;base64,AA==","detail":"low"}]}`))
	sent := d.model.Last()
	Equal(t, "sent", sent.Get(`[temperature,top_p,reasoning_effort,response_format.json_schema.strict,messages.1.content.1.image_url]`).Raw,
		`[0,0.5,"low",true,{"url":"data:image/png;base64,AA==","detail":"low"}]`)
	Equal(t, "prompt", sent.System(), "Be kind.\n\nThe caller's name is \"App\".\n\nCount.\n\nIn JSON.")
	Equal(t, "repeated", gjson.Get(r.RawJSON(), "[instructions,metadata.k,text.format.name,top_p]").Raw, `["Count.","v","count",0.5]`)
}

func TestMarkersServeResponsesToo(t *testing.T) {
	d := newDesk(t, "models: {default: {tool_calling: marker}}")
	d.model.Script(fake.Say(fake.Marker("get_report", "{}")), fake.Say("Up."))
	r, _ := d.stream(asking, unattended)
	d.has(r, listed, "mcp_call reports get_report {} +4%", "message Up.")
}

func TestModelsGoByKeyOrByName(t *testing.T) {
	d := newDesk(t)
	other := fake.NewModel(t).Otherwise(fake.Echo)
	d.reconfigure(strings.NewReplacer("default", "big", "model: fake-model", "model: claude").Replace(other.ConfigAs("anthropic")))
	page, err := d.client().Models.List(t.Context())
	Equal(t, "error", err, nil)
	Equal(t, "models", gjson.Get(page.RawJSON(), "data.#.id").Raw, `["big","claude","default","fake-model"]`)
	for _, name := range []string{"big", "claude"} {
		Equal(t, "model", d.create(asking, `"model":"`+name+`"`).Model, name)
	}
	Equal(t, "requests", len(other.Requests()), 2)
	d.refuses(404, "model_not_found", "model", asking, `"model":"huge"`)
	d.refuses(400, "unsupported_parameter", "temperature", asking, `"model":"big"`, `"temperature":1.5`)
}

func TestEveryProviderServesConversations(t *testing.T) {
	eachProvider(t, func(d desk) {
		call := fake.Call("pay", "{}")
		call.Signature = "sig-123"
		d.model.Script(call, fake.Say("Paid."), fake.Say("Yes."))
		c := d.Converse(AppKey)
		c.Say("Pay.").Answers("Paid.")
		d.Restart()
		c.Say("Sure?").Answers("Yes.")
		d.modelSaw("user: Pay.", "call: pay {}", "tool: paid", "assistant: Paid.", "user: Sure?")
		Contains(d.t, "request", d.model.Last().Wire.Raw, "sig-123")
	})
}
