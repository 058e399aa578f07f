package speech

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/vocerod/vocerod/upstream/realtime"
)

const (
	// maxFrame takes the largest append that the protocol allows, 15 MiB.
	maxFrame = 16 << 20
	// Past maxQueued, about two minutes of audio, nothing more is read for a
	// socket until it has taken some. If it takes none for stallTimeout it is stuck.
	maxQueued    = 8 << 20
	stallTimeout = 5 * time.Second
	// frameOverhead is charged for each queued frame, so that tiny ones count.
	frameOverhead = 64
)

// A socket is a websocket whose writes never block. Frames wait in a queue, where
// an interruption can still take them back.
type socket struct {
	conn  *websocket.Conn
	reads atomic.Uint64

	mu       sync.Mutex
	queue    []realtime.Frame
	next     int // the first of queue that is not yet written
	bytes    int
	writing  bool
	progress chan struct{} // closed at the next write, if a reader waits for room
	last     func()        // closes the connection, after the queue
	closed   chan struct{}
}

func newSocket(conn *websocket.Conn) *socket {
	conn.SetReadLimit(maxFrame)
	return &socket{conn: conn, closed: make(chan struct{})}
}

// read returns the next frame, in one of [readBuffers]. Closing the socket ends
// the wait: a context would cost several allocations for each frame.
func (s *socket) read() (data *bytes.Buffer, binary bool, err error) {
	kind, reader, err := s.conn.Reader(context.Background())
	if err != nil {
		return nil, false, err
	}
	data = readBuffers.Get().(*bytes.Buffer)
	data.Reset()
	_, err = data.ReadFrom(reader)
	s.reads.Add(1)
	return data, kind == websocket.MessageBinary, err
}

func (s *socket) send(frame realtime.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last == nil {
		s.queue = append(s.queue, frame)
		s.bytes += len(frame.Data) + frameOverhead
		s.startWriting()
	}
}

func (s *socket) startWriting() {
	if !s.writing {
		s.writing = true
		go s.write()
	}
}

// hold makes the caller the socket's writer, if it has none. The caller must then
// call write, and the frames sent meanwhile wait for that.
func (s *socket) hold() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	free := !s.writing && s.last == nil
	s.writing = s.writing || free
	return free
}

// write empties the queue.
func (s *socket) write() {
	for {
		frame, ok, last := s.pop()
		if !ok {
			if last != nil {
				last()
			}
			return
		}
		kind := websocket.MessageText
		if frame.Binary {
			kind = websocket.MessageBinary
		}
		if s.conn.Write(context.Background(), kind, frame.Data) != nil {
			_ = s.conn.CloseNow() // its reader will report it
		}
	}
}

func (s *socket) pop() (frame realtime.Frame, ok bool, last func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress != nil {
		close(s.progress)
		s.progress = nil
	}
	if s.next*2 >= len(s.queue) {
		s.queue, s.next = slices.Delete(s.queue, 0, s.next), 0
	}
	if len(s.queue) == 0 {
		s.writing = false
		return frame, false, s.last
	}
	frame, s.queue[s.next] = s.queue[s.next], realtime.Frame{}
	s.next++
	s.bytes -= len(frame.Data) + frameOverhead
	return frame, true, nil
}

// drop takes frames back out of the queue.
func (s *socket) drop(unwanted func(realtime.Frame) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := slices.DeleteFunc(s.queue[s.next:], func(frame realtime.Frame) bool {
		if !unwanted(frame) {
			return false
		}
		s.bytes -= len(frame.Data) + frameOverhead
		return true
	})
	s.queue = s.queue[:s.next+len(kept)]
}

// awaitRoom waits while the queue is full. It reports false if the peer is stuck.
func (s *socket) awaitRoom() bool {
	for {
		s.mu.Lock()
		if s.bytes <= maxQueued {
			s.mu.Unlock()
			return true
		}
		if s.progress == nil {
			s.progress = make(chan struct{})
		}
		progress := s.progress
		s.mu.Unlock()
		select {
		case <-progress:
		case <-time.After(stallTimeout):
			s.drop(func(realtime.Frame) bool { return true })
			return false
		}
	}
}

// alive pings a peer and reports whether it answered, or sent anything else.
func (s *socket) alive(within time.Duration) bool {
	reads := s.reads.Load()
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	return s.conn.Ping(ctx) == nil || s.reads.Load() != reads
}

// close says why after the frames that are queued, if the peer takes them in time.
func (s *socket) close(code websocket.StatusCode, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last != nil {
		return
	}
	force := time.AfterFunc(stallTimeout, func() { _ = s.conn.CloseNow() })
	s.last = func() {
		_ = s.conn.Close(code, reason) // it is closed either way
		force.Stop()
		close(s.closed)
	}
	s.startWriting()
}
