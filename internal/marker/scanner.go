package marker

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Scanner picks out the text of a streamed reply that is safe to show. The
// zero value is ready for one reply.
type Scanner struct {
	blank   []byte // the white space that opens the reply, until text follows it
	tail    string // what may yet turn out to be a marker
	started bool   // text has been released
	marker  bool
}

// Feed takes the reply's next piece and returns what can now be shown. Of a
// reply that is a marker, that is nothing.
func (s *Scanner) Feed(delta string) (safe string) {
	if s.marker {
		return ""
	}
	text := s.tail + delta
	if !s.started {
		rest := strings.TrimLeftFunc(text, unicode.IsSpace)
		s.blank = append(s.blank, text[:len(text)-len(rest)]...)
		if text = rest; !utf8.FullRuneInString(text) { // it may be half a space
			s.tail = text
			return ""
		}
	}
	if strings.Contains(text, opening) {
		*s = Scanner{marker: true}
		return ""
	}
	cut := max(0, len(text)-len(opening))
	for !strings.HasPrefix(opening, text[cut:]) {
		cut++
	}
	safe, s.tail = text[:cut], text[cut:]
	if safe != "" && !s.started {
		safe, s.blank, s.started = string(s.blank)+safe, nil, true
	}
	return safe
}

// Marker reports whether a marker has turned up. Nothing is safe after that.
func (s *Scanner) Marker() bool { return s.marker }

// Undecided reports whether the reply so far could still be, or end in, a marker.
func (s *Scanner) Undecided() bool { return !s.started || s.tail != "" }

// Flush returns what was held back of a reply that has ended with no marker.
func (s *Scanner) Flush() string {
	held := string(s.blank) + s.tail
	s.blank, s.tail = nil, ""
	return held
}
