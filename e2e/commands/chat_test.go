package commands

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

func startChat(t *testing.T, s *harness.Server) (*harness.Process, io.WriteCloser) {
	t.Helper()
	cmd := harness.Command(t, "chat", "--url", s.URL)
	cmd.Env = append(cmd.Env, "VOCERO_API_KEY="+harness.DeveloperKey)
	keyboard, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	return harness.Start(t, cmd), keyboard
}

func awaitText(t *testing.T, output func() string, text string) {
	t.Helper()
	await.Until(t, text, func() bool { return strings.Contains(output(), text) })
}

func TestChatStreamsAndCtrlCInterrupts(t *testing.T) {
	t.Parallel()
	gate := fake.NewGate(t)
	model := fake.NewModel(t, fake.Say("Once upon").Held(gate), fake.Say("Short\x1b[2J."))
	chat, keyboard := startChat(t, harness.Serve(t, model.Config()))

	fmt.Fprintln(keyboard, "Tell a story")
	awaitText(t, chat.Stdout, "Once upon")
	chat.Signal(os.Interrupt)
	gate.Cancelled()
	awaitText(t, chat.Log, "[interrupted]")

	fmt.Fprintln(keyboard, "A shorter one")
	keyboard.Close()
	harness.Equal(t, "exit code", chat.Wait(), 0)
	harness.Equal(t, "answers", chat.Stdout(), "Once upon\nShort[2J.\n")
}

func TestChatAsksForApproval(t *testing.T) {
	t.Parallel()
	tools := fake.NewTools(t, fake.Tool{Name: "pay"})
	model := fake.NewModel(t, fake.Call("pay", `{"sum":1}`), fake.Say("Paid."), fake.Call("pay", `{"sum":2}`), fake.Say("Not paid."))
	chat, keyboard := startChat(t, harness.Serve(t, model.Config(), tools.Config("bank", "tools: {approval_list: [pay]}")))

	fmt.Fprintln(keyboard, "Pay")
	awaitText(t, chat.Log, `Run pay {"sum":1}? [y/N]`)
	harness.Equal(t, "calls before approval", len(tools.Ran()), 0)
	fmt.Fprint(keyboard, "Y\r\nPay again\n") // and the input ends at the second question
	keyboard.Close()
	harness.Equal(t, "exit code", chat.Wait(), 0)
	harness.Equal(t, "calls", tools.Ran(), []string{`pay {"sum":1}`})
	harness.Equal(t, "answers", chat.Stdout(), "Paid.\nNot paid.\n")
	harness.Contains(t, "notices", chat.Log(), "[pay started]\n[pay finished]\n")
}

func TestChatSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, fake.NewModel(t, fake.Fail(400, "no such model")).Config())
	keyless, code := harness.Run(t, "chat", "--url", s.URL)
	harness.Equal(t, "exit code", code, 1)
	harness.Contains(t, "the error", keyless.Log(), "pass --key")

	chat, keyboard := startChat(t, s)
	fmt.Fprintln(keyboard, "Hello")
	harness.Equal(t, "exit code", chat.Wait(), 1)
	harness.Contains(t, "the error", chat.Log(), "no such model")
}
