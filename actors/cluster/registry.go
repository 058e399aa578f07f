package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync/atomic"
	"time"

	proto "github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/cluster/clusterproviders/etcd"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

const (
	etcdPrefix = "/vocerod"
	// etcdTimeout is the length of a member's lease, which Proto.Actor fixes.
	etcdTimeout = 3 * time.Second
	// joinTimeout bounds each step of joining. It outlasts a dead predecessor's lease.
	joinTimeout = 4 * etcdTimeout
)

// A registry is the list of members in etcd. Proto.Actor's provider keeps it. The
// client is for what the provider does not tell: whether etcd can be reached,
// whether this member's entry has ever lapsed, and what the provider has missed.
type registry struct {
	name     string // the cluster's
	provider *etcd.Provider
	client   *clientv3.Client

	known atomic.Pointer[proto.MemberSet] // to the provider

	id      string // this member's
	created int64  // the revision at which its entry was
}

func openRegistry(ctx context.Context, cfg clientv3.Config, secret messages.Secret) (r *registry, err error) {
	r = &registry{name: fmt.Sprintf("%.8x", sha256.Sum256([]byte("cluster "+secret.Reveal())))}
	if r.client, err = reachEtcd(ctx, cfg); err != nil { // the provider would wait for ever
		return nil, err
	}
	r.provider, err = etcd.NewWithConfig(etcdPrefix, cfg)
	return r, err
}

func reachEtcd(ctx context.Context, cfg clientv3.Config) (*clientv3.Client, error) {
	client, err := clientv3.New(cfg)
	if err != nil {
		return nil, fmt.Errorf("cluster.etcd: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*etcdTimeout)
	defer cancel()
	// The client's own Get would hide the cause, such as a bad certificate, behind its deadline.
	kv := etcdserverpb.NewKVClient(client.ActiveConnection())
	if _, err := kv.Range(ctx, &etcdserverpb.RangeRequest{Key: []byte(etcdPrefix)}, grpc.WaitForReady(true)); err != nil {
		client.Close()
		return nil, fmt.Errorf("reach cluster.etcd %v: %w", cfg.Endpoints, err)
	}
	return client, nil
}

// Check reports whether the certificates are valid and etcd can be reached. It
// changes nothing.
func Check(ctx context.Context, cfg config.Cluster, key messages.Secret) error {
	network, err := newNetwork(cfg, key)
	if err != nil {
		return err
	}
	client, err := reachEtcd(ctx, network.etcd)
	if err != nil {
		return err
	}
	return client.Close()
}

// An entry is a member as etcd has it.
type entry struct {
	address string
	created int64 // a revision
}

func (r *registry) key(id string) string { return etcdPrefix + "/" + r.name + "/" + id }

// list returns the entries by member id.
func (r *registry) list(ctx context.Context) (map[string]entry, error) {
	found, err := r.client.Get(ctx, r.key(""), clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	entries := map[string]entry{}
	for _, kv := range found.Kvs {
		if node, err := etcd.NewNodeFromBytes(kv.Value); err == nil {
			entries[path.Base(string(kv.Key))] = entry{node.MemberStatus().Address(), kv.CreateRevision}
		}
	}
	return entries, nil
}

// confirm finds the entry that the provider has made, and waits until no older one
// has its address. Two live members with one address would both take themselves
// for the host of its conversations.
func (r *registry) confirm(ctx context.Context, c *proto.Cluster) error {
	r.id = r.name + "@" + c.ActorSystem.ID
	for giveUp := time.Now().Add(joinTimeout); time.Now().Before(giveUp); time.Sleep(heartbeat / 10) {
		entries, err := r.check(ctx, c)
		if err != nil {
			return fmt.Errorf("register in etcd: %w", err)
		}
		self := entries[r.id]
		isOlder := func(e entry) bool { return e.address == self.address && e.created < self.created }
		if !slices.ContainsFunc(slices.Collect(maps.Values(entries)), isOlder) {
			return nil
		}
	}
	return fmt.Errorf("another node goes by %s; give each its own cluster.advertise", c.ActorSystem.Address())
}

// check lists the entries, and holds the provider to them. It returns [ErrEvicted]
// if this member's has lapsed, even if the provider has since made it again.
func (r *registry) check(ctx context.Context, c *proto.Cluster) (map[string]entry, error) {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	known := r.known.Load() // first, so that whoever is then not listed has left
	entries, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	self, listed := entries[r.id]
	if r.created = cmp.Or(r.created, self.created); !listed || self.created != r.created {
		return nil, ErrEvicted
	}

	// The provider lists the members before it watches them, and misses for good
	// what happens in between. Any write has it publish them again.
	for _, m := range known.Members() {
		if _, listed := entries[m.Id]; !listed {
			c.Remote.BlockList().Block(m.Id)
			r.rewrite(ctx, r.id)
		}
	}
	for id := range entries {
		if !known.ContainsID(id) && !c.Remote.BlockList().IsBlocked(id) {
			r.rewrite(ctx, id)
		}
	}
	return entries, nil
}

func (r *registry) rewrite(ctx context.Context, id string) {
	_, _ = r.client.Put(ctx, r.key(id), "", clientv3.WithIgnoreValue(), clientv3.WithIgnoreLease()) // or else the next check will
}

// leave removes the entry. If ctx ends first, its lease will.
func (r *registry) leave(ctx context.Context) {
	ctx, done := context.WithTimeout(ctx, time.Second)
	go func() {
		defer done()
		_ = r.provider.Shutdown(true) // it logs its failure
	}()
	<-ctx.Done()
}
