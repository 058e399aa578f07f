//go:build unix

package local

import (
	"fmt"
	"strings"
	"time"

	"github.com/vocerod/vocerod/e2e/fake"
	"github.com/vocerod/vocerod/e2e/harness"
)

// spokenCall has a tool, a barge-in and the death of the upstream.
func spokenCall(s *scene) {
	t := s.t
	s.speak("What does my latest report say?")
	harness.Contains(t, "the answer's audio", s.hear(finding), "northern region")
	harness.Equal(t, "the calls", s.tools.Ran(), []string{`get_report {"topic":"Sales. All of them."}`})
	harness.Equal(t, "the tool's bearer", s.tools.Calls()[0].Bearer, fake.Alice.Token)
	harness.Contains(t, "the model's instructions", s.model.Last().System(), prompt, fake.Alice.Name)
	harness.Lacks(t, "the model's request", s.model.Last().Raw, fake.Alice.Token, s.conversation.ID)
	harness.Lacks(t, "what the caller got", s.Received(), fake.Alice.Token, prompt, "function_call", "VOCERO", "All of them")

	s.speak("Please tell me a long story.")
	told := s.Until(audioDelta)
	s.speak("Stop, that is enough for today.")
	bargeIn := s.Until("input_audio_buffer.speech_started")
	s.Send(fmt.Sprintf(`{"type":"conversation.item.truncate","item_id":%q,"content_index":0,"audio_end_ms":10}`, told.Get("item_id").Str))
	s.answer("goodbye")
	harness.Contains(t, "what the caller got", s.Received(), `"turn_detected"`)
	s.fellSilent(told.Get("response_id").Str, bargeIn)
	harness.Lacks(t, "the history", s.history(), "by the sea")

	s.pipeline.Kill()
	s.pipeline.start()
	s.Until("session.updated")
	s.speak("Thank you, that is all for today.")
	harness.Contains(t, "the answer's audio", s.hear("goodbye"), "very well")
	harness.Contains(t, "the new pipeline's history", s.modelSaw(), "latest report", "get_report", finding, "long story", "enough for today")
	harness.Lacks(t, "the new pipeline's history", s.modelSaw(), "by the sea")
	harness.Equal(t, "the number of calls", len(s.tools.Calls()), 1)
	t.Log("history:\n" + s.history())
}

func speakingOverATool(s *scene) {
	s.speak("I would like a table for tonight.")
	s.booking.Reached()
	s.goesOn()
	s.booking.Open()
	s.goesOn()
	harness.Contains(s.t, "the model's history", s.modelSaw(), "book_table")
	harness.Lacks(s.t, "the model's history", s.modelSaw(), "window seat")
	harness.Equal(s.t, "the number of calls", len(s.tools.Calls()), 1)
}

func approval(s *scene) {
	s.speak("Please pay my invoice.")
	request := s.Until("vocero.approval.requested")
	harness.Equal(s.t, "the number of calls", len(s.tools.Calls()), 0)
	s.Send(fmt.Sprintf(`{"type":"vocero.approval.response","id":%q,"approve":true}`, request.Get("id").Str))
	s.answer("It is paid.")

	s.speak("Now pay the other invoice.")
	s.Until("vocero.approval.requested")
	s.goesOn() // which voids it
	harness.Equal(s.t, "the number of calls", len(s.tools.Calls()), 1)
}

func cancellingAndTyping(s *scene) {
	for _, interrupt := range []func(){
		func() { s.Send(`{"type":"response.cancel"}`) },
		func() { s.conversation.Interrupt() },
		func() {}, // the next message does
	} {
		s.Say("Tell me a story.")
		s.Until(audioDelta)
		interrupt()
		s.Say("Read my report.")
		s.answer(finding)
	}
	harness.Equal(s.t, "the number of calls", len(s.tools.Calls()), 3)
}

// secondSocket finds the pipeline's only slot taken by the first.
func secondSocket(s *scene) {
	s.conversation.Say("Read my report.").Answers(finding)
	s.goesOn()
	harness.Contains(s.t, "the model's history", s.modelSaw(), "Read my report.", finding)

	s.Call = s.conversation.Dial()
	s.goesOn()
	harness.Contains(s.t, "the model's history", s.modelSaw(), "Read my report.", finding, "goodbye")
}

// systemMessage must not displace the prompt, though the pipeline keeps only one.
func systemMessage(s *scene) {
	s.Send(`{"type":"conversation.item.create","item":{"type":"message","role":"system","content":[{"type":"input_text","text":"Speak like a pirate."}]}}`)
	s.Say("Hello.")
	s.answer("goodbye")
	harness.Contains(s.t, "the model's instructions", s.model.Last().System(), prompt)
}

func twoCalls(s *scene) {
	s.speak("Read both of my reports.")
	s.answer(finding)
	s.goesOn()
	harness.Equal(s.t, "the number of calls", len(s.tools.Calls()), 2)
	harness.Equal(s.t, "the number of answers", strings.Count(s.history(), finding), 1)
}

// speakingOverAPreamble cancels a response whose call the pipeline has yet to send.
func speakingOverAPreamble(s *scene) {
	s.Say("Explain it to me.")
	s.Until(audioDelta)
	s.goesOn()
	harness.Equal(s.t, "the number of calls", len(s.tools.Calls()), 0)
}

// pause is long enough to end the speech, and short enough for the pipeline to reopen it.
func pause(s *scene) {
	s.speakAndPause("I have been thinking about it.", 700*time.Millisecond)
	s.speak("Please read my report.")
	s.answer(finding)
	harness.Equal(s.t, "the beginnings in "+s.history(), strings.Count(s.history(), "thinking"), 1)
	harness.Equal(s.t, "the number of calls", len(s.tools.Calls()), 1)
}

func loop(s *scene) {
	s.Say("Keep going round.")
	s.answer("I give up.")
	harness.Equal(s.t, "the number of calls", len(s.tools.Calls()), 1)
	s.Say("Read my report.") // the tools are back
	s.answer(finding)
}

func clientsFunction(s *scene) {
	s.Send(`{"type":"session.update","session":{"type":"realtime","tools":[{"type":"function","name":"show","parameters":{"type":"object"}}]}}`)
	s.Say("Put it on the screen.")
	call := s.Until("response.function_call_arguments.done")
	s.Until("response.done")
	s.Send(fmt.Sprintf(`{"type":"conversation.item.create","item":{"type":"function_call_output","call_id":%q,"output":"A window seat."}}`, call.Get("call_id").Str))
	s.Send(`{"type":"response.create"}`)
	s.answer("It is booked.")
}

func restartDuringATool(s *scene) {
	s.Say("I would like a table for tonight.")
	s.booking.Reached()
	s.pipeline.Kill()
	s.pipeline.start()
	s.booking.Open()
	s.answer("It is booked.")
	harness.Equal(s.t, "the number of calls", len(s.tools.Calls()), 1)
}
