//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// voiceTurns is [toolTurns] on calls.
func voiceTurns(callers, turns int) load {
	return func(ctx context.Context, t *target) ([]figure, error) {
		return t.steady(ctx, callers, func(ctx context.Context, caller int, done func()) error {
			for {
				id, token, err := t.newConversation(ctx, caller)
				err = cmp.Or(err, t.onCall(ctx, id, token, func(speak speaker) error {
					for n := range turns {
						if err := t.askForReport(ctx, speak, caller, fmt.Sprint("topic ", n)); err != nil {
							return err
						}
						done()
					}
					return nil
				}))
				if err != nil {
					return err
				}
			}
		})
	}
}

// resumedCalls measures a call of one turn by the length of the history that it resumes.
func resumedCalls(ctx context.Context, t *target) ([]figure, error) {
	return t.age(ctx, "turn", func(ctx context.Context) (speaker, error) {
		id, token, err := t.newConversation(ctx, 0)
		return func(ctx context.Context, question, want string) error {
			return t.onCall(ctx, id, token, func(speak speaker) error { return speak(ctx, question, want) })
		}, err
	})
}

// onCall calls a conversation, and hangs up after talk.
func (t *target) onCall(ctx context.Context, id, token string, talk func(speaker) error) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	c, err := t.dialAs(ctx, token, "conversation_id="+id)
	if err != nil {
		return err
	}
	return talk(c.ask)
}

// ask is a [speaker]. Each word of the answer must come with its frame of audio.
func (c *call) ask(_ context.Context, question, want string) error {
	item := fmt.Appendf(nil, `{"type":"conversation.item.create","item":{"type":"message","role":"user","content":[{"type":"input_text","text":%q}]}}`, question)
	err := cmp.Or(c.send(item), c.send([]byte(`{"type":"response.create"}`)))
	var text strings.Builder
	for unheard := 0; err == nil; {
		var kind string
		var event []byte
		switch kind, event, err = c.next(); {
		case kind == "response.output_audio_transcript.delta":
			text.WriteString(gjson.GetBytes(event, "delta").Str)
			unheard++
		case kind == "response.output_audio.delta":
			unheard--
		case kind == "response.done" && text.Len() > 0:
			return expect(fmt.Sprint(text.String(), unheard), want+"0", event)
		}
	}
	return err
}
