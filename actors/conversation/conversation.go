// Package conversation is the actor that owns one conversation. It feeds what
// arrives in its mailbox to the [rules] and carries out their effects.
package conversation

import (
	"context"
	"crypto/rand"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/model"
	"github.com/vocerod/vocerod/upstream/store"
)

// A Runtime is what all conversations share.
type Runtime struct {
	Tree   *tree.Tree
	Model  model.Provider // nil if there is none, and then only voice is answered
	Tools  Toolbox
	Prompt string
	Limits config.Limits
	Log    zerolog.Logger

	Timelines *telemetry.Timelines
	// Withdrawn, if set, reports whether a caller's key has been taken away.
	Withdrawn func(messages.Caller) bool
}

// A Toolbox lists and calls tools on a caller's behalf.
type Toolbox interface {
	Catalog(context.Context, messages.Access) (*gate.Catalog, error)
	Call(context.Context, mcpserver.Invocation) mcpserver.Result
}

// A Journal is the part of a [store.Store] that a conversation writes to.
type Journal interface {
	Claim(ctx context.Context, id string) (store.Epoch, []messages.Record, error)
	Append(id string, owner store.Epoch, records []messages.Record, done func(error))
	Revoke(ctx context.Context, id string) error
	Delete(ctx context.Context, ids ...string) error
}

// A Host decides how long a conversation stays in memory.
type Host interface {
	// Left reports listeners that have left, once no work of theirs remains.
	Left(listeners int)
	// Ended reports that the conversation must admit nobody again, and whether it
	// is gone from the store.
	Ended(deleted bool)
}

// Spawn starts the actor of a conversation. Send it each request as a [Delivery],
// ending each listener's with [messages.Leave].
func (r *Runtime) Spawn(id string, caller messages.Caller, journal Journal, host Host) *tree.Node {
	return r.SpawnWith(id, messages.Access{Caller: caller}, journal, host)
}

// SpawnWith is [Runtime.Spawn] for a conversation that reaches only some servers.
func (r *Runtime) SpawnWith(id string, access messages.Access, journal Journal, host Host) *tree.Node {
	// One value serves all restarts, so that it can still answer its listeners.
	c := &conversation{runtime: r, access: access, journal: journal, host: host}
	c.observer = observer{id: id, timelines: r.Timelines}
	return r.Tree.Spawn(tree.Spec{Kind: tree.Conversation, ID: id}, func(node *tree.Node) actor.Actor {
		if c.node == nil { // work from before a restart may still be reading it
			c.node = node
		}
		return c
	})
}

func (r *Runtime) settings(caller messages.Caller) rules.Settings {
	return rules.Settings{
		Prompt:           r.Prompt,
		CallerName:       caller.Name,
		MaxToolCalls:     r.Limits.MaxToolCallsPerTurn,
		MaxResultBytes:   r.Limits.MaxToolResultBytes,
		MaxHistoryTokens: r.Limits.MaxHistoryTokens,
		NewID:            rand.Text,
	}
}
