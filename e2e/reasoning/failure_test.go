package reasoning

import (
	"fmt"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

var serverFailures = []struct {
	upstream, status int
	code             string
}{{401, 401, "unauthorized"}, {403, 403, "forbidden"}, {500, 502, "tool_server_error"}}

func TestAFailedListingCallsNoModel(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		for _, failure := range serverFailures {
			d := newDesk(t, start(t, fake.Tool{Name: "look"}))
			d.tools.Refuse(failure.upstream, fake.Alice.Token)
			d.alice().Say("Go").Fails(failure.status, failure.code)
			harness.Equal(t, "model requests", len(d.model.Requests()), 0)

			d.model.Otherwise(callThenEcho("look"))
			d.bob().Say("Go").Answers("look done")
		}
	})
}

func TestAFailedCallFailsTheTurn(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		for _, failure := range serverFailures {
			d := newDesk(t, start(t, fake.Tool{Name: "look", Run: callersData}))
			d.model.Otherwise(callThenEcho("look"))
			alice, bob := d.alice(), d.bob()
			alice.Say("Go").Answers(dataOf(fake.Alice.Token))

			d.tools.Refuse(failure.upstream, fake.Alice.Token)
			alice.Say("Go").Fails(failure.status, failure.code)
			bob.Say("Go").Answers(dataOf(fake.Bob.Token))

			d.tools.Refuse(0)
			if failure.upstream != 401 {
				alice.Say("Go").Answers(dataOf(fake.Alice.Token))
				continue
			}
			alice.Say("Go").Fails(401, "unauthorized")
			alice.Do(current, "").Fails(401, "unauthorized")
			d.Restart()
			alice.Say("Go").Fails(401, "unauthorized")
			d.alice().Say("Go").Answers(dataOf(fake.Alice.Token))
		}
	})
}

func TestTheOperatorsCredentialIsNotTheCallersFault(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "look"})
	d := newDesk(t, nil, tools.Config("reports", "headers: {Authorization: Bearer operators-secret}"))
	d.model.Otherwise(callThenEcho("look"))
	c := d.Converse(harness.AppKey)
	for _, status := range []int{401, 403} {
		tools.Refuse(0)
		c.Say("Go").Answers("look done")
		tools.Refuse(status)
		harness.Lacks(t, "the error", c.Say("Go").Fails(502, "tool_server_error", "reports").Body, "operators-secret")
	}
}

func TestTurnsGoOnWithoutAnOptionalServer(t *testing.T) {
	t.Parallel()
	down := fake.NewTools(t, fake.Tool{Name: "extra"})
	down.Refuse(503)
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "look"}), down.Config("extras", "credential: caller", "optional: true"))
	d.model.Otherwise(callThenEcho("look"))
	d.alice().Say("Go").Answers("look done")
	harness.Equal(t, "tools", d.model.Last().Tools(), []string{"look"})
}

func TestACallWhoseConnectionDropsIsNotSentAgain(t *testing.T) {
	eachRevision(t, func(t *testing.T, start newTools) {
		gate := fake.NewGate(t)
		d := newDesk(t, start(t, fake.Tool{Name: "book", Gate: gate}))
		d.model.Script(fake.Call("book", "{}"), fake.Say("I am not sure."))
		c := d.alice()
		turn := c.Begin("Book it")
		gate.Reached()
		d.tools.DropConnections()
		turn.Wait().Fails(502, "tool_server_error")

		c.At(1).Say("Book it").Fails(409, "stale_turn")
		c.Say("Did it work?").Answers("I am not sure.")
		harness.Contains(t, "the next request", d.told(), "book {}", "unknown")
		d.ran(t, "book {}")
	})
}

func TestAFailedTurnIsUndoneAndCanBeRetried(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "look", ReadOnly: true}))
	c := d.alice()
	for _, script := range [][]fake.Reply{
		{fake.Fail(400, "bad request")},
		{{Text: []string{"Half an ans"}, Cut: true}},
		{{Chunks: []string{`{"error":{"message":"overloaded"}}`}}},
		{{Chunks: []string{`<html>`}}},
		{fake.Call("look", "{}"), fake.Fail(400, "bad request")},
	} {
		d.model.Script(script...)
		c.At(1).Say("Go").Fails(502, "model_error")
		c.HasHistory()
		hasLastTurn(t, c, 0)
		hasGeneration(t, c, 0)
	}
	d.Restart()
	d.model.Script(fake.Say("Done."))
	c.At(1).Say("Go").Answers("Done.")
	d.modelSaw(t, "user: Go")
}

func TestAFailedTurnWithASideEffectStands(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "book", Result: "booked: 12"}))
	d.model.Script(fake.Call("book", "{}"), fake.Fail(400, "bad request"), fake.Say("Yes."))
	c := d.alice()
	c.Say("Book it").Fails(502, "model_error", "400")
	c.At(1).Say("Book it").Fails(409, "stale_turn")
	c.Say("Did it work?").Answers("Yes.")
	d.modelSaw(t, "user: Book it", "call: book {}", "tool: booked: 12", "user: Did it work?")
}

func TestABusyModelIsTriedAgain(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	c := d.alice()
	for _, status := range []int{429, 503} {
		d.model.Script(fake.Reply{Status: status, Header: harness.Headers("Retry-After: 0")}, fake.Say("Done."))
		c.Say("Go").Answers("Done.")
	}
}

func TestTurnTimeout(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil, "limits: {turn_timeout_s: 0.1}")
	d.model.Otherwise(func(fake.ModelRequest) fake.Reply { return fake.Say("Half").Held(fake.NewGate(t)) })
	c := d.alice()
	c.Say("Go").Fails(504, "turn_timeout")
	c.HasHistory()
	hasLastTurn(t, c, 0)
}

func TestProvidersThatStreamCallsOddly(t *testing.T) {
	t.Parallel()
	chunk := func(call string) string { return `{"choices":[{"delta":{"tool_calls":[` + call + `]}}]}` }
	finish := func(reason string) string { return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}` }
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "look"}))
	for name, chunks := range map[string][]string{
		"all at index 0": {
			chunk(`{"index":0,"id":"a","function":{"name":"look","arguments":"{\"n\":"}}`),
			chunk(`{"index":0,"function":{"arguments":"1}"}}`),
			chunk(`{"index":0,"id":"b","function":{"name":"look","arguments":"{\"n\":2}"}}`),
			finish("tool_calls"),
		},
		"no index, and stop": {
			chunk(`{"id":"a","function":{"name":"look","arguments":"{\"n\":1}"}},{"id":"b","function":{"name":"look","arguments":"{\"n\":2}"}}`),
			finish("stop"),
		},
		"no ids": {
			chunk(`{"index":0,"function":{"name":"look","arguments":"{\"n\":1}"}}`),
			chunk(`{"index":1,"function":{"name":"look","arguments":"{\"n\":2}"}}`),
			finish("tool_calls"),
		},
		"interleaved": {
			chunk(`{"index":0,"id":"a","function":{"name":"look","arguments":"{\"n\":"}}`),
			chunk(`{"index":1,"id":"b","function":{"name":"look","arguments":"{\"n\":"}}`),
			chunk(`{"index":0,"function":{"arguments":"1}"}}`),
			chunk(`{"index":1,"function":{"arguments":"2}"}}`),
			finish("tool_calls"),
			`{"choices":[],"usage":{"total_tokens":3}}`,
		},
	} {
		d.model.Script(fake.Reply{Chunks: chunks}, fake.Say("Done."))
		d.alice().Say(name).Answers("Done.")
		d.modelSaw(t, "user: "+name, `call: look {"n":1}`, `call: look {"n":2}`, "tool: look done", "tool: look done")
	}

	signed := chunk(`{"index":0,"id":"a","function":{"name":"look","arguments":"{}"},"extra_content":{"google":{"thought_signature":"c2ln"}}}`)
	d.model.Script(fake.Reply{Chunks: []string{signed, finish("tool_calls")}}, fake.Say("Done."), fake.Say("Yes."))
	c := d.alice()
	c.Say("Go").Answers("Done.")
	d.Restart()
	c.Say("Sure?").Answers("Yes.")
	harness.Equal(t, "signature", d.model.Last().Get("messages.2.tool_calls.0.extra_content.google.thought_signature").Str, "c2ln")
}

func TestOddRepliesLeaveAHistoryThatTheModelTakes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fake.NewTools(t, fake.Tool{Name: "look"}))
	d.model.Otherwise(fake.Echo)
	const sameID = `{"index":%d,"id":"same","function":{"name":"look","arguments":"{\"n\":%[1]d}"}}`
	c := d.alice()
	for _, reply := range []fake.Reply{
		fake.Say(),
		fake.Call("", "{}"),
		{Chunks: []string{fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[%s,%s]},"finish_reason":"tool_calls"}]}`, fmt.Sprintf(sameID, 0), fmt.Sprintf(sameID, 1))}},
	} {
		d.model.Script(reply)
		c.Say("Go")
		c.Say("Hello?").Answers("Hello?")
	}
}
