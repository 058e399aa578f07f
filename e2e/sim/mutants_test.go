package sim

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var mutate = flag.Bool("mutants", false, "check that the simulator notices a missing guard")

// mutants each take one guard out of the rules.
var mutants = []struct{ name, file, guard, without, caught string }{
	{"the generation check", "conversation/rules/rules.go", "c.turn != nil && c.turn.stamp == stamp", "c.turn != nil", "promise"},
	{"discarding a late result", "conversation/rules/calls.go", "case !current && !f.entry.Tool.MustFinish", "case false && !f.entry.Tool.MustFinish", "promise 1"},
	{"storing a call before it is sent", "conversation/rules/calls.go", "c.afterSave(send)", "send()", "promise 3"},
	{"storing a turn before its answer", "conversation/rules/turn.go", "c.tellSaved(listener, last)", "c.tell(listener, last)", "promise 4"},
	{"waiting for outcomes", "conversation/rules/turn.go", " || len(c.flights) > 0", "", "promise 2"},
	{"keeping a turn that has acted", "conversation/rules/turn.go", " && !c.mayHaveActed(t.first)", "", "promise"},
	{"the repeat rule", "conversation/rules/calls.go", "refusal, c.loopEnd = spent, true", "c.loopEnd = true", "promise 3"},
	{"the turn order", "conversation/rules/turn.go", "ask.Turn != 0 && ask.Turn <= last", "false", "promise 4"},
	{"a request's wish for approval", "conversation/rules/terms.go", "entry.NeedsApproval = treatment.NeedsApproval", "", "promise 3"},
	{"dropping a reply that was cut short", "conversation/rules/terms.go", "reply.Calls, reply.Opaque = nil, nil", "", "promise 3"},
	{"telling a response of outcomes", "conversation/rules/calls.go", "c.tellTerms(messages.Settled{Call: c.call(ref)})", "", "promise 2"},
	{"dropping queued speech", "speech/relay/relay.go", "\tr.ports.DropSpeech()\n", "", "promise 1"},
	{"knowing what was asked for earlier", "speech/relay/track.go", "= a.cue, a.next, nil", "= r.cue, a.next, nil", "promise 1"},
	{"holding what may be a marker", "speech/relay/screen.go", "s.scanner.Undecided() && !resp.cut", "false", "promise 5"},
}

func TestAMissingGuardIsCaught(t *testing.T) {
	if !*mutate {
		t.Skip("run with -mutants")
	}
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			path, err := filepath.Abs(filepath.Join("../../actors", m.file))
			must(t, err)
			source, err := os.ReadFile(path)
			must(t, err)
			if n := strings.Count(string(source), m.guard); n != 1 {
				t.Fatalf("%s has the guard %q %d times", m.file, m.guard, n)
			}
			mutant, overlay := filepath.Join(t.TempDir(), "mutant.go"), filepath.Join(t.TempDir(), "overlay.json")
			must(t, os.WriteFile(mutant, []byte(strings.Replace(string(source), m.guard, m.without, 1)), 0o600))
			replace, err := json.Marshal(map[string]any{"Replace": map[string]string{path: mutant}})
			must(t, err)
			must(t, os.WriteFile(overlay, replace, 0o600))

			out, err := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, "-run", "TestPromises", ".", "-seeds", "2000").CombinedOutput()
			if err == nil || !strings.Contains(string(out), ": "+m.caught) {
				t.Errorf("want a broken %s, got:\n%s", m.caught, out[max(0, len(out)-1000):])
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
