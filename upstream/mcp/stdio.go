package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tidwall/gjson"
)

// Pipes are the two ends of a server's standard streams. Their owner closes them.
type Pipes struct {
	Stdin  io.Writer
	Stdout io.Reader
	// Stray gets each line of Stdout that is not a message.
	Stray func(line []byte)
	// Broken is called when either stream fails or ends.
	Broken func()
}

// Attach opens a session with a server over its standard streams.
func Attach(ctx context.Context, pipes Pipes, options Options) (*Session, error) {
	s := newSession(options)
	w := &stdioWire{Pipes: pipes, session: s, outbox: make(chan []byte), pending: map[string]chan answer{}, ended: make(chan struct{})}
	s.wire = w
	go w.read()
	go w.write()
	return s.open(ctx)
}

type stdioWire struct {
	Pipes
	session *Session
	outbox  chan []byte // has no buffer: a line that it did not take was not sent

	mu      sync.Mutex
	pending map[string]chan answer

	ended chan struct{}
	cause error // set before ended is closed
}

type answer struct {
	message *Message
	err     error
}

var errExited = errors.New("the server closed its output before it answered")

func (w *stdioWire) exchange(ctx context.Context, m *Message, _ *Request) (*Message, error) {
	answered := make(chan answer, 1)
	w.mu.Lock()
	w.pending[string(m.ID)] = answered
	w.mu.Unlock()
	defer w.settle(string(m.ID), answer{}) // to forget it

	if err := w.post(ctx, m); err != nil {
		return nil, err
	}
	select {
	case a := <-answered:
		return a.message, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-w.ended:
		if len(answered) == 0 {
			return nil, w.cause
		}
		a := <-answered // its last words
		return a.message, a.err
	}
}

// settle gives a request its answer, unless it has had one.
func (w *stdioWire) settle(id string, a answer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if answered := w.pending[id]; answered != nil {
		answered <- a
		delete(w.pending, id)
	}
}

func (w *stdioWire) post(ctx context.Context, m *Message) error {
	select {
	case w.outbox <- m.Encode():
		return nil
	case <-w.ended:
		return ErrSessionLost
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrNotSent, ctx.Err())
	}
}

// write joins the lines that are waiting into one write.
func (w *stdioWire) write() {
	out := bufio.NewWriter(w.Stdin)
	for {
		select {
		case line := <-w.outbox:
			_, _ = out.Write(line)
			continue
		default:
		}
		if out.Flush() != nil {
			w.Broken()
			return
		}
		select {
		case line := <-w.outbox:
			_, _ = out.Write(line)
		case <-w.ended:
			return
		}
	}
}

func (w *stdioWire) read() {
	lines := bufio.NewScanner(w.Stdout)
	lines.Buffer(make([]byte, 32<<10), MaxMessageBytes)
	for lines.Scan() {
		w.route(lines.Bytes())
	}
	w.cause = errExited
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		w.cause = errTooLarge
	}
	w.Broken()
	close(w.ended)
}

func (w *stdioWire) route(line []byte) {
	// A stray print with no newline ends up in front of the next message.
	start := max(bytes.IndexByte(line, '{'), 0)
	m, err := Decode(line[start:])
	if err != nil {
		start = len(line)
	}
	if stray := bytes.TrimSpace(line[:start]); len(stray) > 0 {
		w.Stray(stray)
	}
	switch {
	case err != nil:
		w.settle(meantFor(line), answer{err: fmt.Errorf("the answer is %w", err)})
	case m.Method != "":
		w.session.receive(m)
	default:
		w.settle(string(m.ID), answer{message: m})
	}
}

// meantFor returns the id in a line that was meant as an answer but is malformed,
// as Python's is if it holds a NaN, or "". No other answer will follow.
func meantFor(line []byte) string {
	if line = bytes.TrimSpace(line); !bytes.HasPrefix(line, []byte("{")) || !bytes.HasSuffix(line, []byte("}")) {
		return ""
	}
	fields := gjson.ParseBytes(line)
	if !fields.Get("jsonrpc").Exists() || fields.Get("method").Exists() {
		return ""
	}
	return fields.Get("id").Raw
}

// listen has nothing to open: notices come with everything else.
func (w *stdioWire) listen(context.Context) error {
	w.session.noteListening()
	<-w.ended
	return ErrSessionLost
}

func (*stdioWire) close(context.Context) {}
