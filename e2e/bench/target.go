//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const outputFile = "output.log"

// A target is a running peer: the process group that its command leads.
type target struct {
	*rig
	peer    *peer
	client  *http.Client
	startup time.Duration // from launch to its first answer

	stdin  io.Writer // only on stdio
	stdout io.Reader

	pid    int
	exited chan struct{}
}

func launch(ctx context.Context, p *peer, r *rig) (*target, error) {
	cmd, err := p.command(r)
	if err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(r.dir, outputFile))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	// A peer gets none of the user's keys, proxies or settings.
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"), "HOME="+r.dir, "DO_NOT_TRACK=1")
	cmd.Dir, cmd.Stderr = r.dir, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	t := &target{rig: r, peer: p, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}, exited: make(chan struct{})}
	if !r.stdio {
		cmd.Stdout = output
	} else if t.stdin, err = cmd.StdinPipe(); err == nil {
		t.stdout, err = cmd.StdoutPipe()
	}
	if err != nil {
		return nil, err
	}

	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t.pid = cmd.Process.Pid
	go func() {
		defer close(t.exited)
		_ = cmd.Wait() // an early exit shows as a failed start or load
	}()
	if !r.stdio {
		err = t.awaitAnswer(ctx)
		t.startup = time.Since(began)
	}
	if err = errors.Join(err, t.checkLoopback()); err != nil {
		t.stop()
		return nil, t.explain(err)
	}
	return t, nil
}

// awaitAnswer waits for any answer over HTTP, as a program may listen before it serves.
func (t *target) awaitAnswer(ctx context.Context) error {
	for began := time.Now(); ; {
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+t.address+"/readyz", nil) // the URL is valid
		if resp, err := t.client.Do(req); err == nil {
			return resp.Body.Close()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-t.exited:
			return errors.New("it exited before it answered")
		case <-time.After(time.Millisecond + time.Since(began)/100):
		}
	}
}

// checkLoopback refuses a peer that other machines could reach. One that listens
// on every address leaves its port free on none.
func (t *target) checkLoopback() error {
	free, err := net.Listen("tcp", "127.0.0.2:"+t.port)
	if err != nil {
		return fmt.Errorf("it seems to listen on every address: %w", err)
	}
	return free.Close()
}

func (t *target) stop() {
	_ = syscall.Kill(-t.pid, syscall.SIGKILL) // it may be gone already
	<-t.exited
	t.client.CloseIdleConnections()
}

// explain adds the target's last words to an error.
func (t *target) explain(err error) error {
	if err == nil {
		return nil
	}
	said, _ := os.ReadFile(filepath.Join(t.dir, outputFile))
	return fmt.Errorf("%w\nits output ends:\n%s", err, tail(said))
}

// A group is the processes of a target.
type group []procfs.Proc

func (t *target) group() (g group, err error) {
	all, err := procfs.AllProcs()
	for _, p := range all {
		if leader, _ := syscall.Getpgid(p.PID); leader == t.pid {
			g = append(g, p)
		}
	}
	return g, err
}

// cpu returns the user and system time so far. The kernel's clock of a process
// counts nanoseconds, where /proc has ticks of 10 ms.
func (g group) cpu() (total time.Duration, err error) {
	const schedulerClock = 2 // as in clock_getcpuclockid(3)
	for _, p := range g {
		var used unix.Timespec
		err = errors.Join(err, unix.ClockGettime(int32(^p.PID<<3|schedulerClock), &used))
		total += time.Duration(used.Nano())
	}
	return total, err
}

// memory returns the resident bytes. A page that the group shares counts once.
func (t *target) memory() (bytes float64, err error) {
	g, err := t.group()
	for _, p := range g {
		maps, failure := p.ProcSMapsRollup()
		bytes, err = bytes+float64(maps.Pss), errors.Join(err, failure)
	}
	return bytes, err
}
