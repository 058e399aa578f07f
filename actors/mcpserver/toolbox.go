// Package mcpserver runs one actor for each configured MCP server, and offers
// them all as a [Toolbox].
//
// A server's actor owns its sessions, one for each principal and credential,
// and the tools that each has listed. Whoever wants one takes a lease, uses the
// session on their own goroutine, and gives the lease back. Nothing slow
// happens in the mailbox.
package mcpserver

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/httpx"
)

// A Toolbox is every configured server. It is safe for concurrent use.
type Toolbox struct {
	tree    *tree.Tree
	version string
	log     zerolog.Logger
	client  *http.Client

	servers  atomic.Pointer[[]*server] // in name order
	catalogs interner[string, gate.Catalog]
	watcher  atomic.Pointer[func(Change)]

	life    context.Context
	end     context.CancelFunc
	mu      sync.Mutex // orders reloads and Close
	running sync.WaitGroup
}

// A server is the address of a server's actor, and what outlives its restarts.
type server struct {
	box    *Toolbox
	name   string
	log    zerolog.Logger
	node   *tree.Node
	config atomic.Pointer[config.Server]
	status atomic.Pointer[Status]
}

// NewToolbox starts an actor for each server, and warms those that need no
// caller's credential. It does not wait for them.
func NewToolbox(t *tree.Tree, servers map[string]config.Server, version string, log zerolog.Logger) *Toolbox {
	b := &Toolbox{tree: t, version: version, log: log, client: httpx.NewClient(httpx.UsualBuffer)}
	b.life, b.end = context.WithCancel(context.Background())
	b.servers.Store(new([]*server))
	b.Reload(servers)
	return b
}

// Reload replaces the servers and their policy, without waiting for any. A
// server keeps its sessions unless the way to reach it has changed, and calls in
// flight run to their end.
func (b *Toolbox) Reload(servers map[string]config.Server) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.life.Err() != nil {
		return
	}
	changed := false
	var next []*server
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		wanted, s := servers[name], b.find(name)
		if s == nil {
			s, changed = b.spawn(name, &wanted), true
		} else if !reflect.DeepEqual(s.config.Load(), &wanted) {
			s.config.Store(&wanted)
			s.node.Send(reconfigure{})
			changed = true
		}
		next = append(next, s)
	}
	for _, s := range *b.servers.Swap(&next) {
		if _, kept := servers[s.name]; !kept {
			s.node.Send(remove{})
			changed = true
		}
	}
	if changed {
		b.announce(Change{})
	}
}

func (b *Toolbox) spawn(name string, settings *config.Server) *server {
	s := &server{box: b, name: name, log: b.log.With().Str("server", name).Logger()}
	s.config.Store(settings)
	s.status.Store(&Status{Name: name, State: Starting})
	s.node = b.tree.Spawn(tree.Spec{Kind: tree.MCPServer, ID: name, Name: name},
		func(node *tree.Node) actor.Actor { return newPool(s, node) })
	b.running.Go(func() {
		defer context.AfterFunc(b.life, func() { s.node.Send(shutDown{}) })()
		<-s.node.Stopped()
	})
	return s
}

func (b *Toolbox) find(name string) *server {
	for _, s := range *b.servers.Load() {
		if s.name == name {
			return s
		}
	}
	return nil
}

// Close fails those who wait, ends every session, and returns when the last
// child process is gone or ctx ends.
func (b *Toolbox) Close(ctx context.Context) {
	b.mu.Lock()
	b.end()
	b.mu.Unlock()
	done := make(chan struct{})
	go func() {
		b.running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	b.client.CloseIdleConnections()
}

// Closing is closed when [Toolbox.Close] is called.
func (b *Toolbox) Closing() <-chan struct{} { return b.life.Done() }

// A Change says that a list may no longer be what it was.
type Change struct {
	// Notice is the MCP notification that says which list. Empty means all.
	Notice string
	// Principal is whose list it is. The zero value means everyone's.
	Principal messages.Principal
}

// Watch calls notify with each change from now on, in place of any earlier
// watcher. It must not block.
func (b *Toolbox) Watch(notify func(Change)) { b.watcher.Store(&notify) }

func (b *Toolbox) announce(change Change) {
	if notify := b.watcher.Load(); notify != nil {
		(*notify)(change)
	}
}
