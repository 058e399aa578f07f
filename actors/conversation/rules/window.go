package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vocerod/vocerod/messages"
)

// Tokens are estimated, since every model counts differently.
const (
	bytesPerToken    = 4
	tokensPerMessage = 4
	tokensPerImage   = 1000
)

// window returns the newest whole turns that fit a model, and always the latest.
func (c *Conversation) window() []*messages.Message {
	start, tokens := c.position.Start, 0
	for i, m := range slices.Backward(c.history) {
		tokens += estimate(m)
		if i >= start {
			continue
		}
		if tokens > c.settings.MaxHistoryTokens {
			break
		}
		if m.Author == messages.User || i == 0 {
			start = i
		}
	}
	window := visible(c.history[start:])
	if note := c.untoldBefore(start); note != "" {
		window = slices.Insert(window, 0, &messages.Message{Author: messages.User, Text: note})
	}
	return window
}

// untoldBefore describes the side effects that trimming would hide from a model
// that has not answered since they happened.
func (c *Conversation) untoldBefore(start int) string {
	answered := len(c.history)
	for answered > 0 && !isAnswer(c.history[answered-1]) {
		answered--
	}
	var note strings.Builder
	for ref, call := range c.callsFrom(answered) {
		if ref.Message < start && !call.ReadOnly && call.Outcome.Status != messages.NotRun {
			fmt.Fprintf(&note, "[Earlier call of %s with %s. Outcome: %s.]\n", call.Name, call.Arguments, call.Outcome.Status)
		}
	}
	return note.String()
}

func isAnswer(m *messages.Message) bool {
	return m.Author == messages.Assistant && m.Text != "" && len(m.Calls) == 0
}

func estimate(m *messages.Message) int {
	size := len(m.Text)
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Arguments) + len(call.Outcome.Content)
	}
	return size/bytesPerToken + tokensPerMessage + len(m.Images)*tokensPerImage
}

// visible copies the messages that have something in them.
func visible(history []*messages.Message) []*messages.Message {
	return slices.DeleteFunc(slices.Clone(history), (*messages.Message).Empty)
}

func (c *Conversation) transcript() messages.Transcript {
	return messages.Transcript{Generation: c.position.Generation, LastTurn: c.position.LastTurn, History: visible(c.history)}
}
