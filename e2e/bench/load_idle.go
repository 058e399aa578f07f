//go:build linux

package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

const idleFew, idleMany = "few", "many"

var idleConversations = flag.Int("conversations", 100_000, "how many conversations the idle scenario opens")

func statusPageAt(how string) string { return "CPU for a status page of " + how }

// idle has conversations take one short turn each and stay in memory. The figure
// is the growth of the whole process, history and garbage included.
func idle(ctx context.Context, t *target) ([]figure, error) {
	const few = 100
	before, err := t.openIdle(ctx, few, few)
	if err != nil {
		return nil, err
	}
	after, err := t.openIdle(ctx, *idleConversations-few, *idleConversations)
	more := float64(*idleConversations - few)
	return []figure{
		{memoryEach, (after.memory - before.memory) / more, size},
		{"live heap each", (after.heap - before.heap) / more, size},
		duration(statusPageAt(idleFew), before.page),
		duration(statusPageAt(idleMany), after.page),
	}, cmp.Or(err, t.profile(ctx))
}

// upkeep is what idle conversations cost.
type upkeep struct {
	memory, heap float64
	page         time.Duration
}

var heapInUse = regexp.MustCompile(`\ngo_memstats_heap_alloc_bytes (\S+)`)

// openIdle adds n conversations, which makes total.
func (t *target) openIdle(ctx context.Context, n, total int) (u upkeep, err error) {
	const callers = 64
	_, err = t.batch(ctx, n, callers, func(ctx context.Context, i int) error {
		speak, err := t.login(ctx, i%callers)
		if err != nil {
			return err
		}
		question := fmt.Sprint(briefly, i)
		return speak(ctx, question, answerTo(question))
	})
	if err != nil {
		return u, err
	}
	if u.memory, err = t.memory(); err != nil {
		return u, err
	}
	if _, err = t.getAsAdmin(ctx, "/debug/pprof/heap?gc=1"); err != nil {
		return u, err
	}
	metrics, err := t.getAsAdmin(ctx, "/metrics")
	if found := heapInUse.FindSubmatch(metrics); found != nil {
		u.heap, err = strconv.ParseFloat(string(found[1]), 64)
	}
	if err != nil {
		return u, err
	}
	u.page, err = t.batch(ctx, 500, 1, func(ctx context.Context, _ int) error {
		page, err := t.getAsAdmin(ctx, "/api/operator/actors?limit=100")
		return cmp.Or(err, expect(gjson.GetBytes(page, "counts.conversation").Raw, strconv.Itoa(total), page))
	})
	return u, err
}

// start reports how long a target took to answer, and its memory at rest after one response.
func start(ctx context.Context, t *target) ([]figure, error) {
	if _, err := t.respond(ctx, `"input":"ready"`, answerTo("ready")); err != nil {
		return nil, err
	}
	memory, err := t.memory()
	return []figure{duration(startToReady, t.startup), {memoryInAll, memory, size}}, err
}
