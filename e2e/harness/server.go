package harness

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
)

// A Server is `vocerod serve`, ready for requests.
type Server struct {
	*Process
	URL        string // a restart changes it, and conversations follow
	ConfigPath string
	DataDir    string

	client *http.Client
}

// Serve starts a server on a free port. See [Config] for config.
func Serve(t testing.TB, config ...string) *Server {
	t.Helper()
	return ServeWith(t, nil, config...)
}

// ServeWith is [Serve] with more environment variables, until a restart.
func ServeWith(t testing.TB, env []string, config ...string) *Server {
	t.Helper()
	path := ConfigFile(t, config...)
	cmd := Command(t, "serve", "--config", path)
	cmd.Env = append(cmd.Env, env...)
	s := Attach(Start(t, cmd))
	s.ConfigPath, s.DataDir = path, dataDir(path)
	return s
}

// Attach waits until a process that was started some other way is listening.
func Attach(p *Process) *Server {
	p.t.Helper()
	s := At(p, "")
	s.attach(p)
	return s
}

// At is the server that a process has started at a known URL.
func At(p *Process, url string) *Server {
	transport := &http.Transport{MaxIdleConnsPerHost: 64, ExpectContinueTimeout: await.Patience}
	p.t.Cleanup(transport.CloseIdleConnections)
	return &Server{Process: p, URL: url, client: &http.Client{Transport: transport}}
}

func (s *Server) attach(p *Process) {
	p.t.Helper()
	s.Process, s.URL = p, "http://"+p.AwaitLog("listening").Get("address").String()
}

// Restart stops the server, unless it has ended, and starts it again on the
// same config and data.
func (s *Server) Restart() {
	s.t.Helper()
	if !s.Exited() {
		s.Stop()
	}
	s.attach(Start(s.t, Command(s.t, "serve", "--config", s.ConfigPath)))
}

// Reconfigure replaces the config file.
func (s *Server) Reconfigure(config ...string) {
	s.t.Helper()
	writeConfig(s.t, s.ConfigPath, config)
}

// Stored returns the contents of every file in the data directory.
func (s *Server) Stored() string {
	s.t.Helper()
	paths, err := filepath.Glob(filepath.Join(s.DataDir, "*"))
	must(s.t, err)
	var all []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(s.t, err)
		all = append(all, content...)
	}
	return string(all)
}

// Ready reports whether the server says that it takes new work.
func (s *Server) Ready() bool {
	p := s.Go("GET /readyz", "")
	<-p.done
	return p.response.Status == http.StatusOK
}

// Actors returns the operator's view of the server.
func (s *Server) Actors() gjson.Result {
	s.t.Helper()
	return s.Do("GET /api/operator/actors", "", Bearer(AdminKey)).Is(http.StatusOK).JSON()
}
