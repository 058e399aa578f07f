package speech

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/vocerod/vocerod/actors/speech/relay"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// A pump carries the frames of one socket through the relay.
//
// Its goroutine writes them on by itself, since waking another for each frame
// costs a third as much again. If the write blocks, the [lookout] starts a new
// goroutine to read on, so that no interrupt waits behind audio.
type pump struct {
	call *call
	from *socket
	// early says that it reads a client whose call may not have begun.
	early bool
	// writing numbers the frame that the reading goroutine is writing; 0 for none.
	writing atomic.Uint64
	frames  atomic.Uint64
}

var readBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// run returns the message for the actor when there is no more to read, or nil
// when another goroutine has taken over.
func (p *pump) run() any {
	relieved := false
	defer func() {
		if !relieved {
			p.call.lookout.forget(p)
		}
	}()
	for {
		p.call.awaitRoom()
		buffer, binary, err := p.from.read()
		if err != nil {
			return p.ending(err)
		}
		if p.early {
			p.early = !p.call.awaitStart(buffer.Len())
		}
		relieved = p.carry(realtime.Frame{Data: buffer.Bytes(), Binary: binary})
		if readBuffers.Put(buffer); relieved {
			return nil
		}
	}
}

// carry steps the relay with a frame, whose data is lent until it returns.
func (p *pump) carry(frame realtime.Frame) (relieved bool) {
	c := p.call
	var held *socket
	defer func() {
		if held != nil {
			n := p.frames.Add(1)
			p.writing.Store(n)
			held.write()
			relieved = !p.writing.CompareAndSwap(n, 0)
		}
	}()
	c.step(func(r *relay.Relay) {
		to, handle := c.client, (*relay.Relay).FromUpstream
		if p.from == c.client {
			to, handle = c.upstream, (*relay.Relay).FromClient
		} else if p.from != c.upstream {
			return // it has been given up
		}
		if to != nil && to.hold() {
			held = to
		}
		if held == nil {
			frame.Data = bytes.Clone(frame.Data)
		}
		handle(r, frame)
	})
	return false
}

func (p *pump) ending(err error) any {
	switch {
	case p.from != p.call.client:
		return lost{p.from, realtime.CloseCause(err)}
	case errors.Is(err, websocket.ErrMessageTooBig):
		return frameTooBig
	default:
		return hungUp
	}
}

// A blocked write keeps a socket from being read for at most twice lookEvery.
const lookEvery = 10 * time.Millisecond

// A lookout relieves the pumps that it twice finds writing the same frame. One
// timer for all is far cheaper than one for each write.
type lookout struct {
	mu      sync.Mutex
	pumps   map[*pump]uint64 // the frame that each was last seen writing
	looking bool
}

func (l *lookout) watch(c *call, from *socket) *pump {
	p := &pump{call: c, from: from, early: from == c.client}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pumps == nil {
		l.pumps = map[*pump]uint64{}
	}
	if l.pumps[p] = 0; !l.looking {
		l.looking = true
		go func() {
			for l.look() {
				time.Sleep(lookEvery)
			}
		}()
	}
	return p
}

func (l *lookout) forget(p *pump) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.pumps, p)
}

// look reports whether there is still something to look at.
func (l *lookout) look() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for p, before := range l.pumps {
		switch now := p.writing.Load(); {
		case now == 0:
		case now != before:
			l.pumps[p] = now
		case p.writing.CompareAndSwap(now, 0):
			p.call.node.Go(p.run)
		}
	}
	l.looking = len(l.pumps) > 0
	return l.looking
}
