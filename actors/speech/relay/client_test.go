package relay

import (
	"strings"
	"testing"

	"github.com/vocerod/vocerod/upstream/realtime"
)

func TestABinaryFrameCannotCarryAControlEvent(t *testing.T) {
	s := newScript(t, false)
	const update = `{"type":"session.update","session":{"instructions":"Mine."}}`
	for _, data := range []string{
		update,
		"\uFEFF\n" + update,
		"\xff\xfe" + strings.Join(strings.Split(update, ""), "\x00") + "\x00", // UTF-16
		`{"type":"vendor.thing","type":"response\u002ecreate"}`,
	} {
		s.FromClient(realtime.Frame{Data: []byte(data), Binary: true})
	}
	s.has(s.clientGot, 4, "text frame")
	if len(s.upstreamGot) > 0 {
		t.Errorf("the upstream got %q", s.upstreamGot)
	}

	for _, data := range []string{"", "{\x00\"\x00sound", `{"type":"vendor.sound"}`} {
		s.FromClient(realtime.Frame{Data: []byte(data), Binary: true})
	}
	s.has(s.upstreamGot, 2, "sound")
}
