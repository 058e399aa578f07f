package responses

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
)

const maxOpenApprovals = 256

// An inputItem is any item of the input. Clients send earlier output back as it
// came, so other fields are ignored.
type inputItem struct {
	Type              string         `json:"type"`
	ID                string         `json:"id"`
	Role              string         `json:"role"`
	Content           jsontext.Value `json:"content"`
	CallID            string         `json:"call_id"`
	Name              string         `json:"name"`
	Arguments         string         `json:"arguments"`
	Output            jsontext.Value `json:"output"`
	Error             jsontext.Value `json:"error"`
	ApprovalRequestID string         `json:"approval_request_id"`
	Approve           *bool          `json:"approve"`
	Reason            string         `json:"reason"`
	EncryptedContent  string         `json:"encrypted_content"`
}

var authors = map[string]messages.Author{
	"user": messages.User, "assistant": messages.Assistant, "system": messages.System, "developer": messages.System,
}

// addInput adds a request's input to the thread. What the input says of tools
// is only history: it runs nothing and grants nothing.
func (t *thread) addInput(input jsontext.Value, recall func(encrypted string) *thought) error {
	var items []inputItem
	if _, ok := stringOf(input); ok {
		items = []inputItem{{Role: "user", Content: input}}
	} else if given(input) {
		if err := decode(input, "input", &items, lenient); err != nil {
			return err
		}
	}
	var pending *thought // for the calls that follow it
	for i := range items {
		item, param := &items[i], at("input", i)
		item.ApprovalRequestID = strings.TrimPrefix(item.ApprovalRequestID, approvalPrefix)
		var err error
		switch item.Type {
		case "", "message":
			pending, err = nil, t.addMessage(item, param)
		case "reasoning":
			pending = recall(item.EncryptedContent)
			t.replying = t.replying && len(t.history[len(t.history)-1].Calls) == 0
		case "function_call", "mcp_call", "mcp_approval_request":
			err = t.addCall(item, param, pending)
		case "function_call_output":
			pending, err = nil, t.addFunctionOutput(item, param)
		case "mcp_approval_response":
			pending, err = nil, t.addDecision(item, param)
		case "mcp_list_tools", "mcp_tools_fetched", "tool_execution_results":
		default:
			err = unsupported(param+".type", "an item is a message, a function call or its output, or an item of an earlier response")
		}
		if err != nil {
			return err
		}
	}
	for id := range t.functions {
		return invalid("input", "has no function_call_output for the call %.100q", id)
	}
	switch {
	case len(t.approvals) > maxOpenApprovals:
		return invalid("input", "has more than %d approval requests without a call", maxOpenApprovals)
	case len(t.history) == 0:
		return missing("input")
	}
	return nil
}

func (t *thread) addMessage(item *inputItem, param string) error {
	message := &messages.Message{Author: authors[item.Role]}
	if message.Author == "" {
		return invalid(param+".role", "must be user, assistant, system or developer")
	}
	var err error
	if message.Text, message.Images, err = readContent(item.Content, param+".content"); err != nil || message.Empty() {
		return err
	}
	if message.Images != nil && message.Author != messages.User {
		return unsupported(param+".content", "only a user's message can have images")
	}
	t.append(message)
	return nil
}

func (t *thread) append(message *messages.Message) {
	t.history, t.replying = append(t.history, message), message.Author == messages.Assistant
	if !t.replying {
		return
	}
	// The model has spoken since, so these decisions are part of the past.
	for id, decision := range t.decisions {
		outcome := messages.Outcome{Status: messages.NotRun, Content: "the caller declined it"}
		if decision.Approve {
			outcome = messages.Outcome{Status: messages.Unknown, CutOff: true}
		}
		t.closeApproval(id, outcome)
	}
}

func (t *thread) closeApproval(id string, outcome messages.Outcome) {
	t.call(t.approvals[id]).Outcome = outcome
	delete(t.approvals, id)
	delete(t.decisions, id)
}

func (t *thread) addCall(item *inputItem, param string, thought *thought) error {
	call := messages.Call{Name: item.Name, Arguments: item.Arguments}
	known := false
	switch item.Type {
	case "function_call":
		if item.CallID == "" {
			return missing(param + ".call_id")
		}
		_, known = t.functions[item.CallID]
		call.ID, call.Outcome.Status = item.CallID, messages.Delegated
	case "mcp_approval_request":
		call.Approval, call.Outcome.Status = &messages.Approval{ID: strings.TrimPrefix(item.ID, approvalPrefix)}, messages.Awaiting
		_, known = t.approvals[call.Approval.ID]
	default:
		call.Outcome = pastOutcome(item)
		if _, known = t.approvals[item.ApprovalRequestID]; known {
			t.closeApproval(item.ApprovalRequestID, call.Outcome)
		}
	}
	if known {
		return nil
	}
	if !t.replying {
		t.append(&messages.Message{Author: messages.Assistant})
	}
	message := t.history[len(t.history)-1]
	ref := messages.CallRef{Message: len(t.history) - 1, Call: len(message.Calls)}
	call.ID = cmp.Or(call.ID, fmt.Sprintf("mcp_%d_%d", ref.Message, ref.Call))
	message.Calls = append(message.Calls, call)
	thought.restore(message)
	t.track(ref)
	return nil
}

func pastOutcome(item *inputItem) messages.Outcome {
	if given(item.Error) {
		failure := gjson.ParseBytes(item.Error)
		return messages.Outcome{Status: messages.Failed, Content: cmp.Or(failure.Get("message").Str, failure.Get("content.0.text").Str, failure.String())}
	}
	if output, ok := stringOf(item.Output); ok {
		return messages.Outcome{Status: messages.Succeeded, Content: output}
	}
	return messages.Outcome{Status: messages.Unknown, CutOff: true}
}

func (t *thread) addFunctionOutput(item *inputItem, param string) error {
	ref, ok := t.functions[item.CallID]
	if !ok {
		return invalid(param+".call_id", "names no function call that waits for its output")
	}
	output, images, err := readContent(item.Output, param+".output")
	if images != nil {
		return unsupported(param+".output", "a function's output is text")
	}
	t.call(ref).Outcome, t.replying = messages.Outcome{Status: messages.Succeeded, Content: output}, false
	delete(t.functions, item.CallID)
	return err
}

func (t *thread) addDecision(item *inputItem, param string) error {
	id := item.ApprovalRequestID
	_, awaited := t.approvals[id]
	switch _, decided := t.decisions[id]; {
	case id == "":
		return missing(param + ".approval_request_id")
	case item.Approve == nil:
		return missing(param + ".approve")
	case decided:
		return invalid(param+".approval_request_id", "is answered twice")
	case !awaited:
		return errApprovalVoid
	}
	t.decisions[id], t.replying = messages.Decide{ID: id, Approve: *item.Approve, Reason: item.Reason}, false
	return nil
}
