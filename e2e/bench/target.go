package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// A rig is what a peer is configured from.
type rig struct {
	scenario scenario
	dir      string // empty, and removed afterwards
	address  string // the loopback host:port to serve on
	upstream string // the host:port of every fake upstream
}

// write puts a file in the rig's directory and returns its path.
func (r rig) write(name, content string) (string, error) {
	path := filepath.Join(r.dir, name)
	return path, os.WriteFile(path, []byte(content), 0o600)
}

func freeAddress() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}

// A target is a running peer: the process group that its command leads.
type target struct {
	rig
	startup time.Duration // from launch until it took a connection

	pid    int
	exited chan struct{}
}

func launch(ctx context.Context, p peer, r rig) (*target, error) {
	cmd, err := p.command(r)
	if err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(r.dir, "output.log"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}

	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t := &target{rig: r, pid: cmd.Process.Pid, exited: make(chan struct{})}
	go func() {
		defer close(t.exited)
		_ = cmd.Wait() // an early exit shows as a failed start or load
	}()
	if err := t.awaitListening(ctx); err != nil {
		t.stop()
		said, _ := os.ReadFile(output.Name())
		return nil, fmt.Errorf("%w; it said:\n%s", err, said)
	}
	t.startup = time.Since(began)
	return t, nil
}

func (t *target) awaitListening(ctx context.Context) error {
	for {
		if conn, err := net.Dial("tcp", t.address); err == nil {
			return conn.Close()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-t.exited:
			return errors.New("it exited before it listened")
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (t *target) stop() {
	_ = syscall.Kill(-t.pid, syscall.SIGKILL) // it may be gone already
	<-t.exited
}

// usage is what a target has cost, as the kernel counts it.
type usage struct {
	cpu    time.Duration // user and system
	memory float64       // resident bytes; pages that its processes share count once
}

func (t *target) usage() (usage, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return usage{}, err
	}
	var u usage
	for _, p := range all {
		stat, err := p.Stat()
		if err != nil || stat.PGRP != t.pid {
			continue // not ours, or gone since the listing
		}
		memory, err := p.ProcSMapsRollup()
		if err != nil {
			return usage{}, err
		}
		u.cpu += time.Duration(stat.CPUTime() * float64(time.Second))
		u.memory += float64(memory.Pss)
	}
	return u, nil
}
