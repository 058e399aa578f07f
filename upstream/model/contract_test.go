package model_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	. "github.com/vocerod/vocerod/e2e/harness"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/model"
)

var lookup = messages.ToolSpec{Name: "lookup", Schema: []byte(`{"oneOf":[{"properties":{"id":{"type":"integer"}}}]}`)}

func question() model.Request {
	return model.Request{
		Instructions: "Be brief.",
		History:      []*messages.Message{{Author: messages.User, Text: "Sales?"}},
		Tools:        []messages.ToolSpec{lookup},
	}
}

// A rig is a provider and the fake behind it.
type rig struct {
	*testing.T
	*fake.Model
	cfg config.Model
}

func eachProvider(t *testing.T, test func(r *rig)) {
	t.Parallel()
	for _, provider := range fake.Providers {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			server := fake.NewModel(t)
			test(&rig{t, server, config.Model{Provider: provider, BaseURL: server.URL, APIKey: fake.ModelKey, Model: "fake-model"}})
		})
	}
}

func ask(ctx context.Context, cfg config.Model, req model.Request) (reply model.Reply, streamed []string, err error) {
	provider, err := model.New(cfg)
	if err == nil {
		reply, err = provider.Reply(ctx, req, func(text string) { streamed = append(streamed, text) })
	}
	return reply, streamed, err
}

func (r *rig) reply(req model.Request, script ...fake.Reply) (model.Reply, []string) {
	r.Helper()
	r.Script(script...)
	reply, streamed, err := ask(r.Context(), r.cfg, req)
	if err != nil {
		r.Fatal(err)
	}
	return reply, streamed
}

func (r *rig) fault(script ...fake.Reply) (*messages.Fault, []string) {
	r.Script(script...)
	_, streamed, err := ask(r.Context(), r.cfg, question())
	return messages.AsFault(err), streamed
}

func TestTextIsStreamedAndCounted(t *testing.T) {
	eachProvider(t, func(r *rig) {
		reply, streamed := r.reply(question(), fake.Say("Up ", "4 \"%\" é"))
		Equal(r, "pieces", streamed, []string{"Up ", "4 \"%\" é"})
		Equal(r, "reply", reply, model.Reply{
			Message: &messages.Message{Author: messages.Assistant, Text: "Up 4 \"%\" é"},
			Usage:   messages.Usage{Input: 10, Output: 5},
		})
		Equal(r, "prompt", r.Last().System(), "Be brief.")
		Equal(r, "tools", r.Last().Tools(), []string{"lookup"})
	})
}

func TestCallsGoBackWithResultsAndSignatures(t *testing.T) {
	eachProvider(t, func(r *rig) {
		req := question()
		first := fake.Say("Looking.").And("lookup", `{"id":1}`).And("lookup", "").And("made.up", `{"id`)
		first.Signature = "sig-123"
		reply, _ := r.reply(req, first)
		for i, status := range []messages.Status{messages.Succeeded, messages.Failed, messages.NotRun} {
			reply.Message.Calls[i].Outcome = messages.Outcome{Status: status, Content: "x"}
		}
		Equal(r, "broken arguments", reply.Message.Calls[2].Arguments, `{"id`)

		req.History = append(req.History, reply.Message, &messages.Message{Author: messages.User, Text: "And?"})
		r.reply(req, fake.Say("Done."))
		Equal(r, "history", r.Last().Lines(), []string{
			"user: Sales?", "assistant: Looking.", `call: lookup {"id":1}`, "call: lookup {}", "call: made_up {}",
			"tool: x", "tool: Error: x", "tool: Error: the call was not run: x", "user: And?",
		})
		Contains(r, "request", r.Last().Wire.Raw, "sig-123")
	})
}

func TestAnotherProvidersHistoryIsAccepted(t *testing.T) {
	eachProvider(t, func(r *rig) {
		req := model.Request{History: []*messages.Message{
			{Author: messages.Assistant, Text: " ", Opaque: messages.Opaque{"other": []byte(`{"secret":1}`)},
				Calls: []messages.Call{{ID: "functions.a:0", Name: "a", Arguments: "[]", Outcome: messages.Outcome{Status: messages.Unknown, CutOff: true}}}},
			{Author: messages.System, Text: "Use French."},
			{Author: messages.User, Text: "One"}, {Author: messages.User, Text: "Two"},
		}}
		req.Options = messages.ModelOptions{SerialCalls: true, ToolChoice: messages.ToolChoice{Mode: "auto"}}
		r.reply(req, fake.Say("Oui."))
		Contains(r, "request", r.Last().Wire.Raw, "Use French.", "outcome is unknown", "Two")
		Lacks(r, "request", r.Last().Wire.Raw, "secret")
	})
}

func TestOptionsAndImagesReachTheProvider(t *testing.T) {
	want := map[string][]string{
		"openai": {`"max_tokens":99`, `"reasoning_effort":"low"`, `"parallel_tool_calls":false`, `"tool_choice":{"type":"function","function":{"name":"lookup"}}`,
			`"response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{"type":"object"},"strict":true}}`, `"image_url":{"url":"data:image/png;base64,AA=="}`},
		"openai-responses": {`"max_output_tokens":99`, `"reasoning":{"effort":"low"}`, `"parallel_tool_calls":false`, `"tool_choice":{"type":"function","name":"lookup"}`,
			`"format":{"type":"json_schema","name":"n","schema":{"type":"object"},"strict":true}`, `"image_url":"data:image/png;base64,AA==","detail":"auto"`},
		"anthropic": {`"max_tokens":99`, `"tool_choice":{"type":"tool","name":"lookup","disable_parallel_tool_use":true}`, `"cache_control"`,
			`"output_config":{"effort":"low","format":{"type":"json_schema","schema":{"type":"object"}}}`, `"media_type":"image/png","data":"AA=="`},
	}
	eachProvider(t, func(r *rig) {
		req := question()
		req.History[0].Images = []messages.Image{{URL: "data:image/png;base64,AA=="}}
		req.Options = messages.ModelOptions{
			Temperature: new(0.0), TopP: new(0.5), MaxOutputTokens: 99, ReasoningEffort: "low", SerialCalls: true,
			ToolChoice: messages.ToolChoice{Mode: "required", Name: "lookup"},
			Format:     &messages.Format{Name: "n", Schema: []byte(`{"type":"object"}`), Strict: true},
		}
		reply, _ := r.reply(req, fake.Reply{Text: []string{"{"}, OutOfTokens: true})
		Contains(r, "request", r.Last().Wire.Raw, append(want[r.cfg.Provider], `"temperature":0,`, `"top_p":0.5`)...)
		Equal(r, "incomplete", reply.Incomplete, messages.OutOfTokens)
	})
}

func TestOverloadIsRetriedWithinBounds(t *testing.T) {
	eachProvider(t, func(r *rig) {
		reply, _ := r.reply(question(), fake.Fail(429, "slow down"), fake.Fail(529, "overloaded"), fake.Say("Up."))
		Equal(r, "text", reply.Message.Text, "Up.")

		down := fake.Fail(503, "down")
		fault, _ := r.fault(down, down, down)
		Equal(r, "fault", *fault, messages.Fault{Code: messages.CodeModel, Message: "the model answered 503: down"})

		down.Header = http.Header{"Retry-After": {"3600"}}
		fault, _ = r.fault(down)
		Contains(r, "fault", fault.Message, "503")
		Equal(r, "requests", len(r.Requests()), 7)
	})
}

func TestFaultsNameTheCauseButNotTheKey(t *testing.T) {
	eachProvider(t, func(r *rig) {
		fault, _ := r.fault(fake.Fail(403, "the key "+fake.ModelKey+" has no quota"))
		Equal(r, "fault", fault.Message, "the model answered 403: the key [redacted] has no quota")
		fault, _ = r.fault(fake.Fail(401, "Incorrect API key: sk-key****odel"))
		Equal(r, "fault", fault.Message, "the model answered 401: check its api_key")
	})
}

func TestCutOrOversizedStreamIsAFault(t *testing.T) {
	eachProvider(t, func(r *rig) {
		fault, streamed := r.fault(fake.Reply{Text: []string{"Sales are"}, Cut: true})
		Equal(r, "fault", *fault, messages.Fault{Code: messages.CodeModel, Message: "the model failed: its stream was cut short"})
		Equal(r, "pieces", streamed, []string{"Sales are"})

		half := strings.Repeat("a", 2<<20+1)
		fault, _ = r.fault(fake.Say(half, half))
		Contains(r, "fault", fault.Message, "past the limit")
	})
}

func TestCancellingHangsUp(t *testing.T) {
	eachProvider(t, func(r *rig) {
		gate := fake.NewGate(r)
		r.Script(fake.Say("Sales").Held(gate))
		ctx, cancel := context.WithCancel(r.Context())
		provider, _ := model.New(r.cfg)
		if _, err := provider.Reply(ctx, question(), func(string) { cancel() }); !errors.Is(err, context.Canceled) {
			r.Fatalf("got %v", err)
		}
		gate.Cancelled()
	})
}

func TestConnectionsAreReused(t *testing.T) {
	eachProvider(t, func(r *rig) {
		r.Otherwise(fake.Echo)
		reused := false
		ctx := httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) { reused = c.Reused }})
		// On a loaded machine the end of a stream can come too late to wait for.
		for i := 0; i < 20 && !reused; i++ {
			if _, _, err := ask(ctx, r.cfg, question()); err != nil {
				r.Fatal(err)
			}
		}
		Equal(r, "reused", reused, true)
	})
}

func TestMarkersWorkOverEveryProvider(t *testing.T) {
	eachProvider(t, func(r *rig) {
		r.cfg.ToolCalling = config.Marker
		req, marker := question(), fake.Marker("lookup", `{"id":1}`)
		reply, streamed := r.reply(req, fake.Say("\n", marker[:2], marker[2:]))
		Equal(r, "shown", streamed, nil)
		Equal(r, "native tools", r.Last().Tools(), nil)
		Contains(r, "prompt", r.Last().System(), "Be brief.", "\n  \"oneOf\": [")

		reply.Message.Calls[0].Outcome = messages.Outcome{Status: messages.Succeeded, Content: "+4%"}
		req.History = append(req.History, reply.Message)
		_, streamed = r.reply(req, fake.Say("3 <", "4 <"))
		Equal(r, "shown", streamed, []string{"3 ", "<4 ", "<"})
		Contains(r, "history", strings.Join(r.Last().Lines(), "\n"), "assistant: "+marker+"\nuser: ", "+4%")

		fault, streamed := r.fault(fake.Say("One moment. ", marker, "More."))
		Equal(r, "code", fault.Code, messages.CodeMalformedMarker)
		Equal(r, "shown", streamed, []string{"One moment. "})
	})
}

func TestCheck(t *testing.T) {
	eachProvider(t, func(r *rig) {
		Equal(r, "a good config", model.Check(r.Context(), r.cfg), nil)
		r.cfg.BaseURL += "/wrong"
		Contains(r, "a wrong path", messages.AsFault(model.Check(r.Context(), r.cfg)).Message, "404")
	})
}
