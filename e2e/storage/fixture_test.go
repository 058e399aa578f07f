package storage

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/vocerod/vocerod/e2e/harness"
)

var newFixture = flag.String("write", "", "add a store that this version wrote to testdata, under this `name`")

// forever keeps retention away from fixtures for 95 years.
const forever = "limits: {retention_s: 3000000000}"

// eachFixture runs a test on a copy of each store in testdata.
func eachFixture(t *testing.T, test func(t *testing.T, dataDir string, r receipts)) {
	fixtures, err := os.ReadDir("testdata")
	if len(fixtures) == 0 {
		t.Fatal("found no fixtures:", err)
	}
	for _, fixture := range fixtures {
		t.Run(fixture.Name(), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", fixture.Name()))))
			text, err := os.ReadFile(filepath.Join(dir, "receipts.json"))
			must(t, err)
			var r receipts
			must(t, json.Unmarshal(text, &r))
			test(t, dir, r)
		})
	}
}

// A failure here means that an upgrade would lose data. Add a migration: a
// released version's fixture is never written again.
func TestEarlierStoresOpenWhole(t *testing.T) {
	t.Parallel()
	eachFixture(t, func(t *testing.T, dir string, r receipts) {
		newDesk(t, secretKey, forever).serve(dataIn(dir)).goOn(r)
	})
}

func TestWriteFixture(t *testing.T) {
	if *newFixture == "" {
		t.Skip("needs -write")
	}
	d := newDesk(t, secretKey)
	config := []string{dataIn(t.TempDir())}
	cmd := harness.Command(t, "serve", "--config", harness.ConfigFile(t, d.with(config...)...))
	cmd.Path = buildWithLastingApprovals(t)
	d.Server = harness.Attach(harness.Start(t, cmd))
	text, err := json.MarshalIndent(d.fill(), "", "  ")
	must(t, err)

	dir, err := filepath.Abs(filepath.Join("testdata", *newFixture))
	must(t, err)
	d.store(0, config, "backup", dir)
	must(t, os.WriteFile(filepath.Join(dir, "receipts.json"), append(text, '\n'), 0o600))
}

// buildWithLastingApprovals builds vocerod with one constant changed. An approval
// is stored with its expiry, and a fixture's must still be good years later.
func buildWithLastingApprovals(t *testing.T) string {
	root, err := harness.Root()
	must(t, err)
	path, dir := filepath.Join(root, "actors/conversation/rules/approval.go"), t.TempDir()
	source, err := os.ReadFile(path)
	must(t, err)
	lifetime := regexp.MustCompile(`approvalLifetime += .*`)
	harness.Equal(t, "approvalLifetime is in "+path, lifetime.Match(source), true)
	changed, overlay, binary := filepath.Join(dir, "approval.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "vocerod")
	must(t, os.WriteFile(changed, lifetime.ReplaceAll(source, []byte("approvalLifetime = 95 * 365 * 24 * time.Hour")), 0o600))
	text, err := json.Marshal(map[string]any{"Replace": map[string]string{path: changed}})
	must(t, err)
	must(t, os.WriteFile(overlay, text, 0o600))

	build := exec.Command("go", "build", "-buildvcs=false", "-overlay", overlay, "-o", binary, "./cmd/vocerod")
	build.Dir, build.Stderr = root, os.Stderr
	must(t, build.Run())
	return binary
}
