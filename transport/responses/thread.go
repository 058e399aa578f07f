package responses

import (
	"slices"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

// A thread is the history that a request answers: its chain, then its input.
// Its messages may be changed until the turn begins.
type thread struct {
	history []*messages.Message
	// inherited is how much of the history is the chain's, and leftOpen which of
	// the calls in that part this response has to close.
	inherited int
	leftOpen  []messages.CallRef

	functions map[string]messages.CallRef // calls without their output, by call ID
	approvals map[string]messages.CallRef // calls that await approval, by approval ID
	decisions map[string]messages.Decide  // by approval ID
	// replying says that the last message is an assistant's that can take more calls.
	replying bool
}

func newThread(chain []store.Link) *thread {
	t := &thread{functions: map[string]messages.CallRef{}, approvals: map[string]messages.CallRef{}, decisions: map[string]messages.Decide{}}
	for _, link := range chain {
		for _, ref := range t.leftOpen {
			outcome, known := link.Outcomes[t.call(ref).ID]
			if !known { // the response that closed it has been deleted
				outcome = messages.Outcome{Status: messages.Unknown, CutOff: true}
			}
			t.call(ref).Outcome = outcome
		}
		t.leftOpen = nil
		for _, message := range link.Messages {
			for i, call := range message.Calls {
				if call.Outcome.Open() {
					t.leftOpen = append(t.leftOpen, messages.CallRef{Message: len(t.history), Call: i})
				}
			}
			t.history = append(t.history, message)
		}
	}
	t.inherited = len(t.history)
	for _, ref := range t.leftOpen {
		t.track(ref)
	}
	return t
}

func (t *thread) call(ref messages.CallRef) *messages.Call {
	return &t.history[ref.Message].Calls[ref.Call]
}

func (t *thread) track(ref messages.CallRef) {
	switch call := t.call(ref); call.Outcome.Status {
	case messages.Delegated:
		t.functions[call.ID] = ref
	case messages.Awaiting:
		t.approvals[call.Approval.ID] = ref
	}
}

// preamble returns how many system messages open the history. They join the
// instructions, where trimming cannot lose them.
func (t *thread) preamble() int {
	n := 0
	for n < len(t.history)-1 && t.history[n].Author == messages.System {
		n++
	}
	return n
}

// anchor returns where the part that the model must see begins: all of the
// input, and the question that it goes on from.
func (t *thread) anchor() int {
	start := min(t.inherited, len(t.history)-1)
	for _, ref := range t.leftOpen {
		start = min(start, ref.Message)
	}
	for start > 0 && t.history[start].Author != messages.User {
		start--
	}
	return start
}

// link returns what a history that began as the thread's adds to the chain.
// Unless the client was told of the calls that wait for it, they are void.
func (t *thread) link(history []*messages.Message, told bool) store.Link {
	settled := func(outcome messages.Outcome) messages.Outcome {
		if outcome.Open() && !told {
			return messages.Outcome{Status: messages.NotRun, Content: "the response ended first"}
		}
		return outcome
	}
	link := store.Link{Outcomes: map[string]messages.Outcome{}}
	for _, ref := range t.leftOpen {
		call := history[ref.Message].Calls[ref.Call]
		link.Outcomes[call.ID] = settled(call.Outcome)
	}
	for _, shared := range history[t.inherited:] {
		message := *shared
		message.Calls = slices.Clone(message.Calls)
		for i := range message.Calls {
			message.Calls[i].Outcome = settled(message.Calls[i].Outcome)
		}
		link.Messages = append(link.Messages, &message)
	}
	return link
}
