package responses

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

// An output is a response as it is built: its items, and the events that tell a
// streaming client of them. Each piece is encoded once and then only copied.
type output struct {
	w        http.ResponseWriter
	streamed bool
	tools    *toolset
	vault    vault
	id       string
	head     string // the body, up to the fields that change

	begun    bool
	stream   *web.Stream // once begun, if streamed
	sequence int

	items    []string
	listed   []messages.ListedTool
	message  *textItem
	calls    []*callItem
	approved map[string]bool // by approval ID
	waiting  []messages.Call // for the client, to answer or approve
	acted    bool            // a call that may have a side effect was sent
	spent    messages.Spent
}

func newOutput(w http.ResponseWriter, r *request, tools *toolset, v vault) *output {
	now, shown := time.Now(), r.settings
	shown.Tools = tools.shown
	// Ids that rise keep the store's writes together.
	id := newID(fmt.Sprintf("resp_%011x", now.UnixMilli()))
	members := encode(&shown)
	head := fmt.Sprintf(`{"id":"%s","object":"response","created_at":%d,%s`, id, now.Unix(), members[1:len(members)-1])
	return &output{w: w, streamed: r.Stream, tools: tools, vault: v, id: id, head: head, approved: map[string]bool{}}
}

// render takes the turn's next output, and reports whether it was the last.
func (o *output) render(output messages.Output) (last bool, err error) {
	switch e := output.(type) {
	case messages.Listed:
		o.begin()
		o.list(e.Tools)
	case messages.Delta:
		o.say(e.Text)
	case messages.Spent:
		o.spent = e
	case messages.Replied:
		o.reply(e.Message)
	case messages.ToolStarted:
		o.acted = o.acted || !e.Call.ReadOnly
		o.itemOf(e.Call)
	case messages.Settled:
		o.settle(e.Call)
	case messages.Answer, messages.ApprovalNeeded:
		return true, nil
	case messages.Failure:
		return true, e.Fault
	case messages.Dismissed:
		return true, e.Fault
	}
	return false, nil
}

// begin waits for the tools to be listed, so that a failure until then has its own status.
func (o *output) begin() {
	o.begun = true
	if o.streamed {
		o.stream = web.NewStream(o.w)
		opening := o.opening()
		o.emit("response.created", `,"response":`, opening)
		o.emit("response.in_progress", `,"response":`, opening)
	}
}

// opening is the body before there is any output. Any goroutine may call it.
func (o *output) opening() string {
	return o.head + `,"status":"in_progress","error":null,"incomplete_details":null,"usage":null,"output":[]}`
}

// emit adds an event. Together, fields are JSON members, each after a comma.
func (o *output) emit(kind string, fields ...string) {
	if o.stream == nil {
		return
	}
	var room [12]string
	parts := append(room[:0], `{"type":"`, kind, `","sequence_number":`, strconv.Itoa(o.sequence))
	o.stream.SendRaw(kind, append(append(parts, fields...), "}")...)
	o.sequence++
}

func (o *output) flush() error {
	if o.stream == nil {
		return nil
	}
	return o.stream.Flush()
}

// A slot is an item's place in the output.
type slot struct {
	index int
	where string // the members by which an event names the item
}

// open reserves the next slot, and shows a stream the item as it begins.
func (o *output) open(id string, item any) slot {
	index := strconv.Itoa(len(o.items))
	o.items = append(o.items, "")
	if o.stream != nil {
		o.emit("response.output_item.added", `,"output_index":`, index, `,"item":`, encode(item))
	}
	return slot{len(o.items) - 1, `,"item_id":"` + id + `","output_index":` + index}
}

func (o *output) close(s slot, item any) {
	o.items[s.index] = encode(item)
	o.emit("response.output_item.done", `,"output_index":`, strconv.Itoa(s.index), `,"item":`, o.items[s.index])
}

// complete returns the status and body of a response whose turn has ended well.
func (o *output) complete() (status string, body []byte) {
	asksApproval := o.handOver()
	if !o.streamed && !asksApproval && o.tools.forLiteLLM() {
		o.appendLiteLLMItems()
	}
	if reason := o.spent.Incomplete; reason != "" {
		return "incomplete", o.body("incomplete", "null", encode(object{"reason": reason}))
	}
	return "completed", o.body("completed", "null", "null")
}

// abandon closes what is open, and returns the body of a response that has failed.
func (o *output) abandon(fault *messages.Fault) []byte {
	o.endText("incomplete")
	for _, item := range o.calls {
		if item.Status == "in_progress" {
			item.Status = "incomplete"
			o.close(item.slot, item)
		}
	}
	if fault == errHungUp {
		return o.body("cancelled", "null", "null")
	}
	return o.body("failed", encode(failure(fault)), "null")
}

func (o *output) body(status, cause, incomplete string) []byte {
	u, items, completed := o.spent.Usage, strings.Join(o.items, ","), "null"
	if status == "completed" {
		completed = strconv.FormatInt(time.Now().Unix(), 10)
	}
	return fmt.Appendf(make([]byte, 0, len(o.head)+len(items)+512),
		`%s,"status":"%s","completed_at":%s,"error":%s,"incomplete_details":%s,"usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d},`+
			`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":%d},"total_tokens":%d},"output":[%s]}`,
		o.head, status, completed, cause, incomplete, u.Input, u.Cached, u.CacheWritten, u.Output, u.Reasoning, u.Input+u.Output, items)
}

// send ends the response.
func (o *output) send(status string, body []byte) {
	if o.stream == nil {
		web.WriteRawJSON(o.w, http.StatusOK, body)
		return
	}
	o.emit("response."+status, `,"response":`, string(body))
	o.stream.End()
}
