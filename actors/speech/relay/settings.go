package relay

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/marker"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/model"
	"github.com/vocerod/vocerod/upstream/realtime"
)

const (
	maxSettings        = 1 << 20
	transcriptionModel = "whisper-1"
)

// settings are the three sources of an upstream's session.
type settings struct {
	defaults object             // the operator's, which all calls share
	briefing *messages.Briefing // the conversation's; nil until it comes
	client   object             // every update of the client's, merged
	// responseTools are those of the latest response.create that had its own.
	responseTools any

	// What to go back to if the upstream rejects the client's latest update.
	before  object
	pending bool
	eventID string

	sent bool // to some upstream, so the next needs them before the client speaks
}

func (r *Relay) briefed(b messages.Briefing) {
	first := r.settings.briefing == nil
	r.settings.briefing = &b
	switch {
	case r.up == nil:
	case first:
		r.recall()
	case r.up.configured:
		r.send(object{"type": "session.update", "session": r.session(object{})})
	}
}

func (r *Relay) updateSession(_ realtime.Frame, e realtime.Event) *messages.Fault {
	s := &r.settings
	if fault := s.check("session", e.Get("session")); fault != nil {
		return fault
	}
	if kind := e.Get("session.type").Str; kind == "transcription" {
		return forbidden("change the session's type")
	}
	event := decode(e.Raw)
	update, _ := event["session"].(object)
	all := merge(s.client, update)
	if len(realtime.Encode(all).Data) > maxSettings {
		return messages.Faultf(messages.CodeTooLarge, "the session's settings come to more than %d bytes", maxSettings)
	}
	s.before, s.client, s.pending, s.eventID = s.client, all, true, strings.Clone(e.Get("event_id").Str)
	event["session"] = r.session(update)
	r.up.configured = true
	r.ports.ToUpstream(realtime.Encode(event))
	return nil
}

// configure gives the upstream its whole session, unless it has had that.
func (r *Relay) configure() {
	if !r.up.configured {
		session := r.session(object{})
		r.up.configured = true
		r.send(object{"type": "session.update", "session": session})
	}
}

// session returns an update with the prompt and tools put in. For an upstream
// that has had none yet, it has all the other settings too.
func (r *Relay) session(update object) object {
	s := &r.settings
	s.sent = true
	beta := r.speaksBeta()
	if !r.up.configured {
		transcription := object{"model": transcriptionModel} // history is made of transcripts
		base := object{"audio": object{"input": object{"transcription": transcription}}}
		if beta {
			base = object{"input_audio_transcription": transcription}
		}
		update = merge(merge(base, s.defaults), s.client)
	}
	session := merge(update, object{"instructions": r.instructions(s.client["instructions"], true), "tools": r.tools(s.client["tools"])})
	if !beta {
		session["type"] = "realtime"
	}
	return session
}

// instructions puts the operator's prompt, once, ahead of the client's own.
func (r *Relay) instructions(clients any, withTools bool) string {
	briefing := r.settings.briefing
	parts := []string{briefing.Instructions}
	if r.up.markers && withTools {
		parts = append(parts, marker.Instructions(briefing.Tools))
	}
	own, _ := clients.(string)
	for _, ours := range append(slices.Clone(parts), briefing.Prompt) {
		own = strings.ReplaceAll(own, ours, "")
	}
	parts = append(parts, strings.TrimSpace(own))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// tools puts the server-side tools ahead of the client's own.
func (r *Relay) tools(clients any) []any {
	tools := []any{}
	if !r.up.markers {
		for _, tool := range r.settings.briefing.Tools {
			tools = append(tools, object{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": model.RealtimeSchema(tool)})
		}
	}
	own, _ := clients.([]any)
	return append(tools, own...)
}

// check looks at the settings of a session or a response.
func (s *settings) check(field string, given gjson.Result) *messages.Fault {
	tools, instructions := given.Get("tools"), given.Get("instructions")
	switch {
	case !given.IsObject():
		return messages.Faultf(messages.CodeBadRequest, "%s must be an object", field)
	case len(given.Raw) > maxSettings:
		return messages.Faultf(messages.CodeTooLarge, "%s has more than %d bytes", field, maxSettings)
	case instructions.Type != gjson.Null && instructions.Type != gjson.String:
		return messages.Faultf(messages.CodeBadRequest, "%s.instructions must be a string", field)
	case tools.Type != gjson.Null && !tools.IsArray():
		return messages.Faultf(messages.CodeBadRequest, "%s.tools must be an array", field)
	}
	for _, tool := range tools.Array() {
		if kind := tool.Get("type"); (kind.Exists() && kind.Str != "function") || tool.Get("name").Str == "" {
			return forbidden("add tools other than its own named functions")
		}
		if s.serverOffers(tool.Get("name").Str) {
			return forbidden("add a function with the name of a server-side tool")
		}
	}
	return nil
}

func (s *settings) serverOffers(name string) bool {
	return slices.ContainsFunc(s.briefing.Tools, func(tool messages.ToolSpec) bool { return tool.Name == name })
}

func (s *settings) clientOffers(name string) bool {
	return !s.serverOffers(name) && (offers(s.client["tools"], name) || offers(s.responseTools, name))
}

func offers(tools any, name string) bool {
	list, _ := tools.([]any)
	return slices.ContainsFunc(list, func(tool any) bool {
		function, _ := tool.(object)
		return function["name"] == name
	})
}

// disguise leaves only the client's own instructions and tools in a session event.
func (s *settings) disguise(frame realtime.Frame) realtime.Frame {
	instructions, _ := s.client["instructions"].(string)
	tools, _ := s.client["tools"].([]any)
	return edit(edit(frame, "session.instructions", instructions), "session.tools", append([]any{}, tools...))
}

func (r *Relay) speaksBeta() bool {
	return isBeta(r.settings.client) || (r.up.beta && r.settings.client["type"] == nil)
}

// turnDetection returns that setting of the session, which is nil if set to null.
func (s *settings) turnDetection() (detection object, set bool) {
	session := merge(s.defaults, s.client)
	audio, _ := session["audio"].(object)
	input, _ := audio["input"].(object)
	value, set := session["turn_detection"]
	if !set {
		value, set = input["turn_detection"]
	}
	detection, _ = value.(object)
	return detection, set
}

// turnedOff reports whether an option of the upstream's turn detection is false.
func (s *settings) turnedOff(option string) bool {
	detection, _ := s.turnDetection()
	return detection[option] == false
}

var betaKeys = []string{"modalities", "voice", "input_audio_format", "output_audio_format", "input_audio_transcription", "turn_detection"}

// isBeta reports whether a session has the shape from before GA, in which a
// field of GA would have the whole update rejected.
func isBeta(session object) bool {
	return session["type"] == nil && slices.ContainsFunc(betaKeys, func(key string) bool { _, has := session[key]; return has })
}
