package voice

import (
	"slices"
	"strings"
	"testing"

	"github.com/vocerod/vocerod/e2e/fake"
)

func TestAnUpstreamIsReadWhileAWriteToItsCallerIsBlocked(t *testing.T) {
	t.Parallel()
	l, gate := slowCall(t, fake.Dialect{})
	c := l.Login(fake.Alice.Phone)
	deaf, up := l.Handshake("?conversation_id="+c.ID, c.Proof()), l.speech.Session()
	deaf.Say("Book it")
	// More than the kernel buffers for a socket, and less than vocerod does.
	speech := slices.Repeat([]string{strings.Repeat("x", 12<<10)}, 400)
	up.Asked().Audio(speech...).Call("book", "{}").Done()
	gate.Reached()
}
