// Package cluster makes a node one of many, on Proto.Actor's cluster and etcd.
//
// A conversation's virtual actor decides which member takes it into memory, and
// the store records that. It stays there until it is idle, however the members
// change, and the other members relay their visits to it over links.
//
// None of this is what keeps a history whole. The store does, by fencing: two
// members that both think that they hold a conversation cannot both write to it.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	proto "github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/cluster/identitylookup/disthash"
	"github.com/asynkron/protoactor-go/remote"
	"github.com/rs/zerolog"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// meshName is the actor that takes a member's envelopes.
const meshName = "mesh"

var (
	// ErrEvicted says that the other members have given this one up for dead. They
	// never take it back, so the process must end.
	ErrEvicted = errors.New("this node was silent for too long and the cluster has evicted it; start it again")

	errNoEtcd = messages.Faultf(messages.CodeUnavailable, "etcd is unavailable; try again")
)

// A Cluster is this process's membership. It is safe for concurrent use.
type Cluster struct {
	directory *directory.Directory
	answerer  Answerer
	log       zerolog.Logger

	system   *actor.ActorSystem
	proto    *proto.Cluster
	network  *network
	registry *registry
	mesh     *mesh
	meshPID  *actor.PID
	members  atomic.Pointer[[]string]
	inTouch  atomic.Bool // with etcd

	belonging context.Context
	end       context.CancelCauseFunc
}

// Join makes this process a member, and shares dir with the others. Those with
// the same secret key, which is to say the same store, are one cluster.
func Join(ctx context.Context, cfg config.Cluster, key messages.Secret, dir *directory.Directory, answerer Answerer, log zerolog.Logger) (*Cluster, error) {
	network, err := newNetwork(cfg, key)
	if err != nil {
		return nil, err
	}
	registry, err := openRegistry(ctx, network.etcd, key)
	if err != nil {
		return nil, err
	}
	c := &Cluster{directory: dir, answerer: answerer, log: log, network: network, registry: registry}
	c.belonging, c.end = context.WithCancelCause(context.Background())
	c.members.Store(new([]string))
	c.mesh = newMesh(c.post, c.accept, log)
	c.system = actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(asWarnings{zerolog.NewSlogHandler(log)})
	}))
	// It must be there before the first peer can call.
	if c.meshPID, err = c.system.Root.SpawnNamed(actor.PropsFromFunc(c.receive), meshName); err != nil {
		return nil, err
	}
	c.system.EventStream.Subscribe(c.notice) // ahead of Proto.Actor's own subscribers

	settings := proto.Configure(registry.name, registry.provider, disthash.New(), network.remote,
		proto.WithKinds(proto.NewKind(kind, actor.PropsFromFunc(c.activation))))
	settings.GossipInterval = 1 << 62 // members come from etcd, and nothing else is gossiped
	c.proto = proto.New(c.system, settings)
	if err := c.start(ctx); err != nil {
		return nil, err
	}
	if err := registry.confirm(ctx, c.proto); err != nil {
		return nil, err
	}
	c.inTouch.Store(true)
	dir.Share(c)
	go c.every(heartbeat, func() { c.system.Root.Send(c.meshPID, beat{}) })
	go c.every(heartbeat, c.checkIn)
	log.Info().Str("node", c.Self()).Msg("joined")
	return c, nil
}

// start returns a second after it has registered, by when the others know of it.
func (c *Cluster) start(ctx context.Context) error {
	ctx, done := context.WithTimeoutCause(ctx, joinTimeout, errors.New("etcd has not registered this node in time"))
	defer done()
	failed := make(chan any, 1)
	go func() { // it takes no context, and reports a port in use with a panic
		defer func() { failed <- recover() }()
		c.proto.StartMember()
	}()
	var cause any
	select {
	case cause = <-failed:
	case <-ctx.Done():
		cause = context.Cause(ctx)
	}
	if cause != nil {
		return fmt.Errorf("join the cluster: %v; check cluster.listen and cluster.etcd", cause)
	}
	return nil
}

func (c *Cluster) every(period time.Duration, do func()) {
	for ticks := time.Tick(period); ; do() {
		select {
		case <-ticks:
		case <-c.belonging.Done():
			return
		}
	}
}

// Besides envelopes, the mesh's mailbox gets these.
type (
	beat struct{}
	gone struct{ peer string }
)

func (c *Cluster) receive(ctx actor.Context) {
	switch msg := ctx.Message().(type) {
	case *wrapperspb.BytesValue:
		c.mesh.deliver(ctx.Sender().GetAddress(), msg.Value)
	case beat:
		c.mesh.beat()
	case gone:
		c.mesh.disconnect(msg.peer)
	}
}

func (c *Cluster) post(peer string, envelope []byte) {
	c.system.Root.RequestWithCustomSender(actor.NewPID(peer, meshName), wrapperspb.Bytes(envelope), actor.NewPID(c.Self(), meshName))
}

func (c *Cluster) notice(event any) {
	switch e := event.(type) {
	case *remote.EndpointTerminatedEvent:
		// This can come seconds late, and names only an address. If a node has restarted
		// there, Proto.Actor would close the new connection, and report that in turn.
		if c.network.connected(e.Address) {
			e.Address = ""
		} else {
			c.system.Root.Send(c.meshPID, gone{e.Address})
		}
	case *proto.ClusterTopology:
		var members []string
		for _, m := range e.Members {
			members = append(members, m.Address())
		}
		slices.Sort(members)
		members = slices.Compact(members) // a quick restart overlaps its predecessor
		c.members.Store(&members)
		c.registry.known.Store(proto.NewMemberSet(e.Members))
		for _, m := range e.Left {
			if !c.Has(m.Address()) {
				c.system.Root.Send(c.meshPID, gone{m.Address()})
			}
		}
		c.log.Info().Strs("members", members).Msg("members_changed")
	}
}

// checkIn asks etcd whether this is still a member, and who the others are.
func (c *Cluster) checkIn() {
	_, err := c.registry.check(c.belonging, c.proto)
	if errors.Is(err, ErrEvicted) {
		c.end(err)
	}
	switch was := c.inTouch.Swap(err == nil); {
	case c.belonging.Err() != nil:
	case was && err != nil:
		c.log.Error().Err(err).Msg("etcd_lost")
	case !was && err == nil:
		c.log.Info().Msg("etcd_regained")
	}
}

// Ready returns an error unless this member knows who the others are.
func (c *Cluster) Ready() error {
	if !c.inTouch.Load() {
		return errNoEtcd
	}
	return nil
}

// Belonging returns a context that ends with the membership. If that was not by
// [Cluster.Leave], its cause is [ErrEvicted].
func (c *Cluster) Belonging() context.Context { return c.belonging }

// Leave tells the others that this member has gone, which frees its conversations.
func (c *Cluster) Leave(ctx context.Context) {
	c.end(nil)
	flushing, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, member := range c.Members() {
		_, _ = c.Ask(flushing, member, nil) // any answer shows that what went before has arrived
	}
	c.registry.leave(ctx)
}

// asWarnings passes on Proto.Actor's errors, as the warnings that they are while
// members come and go. Below those it would quote dead letters, and so callers.
type asWarnings struct{ slog.Handler }

func (h asWarnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, slog.LevelWarn)
}

func (h asWarnings) Handle(ctx context.Context, r slog.Record) error {
	r.Level = slog.LevelWarn
	return h.Handler.Handle(ctx, r)
}
