// Package tree spawns vocerod's actors and keeps the record of who is running.
//
// Actors publish their state here instead of being asked for it, so the record
// can be read while one of them is stuck.
package tree

import (
	"container/list"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/google/btree"
	"github.com/rs/zerolog"
)

// A Kind is a kind of actor.
type Kind string

// The kinds.
const (
	Conversation Kind = "conversation"
	MCPServer    Kind = "mcp_server"
	Child        Kind = "child"
	Speech       Kind = "speech"
)

// Kinds lists every kind, with the many conversations last.
var Kinds = []Kind{MCPServer, Child, Speech, Conversation}

// A Tree is an actor system and the record of its actors.
type Tree struct {
	system *actor.ActorSystem
	root   *actor.RootContext
	log    zerolog.Logger

	mu      sync.Mutex
	nodes   *btree.BTreeG[*Node]
	spawned uint64
	counts  map[Kind]int
	busy    list.List // of *Node, in the order that they became busy
	ended   map[Kind][]Actor
}

// New starts an actor system.
func New(log zerolog.Logger) *Tree {
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(warningsOnly{zerolog.NewSlogHandler(log)})
	}))
	return &Tree{
		system: system,
		root:   actor.NewRootContext(system, nil).WithGuardian(actor.RestartingSupervisorStrategy()),
		log:    log,
		nodes:  btree.NewG(32, func(a, b *Node) bool { return a.place.before(b.place) }),
		counts: map[Kind]int{MCPServer: 0, Child: 0, Speech: 0, Conversation: 0},
		ended:  map[Kind][]Actor{},
	}
}

// warningsOnly drops Proto.Actor's notes on dead letters, which quote the whole
// message and so a caller's words.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// A Spec says what an actor is.
type Spec struct {
	Kind   Kind
	ID     string // unique within the kind
	Name   string // for people, if ID is not
	Parent string // the ID of the actor that it works for
}

// Spawn starts a top-level actor. After a panic it is always restarted: produce
// is called again, and its mailbox and node carry over.
func (t *Tree) Spawn(spec Spec, produce func(*Node) actor.Actor) *Node {
	return t.SpawnUnder(t.root, spec, produce)
}

// SpawnUnder starts an actor that is supervised by parent and stops with it.
func (t *Tree) SpawnUnder(parent actor.SpawnerContext, spec Spec, produce func(*Node) actor.Actor) *Node {
	node := &Node{Spec: spec, tree: t, started: time.Now()}
	parent.Spawn(actor.PropsFromProducer(
		func() actor.Actor { return &incarnation{node: node, actor: produce(node)} },
		actor.WithMailbox(func() actor.Mailbox {
			node.mailbox = actor.UnboundedLockfree()() // the smallest
			return node.mailbox
		}),
		actor.WithDispatcher(crew),
		actor.WithOnInit(func(ctx actor.Context) {
			node.pid = ctx.Self()
			t.add(node)
		}),
		actor.WithSupervisor(actor.RestartingSupervisorStrategy()),
	))
	return node
}
