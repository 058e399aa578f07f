package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/vocerod/vocerod/e2e/harness"
)

// A worker repeats an operation until its context ends, and calls done after
// each one whose answer it has verified.
type worker func(ctx context.Context, id int, done func()) error

// A cost is what steady load took.
type cost struct {
	cpu    time.Duration // of one operation, in the median round
	rate   float64       // operations a second, in that round
	memory float64       // bytes, at the end of that round
}

// load runs n workers against t for one round of warm-up and then the measured rounds.
func (t *target) load(ctx context.Context, n int, work worker) (cost, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, running := errgroup.WithContext(ctx)
	var operations atomic.Int64
	for id := range n {
		group.Go(func() error {
			if err := work(running, id, func() { operations.Add(1) }); ctx.Err() == nil {
				return err
			}
			return nil
		})
	}

	var costs []cost
	group.Go(func() error {
		for range 1 + max(1, *rounds) {
			c, err := t.round(running, &operations)
			if err != nil {
				return err
			}
			costs = append(costs, c)
		}
		stop()
		return nil
	})
	if err := group.Wait(); err != nil {
		return cost{}, err
	}
	costs = costs[1:]
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
	return costs[len(costs)/2], nil
}

// round watches the load for the length of a round, or longer if nothing finishes in that time.
func (t *target) round(ctx context.Context, operations *atomic.Int64) (cost, error) {
	before, err := t.usage()
	if err != nil {
		return cost{}, err
	}
	began, first := time.Now(), operations.Load()
	for waiting := true; waiting; waiting = operations.Load() == first {
		select {
		case <-ctx.Done():
			return cost{}, ctx.Err()
		case <-time.After(*roundTime):
		}
	}
	after, err := t.usage()
	n := operations.Load() - first
	return cost{
		cpu:    (after.cpu - before.cpu) / time.Duration(n),
		rate:   float64(n) / time.Since(began).Seconds(),
		memory: after.memory,
	}, err
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// post sends JSON, with headers like "Name: value", and returns the body of a 200 answer.
func (t *target) post(ctx context.Context, path, body string, headers ...string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+t.address+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = harness.Headers(append(headers, "Content-Type: application/json")...)
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("POST %s: %s: %.500s", path, resp.Status, answer)
	}
	return answer, err
}
