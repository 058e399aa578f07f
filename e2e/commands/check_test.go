package commands

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// check returns the report with its columns closed up.
func check(t *testing.T, wantCode int, config ...string) string {
	t.Helper()
	path := harness.ConfigFile(t, config...)
	p, code := harness.Run(t, "--config", path, "check")
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("check left %v", files)
	}
	report := strings.Join(strings.Fields(p.Stdout()+p.Log()), " ")
	if code != wantCode {
		t.Errorf("check exited with %d, want %d:\n%s", code, wantCode, report)
	}
	return report
}

func TestCheckReachesEachUpstream(t *testing.T) {
	t.Parallel()
	own, personal := fake.NewTools(t, fake.Tool{Name: "echo"}), fake.NewTools(t)
	personal.Refuse(http.StatusUnauthorized)
	report := check(t, 0,
		fake.NewModel(t).Otherwise(fake.Echo).Config(), fake.NewSpeech(t, fake.Dialect{}).Config(), fake.NewLogin(t).Config(),
		fake.NewIssuer(t).Config(), own.Config("own"), personal.Config("personal", "credential: caller"))
	harness.Contains(t, "the report", report, "ok models.default", "ok speech", "ok auth.login", "ok auth.jwt",
		"ok mcp_servers.own tools: 1; the role user cannot reach it", "ok mcp_servers.personal answers, and wants a caller's token")
	harness.Equal(t, "servers closed to users", strings.Count(report, "cannot reach"), 1)
	harness.Equal(t, "calls", len(own.Ran()), 0)
}

func TestCheckNamesEachFailure(t *testing.T) {
	t.Parallel()
	down := fake.Serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	drifted := fake.NewTools(t, fake.Tool{Name: "echo"})
	report := check(t, 1, fmt.Sprintf(`
models: {default: {base_url: "%[1]s/v1", api_key: hunter2}}
speech: {url: "ws%[2]s?key=hunter2"}
auth: {login: {url: "%[1]s?key=hunter2"}, jwt: {issuer: "%[1]s", audience: a}}
mcp_servers: {missing: {command: [vocerod-no-such-program]}}`, down, strings.TrimPrefix(down, "http")),
		drifted.Config("pinned", "tool_projection: {pins: {echo: "+strings.Repeat("a", 64)+"}}"))
	harness.Contains(t, "the report", report, "ok config", "FAIL models.default", "FAIL speech", "FAIL auth.login", "FAIL auth.jwt",
		"FAIL mcp_servers.missing", "FAIL mcp_servers.pinned", "echo does not match its pin", "6 of 7 checks failed")
	harness.Lacks(t, "the report", report, "hunter2")
}

func TestCheckRefusesABadConfig(t *testing.T) {
	t.Parallel()
	harness.Contains(t, "the error", check(t, 1, "auth: {api_kyes: []}"), "vocerod.yaml: line ", "auth.api_kyes: unknown key")
}

func TestCheckStartsAChildInItsDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.Symlink("/bin/sh", filepath.Join(dir, "shell")); err != nil {
		t.Skip("needs a shell:", err)
	}
	check(t, 1, fmt.Sprintf(`mcp_servers: {a: {command: [./shell, -c, ": > started"], cwd: %q}}`, dir))
	if _, err := os.Stat(filepath.Join(dir, "started")); err != nil {
		t.Error(err)
	}
}
