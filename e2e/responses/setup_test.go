// Package responses tests /v1/responses of the built binary, with OpenAI's own client.
package responses

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	oai "github.com/openai/openai-go/v4/responses"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	// Fields of a request.
	asking     = `"input":"Sales?"`
	unattended = `"tools":[{"type":"mcp","server_url":"vocero","require_approval":"never"}]`
	attended   = `"tools":[{"type":"mcp","server_url":"vocero"}]`

	weather = `{"type":"function","name":"weather","parameters":{"type":"object","properties":{"city":{"type":"string"}}}}`
)

var (
	getReport = fake.Tool{Name: "get_report", Description: "Gets a report.", ReadOnly: true, Result: "+4%"}
	pay       = fake.Tool{Name: "pay", Result: "paid", Schema: `{"type":"object","properties":{"sum":{"type":"integer"}}}`}
)

// A desk is a server with one model and the tool server reports.
type desk struct {
	*harness.Server
	t     *testing.T
	model *fake.Model
	tools *fake.Tools
	key   string
}

func newDesk(t *testing.T, config ...string) desk { return newDeskFor(t, "openai", config...) }

func newDeskFor(t *testing.T, provider string, config ...string) desk {
	t.Helper()
	t.Parallel()
	d := desk{t: t, model: fake.NewModel(t), tools: fake.NewTools(t, getReport, pay), key: harness.AppKey}
	d.Server = harness.Serve(t, append([]string{d.model.ConfigAs(provider), d.tools.Config("reports")}, config...)...)
	return d
}

func eachProvider(t *testing.T, test func(d desk)) {
	t.Parallel()
	for _, provider := range fake.Providers {
		t.Run(provider, func(t *testing.T) { test(newDeskFor(t, provider)) })
	}
}

// reconfigure restarts the server with more config.
func (d desk) reconfigure(config ...string) {
	d.Stop()
	d.Reconfigure(append([]string{d.model.Config(), d.tools.Config("reports")}, config...)...)
	d.Restart()
}

func (d desk) as(key string) desk {
	d.key = key
	return d
}

func (d desk) client() *openai.Client {
	return new(openai.NewClient(option.WithBaseURL(d.URL+"/v1"), option.WithAPIKey(d.key), option.WithUnsafeAllowHTTP()))
}

func body(fields ...string) string { return "{" + strings.Join(fields, ",") + "}" }

func withBody(fields ...string) option.RequestOption {
	return option.WithRequestBody("application/json", []byte(body(fields...)))
}

func after(r *oai.Response) string { return fmt.Sprintf(`"previous_response_id":%q`, r.ID) }

func input(items ...string) string { return `"input":[` + strings.Join(items, ",") + "]" }

// replay returns the first question and the output of responses, as a client
// that keeps the history itself sends them.
func replay(responses ...*oai.Response) string {
	items := []string{`{"role":"user","content":"Sales?"}`}
	for _, r := range responses {
		items = append(items, outputOf(r))
	}
	return strings.Join(items, ",")
}

func outputOf(r *oai.Response) string {
	list := gjson.Get(r.RawJSON(), "output").Raw
	return list[1 : len(list)-1]
}

func (d desk) create(fields ...string) *oai.Response {
	d.t.Helper()
	r, err := d.client().Responses.New(d.t.Context(), oai.ResponseNewParams{}, withBody(fields...))
	if err != nil {
		d.t.Fatal(err)
	}
	return r
}

func (d desk) refuses(status int, code, param string, fields ...string) {
	d.t.Helper()
	_, err := d.client().Responses.New(d.t.Context(), oai.ResponseNewParams{}, withBody(fields...))
	d.isError(err, status, code, param)
}

func (d desk) isError(err error, status int, code, param string) {
	d.t.Helper()
	e, ok := errors.AsType[*openai.Error](err)
	if !ok || e.StatusCode != status || e.Code != code || e.Param != param || e.Type == "" || !strings.Contains(e.Message, param) && status == 400 {
		d.t.Fatalf("got %v, want %d %s for %q", err, status, code, param)
	}
}

func (d desk) begin(fields ...string) *harness.Pending {
	return d.Go("POST /v1/responses", body(fields...), harness.Bearer(d.key))
}

// stream holds a stream to the rules of OpenAI's strictest client. It returns
// the last event's response, and the events' types with each run as one.
func (d desk) stream(fields ...string) (*oai.Response, []string) {
	t := d.t
	t.Helper()
	stream := d.client().Responses.NewStreaming(t.Context(), oai.ResponseNewParams{}, withBody(append(fields, `"stream":true`)...))
	var last oai.Response
	var kinds, ids []string
	done, text := map[int64]string{}, map[string]string{}
	for n := int64(0); stream.Next(); n++ {
		e := stream.Current()
		harness.Equal(t, "sequence_number", e.SequenceNumber, n)
		switch {
		case e.JSON.Response.Valid():
			harness.Equal(t, "the response keeps its id", n == 0 || e.Response.ID == last.ID, true)
			last = e.Response
		case e.Type == "response.output_item.added":
			harness.Equal(t, "output_index", e.OutputIndex, int64(len(ids)))
			ids = append(ids, e.Item.ID)
		case e.Type == "response.output_item.done":
			harness.Equal(t, "the item that is done", e.Item.ID+done[e.OutputIndex], ids[e.OutputIndex])
			done[e.OutputIndex] = e.Item.RawJSON()
		default:
			harness.Equal(t, "the item of "+e.Type, e.ItemID+done[e.OutputIndex], ids[e.OutputIndex])
			text[e.ItemID] += e.Delta
		}
		if kind := strings.TrimPrefix(e.Type, "response."); n == 0 || kind != kinds[len(kinds)-1] {
			kinds = append(kinds, kind)
		}
	}
	harness.Equal(t, "the stream's error", stream.Err(), nil)
	harness.Equal(t, "items", len(last.Output), len(ids))
	for i, item := range last.Output {
		harness.Equal(t, "an item in the end", item.RawJSON(), done[int64(i)])
		if fields := gjson.Parse(item.RawJSON()); item.Type != "mcp_approval_request" {
			harness.Equal(t, "its deltas", text[item.ID], fields.Get("content.0.text").Str+fields.Get("arguments").Str)
		}
	}
	return &last, kinds
}

// has checks a response's output, as lines like "mcp_call reports pay {} paid".
func (d desk) has(r *oai.Response, want ...string) {
	d.t.Helper()
	var lines []string
	for _, item := range gjson.Get(r.RawJSON(), "output").Array() {
		line := item.Get("type").Str
		for _, path := range []string{"server_label", "name", "arguments", "status", "output", "error.type", "tools.#.name", "content.0.text"} {
			if value := item.Get(path).String(); value != "" && value != "completed" {
				line += " " + value
			}
		}
		lines = append(lines, line)
	}
	harness.Equal(d.t, "output", lines, want)
}

const listed = `mcp_list_tools reports ["get_report","pay"]`

func (d desk) modelSaw(lines ...string) {
	d.t.Helper()
	harness.Equal(d.t, "what the model saw", d.model.Last().Lines(), lines)
}

func (d desk) told() string { return strings.Join(d.model.Last().Lines(), "\n") }

func (d desk) ran(lines ...string) {
	d.t.Helper()
	harness.Equal(d.t, "the calls that ran", d.tools.Ran(), lines)
}
