//go:build linux

package chaos

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/harness"
)

// A bug panics after a line of the product, when a text has the bug's name in it.
// Each is on another kind of goroutine.
var bugs = []struct {
	name, file, after, text string
	surfaces                []string
}{
	{"the mailbox", "actors/conversation/rules/calls.go", "f.sent = true\n", "c.call(f.ref).Arguments", []string{"text", "stream", "voice", "responses"}},
	{"slow work", "actors/conversation/perform.go", "e rules.CallTool) rules.Event {\n", "e.Arguments", []string{"text", "voice", "responses"}},
	{"a socket's reader", "actors/speech/relay/client.go", "FromClient(frame realtime.Frame) {\n", "string(frame.Data)", []string{"voice"}},
	{"a handler", "transport/web/body.go", "errors.Is(err, errNoRoom) {\n", "string(body)", []string{"responses", "door"}},
}

// buildWithBugs compiles the bugs into a binary, and leaves the sources alone.
func buildWithBugs(t *testing.T) string {
	root, err := harness.Root()
	harness.Equal(t, "error", err, nil)
	dir, replace := t.TempDir(), map[string]string{}
	for i, bug := range bugs {
		path, copied := filepath.Join(root, bug.file), filepath.Join(dir, fmt.Sprint(i, ".go"))
		source, err := os.ReadFile(path)
		harness.Equal(t, "error", err, nil)
		harness.Equal(t, "the places for a bug in "+bug.file, strings.Count(string(source), bug.after), 1)
		text := strings.Replace(string(source), bug.after, fmt.Sprintf("%sif planted.Contains(%s, %q) { panic(`planted`) }\n", bug.after, bug.text, bug.name), 1)
		text = strings.Replace(text, "import (", `import (planted "strings"`, 1)
		harness.Equal(t, "error", os.WriteFile(copied, []byte(text), 0o600), nil)
		replace[path] = copied
	}
	overlay, binary := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "vocerod")
	text, _ := json.Marshal(map[string]any{"Replace": replace}) // strings always encode
	harness.Equal(t, "error", os.WriteFile(overlay, text, 0o600), nil)
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-overlay", overlay, "-o", binary, "./cmd/vocerod")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func TestAPanicHurtsOnlyItsCallerAndHeals(t *testing.T) {
	t.Parallel()
	w, crowd := newWorld(t), newCrowd(1)
	cmd := harness.Command(t, "serve", "--config", harness.ConfigFile(t, w.config()...))
	cmd.Path = buildWithBugs(t)
	s := harness.Attach(harness.Start(t, cmd))
	bystanders := crowd.start(t, s)
	for i, bug := range bugs {
		for _, surface := range bug.surfaces {
			victim := &caller{name: fmt.Sprint("victim", i, surface), surface: surface, url: s.URL}
			name := victim.name
			harness.Equal(t, "the first job's error", victim.work(t.Context()), nil)
			victim.name = "private words for " + bug.name
			if err := victim.work(t.Context()); !strings.Contains(fmt.Sprint(err), "internal_error") {
				t.Errorf("a panic in %s on %s gave %v, want internal_error", bug.name, surface, err)
			}
			victim.name, victim.unsure = name, false
			harness.Equal(t, "the next job's error", victim.work(t.Context()), nil)
			victim.hangUp()
			bystanders.goesOn()
			crowd = append(crowd, victim)
		}
	}
	bystanders.endsWell()
	w.audit(s, crowd)
	harness.Contains(t, "the log", s.Log(), "actor_crashed", "request_crashed")
	harness.Lacks(t, "the output", s.Log()+s.Stdout(), "private words")
}
