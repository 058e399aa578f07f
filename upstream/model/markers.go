package model

import (
	"cmp"
	"context"
	"strings"

	"github.com/vocerod/vocerod/internal/marker"
	"github.com/vocerod/vocerod/messages"
)

// markers gives tool calls to a provider that has none, by way of its text.
type markers struct{ plain Provider }

func (m markers) Reply(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	show := func(text string) {
		if text != "" && onText != nil {
			onText(text)
		}
	}
	var scanner marker.Scanner
	reply, err := m.plain.Reply(ctx, withMarkers(req), func(delta string) { show(scanner.Feed(delta)) })
	if err != nil {
		return Reply{}, err
	}
	call, err := marker.Parse(reply.Message.Text)
	if err != nil {
		return Reply{}, err
	}
	if call != nil {
		call.ID = newCallID()
		reply.Message.Text, reply.Message.Calls = "", []messages.Call{*call}
	}
	show(scanner.Flush())
	return reply, nil
}

// withMarkers returns req with its tools and calls spelled out as text.
func withMarkers(req Request) Request {
	plain := Request{Instructions: req.Instructions, Options: req.Options}
	if choice := req.Options.ToolChoice; len(req.Tools) > 0 && choice.Mode != "none" {
		plain.Instructions = strings.TrimSpace(req.Instructions + "\n\n" + marker.Instructions(req.Tools))
		if choice.Mode == "required" {
			plain.Instructions += "\n\nYour next reply must use " + cmp.Or(choice.Name, "a tool") + "."
		}
	}
	for _, message := range req.History {
		if len(message.Calls) == 0 {
			plain.History = append(plain.History, message)
			continue
		}
		// Words beside a marker would teach the model to write malformed ones.
		if message.Text != "" {
			plain.History = append(plain.History, &messages.Message{Author: messages.Assistant, Text: message.Text})
		}
		for _, call := range message.Calls {
			plain.History = append(plain.History,
				&messages.Message{Author: messages.Assistant, Text: marker.Format(call)},
				&messages.Message{Author: messages.User, Text: marker.Result(call)})
		}
	}
	return plain
}
