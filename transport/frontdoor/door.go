// Package frontdoor serves the configured MCP servers as one, to MCP clients of
// both eras, over standard streams or streamable HTTP.
//
// It keeps no sessions: every request is judged by who sent it and by the
// policy of that moment. What the servers answer passes through undecoded.
package frontdoor

import (
	"context"
	"crypto/sha256"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

const (
	maxRequestBytes = 4 << 20
	maxRemembered   = 4096 // callers' catalogs, and ended sessions
)

// A Door is the front door. It is safe for concurrent use.
type Door struct {
	tools   *mcpserver.Toolbox
	reload  func(context.Context) error
	version string
	log     zerolog.Logger

	config atomic.Pointer[config.Config]
	// catalogs spare a call from waking every server just to learn whose tool it
	// names. The toolbox checks the call against that server's current list.
	catalogs *lru.Cache[messages.Principal, *gate.Catalog]
	followed *lru.Cache[sessionKey, []string] // the URIs that legacy clients have subscribed to
	ended    *lru.Cache[sessionKey, struct{}]

	mu        sync.Mutex
	flights   map[flight]*context.CancelFunc // the latest, if a client reuses an id
	listeners map[*listener]struct{}
}

// New returns a door to tools. Its vocero_reload calls reload.
func New(tools *mcpserver.Toolbox, cfg *config.Config, reload func(context.Context) error, version string, log zerolog.Logger) *Door {
	d := &Door{
		tools: tools, reload: reload, version: version, log: log,
		flights: map[flight]*context.CancelFunc{}, listeners: map[*listener]struct{}{},
	}
	d.catalogs, _ = lru.New[messages.Principal, *gate.Catalog](maxRemembered) // fails only for a bad size
	d.ended, _ = lru.New[sessionKey, struct{}](maxRemembered)
	d.followed, _ = lru.New[sessionKey, []string](maxRemembered)
	d.config.Store(cfg)
	tools.Watch(d.changed)
	return d
}

// Reconfigure takes up a new tool_access and auth.stdio.
func (d *Door) Reconfigure(cfg *config.Config) {
	d.config.Store(cfg)
	d.changed(mcpserver.Change{})
}

// A client is whoever sent a message.
type client struct {
	*Door
	// caller has no roles if there is no identity.
	caller messages.Caller
	stdio  bool
	// session tells apart a principal's clients, whose request ids may be equal.
	// Without one, a request is cancelled only by hanging up.
	session string
	// notify sends a notification ahead of the response; nil if there is no way to.
	notify func(line []byte)
}

// A sessionKey is small, however long an id the client sends.
type sessionKey struct {
	principal messages.Principal
	id        [sha256.Size]byte
}

func (c *client) sessionKey() sessionKey {
	return sessionKey{c.caller.Principal, sha256.Sum256([]byte(c.session))}
}

// direct reports whether the client is served the servers' own tools, prompts
// and resources.
func (c *client) direct() bool {
	return c.config.Load().ToolAccess.Mode != config.Egress &&
		(c.caller.May(messages.MayConverse) || c.stdio && c.caller.May(messages.MayReadStatus))
}

func (c *client) access() messages.Access { return messages.Access{Caller: c.caller} }
