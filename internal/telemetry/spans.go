package telemetry

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/vocerod/vocerod/messages"
)

const (
	operationKey = attribute.Key("gen_ai.operation.name")
	verdictKey   = attribute.Key("vocero.verdict")
	requestIDKey = attribute.Key("vocero.request.id")
)

func startSpan(origin *Origin, name string, kind trace.SpanKind, at time.Time, attributes ...attribute.KeyValue) trace.Span {
	parent := trace.ContextWithSpanContext(context.Background(), origin.Span)
	_, span := tracer.Start(parent, name, trace.WithSpanKind(kind), trace.WithTimestamp(at),
		trace.WithAttributes(append(attributes, requestIDKey.String(origin.RequestID))...))
	return span
}

// StartRequest begins the span of an HTTP request, in the client's trace if the
// header names one. Tracing must be on. end takes the pattern of the route.
func StartRequest(ctx context.Context, header http.Header) (_ context.Context, end func(pattern string, status int)) {
	remote := propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(header))
	origin := &Origin{OriginOf(ctx).RequestID, trace.SpanContextFromContext(remote)}
	span := startSpan(origin, "HTTP", trace.SpanKindServer, time.Now())
	origin.Span = span.SpanContext()
	return WithOrigin(trace.ContextWithSpan(ctx, span), origin), func(pattern string, status int) {
		if method, route, routed := strings.Cut(pattern, " "); routed {
			span.SetName(pattern)
			span.SetAttributes(attribute.String("http.request.method", method), attribute.String("http.route", route))
		}
		span.SetAttributes(attribute.Int("http.response.status_code", status))
		if status >= http.StatusInternalServerError {
			markFailed(span, strconv.Itoa(status))
		}
		span.End()
	}
}

// NoteModel says which model the step in ctx is asking.
func NoteModel(ctx context.Context, provider, model string) {
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		span.SetName("chat " + model)
		span.SetAttributes(attribute.String("gen_ai.provider.name", provider), attribute.String("gen_ai.request.model", model))
	}
}

func startTurnSpan(conversation string, origin *Origin, turn TurnRecord) trace.Span {
	if tracer == nil {
		return nil
	}
	return startSpan(origin, "invoke_agent", trace.SpanKindInternal, turn.StartedAt,
		operationKey.String("invoke_agent"),
		attribute.String("gen_ai.conversation.id", conversation),
		attribute.String("vocero.surface", string(turn.Surface)),
		attribute.Int64("vocero.generation", int64(turn.Generation)))
}

// startStepSpan follows the conventions for generative AI, where they apply.
func startStepSpan(origin *Origin, at time.Time, step StepRecord) trace.Span {
	if tracer == nil {
		return nil
	}
	switch step.Kind {
	case AskModel:
		return startSpan(origin, "chat", trace.SpanKindClient, at, operationKey.String("chat"))
	case CallTool:
		return startSpan(origin, "execute_tool "+step.Name, trace.SpanKindInternal, at,
			operationKey.String("execute_tool"),
			attribute.String("gen_ai.tool.name", step.Name),
			attribute.String("mcp.method.name", "tools/call"),
			attribute.String("vocero.server", step.Server),
			verdictKey.String(step.Verdict))
	default:
		return startSpan(origin, string(step.Kind), trace.SpanKindInternal, at)
	}
}

func noteUsage(span trace.Span, usage messages.Usage) {
	if span != nil && usage != (messages.Usage{}) {
		span.SetAttributes(attribute.Int("gen_ai.usage.input_tokens", usage.Input), attribute.Int("gen_ai.usage.output_tokens", usage.Output))
	}
}

func endSpan(span trace.Span, at time.Time, outcome Outcome) {
	if span == nil {
		return
	}
	span.SetAttributes(attribute.String("vocero.outcome", string(outcome)))
	if outcome.failed() {
		markFailed(span, string(outcome))
	}
	span.End(trace.WithTimestamp(at))
}

func markFailed(span trace.Span, kind string) {
	span.SetAttributes(attribute.String("error.type", kind))
	span.SetStatus(codes.Error, "")
}
