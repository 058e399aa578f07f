//go:build unix

package child

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const keeperName = "vocerod-keeper"

// Any binary that can start a child can be its keeper. Turning off here spares
// the keeper the rest of the program's start-up.
func init() {
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		syscall.CloseOnExec(3)
		syscall.CloseOnExec(4)
		keep(os.NewFile(3, "lifeline"), json.NewEncoder(os.NewFile(4, "reports")))
		syscall.Exit(0)
	}
}

// keep runs the program that it reads from lifeline, until the program exits or
// lifeline is closed, which even vocerod's kill -9 does. It then ends all that
// is left of the program. Its reports may have no reader by then.
func keep(lifeline io.Reader, reports *json.Encoder) {
	var p program
	if json.NewDecoder(lifeline).Decode(&p) != nil {
		return
	}
	deaths, orders := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(deaths, syscall.SIGCHLD)
	signal.Notify(orders, syscall.SIGTERM, syscall.SIGINT)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // meant for vocerod, by name

	leader, err := syscall.ForkExec(p.Path, p.Args, &syscall.ProcAttr{Dir: p.Dir, Env: p.Env, Files: []uintptr{0, 1, 2}, Sys: adopt()})
	if err != nil {
		_ = reports.Encode(report{Error: err.Error()})
		return
	}
	closeAll(os.Stdin, os.Stdout)
	_ = reports.Encode(report{PID: leader})
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		orders <- syscall.SIGTERM
	}()

	f := &family{leader: leader}
	for ordered := false; !ordered && f.exit == ""; f.reap() {
		select {
		case <-deaths:
		case <-orders:
			ordered = true
		}
	}
	f.end(deaths)
	_ = reports.Encode(report{Error: f.exit})
}

// A family is a process group's leader and its descendants. One goroutine both
// reaps and signals them, so no pid is reused between a look and a signal.
type family struct {
	leader int
	exit   string // how the leader ended, once it is reaped
}

func (f *family) end(deaths <-chan os.Signal) {
	f.signal(syscall.SIGTERM)
	began := time.Now()
	poll := time.Tick(20 * time.Millisecond)
	// What SIGKILL does not end in the time of another grace, nothing will.
	for (f.reap() || holdsGroup(f.leader)) && time.Since(began) < 2*grace {
		if time.Since(began) >= grace {
			f.signal(syscall.SIGKILL)
		}
		select {
		case <-deaths:
		case <-poll:
		}
	}
}

// signal passes over those who are dead already.
func (f *family) signal(sig syscall.Signal) {
	reached := holdsGroup(f.leader) && syscall.Kill(-f.leader, sig) == nil
	for _, pid := range f.children() {
		if group, _ := syscall.Getpgid(pid); !reached || group != f.leader {
			_ = syscall.Kill(pid, sig)
		}
	}
}

// reap collects the dead, and reports whether any child is left.
func (f *family) reap() bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case pid <= 0:
			return err == nil
		case pid == f.leader && status.Signaled():
			f.exit = "signal: " + status.Signal().String()
		case pid == f.leader:
			f.exit = fmt.Sprintf("exit status %d", status.ExitStatus())
		}
	}
}
