package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// tracer is nil unless tracing is on. It is set before any work begins.
var tracer trace.Tracer

// StartTracing exports spans if the standard OTEL_* variables say where to. Its
// result sends those that are left.
func StartTracing(ctx context.Context, version string, log zerolog.Logger) (flush func(context.Context), err error) {
	exporter, err := newExporter(ctx)
	if exporter == nil || err != nil {
		return func(context.Context) {}, err
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "vocerod"), attribute.String("service.version", version)),
		resource.WithTelemetrySDK(), resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	warn := func(err error) { log.Warn().Err(err).Msg("tracing_failed") }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	tracer = provider.Tracer("github.com/vocerod/vocerod")
	return func(ctx context.Context) {
		if err := provider.Shutdown(ctx); err != nil {
			warn(err)
		}
	}, nil
}

// newExporter returns nil if tracing is off.
func newExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	setting := func(name string) string { return strings.ToLower(os.Getenv("OTEL_" + name)) }
	otlp := func(name string) string {
		return cmp.Or(setting("EXPORTER_OTLP_TRACES_"+name), setting("EXPORTER_OTLP_"+name))
	}
	switch exporter := setting("TRACES_EXPORTER"); {
	case setting("SDK_DISABLED") == "true", exporter == "none", exporter == "" && otlp("ENDPOINT") == "":
		return nil, nil
	case exporter != "" && exporter != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; it must be otlp or none", exporter)
	}
	switch protocol := otlp("PROTOCOL"); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; it must be http/protobuf or grpc", protocol)
	}
}

// Tracing reports whether spans are exported.
func Tracing() bool { return tracer != nil }

// Propagate adds the trace context of ctx to a request's headers.
func Propagate(ctx context.Context, header http.Header) {
	if tracer != nil {
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(header))
	}
}

// TraceContext returns the W3C fields for ctx, which are empty without a trace.
func TraceContext(ctx context.Context) (parent, state string) {
	if tracer == nil {
		return "", ""
	}
	fields := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, fields)
	return fields["traceparent"], fields["tracestate"]
}
