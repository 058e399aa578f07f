// Package telemetry records what vocerod does, for those who run it. A [Turn]
// and its [Step]s are reported once, and become a timeline, metrics and spans.
//
// Nothing given to this package may hold a transcript or a secret.
package telemetry

import (
	"context"

	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel/trace"
)

// An Origin is the request that some work is for.
type Origin struct {
	RequestID string
	Span      trace.SpanContext // zero unless tracing is on
}

type originKey struct{}

// WithOrigin returns a context for the work that a request leads to.
func WithOrigin(ctx context.Context, o *Origin) context.Context {
	return context.WithValue(ctx, originKey{}, o)
}

var noOrigin Origin

// OriginOf returns the origin of the work in ctx, which is empty if it has none.
func OriginOf(ctx context.Context) *Origin {
	if o, ok := ctx.Value(originKey{}).(*Origin); ok {
		return o
	}
	return &noOrigin
}

// LogOrigin is a hook that adds the request and trace ids to the log lines that
// have a context.
var LogOrigin = zerolog.HookFunc(func(e *zerolog.Event, _ zerolog.Level, _ string) {
	o := OriginOf(e.GetCtx())
	if o.RequestID != "" {
		e.Str("request_id", o.RequestID)
	}
	if o.Span.IsValid() {
		e.Stringer("trace_id", o.Span.TraceID())
	}
})
