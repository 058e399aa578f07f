package frontdoor

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

const maxInFlight = 1024

// ServeStdio serves one client, whose identity is auth.stdio.principal, until in
// ends or ctx does. Calls in flight then get drain_timeout_s to finish, unless
// ctx ends during that time. Other requests end with ctx.
func (d *Door) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) {
	s := &stdio{Door: d, life: ctx, out: out, room: make(chan struct{}, maxInFlight)}
	var abandon, stopListening context.CancelFunc
	s.working, abandon = context.WithCancel(context.WithoutCancel(ctx))
	s.listening, stopListening = context.WithCancel(s.working)
	defer abandon()
	s.client() // to warn of a missing identity at once

	lines := make(chan line)
	go s.read(in, lines)
	impatience := ctx.Done()
	for open := true; open; {
		var next line
		select {
		case next, open = <-lines:
			s.serve(next)
		case <-ctx.Done():
			open, impatience = false, nil
		}
	}
	stopListening()
	drained := make(chan struct{})
	go func() {
		s.work.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-impatience:
	case <-time.After(d.config.Load().Limits.DrainTimeout.Duration()):
	}
}

type stdio struct {
	*Door
	life, working, listening context.Context
	work                     sync.WaitGroup
	room                     chan struct{}
	greeted, warned          sync.Once

	writing sync.Mutex
	out     io.Writer
}

func (s *stdio) client() *client {
	c := &client{Door: s.Door, stdio: true, session: "stdio", notify: s.write}
	if identity := s.config.Load().Auth.Stdio.Principal; identity != nil {
		c.caller = identity.Caller(messages.SourceStdio)
	} else {
		s.warned.Do(func() { s.log.Warn().Str("remedy", "set auth.stdio.principal").Msg("no_identity") })
	}
	return c
}

func (s *stdio) write(line []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = s.out.Write(line) // a client that has gone closes the input too
}

func (s *stdio) read(in io.Reader, lines chan<- line) {
	defer close(lines)
	reader := bufio.NewReaderSize(in, 64<<10)
	var data []byte
	for {
		part, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		if len(data) <= maxRequestBytes {
			data = append(data, part...)
		}
		if more {
			continue
		}
		var next line
		if len(data) > maxRequestBytes {
			next.requests = []*request{refused(nil, jsonrpc.CodeInvalidRequest, "the message is larger than %d bytes", maxRequestBytes)}
		} else if len(bytes.TrimSpace(data)) > 0 {
			next.requests, next.batch = parse(bytes.TrimPrefix(data, []byte("\uFEFF")))
		}
		data = data[:0]
		select {
		case lines <- next:
		case <-s.listening.Done():
			return
		}
	}
}

// A line is one request, a batch of them, or none.
type line struct {
	requests []*request
	batch    bool
}

func (s *stdio) serve(l line) {
	if len(l.requests) == 0 {
		return
	}
	c, r, ctx := s.client(), l.requests[0], s.life
	if l.batch {
		c.notify = nil
		s.spawn(func() { s.write(c.answerBatch(s.working, l.requests)) })
		return
	}
	switch r.Method {
	case "tools/call":
		ctx = s.working
	case mcp.Listen:
		ctx = s.listening
	case "notifications/initialized": // legacy clients get notices unasked
		s.greeted.Do(func() {
			if listener, err := c.listenToAll(s.listening); err == nil {
				go listener.run(nil)
			}
		})
	}
	if answer := c.accept(ctx, r); r.wantsAnswer() {
		s.spawn(func() {
			if response := answer(); response != nil {
				s.write(response.Encode())
			}
		})
	}
}

// spawn waits for room, which holds back a client that runs too far ahead.
func (s *stdio) spawn(work func()) {
	s.room <- struct{}{}
	s.work.Go(func() {
		work()
		<-s.room
	})
}
