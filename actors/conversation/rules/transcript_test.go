package rules_test

import (
	"encoding/json/jsontext"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/model"
)

// Each file in testdata is a transcript: a line with > is an event, and the lines
// with < after it are exactly its effects. A save is written at once unless the
// transcript says "> hold saves"; scopes, saves and listings are not shown.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
			p := &player{}
			p.restart()
			for _, line := range want {
				if !strings.HasPrefix(line, "<") {
					p.lines = append(p.lines, line)
				}
				if event, ok := strings.CutPrefix(line, "> "); ok {
					p.play(strings.Fields(event))
				}
			}
			if diff := cmp.Diff(want, p.lines); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

var catalog = gate.NewCatalog(gate.NewShelf("server",
	config.Server{Tools: config.ToolLists{Approval: []string{"pay"}, Finish: []string{"book"}}},
	[]jsontext.Value{
		[]byte(`{"name":"read","annotations":{"readOnlyHint":true}}`),
		[]byte(`{"name":"write"}`), []byte(`{"name":"book"}`), []byte(`{"name":"pay"}`),
	}))

type player struct {
	*rules.Conversation
	lines   []string
	now     time.Time
	journal []messages.Record
	holding bool
	unsaved []messages.Record
	asks    []rules.Stamp
	calls   map[string]rules.CallTool // by tool
}

type listener string

func (listener) Tell(messages.Output) {}

func (p *player) restart() {
	settings := rules.Settings{MaxToolCalls: 3, MaxResultBytes: 100, MaxHistoryTokens: 40, NewID: func() string { return "id" }}
	p.Conversation, p.calls, p.holding = rules.Restore(settings, p.journal), map[string]rules.CallTool{}, false
}

func (p *player) play(words []string) {
	from, rest := listener(words[0]), words[min(2, len(words)):]
	number := func() uint64 { n, _ := strconv.ParseUint(rest[0], 10, 64); return n }
	request := func(r messages.Request) { p.step(rules.Requested{From: from, Request: r}) }
	var stamp rules.Stamp
	if back := strings.Count(words[0], "old-") + 1; len(p.asks) >= back {
		stamp = p.asks[len(p.asks)-back]
	}
	switch words[1] {
	case "asks":
		request(messages.Ask{Turn: number(), Input: []*messages.Message{{Author: messages.User, Text: strings.Join(rest[1:], " ")}}})
	case "resumes":
		request(resume(rest))
	case "interrupts":
		request(messages.Interrupt{Turn: number()})
	case "approves", "declines":
		request(messages.Decide{ID: "id", Approve: words[1] == "approves"})
	case "reads":
		request(messages.Read{})
	case "dials":
		request(messages.Attach{})
	case "expires":
		p.step(rules.TimedOut{Stamp: stamp})
	case "leaves":
		request(messages.Leave{})
	case "answers":
		p.step(rules.ModelReplied{Stamp: stamp, Reply: model.Reply{Message: &messages.Message{Author: messages.Assistant, Text: strings.Join(rest, " ")}}})
	case "calls":
		reply := &messages.Message{Author: messages.Assistant}
		for _, call := range rest {
			name, arguments, _ := strings.Cut(call, "{")
			reply.Calls = append(reply.Calls, messages.Call{Name: name, Arguments: "{" + arguments})
		}
		p.step(rules.ModelReplied{Stamp: stamp, Reply: model.Reply{Message: reply, Usage: messages.Usage{Output: tokensPerReply}}})
	case "is": // model is cut short
		reply := &messages.Message{Author: messages.Assistant, Text: "half", Calls: []messages.Call{{Name: "write", Arguments: "{}"}}}
		p.step(rules.ModelReplied{Stamp: stamp, Reply: model.Reply{Message: reply, Incomplete: messages.OutOfTokens}})
	case "fails":
		p.step(rules.ModelReplied{Stamp: stamp, Fault: messages.Faultf(messages.CodeModel, "down")})
	case "returns":
		call := p.calls[words[0]]
		p.step(rules.CallReturned{Stamp: call.Stamp, Ref: call.Ref, Outcome: messages.Outcome{Status: messages.Succeeded},
			Result: fmt.Appendf(nil, `{"content":[{"type":"text","text":%q}]}`, rest[0])})
	case "saves": // hold saves
		p.holding = true
	case "writes": // disk writes
		p.write()
	case "crashes":
		p.restart()
	case "passes":
		d, _ := time.ParseDuration(rest[0])
		p.now = p.now.Add(d)
	default:
		panic("unknown event " + words[1])
	}
}

// tokensPerReply is what each reply with calls spends.
const tokensPerReply = 30

// resume reads terms such as "offer=read,write budget=1".
func resume(words []string) messages.Resume {
	terms := map[string]string{"offer": "read,write,book,pay", "budget": "9"}
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		terms[name] = value
	}
	names := func(term, tool string) bool { return slices.Contains(strings.Split(terms[term], ","), tool) }
	r := messages.Resume{MustChoose: terms["choose"] != "", Treat: func(t messages.ListedTool) messages.Treatment {
		return messages.Treatment{Offer: names("offer", t.Tool), NeedsApproval: names("ask", t.Tool), Chosen: names("choose", t.Tool)}
	}}
	r.MaxToolCalls, _ = strconv.Atoi(terms["budget"])
	r.Options.MaxOutputTokens, _ = strconv.Atoi(terms["tokens"])
	if r.MustChoose {
		r.Options.ToolChoice.Mode = "required"
	}
	if name := terms["function"]; name != "" {
		r.Functions = []messages.ToolSpec{{Name: name}}
	}
	if approve := terms["approve"]; approve != "" {
		r.Decisions = []messages.Decide{{ID: "id", Approve: approve == "yes"}}
	}
	return r
}

// showOptions returns those that are set.
func showOptions(o messages.ModelOptions) (shown string) {
	if o.ToolChoice.Mode != "" {
		shown += strings.TrimSpace(", choice " + o.ToolChoice.Mode + " " + o.ToolChoice.Name)
	}
	if o.MaxOutputTokens > 0 {
		shown += fmt.Sprintf(", %d tokens", o.MaxOutputTokens)
	}
	return shown
}

func (p *player) write() {
	p.journal, p.unsaved = append(p.journal, p.unsaved...), nil
	p.step(rules.Saved{})
}

func (p *player) step(event rules.Event) {
	var then []func()
	for _, effect := range p.Step(p.now, event) {
		switch e := effect.(type) {
		case rules.Save:
			if p.unsaved = e.Records; !p.holding {
				then = append(then, p.write)
			}
		case rules.ListTools:
			then = append(then, func() { p.step(rules.ToolsListed{Stamp: e.Stamp, Catalog: catalog}) })
		case rules.AskModel:
			p.asks = append(p.asks, e.Stamp)
			p.print("model is asked, with %d tools%s: %s", len(e.Request.Tools), showOptions(e.Request.Options), show(e.Request.History))
		case rules.CallTool:
			p.calls[e.Tool.Name] = e
			p.print("%s is sent %s", e.Tool.Name, e.Arguments)
		case rules.Audit:
			p.print("%s is refused: %s", e.Call.Name, e.Verdict)
		case rules.Tell:
			p.told(e)
		}
	}
	for _, next := range then {
		next()
	}
}

func (p *player) told(e rules.Tell) {
	switch o := e.Output.(type) {
	case messages.Answer:
		p.print("%s gets the answer %s", e.To, o.Text)
	case messages.Failure:
		p.print("%s gets %s", e.To, o.Fault.Code)
	case messages.Settled:
		if e.To == listener("phone") {
			p.print("%s is told of %s", e.To, show([]*messages.Message{{Calls: []messages.Call{o.Call}}}))
		}
	case messages.Done:
		p.print("%s gets done", e.To)
	case messages.ApprovalNeeded:
		p.print("%s must approve %s%s", e.To, o.Name, o.Call.Arguments)
	case messages.Spent:
		if o.Incomplete != "" {
			p.print("%s is told of %s", e.To, o.Incomplete)
		}
	case messages.Transcript:
		p.print("%s sees turn %d, generation %d: %s", e.To, o.LastTurn, o.Generation, show(o.History))
	}
}

func (p *player) print(format string, args ...any) {
	p.lines = append(p.lines, strings.TrimSpace("< "+fmt.Sprintf(format, args...)))
}

func show(history []*messages.Message) string {
	var parts []string
	for _, m := range history {
		if m.Text != "" {
			parts = append(parts, strings.TrimSpace(m.Text))
		}
		for _, call := range m.Calls {
			outcome := string(call.Outcome.Status)
			if call.Outcome.CutOff {
				outcome += ", cut off"
			} else if call.Outcome.Status == messages.Succeeded {
				outcome = call.Outcome.Content
			}
			parts = append(parts, fmt.Sprintf("%s(%s)", call.Name, outcome))
		}
	}
	return strings.Join(parts, " | ")
}
