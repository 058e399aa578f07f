package fake

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/vocerod/vocerod/e2e/wire"
)

// react answers a client's event as an upstream does by itself.
func (s *Session) react(e wire.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	switch e.Type() {
	case "session.update":
		err = s.update(e)
	case "conversation.item.create":
		err = s.create(e)
	case "conversation.item.truncate":
		err = s.truncate(e)
	case "conversation.item.delete":
		s.delete(e)
	case "response.create":
		err = s.respond(e)
	case "response.cancel":
		if s.active == nil && !s.dialect.Pipeline {
			s.refuse(e, "response_cancel_not_active")
		}
		s.cancel("client_cancelled")
	}
	if err != nil && s.t.Context().Err() == nil {
		s.t.Errorf("the speech upstream refuses %.1000s: %v", e.Raw, err)
	}
}

// refuse sends an error that a relay has to live with.
func (s *Session) refuse(e wire.Event, code string) {
	fault := object{"type": "invalid_request_error", "code": code, "message": code, "event_id": e.Get("event_id").Value()}
	if s.dialect.Pipeline {
		fault = object{"type": code, "message": code}
	}
	s.emit("error", object{"error": fault})
}

func (s *Session) acknowledge(kind string, fields object) {
	if !s.dialect.NoAcks {
		s.emit(kind, fields)
	}
}

func (s *Session) update(e wire.Event) error {
	update, ok := e.Get("session").Value().(object)
	if !ok || update["type"] == nil && !s.dialect.Beta {
		return errors.New("session.type is required")
	}
	merge(s.settings, update)
	if s.dialect.NoAcks {
		s.Send(e.Raw)
	}
	s.acknowledge("session.updated", object{"session": s.settings})
	return checkFunctions(e.Get("session.tools").Array())
}

func merge(base, update object) {
	for key, value := range update {
		inner, wasObject := base[key].(object)
		if more, isObject := value.(object); wasObject && isObject {
			merge(inner, more)
		} else {
			base[key] = value
		}
	}
}

func (s *Session) create(e wire.Event) error {
	if s.preempt {
		s.preempt = false
		s.asked <- s.begin(nil)
		s.active.announce()
	}
	item := e.Get("item")
	kind, id, callID := item.Get("type").Str, item.Get("id").Str, item.Get("call_id").Str
	unanswered := kind == "function_call_output" && !slices.Contains(s.openCalls(), callID)
	prefix := map[string]string{"message": "msg_", "function_call": "fc_", "function_call_output": "fco_"}[kind]
	if item.Get("role").Str == "system" {
		prefix = "sys_"
	}
	switch {
	case unanswered && s.dialect.Pipeline: // it may have forgotten the call
		s.refuse(e, "invalid_conversation_item")
		return nil
	case unanswered:
		return errors.New("there is no such open call")
	case len(id) > 32 || len(callID) > 32:
		return errors.New("an id has at most 32 characters")
	case id != "" && s.find(id) >= 0:
		return errors.New("the item's id is taken")
	case s.dialect.Pipeline && (id != "" && !strings.HasPrefix(id, prefix) || callID != "" && !strings.HasPrefix(callID, "call_")):
		return errors.New("an id lacks its prefix")
	case item.Get("role").Str == "assistant" && !strings.HasSuffix(item.Get("content.0.type").Str, "text"):
		return errors.New("an assistant's message can only be text")
	}
	raw, err := sjson.Set(item.Raw, "id", cmp.Or(id, newID("item")))
	s.items = append(s.items, gjson.Parse(raw))
	s.acknowledge("conversation.item.added", object{"item": jsontext.Value(raw)})
	s.acknowledge("conversation.item.done", object{"item": jsontext.Value(raw)})
	return err
}

func (s *Session) truncate(e wire.Event) error {
	id, end := e.Get("item_id").Str, e.Get("audio_end_ms").Int()
	switch {
	case s.dialect.Pipeline && s.dialect.Bare:
		s.refuse(e, "unknown_or_invalid_event")
	case s.dialect.Pipeline:
	case end == 0 && strings.HasPrefix(e.Get("event_id").Str, "vocero_"):
		return errors.New("there is no audio to keep")
	case s.find(id) < 0:
		s.refuse(e, "item_not_found")
	default:
		s.acknowledge("conversation.item.truncated", object{"item_id": id, "content_index": 0, "audio_end_ms": end})
	}
	return nil
}

func (s *Session) delete(e wire.Event) {
	id := e.Get("item_id").Str
	switch i := s.find(id); {
	case s.dialect.Pipeline:
		s.refuse(e, "unknown_or_invalid_event")
	case i < 0:
		s.refuse(e, "item_not_found")
	default:
		s.items = slices.Delete(s.items, i, i+1)
		s.acknowledge("conversation.item.deleted", object{"item_id": id})
	}
}

func (s *Session) respond(e wire.Event) error {
	switch {
	case s.active != nil:
		s.refuse(e, "conversation_already_has_active_response")
	case s.dialect.Pipeline && len(s.openCalls()) > 0:
		return errors.New("a call has no output")
	default:
		s.asked <- s.begin(&e)
	}
	return nil
}

// cancel ends the active response, if there is one.
func (s *Session) cancel(reason string) {
	r := s.active
	if r == nil {
		return
	}
	r.end("cancelled", reason)
	if s.dialect.Pipeline {
		s.items = slices.DeleteFunc(s.items, func(item gjson.Result) bool {
			return slices.ContainsFunc(r.output, func(o object) bool { return o["id"] == item.Get("id").Str })
		})
	}
}

func (s *Session) find(itemID string) int {
	return slices.IndexFunc(s.items, func(item gjson.Result) bool { return item.Get("id").Str == itemID })
}

func (s *Session) openCalls() []string {
	var open []string
	for _, item := range s.items {
		switch id := item.Get("call_id").Str; item.Get("type").Str {
		case "function_call":
			open = append(open, id)
		case "function_call_output":
			open = slices.DeleteFunc(open, func(other string) bool { return other == id })
		}
	}
	return open
}
