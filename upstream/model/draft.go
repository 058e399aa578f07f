package model

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/vocerod/vocerod/messages"
)

const (
	maxReplyBytes = 4 << 20
	maxReplyCalls = 256
)

// A draft is a reply as far as it has come.
type draft struct {
	onText  func(string)
	history []*messages.Message

	text       strings.Builder
	calls      []*draftCall
	usage      messages.Usage
	incomplete messages.Incomplete

	size     int  // of all that is kept
	complete bool // the model has stopped, though usage may follow
	ended    bool // nothing follows
}

type draftCall struct {
	index     int64 // as the provider numbers it
	id, name  string
	arguments strings.Builder
	opaque    messages.Opaque
}

// keep counts text toward the reply's limit.
func (d *draft) keep(text string) string {
	d.size += len(text)
	return text
}

func (d *draft) overflow() error {
	if d.size > maxReplyBytes || len(d.calls) > maxReplyCalls {
		return fmt.Errorf("its reply is past the limit of %d MiB and %d tool calls", maxReplyBytes>>20, maxReplyCalls)
	}
	return nil
}

func (d *draft) say(text string) {
	if text == "" {
		return
	}
	d.text.WriteString(d.keep(text))
	if d.onText != nil {
		d.onText(text)
	}
}

func (d *draft) addCall(index int64, id, name string) *draftCall {
	// The copies let go of the events that the strings are part of.
	call := &draftCall{index: index, id: strings.Clone(d.keep(id)), name: strings.Clone(d.keep(name))}
	d.calls = append(d.calls, call)
	return call
}

// callAt returns the call that the provider numbers index, or nil.
func (d *draft) callAt(index int64) *draftCall {
	for _, call := range d.calls {
		if call.index == index {
			return call
		}
	}
	return nil
}

func (d *draft) reply(opaque messages.Opaque) Reply {
	return Reply{
		Message:    &messages.Message{Author: messages.Assistant, Text: d.text.String(), Calls: d.finishCalls(), Opaque: opaque},
		Usage:      d.usage,
		Incomplete: d.incomplete,
	}
}

// finishCalls gives every call arguments, and an ID that no other call has.
func (d *draft) finishCalls() []messages.Call {
	if len(d.calls) == 0 {
		return nil
	}
	taken := map[string]bool{"": true}
	for _, message := range d.history {
		for i := range message.Calls {
			taken[message.Calls[i].ID] = true
		}
	}
	calls := make([]messages.Call, len(d.calls))
	for i, drafted := range d.calls {
		call := messages.Call{ID: drafted.id, Name: drafted.name, Arguments: drafted.arguments.String(), Opaque: drafted.opaque}
		if taken[call.ID] {
			call.ID = newCallID()
		}
		// In a reply that ran out of tokens, no arguments may mean lost ones.
		if strings.TrimSpace(call.Arguments) == "" && d.incomplete == "" {
			call.Arguments = "{}"
		}
		taken[call.ID], calls[i] = true, call
	}
	return calls
}

func newCallID() string { return "call_" + rand.Text() }

// opaqueOf wraps what a provider wants back, which is made of its own valid JSON.
func opaqueOf(provider string, value any) messages.Opaque {
	data, err := marshal(value)
	if err != nil {
		return nil
	}
	return messages.Opaque{provider: data}
}
