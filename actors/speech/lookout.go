package speech

import (
	"sync"
	"time"

	"github.com/vocerod/vocerod/internal/tcp"
)

// A blocked write keeps a socket from being read for at most twice lookEvery.
const lookEvery = 10 * time.Millisecond

// A lookout relieves the pumps that it twice finds writing the same frame. One
// timer for all is far cheaper than one for each write, and it rests while no
// write waits.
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
				tcp.AwaitStall(time.Second)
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
