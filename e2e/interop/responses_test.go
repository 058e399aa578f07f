//go:build interop

package interop

import (
	"slices"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func reports(t *testing.T) *fake.Tools {
	return fake.NewTools(t,
		fake.Tool{Name: "look", ReadOnly: true, Result: "+4%"},
		fake.Tool{Name: "book", Result: "booked"},
		fake.Tool{Name: "break", Result: "broken", IsError: true})
}

// holds checks a model's history in any order: items that come back as input do
// not say which calls shared a round.
func holds(t *testing.T, request fake.ModelRequest, lines ...string) {
	t.Helper()
	harness.Equal(t, "the history", slices.Sorted(slices.Values(request.Lines())), slices.Sorted(slices.Values(lines)))
}

func TestResponsesSDKs(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"responses.py", "responses.js"} {
		run(t, program, func(t *testing.T) {
			round := []fake.Reply{
				fake.Call("look", "{}"), fake.Say("Sales ", "are up."),
				fake.Call("book", `{"day":1}`), fake.Say("Settled."),
				fake.Call("look", "{}"), fake.Call("locate", "{}"), fake.Say("In Lima."),
				fake.Call("break", "{}"), fake.Say("It broke."),
			}
			rest := []fake.Reply{{Text: []string{"Once"}, OutOfTokens: true}, {Text: []string{"Once"}, Cut: true}, fake.Say(`{"percent":4}`)}
			model, tools := fake.NewModel(t, slices.Concat(round, round, rest)...), reports(t)
			v := harness.Serve(t, model.Config(), tools.Config("reports"))
			prints(t, client(t, v, program),
				"models: True",
				"tool: completed [mcp_list_tools mcp_call message] Sales are up.",
				"ask: completed [mcp_list_tools mcp_approval_request]",
				"answer: completed [mcp_list_tools mcp_call message] Settled.",
				"function: completed [mcp_list_tools mcp_call function_call]",
				"output: completed [mcp_list_tools message] In Lima.",
				"failure: completed [mcp_list_tools mcp_call message] It broke.",

				"deltas: Sales |are up.", "tool: completed [mcp_list_tools mcp_call message] Sales are up.",
				"deltas: none", "ask: completed [mcp_list_tools mcp_approval_request]",
				"deltas: Settled.", "answer: completed [mcp_list_tools message] Settled.",
				"deltas: none", "function: completed [mcp_list_tools mcp_call function_call]",
				"deltas: In Lima.", "output: completed [mcp_list_tools message] In Lima.",
				"deltas: It broke.", "failure: completed [mcp_list_tools mcp_call message] It broke.",

				"ending: response.incomplete", "ending: response.failed",
				"parsed: 4",
				"stored: completed [mcp_list_tools mcp_call message] Sales are up.",
				"refused: NotFoundError 404", "refused: BadRequestError 400", "refused: AuthenticationError 401",
			)
			harness.Equal(t, "the calls, of which the second booking was declined", tools.Ran(),
				[]string{"look {}", `book {"day":1}`, "look {}", "break {}", "look {}", "look {}", "break {}"})
			for _, n := range []int{6, 6 + len(round)} {
				holds(t, model.Requests()[n], "user: Where am I?", "call: look {}", "tool: +4%", "call: locate {}", "tool: Lima")
			}
			harness.Equal(t, "the format", model.Last().Get("response_format.json_schema.name").Str, "Sales")
		})
	}
}

func TestAgentsSDKWithAHostedTool(t *testing.T) {
	t.Parallel()
	const runs = 4 // streamed or not, with the history sent back or chained by id
	round := []fake.Reply{fake.Call("look", "{}"), fake.Call("locate", "{}"), fake.Call("book", `{"day":1}`), fake.Say("Booked."), fake.Say("Welcome.")}
	model, tools := fake.NewModel(t, slices.Repeat(round, runs)...), reports(t)
	v := harness.Serve(t, model.Config(), tools.Config("reports"))
	prints(t, client(t, v, "agents_responses.py"), slices.Repeat([]string{`approving: book {"day":1}`, "Booked.", "Welcome."}, runs)...)
	harness.Equal(t, "the calls", tools.Ran(), slices.Repeat([]string{"look {}", `book {"day":1}`}, runs))
	for requests := range slices.Chunk(model.Requests(), len(round)) {
		last := requests[len(round)-1]
		harness.Contains(t, "the instructions", last.System(), "Be brief.")
		holds(t, last, "user: Book it if sales are up.", "call: look {}", "tool: +4%", "call: locate {}", "tool: Lima",
			`call: book {"day":1}`, "tool: booked", "assistant: Booked.", "user: Thanks.")
	}
}
