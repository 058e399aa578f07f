package httpx

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"sync"
)

// ErrEventTooLarge ends a stream that has an event past its limit.
var ErrEventTooLarge = errors.New("an event is too large")

// An Event is a server-sent event.
type Event struct {
	Data   string
	LastID string // its own, or else that of an event before it
}

type readBuffer [4 << 10]byte

var readBuffers = sync.Pool{New: func() any { return new(readBuffer) }}

// Events yields the events of a stream, each of at most limit bytes. One that the
// stream's end cuts short is dropped. It reads each byte once, where go-sse starts
// again from the top of an event whenever more of it arrives.
func Events(stream io.Reader, limit int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		buffer := readBuffers.Get().(*readBuffer)
		defer readBuffers.Put(buffer)
		lines := bufio.NewScanner(stream)
		lines.Buffer(buffer[:min(len(buffer), limit):min(len(buffer), limit)], limit)
		lines.Split(new(lineSplitter).split)

		var lastID, first string
		var more []byte // the data's lines after the first
		var begun, hasData bool
		for lines.Scan() && len(first)+len(more) <= limit {
			name, value, _ := bytes.Cut(bytes.TrimPrefix(lines.Bytes(), byteOrderMark), []byte(":"))
			value = bytes.TrimPrefix(value, []byte(" "))
			switch {
			case len(lines.Bytes()) == 0:
				if begun && !yield(Event{first + string(more), lastID}, nil) {
					return
				}
				first, more, begun, hasData = "", nil, false, false
			case string(name) == "data" && hasData:
				more = append(append(more, '\n'), value...)
			case string(name) == "data":
				first, begun, hasData = string(value), true, true
			case string(name) == "id" && bytes.IndexByte(value, 0) < 0:
				lastID, begun = string(value), true
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) || len(first)+len(more) > limit {
			yield(Event{}, ErrEventTooLarge)
		} else if err != nil {
			yield(Event{}, err)
		}
	}
}

var byteOrderMark = []byte("\uFEFF")

// A lineSplitter ends lines at CR, LF or both.
type lineSplitter struct {
	searched int  // of the line so far
	afterCR  bool // an LF that comes next is part of the last line's end
}

func (s *lineSplitter) split(data []byte, _ bool) (advance int, line []byte, err error) {
	if s.afterCR && len(data) > 0 {
		if s.afterCR = false; data[0] == '\n' {
			advance, data = 1, data[1:]
		}
	}
	end := lineEnd(data[s.searched:])
	if end < 0 {
		s.searched = len(data)
		return advance, nil, nil
	}
	end += s.searched
	s.searched, s.afterCR = 0, data[end] == '\r'
	return advance + end + 1, data[:end], nil
}

// lineEnd is bytes.IndexAny for CR and LF, many times as fast.
func lineEnd(data []byte) int {
	const stride = 1024 // or lines that end in CR would each cost a search of all the rest
	for start := 0; start < len(data); start += stride {
		part := data[start:min(start+stride, len(data))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return start + cr
		} else if lf >= 0 {
			return start + lf
		}
	}
	return -1
}
