package harness

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
)

// Command returns vocerod with args, to be run in an empty directory and with
// none of the developer's own provider settings.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Binary(t), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "OPENAI_") || strings.HasPrefix(v, "VOCERO_") || strings.HasPrefix(v, "OTEL_")
	})
	cmd.Env = append(cmd.Env, "GORACE=atexit_sleep_ms=0")
	cmd.WaitDelay = await.Patience
	return cmd
}

// Run runs vocerod with args to its end.
func Run(t testing.TB, args ...string) (p *Process, exitCode int) {
	t.Helper()
	p = Start(t, Command(t, args...))
	return p, p.Wait()
}

// A Process is a running vocerod.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

// Start starts cmd and records what it prints. It ends with the test.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr = &p.stderr
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	must(t, cmd.Start())
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Wait reads the status from ProcessState
	}()
	t.Cleanup(p.finish)
	return p
}

func (p *Process) finish() {
	p.Kill()
	log := p.Log()
	for _, sign := range []string{"WARNING: DATA RACE", "panic: ", "fatal error: ", "runtime error: ", "http: panic"} {
		if strings.Contains(log, sign) {
			p.t.Errorf("vocerod's log has %q", sign)
		}
	}
	if p.t.Failed() {
		p.t.Logf("vocerod's log:\n%s", log[max(0, len(log)-16<<10):])
	}
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends sig, unless the process has ended.
func (p *Process) Signal(sig os.Signal) { _ = p.cmd.Process.Signal(sig) }

// Wait returns the exit code, or -1 after death by a signal.
func (p *Process) Wait() int {
	p.t.Helper()
	await.Receive(p.t, "vocerod to exit", p.exited)
	return p.cmd.ProcessState.ExitCode()
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Stop sends SIGTERM and expects a clean exit.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	if code := p.Wait(); code != 0 {
		p.t.Fatalf("vocerod exited with %d after SIGTERM", code)
	}
}

// Kill is kill -9.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Log returns its stderr so far.
func (p *Process) Log() string { return p.stderr.String() }

// Logged returns the log entries so far whose key has value.
func (p *Process) Logged(key, value string) []gjson.Result {
	var entries []gjson.Result
	for line := range strings.Lines(p.Log()) {
		if entry := gjson.Parse(line); strings.HasSuffix(line, "\n") && entry.Get(key).String() == value {
			entries = append(entries, entry)
		}
	}
	return entries
}

// AwaitLog waits for a log entry with message, and returns the first.
func (p *Process) AwaitLog(message string) gjson.Result {
	p.t.Helper()
	await.Until(p.t, "the log entry "+message, func() bool { return p.Exited() || p.Logged("message", message) != nil })
	entries := p.Logged("message", message)
	if entries == nil {
		p.t.Fatalf("vocerod exited with %d and never logged %q", p.Wait(), message)
	}
	return entries[0]
}

// output is a buffer that can be read while a process writes to it.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}
