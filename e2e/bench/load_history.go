//go:build linux

package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// ages are the lengths of history at which a cost is shown.
var ages = []int{1, 50, 500}

// sampledTurns is how many turns, from each of those on, the cost is the mean of.
const sampledTurns = 20

// A dialogue is a conversation in which each answer proves that the model was
// shown the question before.
type dialogue struct {
	speak speaker
	id    int
	turns int
}

func (d *dialogue) question(turn int) string { return fmt.Sprintf("%s%d.%d", recall, d.id, turn) }

// reach takes turns until there have been so many.
func (d *dialogue) reach(ctx context.Context, turns int) error {
	for ; d.turns < turns; d.turns++ {
		if err := d.speak(ctx, d.question(d.turns+1), answerTo(d.question(max(1, d.turns)))); err != nil {
			return err
		}
	}
	return nil
}

// dialogues opens n of them.
func dialogues(ctx context.Context, n int, open func(context.Context) (speaker, error)) (all []*dialogue, err error) {
	for id := range n {
		speak, err := open(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, &dialogue{speak: speak, id: id})
	}
	return all, nil
}

// advance brings dialogues to a length, and returns the CPU time that one of them took.
func (t *target) advance(ctx context.Context, all []*dialogue, atOnce, turns int) (time.Duration, error) {
	return t.batch(ctx, len(all), atOnce, func(ctx context.Context, i int) error { return all[i].reach(ctx, turns) })
}

// age measures a turn by the length of the history before it.
func (t *target) age(ctx context.Context, step string, open func(context.Context) (speaker, error)) (figures []figure, err error) {
	const n = 4
	all, err := dialogues(ctx, 2*n, open)
	if err != nil {
		return nil, err
	}
	if _, err := t.advance(ctx, all[n:], n, 2*sampledTurns); err != nil { // to warm up
		return nil, err
	}
	for _, age := range ages {
		if _, err := t.advance(ctx, all[:n], n, age-1); err != nil {
			return nil, err
		}
		cpu, err := t.advance(ctx, all[:n], n, age-1+sampledTurns)
		if err != nil {
			return nil, err
		}
		figures = append(figures, duration(fmt.Sprintf("CPU at %s %d", step, age), cpu/sampledTurns))
	}
	if *profileDir == "" {
		return figures, nil
	}
	return figures, under(ctx, n, func(ctx context.Context, id int, done func()) (err error) {
		for ; err == nil; done() {
			err = all[id].reach(ctx, all[id].turns+1)
		}
		return err
	}, func(ctx context.Context, _ *atomic.Int64) error { return t.profile(ctx) })
}

func (t *target) loginFirstCaller(ctx context.Context) (speaker, error) { return t.login(ctx, 0) }

func longConversations(ctx context.Context, t *target) ([]figure, error) {
	return t.age(ctx, "turn", t.loginFirstCaller)
}

// waking measures a turn of a conversation that has left memory. Three take
// turns where there is room for two, so each has gone by the time it is next.
func waking(ctx context.Context, t *target) (figures []figure, err error) {
	all, err := dialogues(ctx, 3, t.loginFirstCaller)
	if err != nil {
		return nil, err
	}
	for _, age := range ages[1:] {
		if _, err := t.advance(ctx, all, 1, age-1); err != nil {
			return nil, err
		}
		var total time.Duration
		for turn := range sampledTurns {
			cpu, err := t.advance(ctx, all, 1, age+turn)
			if err != nil {
				return nil, err
			}
			total += cpu
		}
		figures = append(figures, duration(fmt.Sprint("CPU at turn ", age), total/sampledTurns))
	}
	return figures, nil
}
