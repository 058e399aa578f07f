// Package harness runs the built vocerod binary for black-box tests and talks
// to it as its users do. The fakes that stand behind it are in package fake.
//
//	model := fake.NewModel(t, fake.Call("get_report", `{"id":7}`), fake.Say("Sales are up."))
//	tools := fake.NewTools(t, fake.Tool{Name: "get_report", Result: "sales: +4%"})
//	v := harness.Serve(t, model.Config(), tools.Config("reports"))
//	v.Converse(harness.AppKey).Say("How are sales?").Answers("Sales are up.")
//
// Everything is stopped when the test ends. A panic or a data race in the
// server's log fails the test, and a failed test prints that log.
package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Binary returns the path of vocerod, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := Build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Build compiles vocerod into bin/, once per process, with the race detector
// if this program has it.
var Build = sync.OnceValues(func() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	if err := dependOnSources(root); err != nil {
		return "", err
	}
	race := fmt.Sprint("-race=", racing())
	path := filepath.Join(root, "bin", "e2e"+race, "vocerod")
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock") // test packages run side by side
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	build := exec.Command("go", "build", race, "-buildvcs=false", "-o", path, "./cmd/vocerod")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build vocerod: %w\n%s", err, out)
	}
	return path, nil
})

// Root returns the directory of go.mod.
func Root() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
}

// dependOnSources lists the product's directories. The test cache knows only
// what a test opens, and would otherwise pass a changed product unseen.
func dependOnSources(root string) error {
	for _, dir := range []string{"cmd", "transport", "actors", "upstream", "messages", "internal"} {
		err := filepath.WalkDir(filepath.Join(root, dir), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			return err
		}
	}
	_, err := os.Stat(filepath.Join(root, "go.mod"))
	return err
}

func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
