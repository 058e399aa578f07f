package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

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
)

// A registry is the list of members in etcd. Proto.Actor's provider keeps it. The
// client is for what the provider does not tell: whether etcd can be reached,
// and whether this member's entry has ever lapsed.
type registry struct {
	name     string // the cluster's
	provider *etcd.Provider
	client   *clientv3.Client

	key     string // this member's
	created int64  // the revision at which it was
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

// Check reports whether the certificates can be read and etcd can be reached. It
// changes nothing.
func Check(ctx context.Context, cfg config.Cluster) error {
	network, err := newNetwork(cfg)
	if err != nil {
		return err
	}
	client, err := reachEtcd(ctx, network.etcd)
	if err != nil {
		return err
	}
	return client.Close()
}

// confirm finds the entry that the provider has made, and writes it again. The
// provider lists the members before it watches them, so one that started at the
// same moment may have missed the first write.
func (r *registry) confirm(ctx context.Context, id string) error {
	r.key = fmt.Sprintf("%s/%s/%[2]s@%s", etcdPrefix, r.name, id)
	ctx, cancel := context.WithTimeout(ctx, 2*etcdTimeout)
	defer cancel()
	put, err := r.client.Put(ctx, r.key, "", clientv3.WithIgnoreValue(), clientv3.WithIgnoreLease(), clientv3.WithPrevKV())
	if err != nil {
		return fmt.Errorf("register in etcd: %w", err)
	}
	r.created = put.PrevKv.CreateRevision
	return nil
}

// check returns [ErrEvicted] if the entry has lapsed, even if the provider has
// since made it again.
func (r *registry) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	entry, err := r.client.Get(ctx, r.key, clientv3.WithKeysOnly())
	if err == nil && (len(entry.Kvs) == 0 || entry.Kvs[0].CreateRevision != r.created) {
		return ErrEvicted
	}
	return err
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
