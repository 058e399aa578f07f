// Bench measures vocerod beside its peers, on the same upstreams in one run,
// and prints a table. It reads CPU time and memory from /proc, so it needs Linux.
//
// A scenario (scenario_*.go) is a load on one surface. A peer (peer_*.go) is a
// program and the surfaces that it serves. Each scenario runs against a fresh
// process of every installed peer that serves its surface.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

var (
	onlyScenarios = flag.String("run", "", "run only the scenarios whose name matches this `regexp`")
	onlyPeers     = flag.String("peers", "", "run only the peers whose name matches this `regexp`")
	rounds        = flag.Int("rounds", 3, "rounds of load; the median is shown")
	roundTime     = flag.Duration("time", 2*time.Second, "length of a round")
)

// A surface is a protocol that a peer can be driven through.
type surface string

// A scenario is one load, and the figures that it yields.
type scenario struct {
	name    string
	surface surface
	config  string // YAML laid over vocerod's config
	// run fails on any answer that is wrong.
	run func(context.Context, *target) ([]figure, error)
}

// A peer is a program under measurement.
type peer struct {
	name     string
	surfaces []surface // nil means all
	// command writes the peer's config into the rig's directory and returns the
	// command that serves on the rig's address. A command that is not on the
	// PATH is skipped.
	command func(rig) (*exec.Cmd, error)
}

// Each file adds its own scenario or peer.
var (
	scenarios []scenario
	peers     = []peer{vocerod} // first, as others are shown relative to it
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	wantScenario, err := regexp.Compile(*onlyScenarios)
	if err != nil {
		return err
	}
	wantPeer, err := regexp.Compile(*onlyPeers)
	if err != nil {
		return err
	}
	up := httptest.NewServer(upstreams)
	defer up.Close()

	var results table
	var failures []error
	for _, s := range scenarios {
		for _, p := range peers {
			serves := p.surfaces == nil || slices.Contains(p.surfaces, s.surface)
			if !serves || !wantScenario.MatchString(s.name) || !wantPeer.MatchString(p.name) || ctx.Err() != nil {
				continue
			}
			log.Printf("%s: %s", s.name, p.name)
			figures, err := measure(ctx, s, p, up.Listener.Addr().String())
			switch {
			case errors.Is(err, exec.ErrNotFound):
				log.Printf("skipped: %v", err)
			case err != nil:
				failures = append(failures, fmt.Errorf("%s: %s: %w", s.name, p.name, err))
			default:
				results.add(s.name, p.name, figures)
			}
		}
	}
	return errors.Join(results.print(os.Stdout), errors.Join(failures...))
}

func measure(ctx context.Context, s scenario, p peer, upstream string) ([]figure, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "vocerod-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	t, err := launch(ctx, p, rig{scenario: s, dir: dir, address: address, upstream: upstream})
	if err != nil {
		return nil, err
	}
	defer t.stop()
	return s.run(ctx, t)
}
