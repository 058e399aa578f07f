package frontdoor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	revisionKey     = `"io.modelcontextprotocol/protocolVersion":"` + modern + `"`
	capabilitiesKey = `"io.modelcontextprotocol/clientCapabilities":{}`
	modernMeta      = `"_meta":{` + revisionKey + `,` + capabilitiesKey + `}`
)

func postModern(v *harness.Server, method, params string, headers ...string) *harness.Response {
	headers = append(headers, harness.Bearer(harness.AppKey), "Mcp-Protocol-Version: "+modern, "Mcp-Method: "+method)
	return v.Do("POST /mcp", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s}}`, method, params), headers...)
}

func TestModernRequestsAreHeldToTheirRevision(t *testing.T) {
	t.Parallel()
	v := harness.Serve(t)
	for _, c := range []struct{ method, params, want string }{
		{"tools/list", modernMeta, "200 0"},
		{"tools/list", "", "400 -32602"},
		{"tools/list", `"_meta":{` + revisionKey + `}`, "400 -32602"},
		{"tools/list", `"_meta":{` + capabilitiesKey + `}`, "400 -32602"},
		{"tools/list", strings.Replace(modernMeta, modern, "2099-01-01", 1), "400 -32020"},
		{"initialize", modernMeta, "404 -32601"},
		{"ping", modernMeta, "404 -32601"},
	} {
		r := postModern(v, c.method, c.params)
		harness.Equal(t, c.method+" with "+c.params, fmt.Sprint(r.Status, r.JSON().Get("error.code").Int()), c.want)
	}
}

func TestAnyMirroredHeaderMayBeInBase64(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "report", Schema: `{"type":"object","properties":{"city":{"type":"string","x-mcp-header":"City"}}}`})
	v := harness.Serve(t, tools.Config("a"))
	for city, status := range map[string]int{"Lima": 200, "=?base64?TGltYQ==?=": 200, "=?base64?TGltYQ?=": 400, "=?base64?Um9tYQ==?=": 400, "Lima?=": 400} {
		r := postModern(v, "tools/call", `"name":"report","arguments":{"city":"Lima"},`+modernMeta, "Mcp-Name: =?base64?cmVwb3J0?=", "Mcp-Param-City: "+city)
		harness.Equal(t, "the status for "+city, r.Status, status)
	}
}

func TestAnEndedSessionIsNotFound(t *testing.T) {
	t.Parallel()
	v := harness.Serve(t)
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	app := harness.Bearer(harness.AppKey)
	session := "Mcp-Session-Id: " + v.Do("POST /mcp", strings.Replace(ping, "ping", "initialize", 1), app).Header.Get("Mcp-Session-Id")
	v.Do("DELETE /mcp", "", harness.Bearer(harness.AdminKey), session).Is(204)
	v.Do("POST /mcp", ping, app, session).Is(200) // another principal cannot end it
	v.Do("DELETE /mcp", "", app, session).Is(204)
	v.Do("POST /mcp", ping, app, session).Fails(404, "not_found")
	v.Do("DELETE /mcp", "", app).Is(204)
	v.Do("POST /mcp", ping, app).Is(200)
}
