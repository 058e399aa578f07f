package relay

import (
	"testing"
)

func TestAnInterruptSilencesEveryEarlierResponse(t *testing.T) {
	s := newScript(t, false)
	s.upstream(audio("ended", "heard"), done("ended", "completed"), audio("overtaken", "heard"), audio("active", "heard"))
	s.upstream(speech, audio("ended", "stale"), audio("overtaken", "stale"), audio("active", "stale"))
	s.has(s.clientGot, 3, "heard")
	s.has(s.clientGot, 0, "stale")
}
