package telemetry

import (
	"context"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/vocerod/vocerod/messages"
)

// tracer is nil unless tracing is on. It is set before any work begins.
var tracer trace.Tracer

const (
	operationKey = attribute.Key("gen_ai.operation.name")
	requestIDKey = attribute.Key("vocero.request.id")
)

func startSpan(origin *Origin, name string, kind trace.SpanKind, at time.Time, attributes ...attribute.KeyValue) trace.Span {
	parent := trace.ContextWithSpanContext(context.Background(), origin.Span)
	_, span := tracer.Start(parent, name, trace.WithSpanKind(kind), trace.WithTimestamp(at),
		trace.WithAttributes(append(attributes, requestIDKey.String(origin.RequestID))...))
	return span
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
		return startSpan(origin, strings.TrimSpace("chat "+step.Name), trace.SpanKindClient, at, operationKey.String("chat"))
	case CallTool:
		return startSpan(origin, "execute_tool "+step.Name, trace.SpanKindInternal, at,
			operationKey.String("execute_tool"),
			attribute.String("gen_ai.tool.name", step.Name),
			attribute.String("vocero.server", step.Server),
			attribute.String("vocero.verdict", step.Verdict))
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
		span.SetAttributes(attribute.String("error.type", string(outcome)))
		span.SetStatus(codes.Error, "")
	}
	span.End(trace.WithTimestamp(at))
}
