package reasoning

import (
	"context"
	"encoding/json/jsontext"
	"net/http"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

type object = map[string]any

// relay writes a request's outputs, up to its last. A streamed turn becomes a
// stream once it is accepted, so that a refusal still has its own status.
func relay(ctx context.Context, w http.ResponseWriter, feed *conversation.Feed, id string) error {
	var stream *web.Stream
	for {
		outputs, err := feed.Next(ctx)
		if err != nil {
			return err
		}
		for _, output := range outputs {
			if _, accepted := output.(messages.Accepted); accepted {
				stream = web.NewStream(w)
				continue
			}
			e := encode(output, id)
			switch {
			case stream != nil:
				stream.Send(e.name, e.body)
			case e.fault != nil:
				return e.fault
			case e.status == http.StatusNoContent:
				w.WriteHeader(e.status)
			case e.status != 0:
				web.WriteJSON(w, e.status, e.body)
			}
			if e.status != 0 {
				if stream != nil {
					stream.End()
				}
				return nil
			}
		}
		if stream != nil && stream.Flush() != nil {
			return nil // the client has gone
		}
	}
}

// An event is an output as a client sees it.
type event struct {
	name   string // in a stream
	status int    // without one; zero unless it is the last output
	body   any
	fault  *messages.Fault
}

// A delta is the one output that comes often enough for a map to be dear.
type delta struct {
	Text string `json:"text"`
}

func encode(output messages.Output, id string) event {
	switch o := output.(type) {
	case messages.Delta:
		return event{name: "delta", body: delta{o.Text}}
	case messages.ToolStarted:
		return event{name: "tool.started", body: object{"name": o.Name}}
	case messages.ToolFinished:
		return event{name: "tool.finished", body: object{"name": o.Name}}
	case messages.Answer:
		return event{name: "done", status: http.StatusOK, body: object{"answer": o.Text}}
	case messages.ApprovalNeeded:
		approval := object{"id": o.Call.Approval.ID, "name": o.Name, "arguments": jsontext.Value(o.Call.Arguments)}
		return event{name: "done", status: http.StatusAccepted, body: object{"approval": approval}}
	case messages.Done:
		return event{status: http.StatusNoContent}
	case messages.Transcript:
		return event{status: http.StatusOK, body: transcript(o, id)}
	case messages.Failure:
		return failure(o.Fault)
	case messages.Dismissed:
		return failure(o.Fault)
	default:
		return failure(messages.ErrInternal)
	}
}

func failure(fault *messages.Fault) event {
	return event{name: "error", status: web.Status(fault.Code), body: web.ErrorBody{Error: fault}, fault: fault}
}

func transcript(t messages.Transcript, id string) object {
	type line struct {
		Role    messages.Author `json:"role"`
		Content string          `json:"content"`
	}
	history := make([]line, 0, len(t.History))
	for _, m := range t.History {
		if m.Text != "" && m.Author != messages.System {
			history = append(history, line{m.Author, m.Text})
		}
	}
	return object{"conversationId": id, "generation": t.Generation, "lastTurn": t.LastTurn, "history": history}
}
