//go:build unix

// Package local tests vocerod against real models. `make local-test` installs
// them and runs these tests, one at a time, as each can fill a laptop's CPU.
package local

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// loadTime is how long a server may take to load its models.
const loadTime = 5 * time.Minute

// installed returns the path of something that `make local-test` has put in place.
func installed(t *testing.T, name string) string {
	t.Helper()
	if os.Getenv("LOCAL_TEST") == "" {
		t.Skip("needs real models: run make local-test")
	}
	return filepath.Join(os.Getenv("LOCAL_HOME"), name)
}

func python(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(installed(t, "env/bin/python"), append([]string{"-B"}, args...)...)
	cmd.Env = append(os.Environ(), "OMP_NUM_THREADS=1")
	return cmd
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// awaitLoaded waits until a process answers at url.
func awaitLoaded(t *testing.T, p *harness.Process, url string) {
	t.Helper()
	client := http.Client{Timeout: 5 * time.Second}
	for start := time.Now(); !p.Exited() && time.Since(start) < loadTime; time.Sleep(200 * time.Millisecond) {
		if resp, err := client.Get(url); err == nil {
			resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				return
			}
		}
	}
	t.Fatalf("nothing answers at %s", url)
}

// proxy passes each request to the host, and with the body, that route gives.
func proxy(t *testing.T, route func(body []byte) (address string, edited []byte)) string {
	return fake.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a cut body is for the server to refuse
		address, body := route(body)
		target, _ := url.Parse(address)
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: target.Host}).ServeHTTP(w, r)
	})
}

// A pipeline is speech-to-speech, with real Silero, Whisper and Piper.
type pipeline struct {
	*harness.Process
	t              *testing.T
	port, modelURL string
}

func startPipeline(t *testing.T, modelURL string) *pipeline {
	p := &pipeline{t: t, port: freePort(t), modelURL: modelURL}
	p.start()
	return p
}

func (p *pipeline) start() {
	cmd := python(p.t, "speech.py", "--port", p.port, "--model-url", p.modelURL,
		"--whisper", installed(p.t, "test/whisper"), "--voice", installed(p.t, "test/voice.onnx"))
	cmd.Env = append(cmd.Env, "OPENAI_API_KEY="+fake.ModelKey)
	p.Process = harness.Start(p.t, cmd)
	awaitLoaded(p.t, p.Process, "http://127.0.0.1:"+p.port+"/v1/pool")
}

func (p *pipeline) config() string {
	return fmt.Sprintf(`
speech:
  url: ws://127.0.0.1:%s/v1/realtime
  api_key: %s
  redial_timeout_s: %v
  session: {audio: {input: {format: {type: audio/pcm, rate: 24000}}, output: {format: {type: audio/pcm, rate: 24000}}}}`, p.port, fake.ModelKey, loadTime.Seconds())
}

// A caller turns text into audio and back, with models of its own.
type caller struct {
	requests *json.Encoder
	replies  *json.Decoder
}

func startCaller(t *testing.T) caller {
	cmd := python(t, "testdata/caller.py", installed(t, "test"))
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	harness.Start(t, cmd)
	return caller{json.NewEncoder(stdin), json.NewDecoder(stdout)}
}

func (c caller) pronounce(t *testing.T, text string) (pcm []byte) {
	must(t, c.requests.Encode(map[string]string{"say": text}))
	must(t, c.replies.Decode(&pcm))
	return pcm
}

func (c caller) transcribe(t *testing.T, pcm []byte) (text string) {
	must(t, c.requests.Encode(map[string][]byte{"hear": pcm}))
	must(t, c.replies.Decode(&text))
	return text
}
