//go:build cluster

// Package cluster tests several vocerod processes on real etcd and PostgreSQL.
// Its tests stop those servers and time recovery, so they run one at a time, and
// only under `make cluster-test`.
package cluster

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/e2e/port"
	"github.com/vocerod/vocerod/e2e/postgres"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

func TestMain(m *testing.M) {
	flag.Parse()
	var settings []string
	if flag.Lookup("test.bench").Value.String() == "" {
		settings = append(settings, postgres.NoSync)
	}
	var err error
	if database, err = postgres.New(settings...); err != nil {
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
	number, err := port.Reserve()
	must(t, err)
	return fmt.Sprint("127.0.0.1:", number)
}

// A node is one member.
type node struct {
	*harness.Server
	address string // in the cluster
}

// freeze returns once every thread has stopped, which a signal alone does not.
func freeze(t testing.TB, p *harness.Process) {
	p.Signal(syscall.SIGSTOP)
	await.Until(t, "a node to stop", func() bool {
		pid, _ := syscall.Wait4(p.PID(), nil, syscall.WUNTRACED|syscall.WNOHANG, nil)
		return pid == p.PID()
	})
}

// A fleet is a cluster and what stands behind it. Unless it has a script, the
// model books whatever a caller says, and then says that it has.
type fleet struct {
	t                testing.TB
	etcd             *etcd
	storeURL, secret string
	store            store.Store
	model            *fake.Model
	tools            *fake.Tools
	speech           *fake.Speech
	config           []string
	nodes            []*node
}

func newFleet(t testing.TB, size int, config ...string) *fleet {
	harness.Binary(t) // so that compiling starves no server
	f := &fleet{
		t: t, etcd: newEtcd(t, nil), secret: rand.Text() + rand.Text(),
		model: fake.NewModel(t).Otherwise(book), speech: fake.NewSpeech(t, fake.Dialect{}),
		tools: fake.NewTools(t, bookTool(nil)),
	}
	var err error
	f.storeURL, err = database.NewDatabase(t.Context())
	must(t, err)
	f.store, err = store.OpenPostgres(t.Context(), messages.Secret(f.storeURL), messages.Secret(f.secret))
	must(t, err)
	t.Cleanup(func() { must(t, f.store.Close()) })
	f.config = append([]string{
		f.model.Config(), f.speech.Config(), f.tools.Config("desk", "credential: caller"), fake.NewLogin(t).Config(),
		fmt.Sprintf("{secret_key: %s, store: {url: %q}}", f.secret, f.storeURL),
		"{logging: {level: info}, limits: {max_history_tokens: 200, requests_per_minute: 0, drain_timeout_s: 90}}",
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
	address := f.hostOf(c)
	i := slices.IndexFunc(others, func(n *node) bool { return n.address == address })
	if i < 0 {
		f.t.Fatalf("the host of %s is %q, which is no live node", c.ID, address)
	}
	host = others[i]
	return host, slices.Delete(others, i, i+1)
}

// hostOf returns the address of a conversation's latest host, or "" if it is not stored.
func (f *fleet) hostOf(c *harness.Conversation) string {
	stored, err := f.store.Find(f.t.Context(), c.ID)
	if !errors.Is(err, store.ErrNotFound) {
		must(f.t, err)
	}
	return stored.Host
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
