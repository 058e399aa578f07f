//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

const (
	pairsPerRound = 15
	framesPerTurn = 15
)

// voiceInTurns is [voiceCalls] as a duel. Its figures are those of the pair of
// turns with the median ratio.
func voiceInTurns(n int, frameTime time.Duration) duel {
	return func(ctx context.Context, us, them *target) (_, _ []figure, err error) {
		ours, err := us.dialEchoes(ctx, n, frameTime)
		theirs, failure := them.dialEchoes(ctx, n, frameTime)
		if err = errors.Join(err, failure); err != nil {
			return nil, nil, err
		}
		median, err := medianPair(ctx, ours, theirs)
		return []figure{duration(cpuPerOperation, median.ours)}, []figure{duration(cpuPerOperation, median.theirs)}, err
	}
}

// A pair is the CPU time of a frame in two turns, one right after the other.
type pair struct{ ours, theirs time.Duration }

func (p pair) ratio() float64 { return p.ours.Seconds() / p.theirs.Seconds() }

func medianPair(ctx context.Context, ours, theirs *echoes) (_ pair, err error) {
	pairs := make([]pair, pairsPerRound*max(1, *rounds))
	for i := range pairs {
		if pairs[i].ours, err = ours.takeTurn(ctx); err == nil {
			pairs[i].theirs, err = theirs.takeTurn(ctx)
		}
		if err != nil {
			return pair{}, err
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.ratio(), b.ratio()) })
	return pairs[len(pairs)/2], nil
}

// takeTurn has every call talk for a moment, and returns the CPU time of one frame.
func (e *echoes) takeTurn(ctx context.Context) (time.Duration, error) {
	cpu, err := e.batch(ctx, len(e.calls), len(e.calls), func(ctx context.Context, id int) error {
		return e.talk(ctx, id, framesPerTurn, func(time.Duration) {})
	})
	return cpu / framesPerTurn, err
}
