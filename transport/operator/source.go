package operator

import (
	"context"

	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/telemetry"
)

// A Source is where status comes from. Reading it asks no actor, so it answers
// while any of them is stuck.
type Source interface {
	Actors(context.Context, tree.Query) (Actors, error)
	Servers(context.Context) ([]mcpserver.Status, error)
	Timeline(ctx context.Context, conversation string) ([]telemetry.TurnRecord, error)
	Summary(context.Context) (Summary, error)
	// Switch starts or stops an MCP server, wherever the source has one.
	Switch(ctx context.Context, server string, on bool) error
}

// Actors is a page of the supervision tree.
type Actors struct {
	Node       string            `json:"node"`
	Counts     map[tree.Kind]int `json:"counts"`
	Actors     []tree.Actor      `json:"actors"`
	NextCursor string            `json:"next_cursor"`
	Members    []Member          `json:"members,omitempty"` // in a cluster
}

// A Summary is the load and latency of the last few minutes.
type Summary struct {
	Node      string            `json:"node"`
	Counts    map[tree.Kind]int `json:"counts"`
	Busy      int               `json:"busy"`
	IntervalS float64           `json:"interval_s"`
	Points    []telemetry.Point `json:"points"`
}

// Local is the [Source] for this process alone.
type Local struct {
	Node      string
	Tree      *tree.Tree
	Tools     *mcpserver.Toolbox
	Timelines *telemetry.Timelines
}

// Actors implements [Source].
func (l Local) Actors(_ context.Context, q tree.Query) (Actors, error) {
	counts, _ := l.Tree.Counts()
	actors, next, err := l.Tree.List(q)
	return Actors{Node: l.Node, Counts: counts, Actors: actors, NextCursor: next}, err
}

// Servers implements [Source].
func (l Local) Servers(context.Context) ([]mcpserver.Status, error) { return l.Tools.Statuses(), nil }

// Timeline implements [Source].
func (l Local) Timeline(_ context.Context, conversation string) ([]telemetry.TurnRecord, error) {
	return l.Timelines.Of(conversation), nil
}

// Summary implements [Source].
func (l Local) Summary(context.Context) (Summary, error) {
	counts, busy := l.Tree.Counts()
	return Summary{l.Node, counts, busy, telemetry.Interval.Seconds(), telemetry.Recent()}, nil
}

// Switch implements [Source].
func (l Local) Switch(ctx context.Context, server string, on bool) error {
	if on {
		return l.Tools.Start(ctx, server)
	}
	return l.Tools.Stop(ctx, server)
}
