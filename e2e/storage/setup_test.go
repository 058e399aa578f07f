// Package storage tests what the built binary keeps: stores that earlier versions
// wrote, backups, the move to PostgreSQL, and one node on PostgreSQL.
package storage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	// The fixtures are sealed with this key.
	secretKey = "secret_key: the-secret-key-of-the-stored-fixtures"

	current = "GET /api/conversations/current"
	payment = `{"sum":5}`

	// Fields of a request for a response.
	unattended = `"tools":[{"type":"mcp","server_url":"vocero/desk","require_approval":"never"}]`
	attended   = `"tools":[{"type":"mcp","server_url":"vocero/desk"}]`
)

// A desk is a server and its upstreams. Its model repeats what it hears, unless scripted.
type desk struct {
	*harness.Server
	t      *testing.T
	model  *fake.Model
	speech *fake.Speech
	tools  *fake.Tools
	stuck  *fake.Gate // holds the tool book
	config []string
}

// newDesk starts the upstreams, but not yet the server.
func newDesk(t *testing.T, config ...string) *desk {
	t.Helper()
	d := &desk{t: t, model: fake.NewModel(t).Otherwise(fake.Echo), speech: fake.NewSpeech(t, fake.Dialect{}), stuck: fake.NewGate(t)}
	d.tools = fake.NewTools(t,
		fake.Tool{Name: "look", ReadOnly: true, Result: "+4%"}, fake.Tool{Name: "pay", Result: "paid"}, fake.Tool{Name: "book", Gate: d.stuck})
	d.config = append([]string{
		d.model.Config(), d.speech.Config(), fake.NewLogin(t).Config(),
		d.tools.Config("reports", "credential: caller", "tools: {approval_list: [pay]}"), // for those who log in
		d.tools.Config("desk"), // for API keys
	}, config...)
	return d
}

func (d *desk) with(config ...string) []string {
	return append(d.config[:len(d.config):len(d.config)], config...)
}

func (d *desk) serve(config ...string) *desk {
	d.t.Helper()
	d.Server = harness.Serve(d.t, d.with(config...)...)
	return d
}

// store runs `vocerod store` with more config, and returns all that it printed.
func (d *desk) store(wantCode int, config []string, args ...string) string {
	d.t.Helper()
	p, code := harness.Run(d.t, append([]string{"store", "--config", harness.ConfigFile(d.t, d.with(config...)...)}, args...)...)
	harness.Equal(d.t, "the exit code, after "+p.Log(), code, wantCode)
	return p.Stdout() + p.Log()
}

func dataIn(dir string) string { return fmt.Sprintf("data_dir: %q", dir) }

func (d *desk) respond(fields ...string) *harness.Response {
	d.t.Helper()
	return d.Do("POST /v1/responses", "{"+strings.Join(fields, ",")+"}", harness.Bearer(harness.AppKey))
}

func (d *desk) response(id string) *harness.Response {
	d.t.Helper()
	return d.Do("GET /v1/responses/"+id, "", harness.Bearer(harness.AppKey))
}

func idOf(r *harness.Response) string { return r.Is(200).JSON().Get("id").Str }

func after(id string) string { return fmt.Sprintf(`"previous_response_id":%q`, id) }

// approving returns the fields that approve what a response asked for.
func approving(response gjson.Result) string {
	return fmt.Sprintf(`%s,%s,"input":[{"type":"mcp_approval_response","approve":true,"approval_request_id":%q}]`,
		after(response.Get("id").Str), attended, response.Get(`output.#(type=="mcp_approval_request").id`).Str)
}

func (d *desk) modelSaw(lines ...string) {
	d.t.Helper()
	harness.Equal(d.t, "what the model saw", d.model.Last().Lines(), lines)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
