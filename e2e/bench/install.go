//go:build linux

package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const installTimeout = 15 * time.Minute

// A source is where a peer's program comes from.
type source interface {
	// install makes the program ready to run, and returns its version.
	install(context.Context) (version string, err error)
}

// notInstalled is the lack of something that the benchmark does not install.
type notInstalled struct{ error }

// A program is one that is there already, or else is skipped.
type program struct {
	path        *string
	versionFlag string
	remedy      string
}

func (p program) install(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, *p.path, p.versionFlag).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w; %s", err, p.remedy)
	}
	line := strings.TrimSpace(string(out))
	return line[strings.LastIndexAny(line, " /")+1:], nil
}

// A pypi package gets a virtual environment of its own.
type pypi struct {
	name, version string
	extras        string
	with          []string
	python        string // the version to install for it, if it cannot run on the system's
}

func (p pypi) dir() string {
	if p.python != "" {
		return home(p.name, p.version+"-python"+p.python)
	}
	return home(p.name, p.version)
}

func (p pypi) bin(name string) string { return filepath.Join(p.dir(), "bin", name) }

func (p pypi) install(ctx context.Context) (string, error) {
	python, err := p.interpreter(ctx)
	if err != nil {
		return "", err
	}
	return p.version, installOnce(ctx, p.dir(),
		[]string{python, "-m", "venv", "--clear", p.dir()},
		append([]string{p.bin("pip"), "install", "--prefer-binary", p.name + p.extras + "==" + p.version}, p.with...))
}

//go:embed install_python.py
var installPython string

// interpreter returns the package's Python, which it installs if that is not the system's.
func (p pypi) interpreter(ctx context.Context) (string, error) {
	if p.python == "" {
		return "python3", nil
	}
	rattler := pypi{name: "py-rattler", version: "0.30.2"}
	if _, err := rattler.install(ctx); err != nil {
		return "", err
	}
	dir := home("python", p.python)
	return filepath.Join(dir, "bin", "python"), installOnce(ctx, dir, []string{rattler.bin("python"), "-c", installPython, p.python, dir})
}

// An npm package gets a directory of its own, and runs no script while it is installed.
type npm struct{ name, version string }

func (p npm) bin(name string) string {
	return filepath.Join(home(p.name, p.version), "node_modules", ".bin", name)
}

func (p npm) install(ctx context.Context) (string, error) {
	dir := home(p.name, p.version)
	return p.version, installOnce(ctx, dir, []string{"npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", dir, p.name + "@" + p.version})
}

// home is a package's place in the user's cache, where later runs find it.
func home(name, version string) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return filepath.Join(cache, "vocerod-bench", strings.ReplaceAll(name, "/", "-")+"-"+version)
}

// installOnce runs commands, unless they have all succeeded before.
func installOnce(ctx context.Context, dir string, commands ...[]string) error {
	done := filepath.Join(dir, ".installed")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	log.Print("installing ", dir)
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	for _, command := range commands {
		if out, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, tail(out))
		}
	}
	return os.WriteFile(done, nil, 0o600)
}

func tail(output []byte) []byte { return output[max(0, len(output)-2000):] }
