package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/messages"
)

// textCallers are the HTTP requests, and what their senders have been told.
type textCallers struct {
	number   uint64   // the highest sent
	running  *request // the latest turn that was accepted
	waiting  []*request
	approval string
	lucky    bool // nothing goes wrong any more
}

// A request is one HTTP request, as a listener.
type request struct {
	w      *world
	name   string
	number uint64
	// stale says that, by the rules as users read them, the turn has been interrupted.
	stale bool
	// acknowledges is the turn that is silent once this interrupt is answered.
	acknowledges *request
	silenced     bool
	ended        bool
	answer       string
}

func (r *request) String() string { return r.name }

func (w *world) send(number uint64, body messages.Request) *request {
	r := &request{w: w, name: w.token("http"), number: number}
	w.text.waiting = append(w.text.waiting, r)
	if interrupt, ok := body.(messages.Interrupt); ok {
		if t := w.text.running; t != nil && (interrupt.Turn == 0 || interrupt.Turn == t.number) {
			t.stale, r.acknowledges = true, t
		}
	}
	w.step(rules.Requested{From: r, Request: body})
	return r
}

func (w *world) ask(number uint64) *request {
	w.text.number = max(w.text.number, number)
	input := []*messages.Message{{Author: messages.User, Text: w.token("question")}}
	return w.send(number, messages.Ask{Turn: number, Input: input, Stream: true})
}

func (w *world) textMoves(rarely bool) []move {
	t, weight := &w.text, 3
	if rarely {
		weight = 1
	}
	moves := []move{
		{2 * weight, func() { w.ask(t.number + 1 + uint64(w.IntN(2))) }},
		{1, func() { w.ask(1 + w.Uint64N(t.number+1)) }},
		{weight, func() {
			w.send(0, messages.Interrupt{Turn: []uint64{0, t.number, t.number, t.number + 1, t.number / 2}[w.IntN(5)]})
		}},
	}
	if r := t.running; r != nil && !r.ended {
		moves = append(moves, move{1, func() {
			r.stale = true
			w.step(rules.Requested{From: r, Request: messages.Leave{}})
		}})
	}
	if t.approval != "" {
		moves = append(moves, move{8, func() {
			if w.voice == nil && w.chance(10) {
				w.now = w.now.Add(11 * time.Minute)
			}
			id := t.approval
			if w.chance(70) { // or else it is sent twice
				t.approval = ""
			}
			w.decided(id, func(approve bool) { w.send(0, messages.Decide{ID: id, Approve: approve, Stream: true}) })
		}})
	}
	return moves
}

func (r *request) Tell(output messages.Output) {
	w := r.w
	w.require(!r.ended, "%v was told something after its last output", r)
	switch o := output.(type) {
	case messages.Accepted:
		w.accepted(r)
		return
	case messages.Delta:
		w.checkText(r, o.Text)
		return
	case messages.ToolStarted, messages.ToolFinished:
		w.require(!r.stale, "promise 1: %v heard of a tool after it was interrupted", r)
		return
	case messages.Answer:
		w.require(w.owners[o.Text] == r, "promise 5: %v got the answer of %v", r, w.owners[o.Text])
		w.require(!r.silenced, "promise 1: %v was answered after its interrupt was acknowledged", r)
		w.reached["answered"], r.answer = true, o.Text
		w.acknowledged(o.Text, r.number)
	case messages.ApprovalNeeded:
		w.text.approval = o.Call.Approval.ID
		w.approvalOf[o.Call.Approval.ID] = o.Call.Arguments
		w.acknowledged(o.Call.Arguments, r.number)
	case messages.Done:
		if r.acknowledges != nil {
			r.acknowledges.silenced = true
		}
	case messages.Failure:
	default:
		panic(fmt.Sprintf("%v was told %T", r, output))
	}
	r.ended = true
	w.text.waiting = slices.DeleteFunc(w.text.waiting, func(other *request) bool { return other == r })
}

// askAndExpectAnswer shows that whatever has happened, the conversation still works.
func (w *world) askAndExpectAnswer() {
	w.text.lucky = true
	r := w.ask(w.text.number + 10)
	w.settle()
	w.require(r.answer != "", "promise 6: the last turn was not answered")
}
