package main

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/harness"
)

// reasoning is vocerod's own HTTP API.
const reasoning surface = "reasoning"

// In turn, 32 callers each log in, take ten turns, and start over. A turn is two
// model requests, one tool call with a 1 KB result, and an answer in 40 chunks.
func init() {
	scenarios = append(scenarios, scenario{name: "turn", surface: reasoning, run: func(ctx context.Context, t *target) ([]figure, error) {
		c, err := t.load(ctx, 32, t.takeToolTurns)
		return []figure{micros("CPU per turn", c.cpu), {"turns", c.rate, "/s"}, mebibytes("memory", c.memory)}, err
	}})
}

func (t *target) takeToolTurns(ctx context.Context, id int, done func()) error {
	for n := 0; ; n++ {
		c, err := t.login(ctx, id)
		if err != nil {
			return err
		}
		for turn := range 10 {
			topic := fmt.Sprintf("topic %d.%d", n, turn)
			if err := c.ask(ctx, toolQuestion+topic, answerTo(report(topic, fmt.Sprint("token-", id)))); err != nil {
				return err
			}
			done()
		}
	}
}

type conversation struct {
	*target
	id, token string
	turn      int
}

func (t *target) login(ctx context.Context, caller int) (*conversation, error) {
	body, err := t.post(ctx, "/api/conversations", fmt.Sprintf(`{"phoneNumber":"%d"}`, caller), harness.Bearer(harness.AppKey))
	return &conversation{target: t, id: gjson.GetBytes(body, "conversationId").Str, token: gjson.GetBytes(body, "token").Str}, err
}

// ask takes a turn and verifies its answer.
func (c *conversation) ask(ctx context.Context, question, want string) error {
	c.turn++
	body, err := c.post(ctx, "/api/reasoning", fmt.Sprintf(`{"transcript":%q}`, question),
		"X-Vocero-Conversation: "+c.id, harness.Bearer(c.token), harness.Turn(c.turn))
	if got := gjson.GetBytes(body, "answer").Str; err == nil && got != want {
		return fmt.Errorf("got the answer %q, want %q", got, want)
	}
	return err
}
