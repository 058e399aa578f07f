//go:build cluster

package cluster

import (
	"context"
	"fmt"
	"net"
	"path"
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestANodeThatCannotJoinSaysWhy(t *testing.T) {
	f := newFleet(t, 1)
	f.etcd.liftLeases()
	silent, taken := freeAddress(t), f.nodes[0].address
	ours, theirs := newAuthority(t), newAuthority(t)
	words := map[*harness.Process][]string{}
	for config, want := range map[string][]string{
		fmt.Sprintf("cluster: {etcd: [%q]}", silent):                        {"cluster.etcd", silent},
		fmt.Sprintf("cluster: {etcd: [%q]}", newStalledEtcd(t)):             {"cluster.etcd", "in time"},
		fmt.Sprintf("cluster: {listen: %q}", taken):                         {"cluster.listen", "in use"},
		fmt.Sprintf("cluster: {advertise: %q}", taken):                      {"cluster.advertise", taken},
		"cluster: {tls: {ca: ca.pem, cert: cert.pem, key: key.pem}}":        {"cluster.tls", "cert.pem"},
		authority{ca: ours.ca, cert: theirs.cert, key: theirs.key}.config(): {"cluster.tls", "unknown authority"},
	} {
		p, _ := f.start(freeAddress(t), config)
		words[p] = want
	}
	for p, want := range words {
		harness.Equal(t, "the exit code", p.Wait(), 1)
		harness.Contains(t, "the log", p.Log(), want...)
	}
	f.login().Say("Hello").Answers(booked("Hello"))
}

// A supervisor starts it again while the others still list its predecessor, and
// still try the old connection.
func TestANodeThatRestartsAtOnceServesOnceItIsReady(t *testing.T) {
	f := newFleet(t, 3)
	l := f.startLoad()
	n, _ := f.around(l.callers[0].Conversation)
	l.without(n)
	n.Kill()
	n.Restart()

	slow, others := f.hostedBy(n)
	gate := f.holdSlowly()
	turn := slow.Via(others[0].Server).Begin("Slowly")
	gate.Reached()
	await.Until(t, "the predecessor's entry to lapse", func() bool { return len(f.etcd.entries()) == len(f.nodes) })
	l.awaitAnswers(30) // which outlasts Proto.Actor's reports of failed connections
	gate.Open()
	turn.Wait().Answers("Done")
	l.finish()
}

// The provider files the entries that it lists at the start by the id within them,
// and changes by their key. So it misses the end of an entry in which those differ.
func TestADepartureThatTheWatchMissedIsNoticed(t *testing.T) {
	f := newFleet(t, 1)
	key := path.Dir(string(f.etcd.entries()[0].Key)) + "/another"
	_, err := f.etcd.Put(t.Context(), key, `{"id":"departed","host":"127.0.0.1","port":`+strings.TrimPrefix(freeAddress(t), "127.0.0.1:")+`}`)
	must(t, err)
	p, _ := f.start(freeAddress(t))
	n := harness.Attach(p)
	_, err = f.etcd.Delete(t.Context(), key)
	must(t, err)
	harness.Equal(t, "members at first", p.AwaitLog("members_changed").Get("members.#").Int(), 3)
	await.Until(t, "two members", func() bool { return n.Actors().Get("members.#").Int() == 2 })
}

// A stalledEtcd answers reads, and never grants a lease.
type stalledEtcd struct {
	etcdserverpb.UnimplementedKVServer
	etcdserverpb.UnimplementedLeaseServer
}

func (*stalledEtcd) Range(context.Context, *etcdserverpb.RangeRequest) (*etcdserverpb.RangeResponse, error) {
	return &etcdserverpb.RangeResponse{}, nil
}

func (*stalledEtcd) LeaseGrant(ctx context.Context, _ *etcdserverpb.LeaseGrantRequest) (*etcdserverpb.LeaseGrantResponse, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func newStalledEtcd(t *testing.T) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, watch grpc.ServerStream) error {
		<-watch.Context().Done()
		return nil
	}))
	etcdserverpb.RegisterKVServer(server, &stalledEtcd{})
	etcdserverpb.RegisterLeaseServer(server, &stalledEtcd{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}
