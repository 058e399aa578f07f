package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/remote"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/vocerod/vocerod/internal/config"
)

// maxBatch is how many envelopes go in one gRPC message.
const maxBatch = 256

// A network is how a member reaches the others, and etcd.
type network struct {
	remote *remote.Config
	etcd   clientv3.Config
}

func newNetwork(cfg config.Cluster) (*network, error) {
	// After an outage, etcd keeps a lease only for as long again. Be back by then.
	promptly := grpc.WithConnectParams(grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.5, Jitter: 0.2, MaxDelay: 400 * time.Millisecond},
		MinConnectTimeout: etcdTimeout,
	})
	n := &network{etcd: clientv3.Config{
		Endpoints: cfg.Etcd, DialOptions: []grpc.DialOption{promptly}, DialKeepAliveTime: 10 * time.Second, Logger: zap.NewNop(),
	}}
	security := insecure.NewCredentials()
	if cfg.TLS != nil {
		identity, err := loadTLS(*cfg.TLS)
		if err != nil {
			return nil, fmt.Errorf("cluster.tls: %w", err)
		}
		security = credentials.NewTLS(amongMembers(identity))
		if strings.HasPrefix(cfg.Etcd[0], "https://") {
			n.etcd.TLS = identity
		}
	}

	_, portText, _ := net.SplitHostPort(cfg.Listen) // the config has been checked
	port, _ := strconv.Atoi(portText)
	n.remote = remote.Configure(strings.TrimSuffix(cfg.Listen, ":"+portText), port,
		remote.WithAdvertisedHost(cfg.Advertise),
		remote.WithEndpointWriterBatchSize(maxBatch),
		remote.WithEndpointWriterQueueSize(maxBatch), // to begin with
		remote.WithDialOptions(grpc.WithTransportCredentials(security), promptly,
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

func loadTLS(files config.TLS) (*tls.Config, error) {
	certificate, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	if err != nil {
		return nil, err
	}
	pem, err := os.ReadFile(files.CA)
	if err != nil {
		return nil, err
	}
	authority := x509.NewCertPool()
	if !authority.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s has no PEM certificate", files.CA)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: authority}, nil
}

// amongMembers trusts whoever has a certificate from the authority, at either
// end. Names are not compared: a member's address is seldom known when its
// certificate is issued, and any member may act for any conversation anyway.
func amongMembers(identity *tls.Config) *tls.Config {
	return &tls.Config{
		Certificates: identity.Certificates, MinVersion: tls.VersionTLS13,
		ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{
				Roots: identity.RootCAs, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
			}
			for _, intermediate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(intermediate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		},
	}
}
