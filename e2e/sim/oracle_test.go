package sim

import (
	"maps"
	"slices"
	"strings"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/messages"
)

// An oracle knows, from outside the rules, what must and must not happen.
type oracle struct {
	owners      map[string]*request // of each word and call that a model made
	lastCall    messages.Call
	lateResults []string
	mustKeep    []string // results of must-finish calls that outlived their turn
	acked       []string // words that a caller was told are stored
	ackedTurn   uint64

	sent       map[string]bool // ids of calls
	sentInTurn map[string]bool // their arguments
	inFlight   int
	approvalOf map[string]string // arguments, by the id of their approval
	approved   map[string]bool   // by arguments
}

func newOracle() oracle {
	return oracle{
		owners: map[string]*request{}, sent: map[string]bool{}, sentInTurn: map[string]bool{},
		approvalOf: map[string]string{}, approved: map[string]bool{},
	}
}

// stored reads a conversation as a restart would.
func (w *world) stored() (t messages.Transcript) {
	c := w.restore()
	effects := c.Step(w.now, rules.Requested{Request: messages.Read{}})
	for _, effect := range append(effects, c.Step(w.now, rules.Saved{})...) {
		if tell, ok := effect.(rules.Tell); ok {
			t = tell.Output.(messages.Transcript)
		}
	}
	return t
}

func has(history []*messages.Message, word string) bool {
	return slices.ContainsFunc(history, func(m *messages.Message) bool {
		return strings.Contains(m.Text, word) || slices.ContainsFunc(m.Calls, func(call messages.Call) bool {
			return call.Arguments == word || call.Outcome.Content == word
		})
	})
}

func (w *world) accepted(r *request) {
	w.require(r.number == 0 || r.number > w.ackedTurn, "promise 4: turn %d was accepted after turn %d was answered", r.number, w.ackedTurn)
	if t := w.text.running; t != nil {
		t.stale = true
	}
	if w.text.running = r; r.number != 0 {
		clear(w.sentInTurn)
	}
}

func (w *world) decided(id string, send func(approve bool)) {
	approve := w.chance(80)
	w.approved[w.approvalOf[id]] = w.approved[w.approvalOf[id]] || approve
	send(approve)
}

func (w *world) crashed() {
	if w.inFlight > 0 {
		w.reached["crash during a write"] = true
	}
	w.undone()
	w.inFlight, w.mustKeep, w.text.running = 0, nil, nil
}

func (w *world) checkText(r *request, word string) {
	w.require(w.owners[word] == r, "promise 5: %v got text of %v", r, w.owners[word])
	w.require(!r.stale, "promise 1: %v got %s after it was interrupted", r, word)
}

func (w *world) acknowledged(word string, turn uint64) {
	w.acked, w.ackedTurn = append(w.acked, word), max(w.ackedTurn, turn)
	w.checkKept(w.stored())
}

func (w *world) checkKept(stored messages.Transcript) {
	for _, word := range w.acked {
		w.require(has(stored.History, word), "promise 4: %s was acknowledged and is not on disk", word)
	}
	w.require(stored.LastTurn >= w.ackedTurn, "promise 4: turn %d was answered, and the disk has %d", w.ackedTurn, stored.LastTurn)
}

func (w *world) checkPrompt(history []*messages.Message) {
	w.checkNoLateResult(history)
	for _, m := range history {
		for _, call := range m.Calls {
			w.require(!call.Outcome.Open(), "promise 2: a model was shown %s without an outcome", call.ID)
		}
	}
}

func (w *world) checkNoLateResult(history []*messages.Message) {
	for _, result := range w.lateResults {
		w.require(!has(history, result), "promise 1: the late %s got into a history", result)
	}
}

func (w *world) checkSend(e rules.CallTool) {
	w.require(w.actor.scopes[e.Stamp], "promise 1: a call was sent for a turn that has ended")
	w.require(!w.sentInTurn[e.Tool.Name+e.Arguments], "promise 3: %s was sent twice in a turn", e.Arguments)
	w.sentInTurn[e.Tool.Name+e.Arguments] = true
	if e.Tool.NeedsApproval {
		w.reached["approved"] = true
		w.require(w.approved[e.Arguments], "promise 3: %s was sent without approval", e.Arguments)
	}
	if e.Tool.ReadOnly {
		return
	}
	call, onDisk := w.callOnDisk(e.Ref)
	w.require(onDisk && call.Arguments == e.Arguments && call.Outcome.Status == messages.Running,
		"promise 3: %s was sent before it was on disk", e.Arguments)
	w.require(!w.sent[call.ID], "promise 3: %s was sent twice", call.ID)
	w.sent[call.ID] = true
}

// callOnDisk reads the journal by itself, so as not to share a fault of the rules.
func (w *world) callOnDisk(ref messages.CallRef) (call messages.Call, found bool) {
	length := 0
	for _, r := range w.disk.journal {
		switch {
		case r.Append != nil:
			if length == ref.Message && ref.Call < len(r.Append.Calls) {
				call, found = r.Append.Calls[ref.Call], true
			}
			length++
		case r.Settle != nil && r.Settle.CallRef == ref:
			call.Outcome = r.Settle.Outcome
		case r.Rewind != nil:
			length, found = *r.Rewind, found && ref.Message < *r.Rewind
		}
	}
	return call, found
}

// undone forgets the reads of a turn that has failed or crashed, as the history may.
func (w *world) undone() {
	maps.DeleteFunc(w.sentInTurn, func(call string, _ bool) bool { return strings.HasPrefix(call, "read") })
}

func (w *world) checkRecords(records []messages.Record) {
	before := w.disk.journal
	defer func() { w.disk.journal = before }()
	for _, r := range records {
		if r.Settle != nil {
			call, found := w.callOnDisk(r.Settle.CallRef)
			w.require(found && call.Outcome.Open(), "promise 2: %s got a second outcome", call.ID)
		}
		w.disk.journal = append(w.disk.journal, r)
	}
}

// checkSettled holds when no work is left.
func (w *world) checkSettled() {
	w.require(len(w.text.waiting) == 0, "promise 7: %v never got an answer", w.text.waiting)
	w.require(w.voice != nil || (w.actor.rules.Idle() && len(w.actor.scopes) == 0), "promise 7: the conversation is not idle")
	stored := w.stored()
	w.checkKept(stored)
	w.checkNoLateResult(stored.History)
	for _, result := range w.mustKeep {
		w.require(has(stored.History, result), "promise 2: the result %s of a must-finish call was lost", result)
	}
	onDisk := map[string]bool{}
	for _, m := range stored.History {
		for _, call := range m.Calls {
			onDisk[call.ID] = true
			w.require(!w.sent[call.ID] || call.Outcome.Status != messages.NotRun, "promise 2: %s was sent, and is stored as not run", call.ID)
		}
	}
	for id := range w.sent {
		w.require(onDisk[id], "promise 3: %s was sent, and the history has forgotten it", id)
	}
	if w.voice != nil {
		w.checkCallSettled()
	}
}
