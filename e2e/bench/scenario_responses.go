package main

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"github.com/vocerod/vocerod/e2e/harness"
)

// A blind proxy can serve the Responses API, but not its tools.
const (
	plainResponses surface = "responses"
	toolResponses  surface = "responses with tools"
)

// The upstream speaks the Responses API too, which is the cheaper case for peers.
const responsesConfig = `
models: {default: {provider: openai-responses}}
mcp_servers: {reports: {credential: none}}
`

// Each has 32 callers, and every response is stored. The tool loop is two model
// requests, one tool call with a 1 KB result, and an answer in 40 chunks.
func init() {
	add := func(name string, s surface, ask func(topic string) (fields, want string)) {
		scenarios = append(scenarios, scenario{name: name, surface: s, config: responsesConfig, run: func(ctx context.Context, t *target) ([]figure, error) {
			c, err := t.load(ctx, 32, func(ctx context.Context, id int, done func()) error {
				for n := 0; ; n++ {
					fields, want := ask(fmt.Sprintf("topic %d.%d", id, n))
					if err := t.respond(ctx, fields, want); err != nil {
						return err
					}
					done()
				}
			})
			return []figure{micros("CPU per response", c.cpu), {"responses", c.rate, "/s"}, mebibytes("memory", c.memory)}, err
		}})
	}
	add("responses-tools", toolResponses, func(topic string) (string, string) {
		const tools = `"tools":[{"type":"mcp","server_label":"reports","server_url":"litellm_proxy","require_approval":"never"}]`
		return fmt.Sprintf(`"stream":true,%s,"input":%q`, tools, toolQuestion+topic), answerTo(report(topic, ""))
	})
	add("responses-streamed", plainResponses, func(topic string) (string, string) {
		return fmt.Sprintf(`"stream":true,"input":%q`, topic), answerTo(topic)
	})
	add("responses-whole", plainResponses, func(topic string) (string, string) {
		return fmt.Sprintf(`"input":%q`, topic), answerTo(topic)
	})
}

// respond creates a response and verifies its text.
func (t *target) respond(ctx context.Context, fields, want string) error {
	body, err := t.post(ctx, "/v1/responses", `{"model":"bench",`+fields+"}", harness.Bearer(harness.AppKey))
	if err != nil {
		return err
	}
	var got strings.Builder
	if bytes.HasPrefix(body, []byte("{")) {
		got.WriteString(gjson.GetBytes(body, "output.0.content.0.text").Str)
	} else {
		for event, err := range sse.Read(bytes.NewReader(body), nil) {
			if err != nil {
				return err
			}
			if gjson.Get(event.Data, "type").Str == "response.output_text.delta" {
				got.WriteString(gjson.Get(event.Data, "delta").Str)
			}
		}
	}
	if got.String() != want {
		return fmt.Errorf("got the text %q, want %q, in %.1000s", got.String(), want, body)
	}
	return nil
}
