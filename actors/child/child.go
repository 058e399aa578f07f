// Package child runs one process for each of its actors, and sees to it that
// the process and all that it started are gone when the actor is.
package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/actors/tree"
)

// grace is the time between asking a process to end and killing it.
const grace = 2 * time.Second

// ErrCannotStart marks a failure that trying again will not mend.
var ErrCannotStart = errors.New("cannot start")

// A Spec says what to run.
type Spec struct {
	Server  string // the name and ID of the parent actor
	Command []string
	Dir     string            // "" for vocerod's own
	Env     map[string]string // added to the little that is inherited
	// Redact cleans each line of output before it is logged.
	Redact func(string) string
	Log    zerolog.Logger
}

// A Child is the address of a child's actor.
type Child struct {
	spec Spec
	node *tree.Node

	started chan struct{}
	// These are set before started is closed.
	stdin, stdout *os.File
	process       *process
	err           error

	ended chan struct{}
	exit  string // set before ended is closed
}

var lastID atomic.Uint64

// Spawn starts a child's actor under parent, and returns without waiting for
// its process. A child is never restarted: its parent spawns another.
func Spawn(t *tree.Tree, parent actor.SpawnerContext, spec Spec) *Child {
	c := &Child{spec: spec, started: make(chan struct{}), ended: make(chan struct{})}
	id := fmt.Sprintf("%s/%d", spec.Server, lastID.Add(1))
	c.node = t.SpawnUnder(parent, tree.Spec{Kind: tree.Child, ID: id, Name: spec.Server, Parent: spec.Server},
		func(node *tree.Node) actor.Actor {
			return actor.ReceiveFunc(func(ctx actor.Context) { c.receive(ctx, node) })
		})
	return c
}

// Pipes waits for the process to start, and returns its standard streams.
func (c *Child) Pipes() (stdin io.Writer, stdout io.Reader, err error) {
	<-c.started
	return pipe{c.stdin, c.node}, pipe{c.stdout, c.node}, c.err
}

// A pipe that fails is the first sign of an exit. Its user may answer with
// [Child.Stop] before the exit itself is reported.
type pipe struct {
	file *os.File
	node *tree.Node
}

func (p pipe) Read(b []byte) (int, error)  { return p.watch(p.file.Read(b)) }
func (p pipe) Write(b []byte) (int, error) { return p.watch(p.file.Write(b)) }

func (p pipe) watch(n int, err error) (int, error) {
	if err != nil {
		p.node.Closing("exited")
	}
	return n, err
}

// Stop returns when the process and its descendants are gone.
func (c *Child) Stop() {
	c.node.Stop()
	<-c.node.Stopped()
}

// Exit waits for the process to end, and says how it did.
func (c *Child) Exit() string {
	<-c.ended
	return c.exit
}

type exited struct{}

func (c *Child) receive(ctx actor.Context, node *tree.Node) {
	switch ctx.Message().(type) {
	case *actor.Started:
		select {
		case <-c.started: // in an earlier life
		default:
			c.start(node)
		}
	case exited:
		node.Closing("exited")
		node.Publish(tree.Status{State: "exited", PID: c.process.pid, LastError: c.exit})
	case *actor.Stopping:
		if c.process == nil {
			node.Closing("never_started")
			return
		}
		node.Closing("stopped")
		node.Publish(tree.Status{State: "stopping", PID: c.process.pid})
		_ = c.stdin.Close()
		c.process.stop()
		<-c.ended
		_ = c.stdout.Close()
		node.Publish(tree.Status{State: "exited", PID: c.process.pid, LastError: c.exit})
	}
}

func (c *Child) start(node *tree.Node) {
	defer close(c.started)
	node.Publish(tree.Status{State: "starting"})
	stderr, err := c.launch()
	if err != nil {
		c.err, c.exit = err, "never started"
		close(c.ended)
		return
	}
	pid := c.process.pid
	node.Publish(tree.Status{State: "running", PID: pid})
	c.spec.Log.Info().Int("pid", pid).Msg("child_started")
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		c.logLines(stderr)
	}()
	node.Go(func() any {
		defer close(c.ended)
		c.exit = c.process.wait()
		// Whatever still holds the pipes is beyond reach, and is not waited for.
		lastWords := time.Now().Add(time.Second)
		_ = c.stdout.SetReadDeadline(lastWords)
		_ = stderr.SetReadDeadline(lastWords)
		<-logged
		_ = stderr.Close()
		c.spec.Log.Info().Int("pid", pid).Str("exit", c.exit).Msg("child_ended")
		return exited{}
	})
}

// launch starts the process, with a pipe for each of its standard streams.
func (c *Child) launch() (stderr *os.File, err error) {
	program, err := resolve(c.spec)
	if err != nil {
		return nil, err
	}
	var ours, theirs [3]*os.File
	defer func() {
		closeAll(theirs[:]...)
		if err != nil {
			closeAll(ours[:]...)
		}
	}()
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	c.stdin, c.stdout = ours[0], ours[1]
	c.process, err = startProcess(program, theirs)
	return ours[2], err
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
