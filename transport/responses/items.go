package responses

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
)

type textItem struct {
	Type    string     `json:"type"`
	ID      string     `json:"id"`
	Role    string     `json:"role"`
	Status  string     `json:"status"`
	Content []textPart `json:"content"`

	slot slot
	text strings.Builder
}

type textPart struct {
	Type        string   `json:"type"`
	Text        string   `json:"text"`
	Annotations []string `json:"annotations"`
	Logprobs    []string `json:"logprobs"`
}

func outputText(text string) textPart { return textPart{Type: "output_text", Text: text} }

var emptyPart = encode(outputText(""))

func (o *output) say(text string) {
	m := o.message
	if m == nil {
		m = &textItem{Type: "message", ID: newID("msg_"), Role: "assistant", Status: "in_progress"}
		m.slot, o.message = o.open(m.ID, m), m
		m.slot.where += `,"content_index":0`
		o.emit("response.content_part.added", m.slot.where, `,"part":`, emptyPart)
	}
	m.text.WriteString(text)
	if o.stream != nil {
		o.emit("response.output_text.delta", m.slot.where, `,"logprobs":[],"delta":`, quote(text))
	}
}

func (o *output) endText(status string) {
	m := o.message
	if m == nil {
		return
	}
	m.Status, m.Content, o.message = status, []textPart{outputText(m.text.String())}, nil
	if o.stream != nil {
		o.emit("response.output_text.done", m.slot.where, `,"logprobs":[],"text":`, quote(m.text.String()))
		o.emit("response.content_part.done", m.slot.where, `,"part":`, encode(m.Content[0]))
	}
	o.close(m.slot, m)
}

func (o *output) reply(reply *messages.Message) {
	if o.message == nil && reply.Text != "" {
		o.say(reply.Text)
	}
	if o.spent.Incomplete != "" {
		o.endText("incomplete")
	}
	o.endText("completed")
	if sealed := o.vault.seal(reply); sealed != "" {
		o.add("rs_", object{"type": "reasoning", "summary": []string{}, "encrypted_content": sealed})
	}
	for _, call := range reply.Calls {
		switch status := call.Outcome.Status; {
		case status == messages.Delegated, status == messages.Awaiting:
			o.waiting = append(o.waiting, call)
		case call.Server == "": // it named no tool, and only the model is told
		case status == messages.Running:
			o.itemOf(call)
		default:
			o.itemOf(call)
			o.settle(call)
		}
	}
}

// add adds an item that is whole from the start.
func (o *output) add(prefix string, item object) {
	id := newID(prefix)
	item["id"] = id
	o.close(o.open(id, item), item)
}

type listItem struct {
	Type        string       `json:"type"`
	ID          string       `json:"id"`
	ServerLabel string       `json:"server_label"`
	Tools       []listedTool `json:"tools"`
}

type listedTool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	InputSchema jsontext.Value `json:"input_schema"`
	Annotations jsontext.Value `json:"annotations"`
}

// list adds one item for each label.
func (o *output) list(tools []messages.ListedTool) {
	o.listed = tools
	var labels []string
	for _, server := range o.tools.servers() {
		label := o.tools.label(server)
		if slices.Contains(labels, label) {
			continue
		}
		labels = append(labels, label)
		item := &listItem{Type: "mcp_list_tools", ID: newID("mcpl_"), ServerLabel: label}
		slot := o.open(item.ID, item)
		o.emit("response.mcp_list_tools.in_progress", slot.where)
		for _, tool := range tools {
			if o.tools.label(tool.Server) == label {
				item.Tools = append(item.Tools, o.describe(tool))
			}
		}
		o.emit("response.mcp_list_tools.completed", slot.where)
		o.close(slot, item)
	}
}

func (o *output) describe(tool messages.ListedTool) listedTool {
	shown := listedTool{Name: o.nameOf(tool), Description: gjson.GetBytes(tool.Definition, "description").Str, InputSchema: tool.Schema}
	if annotations := gjson.GetBytes(tool.Definition, "annotations"); annotations.IsObject() {
		shown.Annotations = jsontext.Value(annotations.Raw)
	}
	return shown
}

// nameOf returns a tool's own name, unless that clashes and its label does not
// tell which server is meant.
func (o *output) nameOf(tool messages.ListedTool) string {
	if tool.Name != tool.Tool {
		for server := range o.tools.headers {
			if server != tool.Server && o.tools.label(server) == o.tools.label(tool.Server) {
				return tool.Name
			}
		}
	}
	return tool.Tool
}

func (o *output) nameOfCalled(call messages.Call) string {
	i := slices.IndexFunc(o.listed, func(tool messages.ListedTool) bool { return tool.Server == call.Server && tool.Tool == call.Tool })
	if i < 0 {
		return call.Tool
	}
	return o.nameOf(o.listed[i])
}

// appendLiteLLMItems adds the two items that LiteLLM's clients read.
func (o *output) appendLiteLLMItems() {
	fetched, results := []object{}, []object{}
	for _, tool := range o.listed {
		shown := o.describe(tool)
		fetched = append(fetched, object{"name": tool.Name, "description": shown.Description, "inputSchema": shown.InputSchema})
	}
	for _, item := range o.calls {
		results = append(results, object{"tool_call_id": item.call.ID, "name": item.Name, "result": cmp.Or(valueOf(item.Output), item.call.Report())})
	}
	add := func(kind string, list []object) {
		o.add(kind+"_", object{"type": kind, "role": "system", "status": "completed", "content": []textPart{outputText(encode(list))}})
	}
	add("mcp_tools_fetched", fetched)
	add("tool_execution_results", results)
}
