//go:build linux

// Bench measures vocerod beside its peers, on the same upstreams in one run, and
// prints the figures and which goals they meet.
//
// A scenario is a load (load_*.go) and the peers that take it, each in a fresh
// process. A wrong answer fails the run; a missed goal does not.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"syscall"
	"time"
)

var (
	binary     = flag.String("vocerod", "bin/vocerod", "the `program` to measure")
	rounds     = flag.Int("rounds", 3, "rounds of load; the median is shown")
	roundTime  = flag.Duration("time", 800*time.Millisecond, "length of a round")
	chartPath  = flag.String("chart", "", "write a chart to this SVG `file`")
	profileDir = flag.String("profile", "", "write vocerod's CPU and allocation profiles to this `directory`")

	onlyScenarios, onlyPeers = regexp.MustCompile(""), regexp.MustCompile("")
)

const scenarioTimeout = 5 * time.Minute

func main() {
	log.SetFlags(0)
	if len(os.Args) == 2 && os.Args[1] == echoServerFlag {
		serveEcho()
		return
	}
	flag.TextVar(onlyScenarios, "run", onlyScenarios, "run only the scenarios whose name matches this `regexp`")
	flag.TextVar(onlyPeers, "peers", onlyPeers, "run only the peers whose name matches this `regexp`")
	flag.Parse()
	debug.SetGCPercent(800) // the load shares its cores with what it measures

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	upstream := httptest.NewServer(upstreams())
	defer upstream.Close()

	began, report := time.Now(), newReport()
	var failures []error
	for _, s := range scenarios {
		for _, p := range s.entrants() {
			if !onlyScenarios.MatchString(s.name) || !onlyPeers.MatchString(p.name) || ctx.Err() != nil || !report.admit(ctx, p) {
				continue
			}
			log.Printf("%4.0f s  %s: %s", time.Since(began).Seconds(), s.name, p.name)
			err := report.measure(ctx, s, p, upstream.Listener.Addr().String())
			switch _, missing := errors.AsType[notInstalled](err); {
			case missing:
				report.skip(s.name, err)
			case err != nil:
				failures = append(failures, fmt.Errorf("%s: %s: %w", s.name, p.name, err))
			}
		}
	}
	fmt.Print(report.markdown(time.Since(began)))
	if *chartPath != "" {
		failures = append(failures, os.WriteFile(*chartPath, []byte(report.chart()), 0o644))
	}
	return errors.Join(append(failures, ctx.Err())...)
}

// measure adds a peer's figures, and vocerod's as well if they duel.
func (r *report) measure(ctx context.Context, s scenario, p *peer, upstream string) error {
	ctx, cancel := context.WithTimeout(ctx, scenarioTimeout)
	defer cancel()
	return withTarget(ctx, s, p, upstream, func(t *target) error {
		if s.duel == nil {
			figures, err := s.load(ctx, t)
			if err == nil {
				r.add(s.name, p, figures)
			}
			return err
		}
		return withTarget(ctx, s, vocerod, upstream, func(us *target) error {
			ours, theirs, err := s.duel(ctx, us, t)
			if err == nil {
				r.add(s.name, vocerod, ours)
				r.add(s.name, p, theirs)
			}
			return err
		})
	})
}

func withTarget(ctx context.Context, s scenario, p *peer, upstream string, use func(*target) error) error {
	r, err := newRig(ctx, s, upstream)
	if err != nil {
		return err
	}
	defer r.close()
	t, err := launch(ctx, p, r)
	if err != nil {
		return err
	}
	defer t.stop()
	return t.explain(use(t))
}
