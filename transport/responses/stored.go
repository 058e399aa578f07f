package responses

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
	"github.com/vocerod/vocerod/upstream/store"
)

const (
	defaultPage = 20
	maxPage     = 100
)

var (
	errNoResponse = messages.Faultf(messages.CodeNotFound, "no such response is stored")
	errCutShort   = messages.Faultf(messages.CodeUnavailable, "the server stopped during a tool call; go on from this response to tell the model")
)

// storeFault returns what a client is told of the store's error, and logs the cause.
func (a *API) storeFault(ctx context.Context, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return errNoResponse
	}
	if !errors.Is(err, context.Canceled) {
		a.Log.Error().Ctx(ctx).Err(err).Msg("store_failed")
	}
	return messages.ErrStore
}

func (a *API) get(w http.ResponseWriter, r *http.Request, caller messages.Caller) error {
	if r.URL.Query().Get("stream") == "true" {
		return unsupported("stream", "a stored response is not streamed again")
	}
	response, err := a.Store.FindResponse(r.Context(), caller.Principal, r.PathValue("id"))
	if err != nil {
		return a.storeFault(r.Context(), err)
	}
	body := response.Body
	age := time.Since(time.Unix(gjson.GetBytes(body, "created_at").Int(), 0))
	if age > a.TurnTimeout+storeTimeout && gjson.GetBytes(body, "status").Str == "in_progress" {
		body, _ = sjson.SetBytes(body, "status", "failed") // only a bad path fails
		body, _ = sjson.SetBytes(body, "error", failure(errCutShort))
	}
	web.WriteRawJSON(w, http.StatusOK, body)
	return nil
}

func (a *API) delete(w http.ResponseWriter, r *http.Request, caller messages.Caller) error {
	id := r.PathValue("id")
	if err := a.Store.DeleteResponse(r.Context(), caller.Principal, id); err != nil {
		return a.storeFault(r.Context(), err)
	}
	web.WriteJSON(w, http.StatusOK, object{"id": id, "object": "response", "deleted": true})
	return nil
}

func (a *API) listInput(w http.ResponseWriter, r *http.Request, caller messages.Caller) error {
	query := r.URL.Query()
	limit, _ := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPage))) // what is no number is out of range
	if err := cmp.Or(within("limit", &limit, 1, maxPage), oneOf("order", query.Get("order"), "asc", "desc")); err != nil {
		return err
	}
	response, err := a.Store.FindResponse(r.Context(), caller.Principal, r.PathValue("id"))
	if err != nil {
		return a.storeFault(r.Context(), err)
	}
	items := storedInput(response)
	if query.Get("order") != "asc" {
		slices.Reverse(items)
	}
	if after := query.Get("after"); after != "" {
		i := slices.IndexFunc(items, func(item storedItem) bool { return item.id == after })
		if i < 0 {
			return invalid("after", "names no item of this response")
		}
		items = items[i+1:]
	}
	page, data := object{"object": "list", "has_more": len(items) > limit, "first_id": nil, "last_id": nil}, []jsontext.Value{}
	for _, item := range items[:min(limit, len(items))] {
		data = append(data, item.expanded())
		page["first_id"], page["last_id"] = items[0].id, item.id
	}
	page["data"] = data
	web.WriteRawJSON(w, http.StatusOK, []byte(encode(page)))
	return nil
}

type storedItem struct {
	id string
	gjson.Result
}

// storedInput returns a response's input items, each with an id of its own.
func storedInput(response store.Response) (items []storedItem) {
	input := gjson.ParseBytes(response.Input)
	if input.Type == gjson.String {
		input = gjson.Parse(`[{"role":"user","content":` + input.Raw + `}]`)
	}
	taken := map[string]bool{"": true}
	for i, item := range input.Array() {
		id := item.Get("id").Str
		if taken[id] {
			id = fmt.Sprintf("item_%s_%d", strings.TrimPrefix(response.ID, "resp_"), i)
		}
		items, taken[id] = append(items, storedItem{id, item}), true
	}
	return items
}

// expanded returns the item without the shorthand that a request may use.
func (s storedItem) expanded() jsontext.Value {
	item, _ := sjson.Set(s.Raw, "id", s.id) // only a bad path fails
	item, _ = sjson.Set(item, "type", cmp.Or(s.Get("type").Str, "message"))
	item, _ = sjson.Set(item, "status", cmp.Or(s.Get("status").Str, "completed"))
	if content := s.Get("content"); content.Type == gjson.String {
		var part any = object{"type": "input_text", "text": content.Str}
		if s.Get("role").Str == "assistant" {
			part = outputText(content.Str)
		}
		item, _ = sjson.SetRaw(item, "content", encode([]any{part}))
	}
	return jsontext.Value(item)
}
