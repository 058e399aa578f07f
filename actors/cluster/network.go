package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/remote"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// maxBatch is how many envelopes go in one gRPC message.
const maxBatch = 256

// A network is how a member reaches the others, and etcd.
type network struct {
	remote *remote.Config
	etcd   clientv3.Config

	connections sync.Map // the latest *grpc.ClientConn to each address
}

func newNetwork(cfg config.Cluster, key messages.Secret) (*network, error) {
	// After an outage, etcd keeps a lease only for as long again. Be back by then.
	promptly := grpc.WithConnectParams(grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.5, Jitter: 0.2, MaxDelay: 400 * time.Millisecond},
		MinConnectTimeout: etcdTimeout,
	})
	n := &network{etcd: clientv3.Config{
		Endpoints: cfg.Etcd, DialOptions: []grpc.DialOption{promptly}, Logger: zap.NewNop(),
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: etcdTimeout,
	}}
	identity, err := identityOf(cfg.TLS, key)
	if err != nil {
		return nil, fmt.Errorf("cluster.tls: %w", err)
	}
	security := credentials.NewTLS(amongMembers(identity))
	if strings.HasPrefix(cfg.Etcd[0], "https://") {
		n.etcd.TLS = identity
	}

	_, portText, _ := net.SplitHostPort(cfg.Listen) // the config has been checked
	port, _ := strconv.Atoi(portText)
	n.remote = remote.Configure(strings.TrimSuffix(cfg.Listen, ":"+portText), port,
		remote.WithAdvertisedHost(cfg.Advertise),
		remote.WithEndpointWriterBatchSize(maxBatch),
		remote.WithEndpointWriterQueueSize(maxBatch), // to begin with
		remote.WithDialOptions(grpc.WithTransportCredentials(security), promptly, grpc.WithStreamInterceptor(n.track),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second})),
		remote.WithServerOptions(grpc.Creds(security), grpc.MaxRecvMsgSize(2*maxBatch*maxChunk), grpc.UnaryInterceptor(refuse),
			grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second})),
	)
	n.remote.MaxRetryCount = 1 // the next message dials again
	return n, nil
}

// refuse turns away Proto.Actor's diagnostic calls, which panic.
func refuse(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
	return nil, errors.ErrUnsupported
}

// track notes each connection to a member, from when it is dialed until it ends.
func (n *network) track(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	n.connections.Store(conn.Target(), conn)
	ended := grpc.OnFinish(func(error) { n.connections.CompareAndDelete(conn.Target(), conn) })
	return open(ctx, desc, conn, method, append(options, ended)...)
}

// connected reports whether the latest connection to a member has yet to end.
func (n *network) connected(member string) bool {
	_, ok := n.connections.Load(member)
	return ok
}
