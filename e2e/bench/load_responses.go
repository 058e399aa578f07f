//go:build linux

package main

import (
	"context"
	"fmt"
	"strings"
)

// The ways to ask for a response.
const (
	whole    = `"stream":false`
	streamed = `"stream":true`
)

// toolResponses asks for streamed responses that each take two model requests,
// one tool call, and an answer in 40 chunks.
func toolResponses(callers int) load {
	const tools = `"tools":[{"type":"mcp","server_label":"reports","server_url":"litellm_proxy","require_approval":"never"}]`
	return responses(callers, func(t *target, topic string) (string, string) {
		return fmt.Sprintf(`%s,%s,"input":%q`, streamed, tools, lookUp+topic), answerTo(t.toolset.report(topic, ""))
	})
}

// plainResponses asks for responses that take one model request.
func plainResponses(callers int, delivery, manner string) load {
	return responses(callers, func(_ *target, topic string) (string, string) {
		return fmt.Sprintf(`%s,"input":%q`, delivery, manner+topic), answerTo(manner + topic)
	})
}

func responses(callers int, ask func(t *target, topic string) (fields, want string)) load {
	return func(ctx context.Context, t *target) ([]figure, error) {
		return t.steady(ctx, callers, func(ctx context.Context, id int, done func()) error {
			for n := 0; ; n++ {
				fields, want := ask(t, fmt.Sprintf("topic %d.%d", id, n))
				if _, err := t.respond(ctx, fields, want); err != nil {
					return err
				}
				done()
			}
		})
	}
}

// respond creates a response and verifies its text. It returns the id of one that is not streamed.
func (t *target) respond(ctx context.Context, fields, want string) (id string, err error) {
	body, err := t.post(ctx, "/v1/responses", `{"model":"bench",`+fields+"}", asApp)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	var got string
	for _, event := range events(body) {
		switch event.Get("type").Str {
		case "response.output_text.delta":
			text.WriteString(event.Get("delta").Str)
		case "response.completed":
			got = text.String()
		case "":
			id, got = event.Get("id").Str, event.Get("output.0.content.0.text").Str
		}
	}
	return id, expect(got, want, body)
}

// longChains measures a response by the length of the chain that it follows.
func longChains(ctx context.Context, t *target) ([]figure, error) {
	return t.age(ctx, "link", func(context.Context) (speaker, error) {
		previous := "null"
		return func(ctx context.Context, question, want string) error {
			id, err := t.respond(ctx, fmt.Sprintf(`"previous_response_id":%s,"input":%q`, previous, question), want)
			previous = fmt.Sprintf("%q", id)
			return err
		}, nil
	})
}
