package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/vocerod/vocerod/actors/cluster"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
)

// memberTimeout is how long status waits for a member, and then goes on without.
const memberTimeout = 2 * time.Second

// What members ask each other, besides a [tree.Query].
type (
	askSummary  struct{}
	askTimeline struct{ Conversation string }
	askSwitch   struct {
		Server string
		On     bool
	}
)

func init() {
	cluster.Register(tree.Query{}, askSummary{}, askTimeline{}, askSwitch{}, Actors{}, Summary{}, []telemetry.TurnRecord{})
}

// Answer is the [cluster.Answerer] that a [Clustered] source needs on each member.
func (l Local) Answer(ctx context.Context, question any) (any, error) {
	switch q := question.(type) {
	case tree.Query:
		return l.Actors(ctx, q)
	case askSummary:
		return l.Summary(ctx)
	case askTimeline:
		return l.Timeline(ctx, q.Conversation)
	case askSwitch:
		return nil, l.Switch(ctx, q.Server, q.On)
	default:
		return nil, fmt.Errorf("no answer to %T", question)
	}
}

// Clustered is the [Source] for a whole cluster. Only Servers is this member's
// alone; every member's servers are among the actors.
type Clustered struct {
	Local
	Cluster *cluster.Cluster
}

// A reply is one member's answer.
type reply[T any] struct {
	member string
	value  T
	err    error
}

// askAll asks every member at once.
func askAll[T any](ctx context.Context, c *cluster.Cluster, patience time.Duration, question func(member string) any) []reply[T] {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	members := c.Members()
	replies := make([]reply[T], len(members))
	var wg sync.WaitGroup
	for i, member := range members {
		q := question(member)
		wg.Go(func() {
			answer, err := c.Ask(ctx, member, q)
			value, _ := answer.(T)
			replies[i] = reply[T]{member, value, err}
		})
	}
	wg.Wait()
	return replies
}

// Switch implements [Source].
func (c Clustered) Switch(ctx context.Context, server string, on bool) error {
	for _, r := range askAll[any](ctx, c.Cluster, time.Minute, func(string) any { return askSwitch{server, on} }) {
		if fault, failed := errors.AsType[*messages.Fault](r.err); failed {
			return messages.Faultf(fault.Code, "on %s: %s", r.member, fault.Message)
		} else if r.err != nil {
			return r.err
		}
	}
	return nil
}

// Timeline implements [Source]. A conversation that has moved has turns on several members.
func (c Clustered) Timeline(ctx context.Context, conversation string) ([]telemetry.TurnRecord, error) {
	turns := []telemetry.TurnRecord{}
	for _, r := range askAll[[]telemetry.TurnRecord](ctx, c.Cluster, memberTimeout, func(string) any { return askTimeline{conversation} }) {
		for _, turn := range r.value {
			turn.Steps = append([]telemetry.StepRecord{}, turn.Steps...) // an empty list arrives as none
			turns = append(turns, turn)
		}
	}
	slices.SortFunc(turns, func(a, b telemetry.TurnRecord) int { return a.StartedAt.Compare(b.StartedAt) })
	return turns, nil
}

// Summary implements [Source]. Each percentile is the worst member's.
func (c Clustered) Summary(ctx context.Context) (Summary, error) {
	all, err := c.Local.Summary(ctx)
	for _, r := range askAll[Summary](ctx, c.Cluster, memberTimeout, func(string) any { return askSummary{} }) {
		if r.member == c.Cluster.Self() {
			continue
		}
		addCounts(all.Counts, r.value.Counts)
		all.Busy += r.value.Busy
		for _, p := range r.value.Points {
			if i := slices.IndexFunc(all.Points, func(q telemetry.Point) bool { return q.At.Equal(p.At) }); i >= 0 {
				addPoint(&all.Points[i], p)
			}
		}
	}
	return all, err
}

func addCounts(sum, counts map[tree.Kind]int) {
	for kind, n := range counts {
		sum[kind] += n
	}
}

func addPoint(sum *telemetry.Point, p telemetry.Point) {
	sum.Turns += p.Turns
	sum.Failed += p.Failed
	sum.Interrupted += p.Interrupted
	sum.ToolCalls += p.ToolCalls
	sum.Turn, sum.FirstToken, sum.FirstAudio = worst(sum.Turn, p.Turn), worst(sum.FirstToken, p.FirstToken), worst(sum.FirstAudio, p.FirstAudio)
}

func worst(a, b *telemetry.Percentiles) *telemetry.Percentiles {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &telemetry.Percentiles{P50: max(a.P50, b.P50), P95: max(a.P95, b.P95)}
}
