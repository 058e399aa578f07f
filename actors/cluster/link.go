package cluster

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"sync"
)

// maxChunk bounds an envelope. A frame may be of any size.
const maxChunk = 256 << 10

// An envelope is a link's id, a sequence number, flags and a chunk of the link's
// stream of frames. Sequence number 0 says that the link is unknown.
type envelope struct {
	link, seq uint64
	flags     byte
	chunk     []byte
}

const (
	flagDial = 1 << iota // the first of a new link
	flagMore             // the frame goes on in the next
)

const headerSize = 8 + 8 + 1

func (e envelope) encode() []byte {
	b := make([]byte, 0, headerSize+len(e.chunk))
	b = binary.BigEndian.AppendUint64(b, e.link)
	b = binary.BigEndian.AppendUint64(b, e.seq)
	return append(append(b, e.flags), e.chunk...)
}

func decodeEnvelope(b []byte) (e envelope, ok bool) {
	if len(b) < headerSize {
		return e, false
	}
	return envelope{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:]), b[16], b[headerSize:]}, true
}

// A frame is one message of one stream. Stream 0 is the link's heartbeat.
type frame struct {
	Stream uint64
	Body   any
}

// An end is one side of a stream. Only the mesh's mailbox calls it, so it must
// not block, and lost is the last call.
type end interface {
	receive(body any)
	lost()
}

// A link carries streams between two members. Proto.Actor drops messages when a
// connection breaks and says nothing, so a link numbers its envelopes: it
// delivers everything in order, or closes and tells every stream.
type link struct {
	id     uint64
	peer   string
	dialed bool // by this member, which is then the one to open streams
	post   func(peer string, envelope []byte)

	mu      sync.Mutex
	ends    map[uint64]end // nil once closed
	streams uint64
	encoder *gob.Encoder
	out     bytes.Buffer
	sent    uint64

	// Only the mesh's mailbox uses these.
	decoder  *gob.Decoder
	in       bytes.Buffer
	received uint64
	silence  int // in heartbeats
}

func newLink(id uint64, peer string, dialed bool, post func(string, []byte)) *link {
	l := &link{id: id, peer: peer, dialed: dialed, post: post, ends: map[uint64]end{}}
	l.encoder, l.decoder = gob.NewEncoder(&l.out), gob.NewDecoder(&l.in)
	return l
}

// send does nothing on a closed link.
func (l *link) send(f frame) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ends == nil {
		return
	}
	if err := l.encoder.Encode(f); err != nil {
		panic(fmt.Sprintf("cluster: cannot send %T: %v", f.Body, err))
	}
	for l.out.Len() > 0 {
		l.sent++
		e := envelope{link: l.id, seq: l.sent, chunk: l.out.Next(maxChunk)}
		if l.dialed && e.seq == 1 {
			e.flags |= flagDial
		}
		if l.out.Len() > 0 {
			e.flags |= flagMore
		}
		l.post(l.peer, e.encode())
	}
}

var (
	errReset = errors.New("the peer has closed it")
	errGap   = errors.New("a message was lost")
)

// read takes the next envelope, and returns the frame that it completes, if any.
func (l *link) read(e envelope) (f frame, err error) {
	switch l.received++; e.seq {
	case 0:
		return f, errReset
	case l.received:
	default:
		return f, errGap
	}
	l.silence = 0
	if l.in.Write(e.chunk); e.flags&flagMore == 0 {
		err = l.decoder.Decode(&f)
	}
	return f, err
}

func (l *link) end(id uint64) end {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ends[id]
}

func (l *link) close() {
	l.mu.Lock()
	ends := l.ends
	l.ends = nil
	l.mu.Unlock()
	for _, e := range ends {
		e.lost()
	}
}

// A stream is one visit, or one question, on a link.
type stream struct {
	link *link
	id   uint64
}

func (l *link) newStream() stream {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.streams++
	return stream{l, l.streams}
}

// attach has e receive the stream's frames, and reports whether the link is open.
func (s stream) attach(e end) bool {
	s.link.mu.Lock()
	defer s.link.mu.Unlock()
	if s.link.ends != nil {
		s.link.ends[s.id] = e
	}
	return s.link.ends != nil
}

func (s stream) detach() {
	s.link.mu.Lock()
	defer s.link.mu.Unlock()
	delete(s.link.ends, s.id)
}

func (s stream) send(body any) { s.link.send(frame{s.id, body}) }
