package responses

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	. "github.com/vocerod/vocerod/e2e/harness"
)

// refs returns tools of type mcp, each given as its URL and then its other fields.
func refs(references ...string) string {
	for i, reference := range references {
		address, rest, more := strings.Cut(reference, " ")
		if more {
			rest = "," + rest
		}
		references[i] = `{"type":"mcp","server_url":"` + address + `"` + rest + "}"
	}
	return `"tools":[` + strings.Join(references, ",") + "]"
}

func TestReferencesPickServersAndTools(t *testing.T) {
	d := newDesk(t)
	d.reconfigure(fake.NewTools(t, fake.Tool{Name: "add"}, fake.Tool{Name: "pay"}).Config("math"))
	d.model.Otherwise(fake.Echo)
	const all = "add get_report math-pay reports-pay"
	for _, tc := range [][2]string{
		{`"tools":[]`, ""},
		{refs("vocero"), all},
		{refs("litellm_proxy"), all},
		{refs(`litellm_proxy/mcp "allowed_tools":[]`, "vocero/math"), all},
		{refs("vocero/math"), "add pay"},
		{refs("litellm_proxy/mcp/reports", d.tools.URL), "get_report pay"},
		{refs(`vocero "allowed_tools":["pay"]`), "math-pay reports-pay"},
		{refs(`vocero "allowed_tools":["math-pay"]`, `vocero/reports "allowed_tools":["reports-get_report","add"]`), "get_report math-pay"},
		{refs(`vocero/math "allowed_tools":["add"]`, "vocero/math"), "add pay"},
		{refs(`vocero "allowed_tools":{"read_only":true}`), "get_report"},
	} {
		d.create(asking, tc[0])
		Equal(t, tc[0], strings.Join(d.model.Last().Tools(), " "), tc[1])
	}
	d.has(d.create(asking, refs(`vocero "server_label":"all"`)), `mcp_list_tools all ["add","math-pay","get_report","reports-pay"]`, "message Sales?")

	d.as(UserKey).has(d.as(UserKey).create(asking, refs("vocero")), "message Sales?")
	d.as(UserKey).refuses(403, "forbidden", "tools[0].server_url", asking, refs("vocero/math"))
}

func TestAToolThatIsLeftOutCannotRun(t *testing.T) {
	d := newDesk(t)
	d.model.Script(fake.Call("pay", "{}"), fake.Say("No."))
	d.create(refs(`vocero "allowed_tools":["get_report"],"require_approval":"never"`), input(
		`{"type":"mcp_list_tools","server_label":"reports","tools":[{"name":"pay","input_schema":{}}]}`,
		`{"role":"user","content":"Pay."}`, `{"type":"mcp_call","server_label":"reports","name":"pay","arguments":"{}"}`))
	Contains(t, "what the model was told", d.told(), `unknown tool "pay"`)
	d.ran()
}

func TestOtherURLsAreNeverDialled(t *testing.T) {
	d := newDesk(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was dialled") }))
	defer other.Close()
	for _, address := range []string{other.URL + "/mcp/reports", d.tools.URL + "/x", "vocero/nope", "litellm_proxy/reports"} {
		d.refuses(400, "invalid_value", "tools[0].server_url", asking, refs(address))
	}
}

func TestCredentialsGoToTheirServerOnly(t *testing.T) {
	d := newDesk(t)
	eu := fake.NewTools(t, fake.Tool{Name: "add"})
	d.reconfigure(eu.Config("reports-eu", "forward_headers: [Authorization, X-Region, X-Team]", "headers: {X-Team: voice}"))
	d.model.Script(fake.Call("add", "{}").And("pay", "{}"), fake.Say("Done."))
	r := d.Do("POST /v1/responses", body(asking, refs(`vocero/reports "require_approval":"never"`,
		`vocero/reports-eu "require_approval":"never","authorization":"secret-eu","headers":{"x-team":"secret-team"}`)),
		Bearer(AppKey), "x-mcp-reports-authorization: Bearer secret-main", "x-mcp-reports-x-region: secret-no", "x-mcp-reports-eu-x-region: west",
		"x-mcp-report-authorization: secret-misspelt").Is(200)

	sent := func(tools *fake.Tools) []string {
		h := tools.Calls()[0].Header
		return []string{h.Get("Authorization"), h.Get("X-Region"), h.Get("X-Team")}
	}
	Equal(t, "reports", sent(d.tools), []string{"Bearer secret-main", "", ""})
	Equal(t, "reports-eu", sent(eu), []string{"Bearer secret-eu", "west", "voice"})
	Equal(t, "withheld", r.Header.Get("X-Vocero-Withheld-Headers"), "report-authorization, reports-X-Region, reports-eu-X-Team")
	stored := d.Do("GET /v1/responses/"+r.JSON().Get("id").Str, "", Bearer(AppKey)).Is(200)
	Lacks(t, "what was shown or kept", r.Body+stored.Body+d.model.Last().Raw+d.Log(), "secret-")

	d.Do("POST /v1/responses", body(asking, refs("litellm_proxy")), Bearer(AppKey), "x-mcp-servers: reports").Fails(400, "unsupported_parameter", "x-mcp-servers")
	d.refuses(400, "invalid_value", "tools[0].authorization", asking, refs(`vocero "authorization":"x"`))
	d.refuses(400, "invalid_value", "tools[0].headers", asking, refs(`litellm_proxy "headers":{"a":"b"}`))
	d.refuses(400, "invalid_value", "tools[0].headers", asking, refs(`vocero/reports "headers":{"a":"b\r\nc: d"}`))
}

func TestAServerThatFailedOneCallerIsProbed(t *testing.T) {
	d := newDesk(t)
	is := func(state string) func() bool {
		return func() bool {
			return d.Do("GET /api/operator/servers", "", Bearer(AdminKey)).JSON().Get("servers.0.state").Str == state
		}
	}
	await.Until(t, "the spare session", is("ready"))
	d.tools.Refuse(http.StatusInternalServerError, "unlucky")
	d.Do("POST /v1/responses", body(asking, refs(`vocero/reports "authorization":"unlucky"`)), Bearer(AppKey)).Is(http.StatusBadGateway)
	d.AwaitLog("mcp_server_failed")
	await.Until(t, "the server to recover", is("ready"))
}

func TestLiteLLMsClientsGetTheirTwoItems(t *testing.T) {
	d := newDesk(t)
	tools := refs(`litellm_proxy "require_approval":"never"`)
	d.model.Script(fake.Call("get_report", "{}"), fake.Say("Up."))
	r := d.create(asking, tools)
	output := gjson.Get(r.RawJSON(), "output")
	Equal(t, "types", output.Get("#.type").Raw, `["mcp_list_tools","mcp_call","message","mcp_tools_fetched","tool_execution_results"]`)
	Equal(t, "marks", output.Get("[3.role,3.status,4.role,4.status]").Raw, `["system","completed","system","completed"]`)
	Equal(t, "contents", output.Get("[3.content.0.text.@fromstr.0.name,4.content.0.text.@fromstr.0.result]").Raw, `["get_report","+4%"]`)

	d.model.Script(fake.Say("Yes."))
	streamed, _ := d.stream(input(replay(r), `{"role":"user","content":"Sure?"}`), tools)
	d.has(streamed, listed, "message Yes.")
	d.modelSaw("user: Sales?", "call: get_report {}", "tool: +4%", "assistant: Up.", "user: Sure?")
}

func TestBadRequestsNameTheField(t *testing.T) {
	d := newDesk(t)
	for _, tc := range [][3]string{
		{"unknown_parameter", "messages", `"messages":[]`},
		{"unknown_parameter", "tools[0].connector_id", `"tools":[{"type":"mcp","connector_id":"x"}]`},
		{"invalid_type", "temperature", `"temperature":"hot"`},
		{"invalid_type", "max_output_tokens", `"max_output_tokens":1.5`},
		{"invalid_type", "tools[0].allowed_tools[0]", refs(`vocero "allowed_tools":[1]`)},
		{"invalid_type", "tools[0].require_approval", refs(`vocero "require_approval":false`)},
		{"invalid_value", "top_p", `"top_p":2`},
		{"invalid_value", "tool_choice", `"tool_choice":"required"`},
		{"invalid_value", "tools[1].name", `"tools":[` + weather + "," + weather + "]"},
		{"invalid_value", "text.format.schema", `"text":{"format":{"type":"json_schema"}}`},
		{"unsupported_parameter", "background", `"background":true`},
		{"unsupported_parameter", "conversation", `"conversation":"c"`},
		{"unsupported_parameter", "include", `"include":["message.output_text.logprobs"]`},
		{"unsupported_parameter", "tools[0].type", `"tools":[{"type":"web_search"}]`},
	} {
		d.refuses(400, tc[0], tc[1], asking, tc[2])
	}
	for _, tc := range [][3]string{
		{"missing_required_parameter", "input", `"model":"default"`},
		{"invalid_type", "input", `"input":7`},
		{"invalid_value", "input[0].role", input(`{"role":"tool","content":"x"}`)},
		{"invalid_value", "input[0].call_id", input(`{"type":"function_call_output","call_id":"x","output":""}`)},
		{"invalid_value", "input[0].content[0].image_url", input(`{"role":"user","content":[{"type":"input_image","file_id":"f"}]}`)},
		{"unsupported_parameter", "input[0].content[0].type", input(`{"role":"user","content":[{"type":"input_file"}]}`)},
		{"unsupported_parameter", "input[0].type", input(`{"type":"item_reference","id":"x"}`)},
	} {
		d.refuses(400, tc[0], tc[1], tc[2])
	}
	d.refuses(400, "bad_request", "", `"input":`)
	d.refuses(400, "bad_request", "", `"input":`+strings.Repeat("[", 20_000))
	d.as("wrong").refuses(401, "unauthorized", "", asking)
	d.as(ViewerKey).refuses(403, "forbidden", "", asking)
	Equal(t, "model requests", len(d.model.Requests()), 0)
}
