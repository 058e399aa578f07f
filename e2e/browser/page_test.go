//go:build browser

// Package browser tests the console in headless Chromium, against the built
// binary and the fakes. `make browser-test` runs it.
package browser

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
)

var screenshots = flag.String("screenshots", "", "save pictures of each view in this `directory`")

// A page is a browser's tab. Selectors are Playwright's, and each action waits
// for its element. A script error or a breach of the page's policy fails the test.
type page struct {
	t        *testing.T
	commands io.Writer
	answers  *bufio.Reader
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string) *page {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	driver := exec.Command("node", "driver.js", chromium, writeTone(t), fmt.Sprint(await.Patience.Milliseconds()))
	driver.Stderr = os.Stderr
	commands, err := driver.StdinPipe()
	must(t, err)
	answers, err := driver.StdoutPipe()
	must(t, err)
	must(t, driver.Start())
	t.Cleanup(func() {
		commands.Close()
		must(t, driver.Wait())
	})
	p := &page{t, commands, bufio.NewReader(answers)}
	t.Cleanup(func() { harness.Equal(t, "faults in the page", p.do("", "takeFaults").Raw, "[]") })
	p.do("", "goto", url)
	return p
}

// signIn opens the console with a key.
func signIn(t *testing.T, v *harness.Server, key string) *page {
	t.Helper()
	p := open(t, v.URL)
	p.enter("#key", key)
	p.sees("#message")
	return p
}

func (p *page) do(selector, method string, args ...any) gjson.Result {
	p.t.Helper()
	must(p.t, json.NewEncoder(p.commands).Encode(map[string]any{"selector": selector, "method": method, "args": args}))
	line, err := p.answers.ReadString('\n')
	must(p.t, err)
	if failure := gjson.Get(line, "error"); failure.Exists() {
		p.t.Fatalf("%s %s: %s", method, selector, failure.Str)
	}
	return gjson.Get(line, "result")
}

// sees waits for a visible element that has all of texts in it.
func (p *page) sees(selector string, texts ...string) {
	p.t.Helper()
	p.do(having(selector, texts)+" >> visible=true >> nth=0", "waitFor")
}

// misses waits until there is no such element.
func (p *page) misses(selector string, texts ...string) {
	p.t.Helper()
	p.do(having(selector, texts)+" >> visible=true >> nth=0", "waitFor", map[string]string{"state": "detached"})
}

func having(selector string, texts []string) string {
	for _, text := range texts {
		selector += fmt.Sprintf(":has-text(%q)", text)
	}
	return selector
}

// click finds a control as a screen reader would.
func (p *page) click(role, name string) {
	p.t.Helper()
	p.do(fmt.Sprintf("role=%s[name=%q]", role, name), "click")
}

func (p *page) enter(selector, text string) {
	p.t.Helper()
	p.do(selector, "fill", text)
	p.do(selector, "press", "Enter")
}

func (p *page) say(text string) {
	p.t.Helper()
	p.enter("#message", text)
}

// rests waits for the end of a turn whose text has begun. To leave before that
// would interrupt it, and its answer would not be kept.
func (p *page) rests() {
	p.t.Helper()
	p.misses("#stop")
}

// shows waits until the transcript's messages are exactly these.
func (p *page) shows(messages ...string) {
	p.t.Helper()
	if len(messages) > 0 {
		p.sees(".message", messages[len(messages)-1])
	}
	var got []string
	for _, text := range p.do(".message", "allTextContents").Array() {
		got = append(got, text.Str)
	}
	harness.Equal(p.t, "messages", got, messages)
}

// look checks that the view fits a phone and a desktop.
func (p *page) look(name string) {
	p.t.Helper()
	path := ""
	if *screenshots != "" {
		path = filepath.Join(*screenshots, name)
	}
	p.do("", "look", path)
}

const toneHz = 440

// writeTone makes the WAV file that the microphone hears. The tone comes in
// bursts, or noise suppression would take it for a hum.
func writeTone(t *testing.T) string {
	const rate = 44100
	samples := make([]int16, rate)
	for i := range rate / 2 {
		samples[i] = int16(12000 * math.Sin(2*math.Pi*toneHz*float64(i)/rate))
	}
	size := uint32(2 * len(samples))
	var wav []byte
	for _, field := range []any{
		[]byte("RIFF"), 36 + size, []byte("WAVEfmt "), uint32(16),
		[]uint16{1, 1}, []uint32{rate, 2 * rate}, []uint16{2, 16}, // PCM, mono, 16 bits
		[]byte("data"), size, samples,
	} {
		var err error
		wav, err = binary.Append(wav, binary.LittleEndian, field)
		must(t, err)
	}
	path := filepath.Join(t.TempDir(), "tone.wav")
	must(t, os.WriteFile(path, wav, 0o600))
	return path
}
