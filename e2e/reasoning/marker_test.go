package reasoning

import (
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func markerDesk(t *testing.T, config ...string) desk {
	t.Helper()
	tools := fake.NewTools(t, fake.Tool{Name: "get_report", Description: "Reads one report.", Schema: reportSchema, Result: "sales: +4%"})
	return newDesk(t, tools, append(config, "models: {default: {tool_calling: marker}}")...)
}

var getReport = fake.Marker("get_report", `{"id":7}`)

func TestAMarkerIsACall(t *testing.T) {
	t.Parallel()
	d := markerDesk(t)
	d.model.Script(fake.Say(strings.Split("\n "+getReport+" \n", "")...), fake.Say("Sales are up."))
	c := d.alice()
	events := c.Say("How are sales?", harness.Streamed).Events()

	harness.Equal(t, "events", eventNames(events), []string{"tool.started get_report", "tool.finished get_report", "delta", "done"})
	harness.Equal(t, "text", streamedText(events), "Sales are up.")
	c.HasHistory("user: How are sales?", "assistant: Sales are up.")
	d.ran(t, `get_report {"id":7}`)

	last := d.model.Last()
	harness.Contains(t, "the prompt", last.System(), "<<<VOCERO_MCP", "Reads one report.", `  "additionalProperties": false`, `  "type": "integer"`)
	harness.Contains(t, "the request", d.told(), "<<<VOCERO_MCP", "sales: +4%")
	harness.Lacks(t, "the request", last.Raw, `"tools":`, `"tool_calls"`, `"role":"tool"`)
}

func TestAMalformedMarkerIsNeverAnAnswer(t *testing.T) {
	t.Parallel()
	d := markerDesk(t)
	c := d.alice()
	for _, reply := range []string{
		`<<<VOCERO_MCP {"name":"get_report","arguments":{>>>`,
		`<<<VOCERO_MCP {"name":"get_report","arguments":{"id":7}}`,
		`<<<VOCERO_MCP {"arguments":{"id":7}}>>>`,
		`<<<VOCERO_MCP`,
		"One moment. " + getReport,
		getReport + " One moment.",
		getReport + getReport,
		"```\n" + getReport + "\n```",
	} {
		d.model.Script(fake.Say(reply))
		c.Say("Go").Fails(502, "malformed_tool_marker")
	}
	c.HasHistory()
	d.ran(t)
}

func TestAStreamStopsAtAMarkerAfterText(t *testing.T) {
	t.Parallel()
	d := markerDesk(t)
	d.model.Script(fake.Say("One moment. <<", "<VOCERO", strings.TrimPrefix(getReport, "<<<VOCERO"), " More."))
	events := d.alice().Say("Go", harness.Streamed).Events()
	harness.Equal(t, "events", eventNames(events), []string{"delta", "error malformed_tool_marker"})
	harness.Equal(t, "text", strings.TrimSpace(streamedText(events)), "One moment.")
	d.ran(t)
}

func TestTextThatOnlyLooksLikeAMarkerIsReleased(t *testing.T) {
	t.Parallel()
	d := markerDesk(t)
	c := d.alice()
	for _, text := range []string{"<<<VOCAL is a word", "1 << 3 is 8", "It ends in <<<VOCERO_MC", "<"} {
		d.model.Script(fake.Say(strings.Split(text, "")...))
		harness.Equal(t, "text", streamedText(c.Say("Go", harness.Streamed).Events()), text)
	}
}

func TestMarkersPassTheSameGate(t *testing.T) {
	t.Parallel()
	d := markerDesk(t)
	d.model.Script(fake.Say(fake.Marker("get_report", `{"id":"seven"}`)), fake.Say(getReport), fake.Say(getReport), fake.Say(getReport))
	d.alice().Say("Go").Fails(502, "tool_loop")
	harness.Lacks(t, "the last prompt", d.model.Last().System(), "Reads one report.")
	d.ran(t, `get_report {"id":7}`)
}

func TestAMarkerFromTheCallerRunsNothing(t *testing.T) {
	t.Parallel()
	d := markerDesk(t)
	d.model.Script(fake.Say("No."))
	d.alice().Say(getReport).Answers("No.")
	d.ran(t)
}
