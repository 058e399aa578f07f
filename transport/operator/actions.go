package operator

import (
	"context"
	"errors"
	"net/http"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

// An action is done to what has an id. It returns the answer's body, if any.
type action func(ctx context.Context, id string) (any, error)

// audited logs who did an action before it answers them. The line has no level,
// so that no setting of logging.level hides it.
func (a *API) audited(need messages.Permission, name string, act action) web.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		caller, err := a.Guard.Caller(r, web.Bearer(r), need)
		if err != nil {
			return err
		}
		id, outcome := r.PathValue("id"), "ok"
		body, err := act(r.Context(), id)
		if err != nil {
			outcome = string(messages.AsFault(err).Code)
		}
		a.Log.Log().Ctx(r.Context()).Str("action", name).Str("target", id[:min(len(id), 128)]).
			Str("source", string(caller.Source)).Str("tenant", caller.Tenant).Str("principal", caller.ID).
			Str("outcome", outcome).Msg("operator_action")
		switch {
		case err != nil:
			return err
		case body == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			web.WriteJSON(w, http.StatusOK, body)
		}
		return nil
	}
}

func (a *API) start(ctx context.Context, name string) (any, error) {
	return nil, a.Source.Switch(ctx, name, true)
}

func (a *API) stop(ctx context.Context, name string) (any, error) {
	return nil, a.Source.Switch(ctx, name, false)
}

func (a *API) end(ctx context.Context, id string) (any, error) {
	_, _, err := a.request(ctx, id, messages.Delete{})
	return nil, err
}

// An export is a conversation in full, less what only its provider can read.
type export struct {
	ID         string             `json:"conversation_id"`
	Caller     messages.Caller    `json:"caller"`
	Generation uint64             `json:"generation"`
	LastTurn   uint64             `json:"last_turn"`
	Messages   []messages.Message `json:"messages"`
}

func (a *API) export(ctx context.Context, id string) (any, error) {
	caller, output, err := a.request(ctx, id, messages.Read{})
	if err != nil {
		return nil, err
	}
	t := output.(messages.Transcript)
	e := export{id, caller, t.Generation, t.LastTurn, make([]messages.Message, len(t.History))}
	for i, m := range t.History {
		e.Messages[i] = messages.Message{Author: m.Author, Text: m.Text, Images: m.Images}
		for _, call := range m.Calls {
			call.Opaque, call.Approval = nil, nil
			e.Messages[i].Calls = append(e.Messages[i].Calls, call)
		}
	}
	return e, nil
}

// request makes one request of a conversation, and returns whose it is and its answer.
func (a *API) request(ctx context.Context, id string, request messages.Request) (messages.Caller, messages.Output, error) {
	visit, err := a.Directory.Inspect(ctx, id)
	if err != nil {
		return messages.Caller{}, nil, err
	}
	defer visit.Close()
	feed := conversation.NewFeed()
	visit.Listener = feed
	visit.Send(request)
	outputs, err := feed.Next(ctx)
	if err != nil {
		return messages.Caller{}, nil, err
	}
	if dismissed, is := outputs[0].(messages.Dismissed); is {
		if err = dismissed.Fault; errors.Is(err, messages.ErrNoAccess) {
			err = directory.ErrUnknown
		}
	}
	return visit.Caller, outputs[0], err
}
