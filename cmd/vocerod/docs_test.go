package main

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/vocerod/vocerod/internal/config"
)

const root = "../../"

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// pages returns the text of the manual's pages, by path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(root + "docs/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, root+"README.md") {
		texts[path] = read(t, path)
	}
	return texts
}

func TestOpenAPIHasExactlyTheRoutes(t *testing.T) {
	var spec struct{ Paths map[string]map[string]any }
	if err := yaml.Unmarshal([]byte(read(t, root+"docs/openapi.yaml")), &spec); err != nil {
		t.Fatal(err)
	}
	var documented []string
	for path, item := range spec.Paths {
		for method := range item {
			if method != "parameters" {
				documented = append(documented, strings.ToUpper(method)+" "+path)
			}
		}
	}
	slices.Sort(documented)

	cfg := config.Default()
	cfg.DataDir, cfg.Logging.Level = t.TempDir(), "error"
	s, err := newServer(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(s.routes(true).Routes(), documented); diff != "" {
		t.Errorf("docs/openapi.yaml (-served +documented):\n%s", diff)
	}
	if err := s.shutDown(&http.Server{}); err != nil {
		t.Error(err)
	}
}

// Every yaml block in the manual is a config. If it names an mcp_servers_file,
// that is the page's json block of servers.
func TestConfigExamplesLoad(t *testing.T) {
	var (
		example     = regexp.MustCompile("(?s)```yaml\n(.*?)```")
		variable    = regexp.MustCompile(`\$\{(?:env:)?([A-Z_0-9]+)\}`)
		serversName = regexp.MustCompile(`(?m)^mcp_servers_file: *(\S+)`)
		serversFile = regexp.MustCompile("```json\n([^`]*\"mcpServers\"[^`]*)```")
	)
	loaded := 0
	for path, page := range pages(t) {
		for _, name := range variable.FindAllStringSubmatch(page, -1) {
			t.Setenv(name[1], strings.Repeat("x", config.MinSecretKey)+name[1])
		}
		for _, block := range example.FindAllStringSubmatch(page, -1) {
			text := block[1]
			if servers := serversFile.FindStringSubmatch(page); servers != nil {
				file := filepath.Join(t.TempDir(), "mcp.json")
				if err := os.WriteFile(file, []byte(servers[1]), 0o600); err != nil {
					t.Fatal(err)
				}
				text = serversName.ReplaceAllLiteralString(text, "mcp_servers_file: "+file)
			}
			if _, err := config.Parse(path, []byte(text)); err != nil {
				t.Errorf("%v\nin this example:\n%s", err, block[1])
			}
			loaded++
		}
	}
	if loaded == 0 {
		t.Error("found no examples")
	}
}

func TestLinksLeadToFiles(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)[#)]`)
	for path, page := range pages(t) {
		for _, target := range link.FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), target[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestTheTestsThatPagesNameExist(t *testing.T) {
	var sources strings.Builder
	for _, pattern := range []string{"*/*/*_test.go", "*/*/*/*_test.go"} {
		paths, _ := filepath.Glob(root + pattern)
		for _, path := range paths {
			sources.WriteString(read(t, path))
		}
	}
	name, named := regexp.MustCompile("`((?:Test|Fuzz)[A-Z]\\w*)`"), 0
	for path, page := range pages(t) {
		for _, test := range name.FindAllStringSubmatch(page, -1) {
			if named++; !strings.Contains(sources.String(), "\nfunc "+test[1]+"(") {
				t.Errorf("%s names %s, which does not exist", path, test[1])
			}
		}
	}
	if named == 0 {
		t.Error("found no names")
	}
}
