package relay

import (
	"fmt"
	"testing"
)

const lookMarker = `<<<VOCERO_MCP {"name":"look"}>>>`

func TestAnInterruptSilencesEveryEarlierResponse(t *testing.T) {
	s := newScript(t, false)
	s.upstream(audio("ended", "heard"), done("ended", "completed"), audio("overtaken", "heard"), audio("active", "heard"))
	s.upstream(speech, audio("ended", "stale"), audio("overtaken", "stale"), audio("active", "stale"))
	s.has(s.clientGot, 3, "heard")
	s.has(s.clientGot, 0, "stale")
}

func TestADoubledEndWithoutAnIDIsDropped(t *testing.T) {
	s := newScript(t, true)
	s.upstream(words("r1", lookMarker), done("", "completed"), done("", "completed"))
	s.has(s.clientGot, 0, "response.done")
	s.has(s.conversationGot, 1, "Responded")
}

func TestResponsesThatAreOnlyAnEndWithoutAnID(t *testing.T) {
	s := newScript(t, false)
	for _, text := range []string{"First.", "Second."} {
		end := fmt.Sprintf(`{"type":"response.done","response":{"output":[{"content":[{"text":%q}]}]}}`, text)
		s.client(question, create)
		s.upstream(end, end)
		s.has(s.clientGot, 1, text)
	}
}

func TestACutResponseMayGiveItsIDOnlyAtItsEnd(t *testing.T) {
	s := newScript(t, false)
	s.upstream(audio("", "heard"))
	s.client(question, create)
	s.upstream(done("r1", "cancelled"))
	s.has(s.upstreamGot, 1, `"response.create"`)
}

func TestACancelThatIsNeverAnsweredCostsNoLaterAnswer(t *testing.T) {
	s := newScript(t, false)
	s.upstream(audio("", "heard"))
	s.client(question, create)
	s.wait(patience / 2)
	s.upstream(audio("", "stale"))
	s.wait(patience / 2)
	s.has(s.upstreamGot, 1, `"response.create"`)
	s.upstream(audio("", "stale"))
	s.wait(patience)
	s.upstream(audio("", "fresh"))
	s.has(s.clientGot, 0, "stale")
	s.has(s.clientGot, 1, "fresh")
}

func TestDeltasReplaceATranscriptThatCameAheadOfThem(t *testing.T) {
	s := newScript(t, true)
	s.upstream(fmt.Sprintf(`{"type":"response.output_audio_transcript.done","response_id":"r1","transcript":%q}`, lookMarker))
	s.upstream(words("r1", lookMarker), done("r1", "completed"))
	s.has(s.conversationGot, 1, "Name:look")
}
