// Package commands tests demo, check and chat as a user runs them.
package commands

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// startDemo waits for the demo's welcome, and returns its URL and admin key.
func startDemo(t *testing.T, cmd *exec.Cmd) (p *harness.Process, url, key string) {
	t.Helper()
	p = harness.Start(t, cmd)
	await.Until(t, "the welcome", func() bool { return p.Exited() || strings.Contains(p.Stdout(), "Ctrl-C") })
	match := regexp.MustCompile(`--url (\S+) --key (\S+)`).FindStringSubmatch(p.Stdout())
	if match == nil {
		t.Fatalf("the demo printed %q", p.Stdout())
	}
	return p, match[1], match[2]
}

func demoCommand(t *testing.T, args ...string) (cmd *exec.Cmd, tempDir string) {
	cmd, tempDir = harness.Command(t, append([]string{"demo", "--port", "0"}, args...)...), t.TempDir()
	cmd.Env = append(cmd.Env, "TMPDIR="+tempDir)
	return cmd, tempDir
}

func TestDemoCurlLinesWorkAsPasted(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	cmd, _ := demoCommand(t)
	demo, _, _ := startDemo(t, cmd)
	var answers []string
	for _, line := range regexp.MustCompile(`curl .*`).FindAllString(demo.Stdout(), -1) {
		out, err := exec.CommandContext(t.Context(), "sh", "-c", line).Output()
		if err != nil {
			t.Fatal(err)
		}
		answers = append(answers, strings.TrimSpace(string(out)))
	}
	harness.Equal(t, "answers", answers, []string{
		`{"answer":"Quarterly sales: Sales rose 12% to 4.2 million, led by the northern region."}`,
		`{"answer":"Warehouse stock: Stock covers 19 days, and pallets of paper are running low."}`,
	})
}

func TestDemoOnABusyPortLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	cmd, tempDir := demoCommand(t, "--port", strconv.Itoa(busy.Addr().(*net.TCPAddr).Port))
	demo, url, key := startDemo(t, cmd)
	harness.Contains(t, "the welcome", demo.Stdout(), "is not free", "stand-in, not a language model", "--speech-url")

	chat := harness.Command(t, "chat", "--url", url, "--key", key, "--login", `{"phoneNumber":"+56000000001"}`)
	chat.Stdin = strings.NewReader(`Which reports do I have?
Add a note: check these figures
Share my latest report with the press
no
Share my latest report with finance
yes
What does my latest report say?
Read r-202
`)
	p := harness.Start(t, chat)
	harness.Equal(t, "exit code", p.Wait(), 0)
	harness.Contains(t, "answers", p.Stdout(),
		"Your reports are Quarterly sales and Customer churn.\nI added your note to Quarterly sales.\nThat was not done.",
		"Quarterly sales is now shared with finance.\n", "Notes: check these figures\n", "Alice has no report r-202")

	demo.Stop()
	for _, dir := range []string{cmd.Dir, tempDir} {
		if litter, _ := os.ReadDir(dir); len(litter) > 0 {
			t.Errorf("the demo left %v", litter)
		}
	}
}

func TestDemoUsesARealModel(t *testing.T) {
	t.Parallel()
	model := fake.NewModel(t, fake.Say("From the model."))
	cmd, _ := demoCommand(t)
	cmd.Env = append(cmd.Env, "OPENAI_BASE_URL="+model.URL, "OPENAI_API_KEY="+fake.ModelKey)
	demo, _, key := startDemo(t, cmd)
	harness.Lacks(t, "the welcome", demo.Stdout(), "stand-in", fake.ModelKey)

	harness.Attach(demo).Open(`{"phoneNumber":"+56000000002"}`, harness.Bearer(key)).Say("Hello").Answers("From the model.")
	harness.Equal(t, "tools", model.Last().Tools(), []string{"add_note", "get_report", "list_reports", "share_report"})
}
