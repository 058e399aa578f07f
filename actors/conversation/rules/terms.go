package rules

import (
	"slices"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/model"
)

// minOutputTokens is the least that a provider can be asked for.
const minOutputTokens = 16

// ErrNoSuchChoice fails a turn that must call a tool and has none to call.
var ErrNoSuchChoice = messages.Faultf(messages.CodeBadRequest, "tool_choice matches no tool that is on offer")

var refusedAsUnheeded = &gate.Refusal{Verdict: gate.NeedsApproval, Reason: "the caller moved on without approving it"}

// terms are what a [messages.Resume] asked for, and how much of it is left.
type terms struct {
	messages.Resume
	chosen    []messages.ToolSpec // for the first round, if any
	rounds    int
	usage     messages.Usage
	delegated bool // the client has a call to answer
}

func (t *terms) isFunction(name string) bool {
	return slices.ContainsFunc(t.Functions, func(f messages.ToolSpec) bool { return f.Name == name })
}

func (c *Conversation) resume(from messages.Listener, r messages.Resume) {
	if c.turn != nil {
		c.interrupt()
	}
	c.loopEnd = false
	t := c.open(from, r.Stream)
	t.owed, t.terms = true, &terms{Resume: r}
	c.emit(ListTools{t.stamp})
}

func (c *Conversation) tellTerms(output messages.Output) {
	if t := c.turn; t != nil && t.terms != nil {
		c.tell(t.listener, output)
	}
}

// applyTerms narrows the catalog to what was asked for, and acts on the decisions.
func (c *Conversation) applyTerms(catalog *gate.Catalog) {
	t := c.turn.terms
	listed := make([]messages.ListedTool, 0, len(catalog.Entries))
	c.turn.catalog = catalog.Narrow(t.isFunction, func(entry *gate.Entry) bool {
		tool := entry.Tool
		shown := messages.ListedTool{
			Server: tool.Server, Tool: tool.Name, Name: entry.Name, ReadOnly: tool.ReadOnly,
			Schema: tool.InputSchema, Definition: tool.Definition,
		}
		treatment := t.Treat(shown)
		entry.NeedsApproval = treatment.NeedsApproval
		if treatment.Offer && !tool.Blocked {
			listed = append(listed, shown)
			if treatment.Chosen {
				t.chosen = append(t.chosen, entry.Spec())
			}
		}
		return treatment.Offer
	})
	if choice := t.Options.ToolChoice; choice.Mode == "required" && (len(listed)+len(t.Functions) == 0 || (t.MustChoose && t.chosen == nil)) {
		c.fail(ErrNoSuchChoice)
		return
	}
	c.tellTerms(messages.Listed{Tools: listed})

	for ref, call := range c.callsFrom(c.position.Start) {
		if call.Outcome.Status != messages.Awaiting {
			continue
		}
		if i := slices.IndexFunc(t.Decisions, func(d messages.Decide) bool { return d.ID == call.Approval.ID }); i >= 0 {
			c.carryOut(decision{ref, t.Decisions[i].Approve, t.Decisions[i].Reason})
		} else {
			c.refuse(ref, refusedAsUnheeded)
		}
	}
	c.advance()
}

func (c *Conversation) askOnTerms() {
	t := c.turn.terms
	options, tools := t.Options, slices.Concat(c.turn.catalog.Specs, t.Functions)
	if t.delegated {
		c.finish(messages.Answer{})
		return
	}
	if options.MaxOutputTokens > 0 && t.rounds > 0 {
		if options.MaxOutputTokens -= t.usage.Output; options.MaxOutputTokens < minOutputTokens {
			c.tellTerms(messages.Spent{Usage: t.usage, Incomplete: messages.OutOfTokens})
			c.finish(messages.Answer{})
			return
		}
	}
	switch {
	case options.ToolChoice.Mode == "none":
	case t.rounds > 0, len(t.Decisions) > 0: // the call that was decided on was the choice
		options.ToolChoice = messages.ToolChoice{}
	case len(t.chosen) == 1:
		options.ToolChoice.Name = t.chosen[0].Name
	case t.chosen != nil:
		tools = t.chosen
	}
	request := c.modelRequest(tools)
	request.Options = options
	if request.Instructions != "" && t.Instructions != "" {
		request.Instructions += "\n\n"
	}
	request.Instructions += t.Instructions
	c.emit(AskModel{c.turn.stamp, request, t.Stream})
	t.rounds++
	c.loopEnd = c.loopEnd || options.ToolChoice.Mode == "none" // should the model call one anyway
}

func (c *Conversation) repliedOnTerms(r model.Reply) {
	t, reply := c.turn.terms, *r.Message
	t.usage = t.usage.Plus(r.Usage)
	c.tellTerms(messages.Spent{Usage: t.usage, Incomplete: r.Incomplete})
	if r.Incomplete != "" {
		reply.Calls, reply.Opaque = nil, nil // half a plan must not run
	}
	if len(reply.Calls) == 0 {
		if !reply.Empty() {
			c.record(messages.Record{Append: &reply})
		}
		c.tellTerms(messages.Replied{Message: &reply})
		c.finish(messages.Answer{Text: reply.Text})
		return
	}
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		if !c.loopEnd && t.isFunction(reply.Calls[i].Name) {
			reply.Calls[i].Outcome.Status, t.delegated, c.turn.owed = messages.Delegated, true, true
		}
	}
	c.attempt(reply)
}
