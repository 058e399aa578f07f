//go:build interop

// Package interop runs the built binary against clients, servers and judges that
// others wrote. `make interop` installs them and runs it.
//
// The programs in clients/ use an SDK as its users do and print what they saw.
// The tests say what that must be.
package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
)

// here is this folder, which has everything that install.sh installs.
var here, _ = os.Getwd()

func TestMain(m *testing.M) {
	path := []string{filepath.Join(here, ".tools/python/bin"), filepath.Join(here, "node_modules/.bin"), os.Getenv("PATH")}
	_ = os.Setenv("PATH", strings.Join(path, string(os.PathListSeparator))) // the name is valid
	m.Run()
}

// command prepares a program that has none of the developer's settings, and that
// reports to nobody.
func command(t *testing.T, argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.WaitDelay = await.Patience
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "NO_COLOR=1", "PYTHONUNBUFFERED=1",
		"OPENAI_AGENTS_DISABLE_TRACING=1", "OTEL_SDK_DISABLED=true", "MCP_TRACING_ENABLED=false",
	}
	return cmd
}

// output runs a program to its end, and returns what it printed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

// client prepares a program in clients/, with v in place of OpenAI.
func client(t *testing.T, v *harness.Server, program string, args ...string) *exec.Cmd {
	runtime := map[string]string{".py": "python", ".js": "node"}[filepath.Ext(program)]
	cmd := command(t, append([]string{runtime, filepath.Join("clients", program)}, args...)...)
	if v != nil {
		cmd.Env = append(cmd.Env, "VOCEROD_URL="+v.URL, "VOCEROD_KEY="+harness.AppKey)
	}
	return cmd
}

// prints runs a program and checks all of its output.
func prints(t *testing.T, cmd *exec.Cmd, lines ...string) {
	t.Helper()
	harness.Equal(t, "the output of "+cmd.String(), strings.Split(strings.TrimSpace(output(t, cmd)), "\n"), lines)
}

// encode returns JSON, which is YAML too.
func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// child returns the config of a server on standard streams.
func child(name string, argv ...string) string {
	return fmt.Sprintf("mcp_servers: {%s: {command: %s, shared: true, connect_timeout_s: 90}}", name, encode(argv))
}

// run is t.Run for a parallel test.
func run(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
