package responses

import (
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/vocerod/vocerod/messages"
)

const approvalPrefix = "mcpr_"

type callItem struct {
	Type              string  `json:"type"`
	ID                string  `json:"id"`
	ServerLabel       string  `json:"server_label"`
	Name              string  `json:"name"`
	Arguments         string  `json:"arguments"`
	Output            *string `json:"output"`
	Error             any     `json:"error"`
	ApprovalRequestID *string `json:"approval_request_id"`
	Status            string  `json:"status"`

	slot slot
	call messages.Call
}

func (o *output) findItem(call messages.Call) *callItem {
	if i := slices.IndexFunc(o.calls, func(item *callItem) bool { return item.call.ID == call.ID }); i >= 0 {
		return o.calls[i]
	}
	return nil
}

// itemOf returns the item of a server's call, which it opens if need be.
func (o *output) itemOf(call messages.Call) *callItem {
	item := o.findItem(call)
	if item != nil {
		return item
	}
	item = &callItem{
		Type: "mcp_call", ID: newID("mcp_"), ServerLabel: o.tools.label(call.Server), Name: o.nameOfCalled(call),
		Status: "in_progress", call: call,
	}
	if call.Approval != nil {
		item.ApprovalRequestID = new(approvalPrefix + call.Approval.ID)
	}
	item.slot, o.calls = o.open(item.ID, item), append(o.calls, item)
	item.Arguments = call.Arguments
	o.emit("response.mcp_call.in_progress", item.slot.where)
	o.emitArguments("response.mcp_call_arguments", item.slot.where, call)
	return item
}

func (o *output) emitArguments(kind, where string, call messages.Call) {
	if o.stream != nil {
		arguments := quote(call.Arguments)
		o.emit(kind+".delta", where, `,"delta":`, arguments)
		o.emit(kind+".done", where, `,"arguments":`, arguments)
	}
}

// settle closes a call's item. A call that was never approved has none.
func (o *output) settle(call messages.Call) {
	if !o.begun || (call.Approval != nil && !o.approved[call.Approval.ID]) {
		return
	}
	item := o.itemOf(call)
	item.call, item.Status = call, "failed"
	switch outcome := call.Outcome; outcome.Status {
	case messages.Succeeded:
		item.Output, item.Status = &outcome.Content, "completed"
	case messages.Failed:
		item.Error = object{"type": "mcp_tool_execution_error", "content": []object{{"type": "text", "text": outcome.Content}}}
	case messages.NotRun:
		item.Error = object{"type": "mcp_protocol_error", "code": jsonrpc.CodeInvalidParams, "message": call.Report()}
	default:
		item.Error = object{"type": "mcp_protocol_error", "code": jsonrpc.CodeInternalError, "message": call.Report()}
	}
	o.emit("response.mcp_call."+item.Status, item.slot.where)
	o.close(item.slot, item)
}

// handOver adds the calls that wait for the client. They come last, so that it
// acts on none that a failure has voided.
func (o *output) handOver() (asksApproval bool) {
	for _, call := range o.waiting {
		if call.Approval != nil {
			id := approvalPrefix + call.Approval.ID
			item := object{
				"type": "mcp_approval_request", "id": id, "server_label": o.tools.label(call.Server),
				"name": o.nameOfCalled(call), "arguments": call.Arguments,
			}
			o.close(o.open(id, item), item)
			asksApproval = true
			continue
		}
		id := newID("fc_")
		item := object{"type": "function_call", "id": id, "call_id": call.ID, "name": call.Name, "arguments": "", "status": "in_progress"}
		slot := o.open(id, item)
		o.emitArguments("response.function_call_arguments", slot.where+`,"name":`+quote(call.Name), call)
		item["arguments"], item["status"] = call.Arguments, "completed"
		o.close(slot, item)
	}
	return asksApproval
}
