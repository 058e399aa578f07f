//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// A frame that takes longer than this to come back is late.
const lateAfter = 100 * time.Millisecond

// voiceCalls has calls send PCM in real time and get it back. An operation is one
// frame there and back.
func voiceCalls(n int, frameTime time.Duration) load {
	return func(ctx context.Context, t *target) (figures []figure, err error) {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		// The first call also pays for loading code, which is no cost per call.
		if _, err := t.dialEcho(ctx, frameTime); err != nil {
			return nil, err
		}
		before, err := t.memory()
		if err != nil {
			return nil, err
		}
		calls, err := t.dialEchoes(ctx, n, frameTime)
		if err != nil {
			return nil, err
		}

		var timing atomic.Bool
		var timed time.Duration
		trips := make([][]time.Duration, n)
		err = under(ctx, n, func(ctx context.Context, id int, done func()) error {
			return calls.talk(ctx, id, math.MaxInt, func(trip time.Duration) {
				if done(); timing.Load() {
					trips[id] = append(trips[id], trip)
				}
			})
		}, func(ctx context.Context, frames *atomic.Int64) error {
			began := time.Now()
			timing.Store(true)
			cpu, err := t.medianRound(ctx, n, frames)
			timing.Store(false)
			timed = time.Since(began)
			after, failure := t.memory()
			figures = []figure{duration(cpuPerOperation, cpu), {memoryEach, (after - before) / float64(n), size}}
			if err = cmp.Or(err, failure, t.profile(ctx)); err == nil && t.peer == vocerod && n > 100 {
				var delay time.Duration
				delay, err = t.interrupts(ctx)
				figures = append(figures, duration(interruptDelay, delay))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		all, due := slices.Concat(trips...), float64(n)*timed.Seconds()/frameTime.Seconds()
		if float64(len(all)) < 0.9*due {
			figures = figures[1:] // its CPU time went on frames that were not counted
		}
		return append(figures, punctuality(all, due)...), nil
	}
}

// punctuality counts as late all that was due and did not come back in time.
func punctuality(trips []time.Duration, due float64) []figure {
	slowest := quantile(trips, 0.99)
	inTime, _ := slices.BinarySearch(trips, lateAfter)
	return []figure{duration(slowRoundTrip, slowest), {lateFrames, max(0, 1-float64(inTime)/due), percent}}
}

// interrupts returns the p99 of the time from a response.cancel to the last audio
// of that response, which the upstream goes on sending.
func (t *target) interrupts(ctx context.Context) (time.Duration, error) {
	const calls, each = 8, 25
	delays := make([]time.Duration, calls*each)
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	_, err := t.batch(ctx, calls, calls, func(_ context.Context, i int) error {
		c, err := t.dial(ctx)
		for n := 0; n < each && err == nil; n++ {
			delays[i*each+n], err = c.interrupt()
		}
		return err
	})
	return quantile(delays, 0.99), err
}

func (c *call) interrupt() (delay time.Duration, err error) {
	if err := c.send([]byte(`{"type":"response.create","response":{"metadata":{"` + monologue + `":"yes"}}}`)); err != nil {
		return 0, err
	}
	if _, err := c.await("audio.delta"); err != nil {
		return 0, err
	}
	cancelled := time.Now()
	for err = c.send([]byte(`{"type":"response.cancel"}`)); err == nil; {
		var kind string
		switch kind, _, err = c.next(); kind {
		case "response.output_audio.delta":
			delay = time.Since(cancelled)
		case "response.done":
			return delay, nil
		}
	}
	return 0, errors.Join(errors.New("an interrupted response did not end"), err)
}
