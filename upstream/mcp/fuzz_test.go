package mcp

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode"
)

var serverSays = []string{
	`{"jsonrpc":"2.0","id":1,"result":{"content":[{"text":"a s\u0065cret"}]}}`,
	`starting...{"jsonrpc":"2.0","id":1,"error":{"code":-1,"message":"secret","data":{"secret":1}}}`,
	`{"jsonrpc":"2.0","id":"p","method":"ping"}`,
	`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1}}`,
	`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`,
}

const lastWords = `{"jsonrpc":"2.0","id":"last","result":{}}`

// FuzzChildStdout checks that nothing a child prints costs it its next answer.
func FuzzChildStdout(f *testing.F) {
	f.Add(strings.Join(serverSays, "\r\n"))
	f.Fuzz(func(t *testing.T, output string) {
		s, first, last := newSession(Options{Changed: func(string) {}}), make(chan answer, 1), make(chan answer, 1)
		defer s.end()
		s.progress.Store("1", func(params jsontext.Value) { encode(t, Message{Method: "passed/on", Params: params}) })
		w := &stdioWire{session: s, pending: map[string]chan answer{"1": first, `"last"`: last}, ended: make(chan struct{})}
		w.Pipes = Pipes{Stdout: strings.NewReader(output + "\n" + lastWords + "\n"), Stray: func([]byte) {}, Broken: func() {}}
		s.wire = w
		w.read()
		if len(last) == 0 {
			t.Fatal("the last answer was lost")
		}
		if len(first) > 0 {
			checkAnswer(t, (<-first).message)
		}
	})
}

// FuzzEventStream does the same for a server on HTTP.
func FuzzEventStream(f *testing.F) {
	f.Add("id: 7\ndata: " + strings.Join(serverSays[2:], "\n\n: note\nevent: message\ndata: ") + "\r\n\r\ndata: " + serverSays[0])
	f.Fuzz(func(t *testing.T, events string) {
		s := newSession(Options{})
		defer s.end()
		s.wire = &stdioWire{} // which takes no replies
		body := io.NopCloser(strings.NewReader(events + "\n\n\ndata: " + serverSays[0] + "\n\n"))
		m, err := (&stream{session: s, awaited: []byte("1"), hangUp: func() {}}).read(&http.Response{Body: body})
		if errors.Is(err, errCut) {
			t.Fatalf("the answer was lost: %v", err)
		}
		checkAnswer(t, m)
	})
}

func encode(t *testing.T, m Message) []byte {
	line := m.Encode()
	if !json.Valid(line) || bytes.IndexAny(line, "\r\n") != len(line)-1 {
		t.Errorf("%q is not one line of JSON", line)
	}
	return line
}

// checkAnswer checks that an answer can be passed on, and then holds no secret.
func checkAnswer(t *testing.T, m *Message) {
	if m == nil {
		return
	}
	secrets, passed := Secrets{"secret"}, Message{ID: m.ID}
	if m.Error != nil {
		passed.Error = secrets.strikeError(m.Error)
	} else {
		passed.Result = secrets.strikeJSON(m.Result)
	}
	var read any
	if json.Unmarshal(encode(t, passed), &read) != nil {
		return // a number too large for a float
	}
	if plain, _ := json.Marshal(read); strings.Contains(string(plain), "secret") {
		t.Fatalf("passed on %s", plain)
	}
}

func FuzzHeaderValue(f *testing.F) {
	f.Add(" =?base64?é?=\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if value := HeaderValue(text); strings.ContainsFunc(value, unicode.IsControl) || !HeaderSays(value, text) {
			t.Fatalf("it goes as %q", value)
		}
	})
}
