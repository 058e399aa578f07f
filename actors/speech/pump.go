package speech

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"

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
			n := p.from.reads.Load()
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
