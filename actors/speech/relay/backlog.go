package relay

import (
	"bytes"
	"slices"

	"github.com/vocerod/vocerod/upstream/realtime"
)

// maxBacklog is about 16 seconds of audio.
const maxBacklog = 1 << 20

// frameOverhead is charged for each frame, so that tiny ones are bounded too.
const frameOverhead = 64

// A backlog is frames that wait.
type backlog struct {
	frames []realtime.Frame
	bytes  int
}

func (b *backlog) add(frame realtime.Frame) {
	frame.Data = bytes.Clone(frame.Data) // audio is only lent
	b.frames = append(b.frames, frame)
	b.bytes += len(frame.Data) + frameOverhead
}

func (b *backlog) take() []realtime.Frame {
	frames := b.frames
	*b = backlog{}
	return frames
}

// HasRoom reports whether a client's frame can wait for an upstream with none lost.
func (r *Relay) HasRoom(size int) bool { return r.backlog.bytes+size <= maxBacklog }

// keep adds a client's frame, dropping the oldest audio to make room. It reports
// false if there is no room even so.
func (b *backlog) keep(frame realtime.Frame) bool {
	for b.bytes+len(frame.Data) > maxBacklog {
		i := slices.IndexFunc(b.frames, realtime.Frame.IsAudio)
		if i < 0 || len(frame.Data) > maxBacklog {
			return false
		}
		b.bytes -= len(b.frames[i].Data) + frameOverhead
		b.frames = slices.Delete(b.frames, i, i+1)
	}
	b.add(frame)
	return true
}

// remove drops the events of one type.
func (b *backlog) remove(eventType string) {
	for _, frame := range b.take() {
		if frame.Event().Type != eventType {
			b.add(frame)
		}
	}
}
