package relay

import (
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// private is in all that the client may never see.
const private = "for-the-model-alone"

// moves are what can happen to a call: > is from the client, and < from the upstream.
// A # stands for the number of the latest response.
var moves = strings.Split(`>{"type":"session.update","event_id":"e","session":{"instructions":"Be brief.","tools":[{"type":"function","name":"own"}]}}
>{"type":"session.update","session":{"turn_detection":{"create_response":false,"interrupt_response":false}}}
>{"type":"session.update","session":{"tools":[{"type":"mcp","name":"theirs"}]}}
>{"type":"conversation.item.create","item":{"type":"message","role":"user","content":[{"text":"Hello"}]}}
>{"type":"conversation.item.create","item":{"type":"function_call_output","call_id":"own#","output":"ok"}}
>{"type":"conversation.item.truncate","item_id":"i#","audio_end_ms":1}
>{"type":"conversation.item.delete","item_id":"i#"}
>{"type":"response.create","event_id":"e"}
>{"type":"response.create","response":{"conversation":"none","instructions":"Sum up.","input":[]}}
>{"type":"response.create","response":{"conversation":"none","metadata":[]}}
>{"type":"response.cancel","response_id":"r#"}
>{"type":"vocero.approval.response","id":"1","approve":true}
>{"type":"input_audio_buffer.append","audio":"AAAA"}
<{"type":"session.created","session":{"audio":{"output":{"format":{"rate":8000}}}}}
<{"type":"session.updated","session":{"audio":{"output":{"format":{"rate":9223372036854775807}}}}}
<{"type":"input_audio_buffer.speech_started","item_id":"u#"}
<{"type":"input_audio_buffer.speech_stopped"}
<{"type":"input_audio_buffer.committed","item_id":"u#"}
<{"type":"conversation.item.input_audio_transcription.completed","item_id":"u#","transcript":"Hello"}
<{"type":"conversation.item.added","item":{"id":"i#","role":"assistant","content":[{"text":"Hi"}]}}
<{"type":"response.created","response":{"id":"r#"}}
<{"type":"response.created","response":{"id":"r#","metadata":{"vocero_aside":"true"}}}
<{"type":"response.audio.delta","response_id":"r#","item_id":"i#","delta":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}
<{"type":"response.audio_transcript.delta","response_id":"r#","item_id":"i#","delta":"Hi there"}
<{"type":"response.text.delta","delta":"<<<VOCERO_MCP {\"name\":\"book\"}>>>"}
<{"type":"response.audio_transcript.done","response_id":"r#","transcript":"<<"}
<{"type":"response.function_call_arguments.done","response_id":"r#","item_id":"f#","call_id":"c#","name":"book","arguments":"{\"n\":#}"}
<{"type":"response.output_item.done","item":{"type":"function_call","id":"g#","call_id":"own#","name":"own"}}
<{"type":"response.done","response":{"id":"r#","output":[{"type":"function_call","call_id":"p#","name":"pay","arguments":"{}"}]}}
<{"type":"response.done","response":{"id":"r#","status":"completed","output":null}}
<{"type":"response.done","response":{"status":"cancelled"}}
<{"type":"error","error":{"code":"conversation_already_has_active_response"}}
<{"type":"error","error":{"code":"invalid_value","param":"session.voice","event_id":"e"}}
<{"type":"error","error":{"code":"session_expired"}}
next
wait
interrupt
drop
dial`, "\n")

// FuzzRelay plays any moves, the fuzzer's own among them, in any order on a relay
// and a conversation. Each byte of order picks a move; with its top bit set, the
// conversation has yet to catch up when the next one comes.
func FuzzRelay(f *testing.F) {
	for i, move := range moves {
		f.Add([]byte{13, 0, 3, 7, 20, byte(len(moves)), 23, 22, 26, 29, 34, byte(i), 22, 15, 5, 28, 11}, move, i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, order []byte, own string, markers bool) {
		if strings.Contains(own, private) || len(order) > 200 {
			t.Skip()
		}
		b := newBench(t, markers)
		all := append(slices.Clip(moves), strings.Split(own, "\n")...)
		for _, pick := range order {
			if b.play(all[int(pick&0x7f)%len(all)]); pick < 0x80 {
				b.catchUp()
			}
		}
		b.relay.Hangup(nil)
		b.ToConversation(messages.Leave{})
		if b.catchUp(); !b.rules.Idle() {
			t.Fatal("the conversation is still busy after the call")
		}
	})
}

// A bench is the ports of a relay, with the real rules behind them.
type bench struct {
	t       *testing.T
	relay   *Relay
	rules   *rules.Conversation
	catalog *gate.Catalog
	markers bool

	now           time.Time
	mailbox       []rules.Event
	response, ids int
	redial        bool
}

func newBench(t *testing.T, markers bool) *bench {
	var policy config.Server
	policy.Tools.Approval = []string{"pay"}
	shelf := gate.NewShelf("s", policy, []jsontext.Value{[]byte(`{"name":"book","description":"` + private + `"}`), []byte(`{"name":"pay"}`)})
	b := &bench{t: t, markers: markers, catalog: gate.NewCatalog(shelf), now: time.Unix(1, 0)}
	b.rules = rules.Restore(rules.Settings{
		Prompt: private, MaxToolCalls: 3, MaxResultBytes: 100, MaxHistoryTokens: 100,
		NewID: func() string { b.ids++; return fmt.Sprint(b.ids) },
	}, nil)
	b.relay = New(b, "call", nil)
	b.relay.Connected(markers)
	return b
}

func (b *bench) play(move string) {
	frame := realtime.Frame{Data: []byte(strings.ReplaceAll(move[min(1, len(move)):], "#", fmt.Sprint(b.response)))}
	switch connected := b.relay.up != nil; {
	case strings.HasPrefix(move, ">"):
		b.relay.FromClient(frame)
	case strings.HasPrefix(move, "<") && connected:
		b.relay.FromUpstream(frame)
	case move == "next":
		b.response++
	case move == "wait":
		b.now = b.now.Add(patience)
		b.relay.Tick()
	case move == "interrupt":
		b.mailbox = append(b.mailbox, rules.Requested{From: stranger{}, Request: messages.Interrupt{}})
	case move == "dial" && !connected:
		b.relay.Connected(b.markers)
	}
	if move == "drop" || b.redial {
		b.redial = false
		b.relay.Disconnected()
	}
}

func (b *bench) catchUp() {
	for steps := 0; len(b.mailbox) > 0; steps++ {
		if steps > 10_000 {
			b.t.Fatal("the relay and the conversation never stop answering each other")
		}
		event := b.mailbox[0]
		b.mailbox = b.mailbox[1:]
		for _, effect := range b.rules.Step(b.now, event) {
			switch e := effect.(type) {
			case rules.Tell:
				e.To.Tell(e.Output)
			case rules.Save:
				b.mailbox = append(b.mailbox, rules.Saved{})
			case rules.ListTools:
				b.mailbox = append(b.mailbox, rules.ToolsListed{Stamp: e.Stamp, Catalog: b.catalog})
			case rules.CallTool:
				if e.Tool.NeedsApproval && !e.Approved {
					b.t.Fatalf("%s ran without approval", e.Tool.Name)
				}
				outcome := messages.Outcome{Status: messages.Succeeded, Content: private}
				b.mailbox = append(b.mailbox, rules.CallReturned{Stamp: e.Stamp, Ref: e.Ref, Outcome: outcome})
			}
		}
	}
}

type stranger struct{}

func (stranger) Tell(messages.Output) {}

func (b *bench) Tell(output messages.Output) { b.relay.FromConversation(output) }
func (b *bench) Now() time.Time              { return b.now }
func (b *bench) Redial(string)               { b.redial = true }
func (b *bench) DropSpeech()                 {}
func (b *bench) Wake(time.Duration)          {}

func (b *bench) ToConversation(request messages.Request) {
	b.mailbox = append(b.mailbox, rules.Requested{From: b, Request: request})
}

func (b *bench) ToClient(frame realtime.Frame) {
	if strings.Contains(string(frame.Data), private) {
		b.t.Fatalf("the client got %s", frame.Data)
	}
}

// ToUpstream reads a frame with another parser than the relay's.
func (b *bench) ToUpstream(frame realtime.Frame) {
	var event object
	if b.relay.up == nil || !json.Valid(frame.Data) {
		b.t.Fatalf("sent %s, connected: %v", frame.Data, b.relay.up != nil)
	}
	if json.Unmarshal(frame.Data, &event) != nil {
		return // a number too large for a float
	}
	if event["type"] == nil {
		b.t.Fatalf("sent %s, which is no event", frame.Data)
	}
	field := map[any]string{"session.update": "session", "response.create": "response"}[event["type"]]
	settings, _ := event[field].(object)
	if field == "" {
		return
	}
	if text, set := settings["instructions"].(string); (set || field == "session") && !strings.HasPrefix(text, private) {
		b.t.Fatalf("the prompt is missing from %s", frame.Data)
	}
	tools, _ := settings["tools"].([]any)
	for _, tool := range tools {
		if function, _ := tool.(object); function["type"] == "mcp" {
			b.t.Fatalf("an MCP tool went upstream in %s", frame.Data)
		}
	}
}
