//go:build cluster

// Package cluster tests several vocerod processes on real etcd and PostgreSQL.
// Its tests stop those servers and time recovery, so they run one at a time, and
// only under `make cluster-test`.
package cluster

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/e2e/postgres"
)

func TestMain(m *testing.M) {
	var err error
	if database, err = postgres.New(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	defer database.Close()
	m.Run()
}

var database *postgres.Server

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// An etcd is a throw-away etcd server.
type etcd struct {
	t       testing.TB
	address string
	flags   []string
	cmd     *exec.Cmd
}

func newEtcd(t testing.TB, scheme string, flags ...string) *etcd {
	address, peer := freeAddress(t), "http://"+freeAddress(t)
	e := &etcd{t: t, address: address, flags: append(flags, "--data-dir", t.TempDir(), "--initial-cluster", "default="+peer,
		"--listen-client-urls", scheme+address, "--advertise-client-urls", scheme+address,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer)}
	e.start()
	t.Cleanup(e.kill)
	return e
}

func (e *etcd) start() {
	e.cmd = exec.Command("etcd", e.flags...)
	must(e.t, e.cmd.Start())
	await.Until(e.t, "etcd to listen", func() bool {
		conn, err := net.Dial("tcp", e.address)
		return err == nil && conn.Close() == nil
	})
}

func (e *etcd) kill() {
	_ = e.cmd.Process.Kill() // it may be dead already
	_ = e.cmd.Wait()
}

// A node is one member.
type node struct {
	*harness.Server
	address string // in the cluster
}

// A fleet is a cluster and what stands behind it. Unless it has a script, the
// model books whatever a caller says, and then says that it has.
type fleet struct {
	t                testing.TB
	etcd             *etcd
	storeURL, secret string
	model            *fake.Model
	tools            *fake.Tools
	speech           *fake.Speech
	config           []string
	nodes            []*node
}

func newFleet(t testing.TB, size int, config ...string) *fleet {
	f := &fleet{
		t: t, etcd: newEtcd(t, "http://"), secret: rand.Text() + rand.Text(),
		model: fake.NewModel(t).Otherwise(book), speech: fake.NewSpeech(t, fake.Dialect{}),
		tools: fake.NewTools(t, bookTool(nil)),
	}
	var err error
	f.storeURL, err = database.NewDatabase(t.Context())
	must(t, err)
	f.config = append([]string{
		f.model.Config(), f.speech.Config(), f.tools.Config("desk", "credential: caller"), fake.NewLogin(t).Config(),
		fmt.Sprintf("{secret_key: %s, store: {url: %q}}", f.secret, f.storeURL),
		"{logging: {level: info}, limits: {max_history_tokens: 200, requests_per_minute: 0, drain_timeout_s: 30}}",
	}, config...)
	f.join(size)
	return f
}

func bookTool(gate *fake.Gate) fake.Tool {
	return fake.Tool{Name: "book", Gate: gate, Run: func(call fake.Invocation) string { return call.Arguments }}
}

func book(r fake.ModelRequest) fake.Reply {
	role, text := r.Latest()
	if role == "user" {
		return fake.Call("book", booking(text))
	}
	return fake.Say("booked " + text)
}

func booking(text string) string { return fmt.Sprintf(`{"what":%q}`, text) }
func booked(text string) string  { return "booked " + booking(text) }

// start starts a process without waiting for it.
func (f *fleet) start(address string, config ...string) (p *harness.Process, path string) {
	cluster := fmt.Sprintf("cluster: {etcd: [%q], listen: %q}", f.etcd.address, address)
	path = harness.ConfigFile(f.t, slices.Concat([]string{cluster}, f.config, config)...)
	return harness.Start(f.t, harness.Command(f.t, "serve", "--config", path)), path
}

// join starts nodes at the same moment, and returns the last.
func (f *fleet) join(count int) (n *node) {
	var attach []func()
	for range count {
		address := freeAddress(f.t)
		p, path := f.start(address)
		attach = append(attach, func() {
			n = &node{harness.Attach(p), address}
			n.ConfigPath, f.nodes = path, append(f.nodes, n)
		})
	}
	for _, next := range attach {
		next()
	}
	f.awaitAgreement()
	return n
}

func (f *fleet) alive() []*node {
	return slices.DeleteFunc(slices.Clone(f.nodes), (*node).Exited)
}

// awaitAgreement waits until every live node sees all the live ones, and no other.
func (f *fleet) awaitAgreement() {
	f.t.Helper()
	for _, n := range f.alive() {
		await.Until(f.t, n.address+" to see the others", func() bool {
			members := n.Actors().Get("members")
			return int(members.Get("#").Int()) == len(f.alive()) && !strings.Contains(members.Raw, "unreachable")
		})
	}
}

// around returns the node that holds a conversation, waking it if need be, and the others.
func (f *fleet) around(c *harness.Conversation) (host *node, others []*node) {
	f.t.Helper()
	others = f.alive()
	c.Via(others[0].Server).State()
	address := f.hosts()[c.ID]
	i := slices.IndexFunc(others, func(n *node) bool { return n.address == address })
	if i < 0 {
		f.t.Fatalf("status shows no host of %s", c.ID)
	}
	host = others[i]
	return host, slices.Delete(others, i, i+1)
}

// hosts returns the address of each conversation's host.
func (f *fleet) hosts() map[string]string {
	hosts := map[string]string{}
	for _, actor := range f.alive()[0].Actors().Get(`actors.#(kind=="conversation")#`).Array() {
		hosts[actor.Get("id").Str] = actor.Get("node").Str
	}
	return hosts
}

func (f *fleet) login() *harness.Conversation { return f.alive()[0].Login(fake.Alice.Phone) }

// hostedBy returns a new conversation that a node holds, and the other nodes.
func (f *fleet) hostedBy(n *node) (c *harness.Conversation, others []*node) {
	await.Until(f.t, n.address+" to get a conversation", func() bool {
		var host *node
		c = f.login()
		host, others = f.around(c)
		return host == n
	})
	return c, others
}
