//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/harness"
)

// A speaker takes the next turn of one conversation, and verifies its answer.
type speaker func(ctx context.Context, question, want string) error

// newConversation logs a caller in. token is a header.
func (t *target) newConversation(ctx context.Context, caller int) (id, token string, err error) {
	body, err := t.post(ctx, "/api/conversations", fmt.Sprintf(`{"phoneNumber":"%d"}`, caller), asApp)
	return gjson.GetBytes(body, "conversationId").Str, harness.Bearer(gjson.GetBytes(body, "token").Str), err
}

// login begins a conversation on /api/reasoning, whose answers are streamed.
func (t *target) login(ctx context.Context, caller int) (speaker, error) {
	id, token, err := t.newConversation(ctx, caller)
	conversation, turn := "X-Vocero-Conversation: "+id, 0
	return func(ctx context.Context, question, want string) error {
		turn++
		body, err := t.post(ctx, "/api/reasoning", fmt.Sprintf(`{"transcript":%q}`, question), conversation, token, harness.Turn(turn), "Accept: text/event-stream")
		if err != nil {
			return err
		}
		var text strings.Builder
		var answer string
		for _, event := range events(body) {
			text.WriteString(event.Get("text").Str)
			answer = event.Get("answer").Str
		}
		return expect(text.String()+answer, want+want, body)
	}, err
}

// askForReport takes a turn with the work of one of [toolResponses].
func (t *target) askForReport(ctx context.Context, speak speaker, caller int, topic string) error {
	return speak(ctx, lookUp+topic, answerTo(t.toolset.report(topic, tokenOf(fmt.Sprint(caller)))))
}

// toolTurns has each caller log in, take some turns, and start over.
func toolTurns(callers, turns int) load {
	return func(ctx context.Context, t *target) ([]figure, error) {
		return t.steady(ctx, callers, func(ctx context.Context, id int, done func()) (err error) {
			var speak speaker
			for n := 0; ; n++ {
				if n%turns == 0 {
					if speak, err = t.login(ctx, id); err != nil {
						return err
					}
				}
				if err := t.askForReport(ctx, speak, id, fmt.Sprint("topic ", n)); err != nil {
					return err
				}
				done()
			}
		})
	}
}

// manyCallers measures the login and first turn of callers who each have a
// credential of their own, and so a session of their own with the tool server.
func manyCallers(ctx context.Context, t *target) (figures []figure, err error) {
	const warmUp, sample = 250, 250
	var first float64
	known := 0
	for _, callers := range []int{warmUp, 500, 5000 - sample, 5000} {
		cpu, err := t.batch(ctx, callers-known, 32, func(ctx context.Context, i int) error {
			speak, err := t.login(ctx, known+i)
			if err != nil {
				return err
			}
			return t.askForReport(ctx, speak, known+i, "sales")
		})
		if err == nil && known == 0 {
			first, err = t.memory()
		}
		if err != nil {
			return nil, err
		}
		if known > 0 && callers-known == sample {
			figures = append(figures, duration(fmt.Sprint("CPU for caller ", callers), cpu))
		}
		known = callers
	}
	last, err := t.memory()
	return append(figures, figure{memoryEach, (last - first) / float64(known-warmUp), size}), cmp.Or(err, t.profile(ctx))
}
