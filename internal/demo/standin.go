package demo

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Examples are requests that the stand-in understands.
var Examples = []string{
	"What does my latest report say?",
	"Which reports do I have?",
	"Add a note: check these figures",
	"Share my latest report with finance",
}

var (
	wantsNote   = regexp.MustCompile(`(?is)\bnote\b.*?(?::|\bthat\b|\bsaying\b)\s*(.+)`)
	wantsShare  = regexp.MustCompile(`(?is)\b(?:share|send)\b.*\b(?:with|to)\s+(.*\w)`)
	wantsList   = regexp.MustCompile(`(?i)\breports\b`)
	wantsReport = regexp.MustCompile(`(?i)\b(?:report|latest|sales|churn|stock|delivery)\b`)
	reportID    = regexp.MustCompile(`\br-\d+`)
)

// A move is the stand-in's reply: text, or else a call.
type move struct {
	text, tool string
	arguments  object
}

// decide is the whole stand-in: a few patterns, and no language model. It sees
// only what a model would, the request and the results of its calls so far.
func decide(request string, results []string) move {
	note, share := wantsNote.FindStringSubmatch(request), wantsShare.FindStringSubmatch(request)
	switch {
	case note == nil && share == nil && !wantsList.MatchString(request) && !wantsReport.MatchString(request) && !reportID.MatchString(request):
		return move{text: `I am a rule-based stand-in for a model. Try "` + strings.Join(Examples, `" or "`) + `".`}
	case len(results) == 0:
		return move{tool: "list_reports", arguments: object{}}
	case !gjson.Valid(results[len(results)-1]):
		return move{text: "That was not done. " + results[len(results)-1]}
	}

	result := gjson.Parse(results[len(results)-1])
	if len(results) == 1 {
		id := cmp.Or(reportID.FindString(request), choose(request, result.Get("reports").Array()))
		switch {
		case note != nil:
			return move{tool: "add_note", arguments: object{"id": id, "text": note[1]}}
		case share != nil:
			return move{tool: "share_report", arguments: object{"id": id, "with": share[1]}}
		case wantsList.MatchString(request):
			return move{text: "Your reports are " + join(result.Get("reports.#.title"), " and ") + "."}
		default:
			return move{tool: "get_report", arguments: object{"id": id}}
		}
	}

	switch title := result.Get("title").Str; {
	case note != nil:
		return move{text: "I added your note to " + title + "."}
	case share != nil:
		return move{text: title + " is now shared with " + join(result.Get("shared_with"), " and ") + "."}
	case result.Get("notes").Exists():
		return move{text: title + ": " + result.Get("summary").Str + " Notes: " + join(result.Get("notes"), "; ")}
	default:
		return move{text: title + ": " + result.Get("summary").Str}
	}
}

// choose returns the id of the report that has a word of its title in the
// request, or else of the newest.
func choose(request string, reports []gjson.Result) string {
	mentioned := func(word string) bool { return strings.Contains(strings.ToLower(request), strings.ToLower(word)) }
	id := ""
	for _, r := range reports {
		if slices.ContainsFunc(strings.Fields(r.Get("title").Str), mentioned) {
			return r.Get("id").Str
		}
		id = cmp.Or(id, r.Get("id").Str)
	}
	return id
}

func join(list gjson.Result, separator string) string {
	var items []string
	for _, item := range list.Array() {
		items = append(items, item.Str)
	}
	return strings.Join(items, separator)
}

// serveStandIn speaks as much of streamed Chat Completions as vocerod uses.
func serveStandIn(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var request string
	var results []string
	for _, message := range gjson.GetBytes(body, "messages").Array() {
		switch content := message.Get("content").String(); message.Get("role").Str {
		case "user":
			request, results = content, nil
		case "tool":
			results = append(results, content)
		}
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice object) {
		chunk, _ := json.Marshal(object{"choices": []object{choice}})
		fmt.Fprintf(w, "data: %s\n\n", chunk)
	}
	m := decide(request, results)
	if m.tool != "" && !gjson.GetBytes(body, "tools.0").Exists() {
		m = move{text: "I have no tools for you. Reports belong to callers who log in, such as with " + Callers[0].Login() + "."}
	}
	if m.tool != "" {
		arguments, _ := json.Marshal(m.arguments)
		call := object{"index": 0, "id": "call_" + rand.Text(), "type": "function", "function": object{"name": m.tool, "arguments": string(arguments)}}
		send(object{"delta": object{"tool_calls": []object{call}}, "finish_reason": "tool_calls"})
	} else {
		for word := range strings.SplitAfterSeq(m.text, " ") {
			send(object{"delta": object{"content": word}})
		}
		send(object{"delta": object{}, "finish_reason": "stop"})
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
