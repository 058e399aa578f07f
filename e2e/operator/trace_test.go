package operator

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

const (
	traceID     = "0af7651916cd43dd8448eb211c80319c"
	traceParent = "Traceparent: 00-" + traceID + "-b7ad6b7169203331-01"
)

// A receiver takes spans by OTLP.
type receiver struct {
	otlp.UnimplementedTraceServiceServer

	mu    sync.Mutex
	spans []*tracepb.Span
	text  string // all that was received
}

func (r *receiver) Export(_ context.Context, request *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text += request.String()
	for _, resource := range request.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			r.spans = append(r.spans, scope.Spans...)
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

// listen returns the receiver's endpoint.
func (r *receiver) listen(t *testing.T, protocol string) string {
	if protocol == "grpc" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		server := grpc.NewServer()
		otlp.RegisterTraceServiceServer(server, r)
		go server.Serve(listener) //nolint:errcheck // it ends when stopped
		t.Cleanup(server.Stop)
		return "http://" + listener.Addr().String()
	}
	return fake.Serve(t, func(_ http.ResponseWriter, req *http.Request) {
		var request otlp.ExportTraceServiceRequest
		body, _ := io.ReadAll(req.Body)
		if err := proto.Unmarshal(body, &request); err != nil || req.URL.Path != "/v1/traces" {
			t.Errorf("a bad export to %s: %v", req.URL.Path, err)
		}
		_, _ = r.Export(req.Context(), &request)
	})
}

// first returns the span with a name that began first.
func (r *receiver) first(t *testing.T, name string) *tracepb.Span {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	named := slices.DeleteFunc(slices.Clone(r.spans), func(s *tracepb.Span) bool { return s.Name != name })
	if len(named) == 0 {
		t.Fatalf("no span is named %q in %s", name, r.text)
	}
	return slices.MinFunc(named, func(a, b *tracepb.Span) int { return int(a.StartTimeUnixNano - b.StartTimeUnixNano) })
}

func attributes(span *tracepb.Span, keys ...string) (values []string) {
	for _, key := range keys {
		for _, a := range span.Attributes {
			if a.Key == key && a.Value.GetStringValue() != "" {
				values = append(values, a.Value.GetStringValue())
			} else if a.Key == key {
				values = append(values, fmt.Sprint(a.Value.GetIntValue()))
			}
		}
	}
	return values
}

func TestATurnIsOneTrace(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			var spans receiver
			tools := fake.NewTools(t, fake.Tool{Name: "get_report", Result: "private-result"})
			model := fake.NewModel(t, fake.Call("get_report", `{"of":"private-argument"}`), fake.Say("private-answer"))
			speech := fake.NewSpeech(t, fake.Dialect{})
			env := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + spans.listen(t, protocol), "OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol, "OTEL_SERVICE_NAME=front-desk"}
			s := harness.ServeWith(t, env, model.Config(), speech.Config(), tools.Config("reports"))
			c := s.Converse(harness.AppKey)
			answer := c.Say("private-words", traceParent, "X-Request-Id: ticket-7", harness.Streamed)
			harness.Contains(t, "the stream", answer.Is(http.StatusOK).Body, "event: done")
			harness.Equal(t, "the timeline's trace", read(s, "conversations/"+c.ID+"/timeline").Get("turns.0.trace_id").Str, traceID)
			harness.Equal(t, "the audit line", s.AwaitLog("tool_call").Get("[request_id,trace_id]").Raw, `["ticket-7","`+traceID+`"]`)
			c.Dial().Close(1000)
			s.Stop() // which sends the spans

			request, turn := spans.first(t, "POST /api/reasoning"), spans.first(t, "invoke_agent")
			chat, tool := spans.first(t, "chat fake-model"), spans.first(t, "execute_tool get_report")
			harness.Equal(t, "the request's parent", hex.EncodeToString(request.ParentSpanId), "b7ad6b7169203331")
			harness.Equal(t, "parents", [][]byte{turn.ParentSpanId, chat.ParentSpanId, tool.ParentSpanId}, [][]byte{request.SpanId, turn.SpanId, turn.SpanId})
			harness.Equal(t, "the turn", attributes(turn, "gen_ai.conversation.id", "vocero.request.id", "vocero.outcome"), []string{c.ID, "ticket-7", "answered"})
			harness.Equal(t, "the round", attributes(chat, "gen_ai.provider.name", "gen_ai.usage.input_tokens"), []string{"openai", "10"})
			harness.Equal(t, "the call", attributes(tool, "gen_ai.tool.name", "mcp.method.name"), []string{"get_report", "tools/call"})
			harness.Equal(t, "the socket", attributes(spans.first(t, "GET /v1/realtime"), "http.response.status_code"), []string{"101"})

			context := func(span *tracepb.Span) string { return fmt.Sprintf("00-%s-%x-01", traceID, span.SpanId) }
			call := tools.Calls()[0]
			harness.Equal(t, "the model's header", model.Requests()[0].Header.Get("Traceparent"), context(chat))
			harness.Equal(t, "the server's header", call.Header.Get("Traceparent"), context(tool))
			harness.Equal[any](t, "the server's _meta", call.Meta["traceparent"], context(tool))
			harness.Contains(t, "the spans", spans.text, "front-desk")
			harness.Lacks(t, "the spans", spans.text, "private-", c.Token, harness.AppKey, fake.ModelKey, "/api/operator")
		})
	}
}

func TestTracingIsOffUnlessAskedFor(t *testing.T) {
	t.Parallel()
	model := fake.NewModel(t).Otherwise(fake.Echo)
	endpoint := "OTEL_EXPORTER_OTLP_ENDPOINT=" + fake.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("spans were sent") })
	for _, env := range [][]string{nil, {endpoint, "OTEL_SDK_DISABLED=True"}, {endpoint, "OTEL_TRACES_EXPORTER=none"}} {
		s := harness.ServeWith(t, env, model.Config())
		s.Converse(harness.AppKey).Say("Hi", traceParent).Is(http.StatusOK)
		s.Stop()
		harness.Equal(t, "the model's header", model.Last().Header.Get("Traceparent"), "")
	}

	cmd := harness.Command(t, "serve", "--config", harness.ConfigFile(t))
	cmd.Env = append(cmd.Env, endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=pigeon")
	refused := harness.Start(t, cmd)
	harness.Equal(t, "exit code", refused.Wait(), 1)
	harness.Contains(t, "the error", refused.Log(), "OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
}

func TestOneRequestIDNamesAFailure(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, fake.NewModel(t, fake.Fail(http.StatusBadRequest, "no")).Config())
	c := s.Converse(harness.AppKey)
	failed := c.Say("Hi", "X-Request-Id: not a <plain> id").Fails(http.StatusBadGateway, "model_error")
	id := failed.Header.Get("X-Request-Id")
	harness.Equal(t, "the length of the server's own id", len(id), 16)
	harness.Equal(t, "the body's keys", failed.JSON().Get("[@keys,error.@keys]").Raw, `[["error"],["code","message"]]`)
	harness.Equal(t, "the log's id", s.AwaitLog("turn_failed").Get("request_id").Str, id)
	harness.Equal(t, "the timeline's id", read(s, "conversations/"+c.ID+"/timeline").Get("turns.0.request_id").Str, id)

	foreign := s.Do("POST /api/conversations", "", "Origin: https://elsewhere.example", "X-Request-Id: ticket-7").Is(http.StatusForbidden)
	harness.Equal(t, "a client's own id", foreign.Header.Get("X-Request-Id"), "ticket-7")
}
