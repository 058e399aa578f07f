// Package model talks to language models. Every provider is a [Provider].
package model

import (
	"context"

	"github.com/vocerod/vocerod/messages"
)

// A Provider asks one model for one reply.
type Provider interface {
	// Reply returns the whole reply, or a [messages.Fault], or the context's
	// error. A stream that is cut short is a fault, never a short reply.
	//
	// If onText is not nil it gets the reply's text as it comes, in order, on
	// the calling goroutine. Reply retries only before the first output.
	Reply(ctx context.Context, req Request, onText func(string)) (Reply, error)
}

// A Request is everything that a model is told.
type Request struct {
	Instructions string
	// History holds no empty message. Each call is followed by its
	// [messages.Call.Report].
	History []*messages.Message
	Tools   []messages.ToolSpec
	Options messages.ModelOptions
}

// A Reply is a model's answer, or its request for tools.
type Reply struct {
	// Message is the assistant's. Its calls have an ID, Name and Arguments.
	Message *messages.Message
	Usage   messages.Usage
	// Incomplete says why the model stopped early, if it did.
	Incomplete messages.Incomplete
}
