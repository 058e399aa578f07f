package fake

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/e2e/wire"
)

// A Response is one response of a [Session], which a test writes step by step.
// What is written after it has been cancelled is still sent, as late frames are.
type Response struct {
	ID     string
	ItemID string     // of its spoken message
	CallID string     // of its latest function call
	Create wire.Event // the response.create that asked for it, if one did

	s                *Session
	announced, ended bool
	message          object
	transcript       string
	output           []object
}

func (s *Session) begin(create *wire.Event) *Response {
	s.active = &Response{s: s, ID: newID("resp"), ItemID: newID("item")}
	if create != nil {
		s.active.Create = *create
	}
	return s.active
}

// Say speaks chunks of text, each with 100 ms of audio, in the dialect's order.
func (r *Response) Say(chunks ...string) *Response {
	switch d := r.s.dialect; {
	case d.TextLast:
		return r.Audio(chunks...).Text(chunks...)
	case d.TextFirst:
		return r.Text(chunks...).Audio(chunks...)
	}
	for _, chunk := range chunks {
		r.Text(chunk).Audio(chunk)
	}
	return r
}

// Audio sends 100 ms of audio for each chunk: its text, padded with zeros.
func (r *Response) Audio(chunks ...string) *Response {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	r.announce()
	r.openMessage()
	for _, chunk := range chunks {
		pcm := make([]byte, max(4800, len(chunk)))
		copy(pcm, chunk)
		r.emit("response.output_audio.delta", r.ItemID, object{"delta": pcm})
	}
	return r
}

// Text sends chunks of the transcript.
func (r *Response) Text(chunks ...string) *Response {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	d := r.s.dialect
	if !d.TextFirst {
		r.announce()
	}
	r.openMessage()
	for _, chunk := range chunks {
		r.transcript += chunk
		if d.NoDeltas {
			r.emit("response.output_audio_transcript.done", r.ItemID, object{"transcript": chunk})
		} else if !d.OutputOnly {
			r.emit("response.output_audio_transcript.delta", r.ItemID, object{"delta": chunk})
		}
	}
	return r
}

// Call makes a native function call.
func (r *Response) Call(name, arguments string) *Response {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	r.announce()
	id, callID := newID("fc"), newID("call")
	r.CallID = callID
	item := object{"id": id, "type": "function_call", "status": "in_progress", "call_id": callID, "name": name, "arguments": ""}
	r.add(item)
	if !r.s.dialect.Pipeline {
		r.emit("response.function_call_arguments.delta", id, object{"call_id": callID, "delta": arguments})
	}
	r.emit("response.function_call_arguments.done", id, object{"call_id": callID, "name": name, "arguments": arguments})
	item["arguments"] = arguments
	r.finish(item, "completed")
	return r
}

// Done completes the response.
func (r *Response) Done() { r.End("completed") }

// End ends the response with a status, unless it has ended.
func (r *Response) End(status string) {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	r.end(status, "")
}

func (r *Response) end(status, reason string) {
	if r.ended {
		return
	}
	r.announce()
	r.ended, r.s.active = true, nil
	d := r.s.dialect
	if r.message != nil {
		r.closeMessage(status)
	}
	response := object{"id": r.ID, "status": status, "output": append([]object{}, r.output...)}
	if status != "completed" {
		response["status_details"] = object{"type": status, "reason": reason}
	}
	if d.Bare {
		response["output"] = nil
	}
	r.s.emit("response.done", object{"response": response})
	if d.DoneTwice {
		r.s.emit("response.done", object{"response": response})
	}
}

func (r *Response) announce() {
	if !r.announced && !r.s.dialect.Bare {
		r.s.emit("response.created", object{"response": object{"id": r.ID, "status": "in_progress", "output": []object{}}})
	}
	r.announced = true
}

// framed reports whether the dialect wraps a message in item and part events.
func (r *Response) framed() bool {
	d := r.s.dialect
	return !d.Pipeline && !d.TextFirst && !d.OutputOnly
}

func (r *Response) openMessage() {
	if r.message != nil {
		return
	}
	r.message = object{"id": r.ItemID, "type": "message", "role": "assistant", "status": "in_progress", "content": []object{}}
	r.add(r.message)
	if r.framed() {
		r.emit("response.content_part.added", r.ItemID, object{"part": object{"type": "audio", "transcript": ""}})
	}
}

func (r *Response) closeMessage(status string) {
	d := r.s.dialect
	part := object{"type": "output_audio", "transcript": r.transcript}
	if d.Beta {
		part["type"] = "audio"
	}
	r.emit("response.output_audio.done", r.ItemID, object{})
	if !d.NoDeltas && !d.OutputOnly {
		r.emit("response.output_audio_transcript.done", r.ItemID, object{"transcript": r.transcript})
	}
	if r.framed() {
		r.emit("response.content_part.done", r.ItemID, object{"part": object{"type": "audio", "transcript": r.transcript}})
	}
	r.message["content"] = []object{part}
	if status != "completed" {
		status = "incomplete"
	}
	r.finish(r.message, status)
}

func (r *Response) add(item object) {
	r.output = append(r.output, item)
	r.s.items = append(r.s.items, gjson.Parse(encode(item)))
	r.emitItem("added", item)
}

func (r *Response) finish(item object, status string) {
	item["status"] = status
	if i := r.s.find(fmt.Sprint(item["id"])); i >= 0 {
		r.s.items[i] = gjson.Parse(encode(item))
	}
	r.emitItem("done", item)
}

func (r *Response) emitItem(stage string, item object) {
	if r.framed() || item["type"] == "function_call" && !r.s.dialect.Bare {
		r.s.emit("response.output_item."+stage, object{"response_id": r.ID, "output_index": r.index(item["id"]), "item": item})
	}
	if r.framed() {
		r.s.emit("conversation.item."+stage, object{"item": item})
	}
}

func (r *Response) emit(kind, itemID string, fields object) {
	fields["response_id"], fields["item_id"], fields["output_index"], fields["content_index"] = r.ID, itemID, r.index(itemID), 0
	r.s.emit(kind, fields)
}

func (r *Response) index(itemID any) int {
	return slices.IndexFunc(r.output, func(item object) bool { return item["id"] == itemID })
}
