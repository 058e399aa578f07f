//go:build cluster

package cluster

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/vocerod/vocerod/e2e/await"
)

// An etcd is a throw-away etcd server, and a client of it.
type etcd struct {
	*clientv3.Client
	t       testing.TB
	address string
	flags   []string
	cmd     *exec.Cmd
}

// newEtcd starts a server, which wants TLS if there is an authority.
func newEtcd(t testing.TB, a *authority) *etcd {
	e, peer := &etcd{t: t, address: freeAddress(t)}, "http://"+freeAddress(t)
	url, config := "http://"+e.address, clientv3.Config{Endpoints: []string{e.address}, Logger: zap.NewNop()}
	if a != nil {
		url, config.TLS = "https://"+e.address, a.client(t)
		e.flags = []string{"--client-cert-auth", "--trusted-ca-file", a.ca, "--cert-file", a.cert, "--key-file", a.key}
	}
	e.flags = append(e.flags, "--data-dir", t.TempDir(), "--initial-cluster", "default="+peer,
		"--listen-client-urls", url, "--advertise-client-urls", url, "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer)
	var err error
	e.Client, err = clientv3.New(config)
	must(t, err)
	t.Cleanup(func() { _ = e.Close() })
	e.start()
	t.Cleanup(e.kill)
	return e
}

// start returns once the server has elected itself.
func (e *etcd) start() {
	e.cmd = exec.Command("etcd", e.flags...)
	// A busy disk must not cost a node its lease. Versions that lack the setting ignore it.
	e.cmd.Env = append(os.Environ(), "ETCD_UNSAFE_NO_FSYNC=true")
	must(e.t, e.cmd.Start())
	await.Until(e.t, "etcd to answer", func() bool {
		ctx, cancel := context.WithTimeout(e.t.Context(), time.Second)
		defer cancel()
		_, err := e.Get(ctx, "anything")
		return err == nil
	})
}

func (e *etcd) kill() {
	_ = e.cmd.Process.Kill() // it may be dead already
	_ = e.cmd.Wait()
}

// entries returns one entry for each member.
func (e *etcd) entries() []*mvccpb.KeyValue {
	found, err := e.Get(e.t.Context(), "/vocerod/", clientv3.WithPrefix())
	must(e.t, err)
	return found.Kvs
}

// liftLeases lets the present members be silent, or dead, and stay members.
func (e *etcd) liftLeases() {
	for _, entry := range e.entries() {
		_, err := e.Put(e.t.Context(), string(entry.Key), "", clientv3.WithIgnoreValue())
		must(e.t, err)
	}
}
