package sim

import (
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"slices"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

const prompt = "SECRETPROMPT"

var catalog = gate.NewCatalog(gate.NewShelf("server",
	config.Server{Tools: config.ToolLists{Approval: []string{"pay"}, Finish: []string{"book"}}},
	[]jsontext.Value{
		[]byte(`{"name":"read","annotations":{"readOnlyHint":true}}`),
		[]byte(`{"name":"write"}`), []byte(`{"name":"book"}`), []byte(`{"name":"pay"}`),
	}))

// An actor stands in for the conversation's: it carries out effects, as slowly
// and in whatever order the seed likes.
type actor struct {
	rules  *rules.Conversation
	scopes map[rules.Stamp]bool
	jobs   []*job
}

// A job is slow work. step does some of it and reports whether that was the last.
type job struct{ step func() (done bool) }

type disk struct {
	journal []messages.Record
	saving  bool
}

func (w *world) restore() *rules.Conversation {
	settings := rules.Settings{Prompt: prompt, MaxToolCalls: 3, MaxResultBytes: 100, MaxHistoryTokens: 120, NewID: func() string { return w.token("approval") }}
	return rules.Restore(settings, w.disk.journal)
}

func (w *world) restart() {
	w.actor = actor{rules: w.restore(), scopes: map[rules.Stamp]bool{}}
	w.disk.saving = false
}

// crash stands for kill -9, a panic and a failed save alike: all but the journal is lost.
func (w *world) crash() {
	w.log("! crash")
	w.voice, w.text.waiting = nil, nil
	w.crashed()
	w.restart()
}

func (w *world) actorMoves() []move {
	var moves []move
	for _, j := range w.actor.jobs {
		moves = append(moves, move{20, func() {
			if j.step() {
				w.actor.jobs = slices.DeleteFunc(w.actor.jobs, func(other *job) bool { return other == j })
			}
		}})
	}
	return moves
}

func (w *world) start(step func() bool) { w.actor.jobs = append(w.actor.jobs, &job{step}) }

func (w *world) step(event rules.Event) {
	w.log("> %s", describe{event})
	for _, effect := range w.actor.rules.Step(w.now, event) {
		w.log("<   %s", describe{effect})
		w.perform(effect)
	}
}

func (w *world) perform(effect rules.Effect) {
	switch e := effect.(type) {
	case rules.Tell:
		e.To.Tell(e.Output)
	case rules.Save:
		w.save(e.Records)
	case rules.Begin:
		w.actor.scopes[e.Stamp] = true
	case rules.End:
		w.require(w.actor.scopes[e.Stamp], "a scope was ended twice")
		delete(w.actor.scopes, e.Stamp)
	case rules.ListTools:
		w.start(func() bool {
			listed := rules.ToolsListed{Stamp: e.Stamp, Catalog: catalog}
			if w.misfortune(4) {
				listed = rules.ToolsListed{Stamp: e.Stamp, Fault: messages.Faultf(messages.CodeToolServer, "down")}
			}
			w.step(listed)
			return true
		})
	case rules.AskModel:
		w.checkPrompt(e.Request.History)
		w.askModel(e)
	case rules.CallTool:
		w.checkSend(e)
		w.program.checkSend(e)
		w.callTool(e)
	}
}

// misfortune is a chance of failure, of which there is none in the last turn.
func (w *world) misfortune(percent int) bool { return !w.text.lucky && w.chance(percent) }

func (w *world) save(records []messages.Record) {
	w.require(!w.disk.saving, "two saves at once")
	w.disk.saving = true
	if slices.ContainsFunc(records, func(r messages.Record) bool { return r.Rewind != nil }) {
		w.undone()
	}
	written := false
	w.start(func() bool {
		if written { // a crash can come between the write and the word of it
			w.disk.saving = false
			w.step(rules.Saved{})
			return true
		}
		written = true
		w.checkRecords(records)
		w.disk.journal = append(w.disk.journal, records...)
		return false
	})
}

// askModel plays a model that takes no notice of cancellation.
func (w *world) askModel(e rules.AskModel) {
	owner := w.text.running
	w.start(func() bool {
		word := w.token("text")
		w.owners[word] = owner
		if owner.stale {
			w.reached["late text"] = true
		}
		reply := &messages.Message{Author: messages.Assistant, Text: word}
		switch {
		case e.Stream && w.chance(50):
			w.step(rules.ModelText{Stamp: e.Stamp, Text: word})
			return false
		case w.misfortune(4):
			w.step(rules.TimedOut{Stamp: e.Stamp})
			return false
		case w.misfortune(4):
			w.step(rules.ModelReplied{Stamp: e.Stamp, Fault: messages.Faultf(messages.CodeModel, "down")})
			return true
		case w.misfortune(55):
			for range 1 + w.IntN(2) {
				call := w.inventCall()
				w.owners[call.Arguments] = owner
				reply.Calls = append(reply.Calls, call)
			}
		}
		w.step(rules.ModelReplied{Stamp: e.Stamp, Reply: w.program.vary(reply)})
		return true
	})
}

// inventCall makes a call that can be told by its arguments, unless it is a repeat.
func (w *world) inventCall() messages.Call {
	if w.lastCall.Name == "" || !w.chance(10) {
		w.lastCall.Name = []string{"read", "write", "write", "book", "pay", "nonesuch"}[w.IntN(6)]
		w.lastCall.Arguments = fmt.Sprintf(`{"a":%q}`, w.token("arg"))
	}
	w.lastCall.ID = w.token("call_")
	return w.lastCall
}

// callTool plays a server that may answer after it was cancelled, and twice.
func (w *world) callTool(e rules.CallTool) {
	w.inFlight++
	first := true
	w.start(func() bool {
		result := w.token("RESULT")
		returned := rules.CallReturned{Stamp: e.Stamp, Ref: e.Ref, Outcome: messages.Outcome{Status: messages.Succeeded}}
		cancelled := !w.actor.scopes[e.Stamp]
		switch {
		case first && cancelled && e.Tool.MustFinish:
			w.reached["late result of a must-finish call"] = true
			w.mustKeep = append(w.mustKeep, result)
		case !first || cancelled:
			w.reached["late result"] = true
			w.lateResults = append(w.lateResults, result)
		case w.misfortune(5):
			returned.Outcome.Status, returned.Fault = messages.Unknown, messages.Faultf(messages.CodeToolServer, "down")
		}
		if returned.Fault == nil {
			returned.Result = fmt.Appendf(nil, `{"content":[{"type":"text","text":%q}]}`, result)
		}
		if first {
			w.inFlight--
		}
		first = false
		w.step(returned)
		return !w.chance(5)
	})
}

// describe prints a value for a transcript, if one is being kept.
type describe struct{ value any }

func (d describe) String() string {
	switch v := d.value.(type) {
	case rules.Requested:
		return fmt.Sprint(v.From, " ", describe{v.Request})
	case rules.Tell:
		return fmt.Sprint(v.To, " ", describe{v.Output})
	case rules.ToolsListed:
		return fmt.Sprint("ToolsListed ", v.Stamp, v.Fault)
	case rules.CallTool:
		return fmt.Sprint("CallTool ", v.Stamp, v.Tool.Name, v.Arguments)
	}
	data, _ := json.Marshal(d.value)
	return fmt.Sprintf("%T %s", d.value, data)
}
