//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A worker repeats an operation until its context ends, and calls done after
// each one whose answer it has verified.
type worker func(ctx context.Context, id int, done func()) error

// steady measures n workers, and returns the usual figures.
func (t *target) steady(ctx context.Context, n int, work worker) ([]figure, error) {
	var figures []figure
	err := under(ctx, n, work, func(ctx context.Context, operations *atomic.Int64) error {
		cpu, err := t.medianRound(ctx, n, operations)
		if err != nil {
			return err
		}
		memory, err := t.memory()
		figures = []figure{duration(cpuPerOperation, cpu), {memoryInAll, memory, size}}
		return errors.Join(err, t.profile(ctx))
	})
	return figures, err
}

// under runs observe while n workers are at work, once they have all warmed up.
func under(ctx context.Context, n int, work worker, observe func(context.Context, *atomic.Int64) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, running := errgroup.WithContext(ctx)
	var operations, warm atomic.Int64
	for id := range n {
		group.Go(func() error {
			var mine int
			err := work(running, id, func() {
				if mine++; mine == 2 {
					warm.Add(1)
				}
				operations.Add(1)
			})
			if ctx.Err() != nil {
				return nil
			}
			return err
		})
	}
	group.Go(func() error {
		if err := waitUntil(running, func() bool { return warm.Load() == int64(n) }); err != nil {
			return err
		}
		if err := observe(running, &operations); err != nil {
			return err
		}
		stop()
		return nil
	})
	return group.Wait()
}

// waitUntil lets the time of a round pass, and then as much more as it takes.
func waitUntil(ctx context.Context, ready func() bool) error {
	for pause := *roundTime; ; pause = 10 * time.Millisecond {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
			if ready() {
				return nil
			}
		}
	}
}

// medianRound returns the CPU time of one operation.
func (t *target) medianRound(ctx context.Context, workers int, operations *atomic.Int64) (time.Duration, error) {
	fewest := int64(workers) // a slow target finishes them in waves, and a round must hold a whole one
	costs := make([]time.Duration, max(1, *rounds))
	for i := range costs {
		var n int64
		cpu, err := t.cpuOf(func() error {
			first := operations.Load()
			return waitUntil(ctx, func() bool { n = operations.Load() - first; return n >= fewest })
		})
		if err != nil {
			return 0, err
		}
		costs[i] = cpu / time.Duration(n)
	}
	return quantile(costs, 0.5), nil
}

// cpuOf returns the CPU time that the target uses during do.
func (t *target) cpuOf(do func() error) (time.Duration, error) {
	g, err := t.group()
	if err != nil {
		return 0, err
	}
	before, err := g.cpu()
	if err = cmp.Or(err, do()); err != nil {
		return 0, err
	}
	after, err := g.cpu()
	return after - before, err
}

// batch runs n operations, some at once, and returns the CPU time of one.
func (t *target) batch(ctx context.Context, n, atOnce int, operation func(ctx context.Context, i int) error) (time.Duration, error) {
	cpu, err := t.cpuOf(func() error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(atOnce)
		for i := 0; i < n && ctx.Err() == nil; i++ {
			group.Go(func() error { return operation(ctx, i) })
		}
		return group.Wait()
	})
	return cpu / time.Duration(n), cmp.Or(err, ctx.Err())
}

func quantile(values []time.Duration, q float64) time.Duration {
	slices.Sort(values)
	return values[int(float64(len(values))*q)]
}
