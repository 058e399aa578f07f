package sim

import (
	"slices"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/model"
)

const function = "ask_user" // the program's own tool

// A program is a client of the Responses API, going on from each response to the
// next. Each gets an actor of its own, restored from what the last one stored.
type program struct {
	w                  *world
	withheld, attended string // a tool that it filters out, and one that it wants to approve

	latest  *response
	waiting []messages.Call // that it was told wait for it
	barred  map[string]bool // by arguments: the calls of replies that were cut short
}

// A response is one request of the program's, as a listener.
type response struct {
	*request
	terms   messages.Resume
	sent    int             // calls, apart from those that it approved
	running map[string]bool // by id
	waiting []messages.Call
}

func (w *world) startProgram() {
	w.log("-- a chain of responses")
	w.disk, w.text, w.voice, w.oracle = disk{}, textCallers{}, nil, newOracle()
	w.program = &program{w: w, withheld: w.oneOf("", "book", "write"), attended: w.oneOf("", "read", "write"), barred: map[string]bool{}}
	w.restart()
}

func (w *world) oneOf[T any](choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) programMoves() []move {
	moves := []move{{1, w.crash}}
	if len(w.actor.jobs) == 0 {
		return append(moves, move{30, w.program.respond})
	}
	if r := w.program.latest; !r.ended && !r.stale {
		moves = append(moves, move{2, func() {
			w.reached["response hung up"], r.stale = true, true
			w.step(rules.Requested{From: r, Request: messages.Leave{}})
		}})
	}
	return moves
}

func (p *program) respond() {
	w := p.w
	terms := messages.Resume{
		Stream: true, MaxToolCalls: w.IntN(5), Functions: []messages.ToolSpec{{Name: function}},
		Treat: func(tool messages.ListedTool) messages.Treatment {
			return messages.Treatment{Offer: tool.Tool != p.withheld, NeedsApproval: tool.Tool == p.attended}
		},
	}
	if w.chance(10) {
		terms.Options.ToolChoice.Mode = "none"
	}
	for _, call := range p.waiting {
		if call.Approval != nil && w.chance(80) { // or else it passes over it
			w.approvalOf[call.Approval.ID] = call.Arguments
			w.decided(call.Approval.ID, func(approve bool) {
				terms.Decisions = append(terms.Decisions, messages.Decide{ID: call.Approval.ID, Approve: approve})
			})
		}
	}
	p.addInput(terms.Decisions == nil)
	p.waiting, p.latest = nil, &response{request: &request{w: w, name: w.token("response")}, terms: terms, running: map[string]bool{}}
	w.text.waiting = append(w.text.waiting, p.latest.request)
	clear(w.sentInTurn)
	w.restart()
	w.step(rules.Requested{From: p.latest, Request: terms})
}

// addInput does to the journal what a request's input does to its chain: it
// answers the functions, voids what the program never heard of, and may ask anew.
func (p *program) addInput(asks bool) {
	w, history := p.w, rules.History(p.w.disk.journal)
	add := func(r messages.Record) { w.disk.journal = append(w.disk.journal, r) }
	start := len(history)
	for i, m := range history {
		for j, call := range m.Calls {
			told := slices.ContainsFunc(p.waiting, func(other messages.Call) bool { return other.ID == call.ID })
			settle := &messages.Settlement{Message: i, Call: j}
			switch {
			case !call.Outcome.Open():
				continue
			case !told:
				settle.Outcome.Status = messages.NotRun
			case call.Outcome.Status == messages.Delegated:
				settle.Outcome.Status = messages.Succeeded
			default:
				start = min(start, i)
				continue
			}
			add(messages.Record{Settle: settle})
		}
	}
	add(messages.Record{Position: &messages.Position{Start: start}})
	if asks {
		add(messages.Record{Append: &messages.Message{Author: messages.User, Text: w.token("question")}})
	}
}

// vary lets a reply do what only a response's can. p is nil in a conversation.
func (p *program) vary(reply *messages.Message) model.Reply {
	switch {
	case p == nil || len(reply.Calls) == 0:
	case p.w.chance(15):
		reply.Calls[0].Name = function
	case p.w.chance(5):
		p.w.reached["response cut short"] = true
		for i := range reply.Calls {
			reply.Calls[i].Arguments = `{"a":"` + p.w.token("cut") + `"}`
			p.barred[reply.Calls[i].Arguments] = true
		}
		return model.Reply{Message: reply, Incomplete: messages.OutOfTokens}
	}
	return model.Reply{Message: reply}
}

// checkSend holds a call to the terms of its response. p is nil in a conversation.
func (p *program) checkSend(e rules.CallTool) {
	if p == nil {
		return
	}
	w, r := p.w, p.latest
	w.require(e.Tool.Name != p.withheld, "promise 3: %s was sent, though allowed_tools leaves it out", e.Arguments)
	w.require(e.Tool.Name != p.attended || w.approved[e.Arguments], "promise 3: %s was sent without the approval that was required", e.Arguments)
	w.require(!p.barred[e.Arguments], "promise 3: %s was sent from a reply that was cut short", e.Arguments)
	if e.Approved {
		w.reached["response approved"] = true
		return
	}
	r.sent++
	w.require(r.sent <= r.terms.MaxToolCalls && r.terms.Options.ToolChoice.Mode != "none", "promise 7: %v sent more calls than it allowed", r)
}

func (r *response) Tell(output messages.Output) {
	w := r.w
	w.require(!r.ended, "%v was told something after its last output", r)
	switch o := output.(type) {
	case messages.Listed, messages.Spent:
	case messages.Replied:
		w.checkText(r.request, o.Message.Text)
		for _, call := range o.Message.Calls {
			if call.Outcome.Status == messages.Running {
				r.running[call.ID] = true
			} else if call.Outcome.Open() {
				r.waiting = append(r.waiting, call)
			}
		}
	case messages.ToolStarted:
		r.running[o.Call.ID] = true // an approved call is of an earlier reply
		r.request.Tell(output)
	case messages.Settled:
		w.require(!slices.Contains(w.lateResults, o.Call.Outcome.Content), "promise 1: %v got a late result", r)
		delete(r.running, o.Call.ID)
	case messages.Answer:
		if r.handOver(); o.Text == "" {
			w.require(r.waiting != nil, "promise 2: %v ended with neither text nor a call to answer", r)
			w.reached["response delegated"], output = true, messages.Done{}
		} else {
			w.reached["response answered"] = true
		}
		r.request.Tell(output)
	case messages.ApprovalNeeded:
		r.handOver()
		r.request.Tell(output)
	default:
		r.request.Tell(output)
	}
}

// handOver ends a response that has gone well.
func (r *response) handOver() {
	r.w.require(len(r.running) == 0, "promise 2: %v ended with no outcome for %v", r, r.running)
	for _, call := range r.waiting {
		r.w.acknowledged(call.Arguments, 0)
	}
	r.w.program.waiting = r.waiting
}

// respondAndExpectAnswer shows that whatever has happened, the chain can go on.
func (w *world) respondAndExpectAnswer() {
	w.text.lucky = true
	w.program.respond()
	w.settle()
	w.require(w.program.latest.answer != "", "promise 6: the last response was not answered")
}
