package main

import (
	"context"
	"flag"
	"fmt"

	"golang.org/x/sync/errgroup"
)

var idleConversations = flag.Int("conversations", 10_000, "how many conversations the idle scenario opens")

// In idle, conversations take one turn each and then stay in memory. The figure
// is the growth of the whole process, history and garbage included.
func init() {
	scenarios = append(scenarios, scenario{name: "idle", surface: reasoning, config: "limits: {max_conversations: 1000000, passivate_after_s: 3600}", run: idle})
}

func idle(ctx context.Context, t *target) ([]figure, error) {
	empty, err := t.usage()
	if err != nil {
		return nil, err
	}
	// The first conversations also pay for connections, caches and the store's pages.
	warm, err := t.openIdle(ctx, 2000)
	if err != nil {
		return nil, err
	}
	full, err := t.openIdle(ctx, *idleConversations)
	return []figure{
		{"start to ready", t.startup.Seconds() * 1000, "ms"},
		mebibytes("memory at start", empty.memory),
		kibibytes("memory per conversation", (full.memory-warm.memory)/float64(*idleConversations)),
	}, err
}

func (t *target) openIdle(ctx context.Context, n int) (usage, error) {
	const callers = 32
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(callers)
	for i := range n {
		group.Go(func() error {
			c, err := t.login(ctx, i%callers)
			if err != nil {
				return err
			}
			question := fmt.Sprint("question ", i)
			return c.ask(ctx, question, answerTo(question))
		})
	}
	if err := group.Wait(); err != nil {
		return usage{}, err
	}
	return t.usage()
}
