package commands

import (
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func TestAPolicyThatMatchesNoToolIsNamed(t *testing.T) {
	t.Parallel()
	config := fake.NewTools(t, fake.Tool{Name: "pay_bill"}, fake.Tool{Name: "delete_all"}).Config("bank",
		`tools: {approval_list: ["pay-*"], deny_list: ["delete_*"]}`, "tool_projection: {pins: {pay: "+strings.Repeat("a", 64)+"}}")
	report := check(t, 0, config)
	harness.Contains(t, "the report", report, `the pattern "pay-*" matches no tool`, `the pin "pay" matches no tool`)
	harness.Lacks(t, "the report", report, "delete_*")
	harness.Equal(t, "the log", harness.Serve(t, config).AwaitLog("policy_matches_no_tool").Get("entries.#").Int(), 2)
}
