package child

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A program is a command that is ready to run.
type program struct {
	Path string
	Args []string
	Env  []string
	Dir  string
}

var (
	inherited = []string{"PATH", "HOME", "USER", "LANG", "LC_ALL", "TERM", "SHELL", "TMPDIR"}
	// Few programs start on Windows without these.
	inheritedOnWindows = []string{"PATH", "PATHEXT", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "TEMP", "TMP", "USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES"}
)

func resolve(spec Spec) (program, error) {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if runtime.GOOS == "windows" && slices.Contains(inheritedOnWindows, strings.ToUpper(name)) {
			env[strings.ToUpper(name)] = value
		} else if slices.Contains(inherited, name) || strings.HasPrefix(name, "XDG_") {
			env[name] = value
		}
	}
	maps.Copy(env, spec.Env)

	name := spec.Command[0]
	if spec.Dir != "" && filepath.Base(name) != name && !filepath.IsAbs(name) {
		name = filepath.Join(spec.Dir, name)
	}
	p := program{Path: lookPath(name, env["PATH"]), Args: spec.Command, Dir: spec.Dir}
	if p.Path == "" {
		return p, fmt.Errorf("%w %q: not found, or not executable; install it, or give its full path in mcp_servers.%s.command",
			ErrCannotStart, spec.Command[0], spec.Server)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		p.Env = append(p.Env, name+"="+env[name])
	}
	return p, nil
}

// lookPath searches the child's PATH, which need not be vocerod's.
func lookPath(name, path string) string {
	if filepath.Base(name) != name {
		found, _ := exec.LookPath(name)
		return found
	}
	for _, dir := range filepath.SplitList(path) {
		// LookPath would search for a name without a separator.
		if found, err := exec.LookPath(dir + string(filepath.Separator) + name); dir != "" && err == nil {
			return found
		}
	}
	return ""
}
