package responses

import (
	"maps"
	"net/http"
	"slices"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

func (a *API) listModels(w http.ResponseWriter, _ *http.Request, _ messages.Caller) error {
	list := []object{}
	for _, name := range slices.Sorted(maps.Keys(a.Models)) {
		list = append(list, describeModel(name))
	}
	web.WriteJSON(w, http.StatusOK, object{"object": "list", "data": list})
	return nil
}

func (a *API) getModel(w http.ResponseWriter, r *http.Request, _ messages.Caller) error {
	name := r.PathValue("name")
	if a.Models[name] == nil {
		return noSuchModel(name)
	}
	web.WriteJSON(w, http.StatusOK, describeModel(name))
	return nil
}

func describeModel(name string) object {
	return object{"id": name, "object": "model", "created": 0, "owned_by": "vocerod"}
}

func noSuchModel(name string) error {
	fault := messages.Faultf(messages.CodeNotFound, "the model %.100q is not configured; GET /v1/models lists those that are", name)
	return &problem{fault, "model", "model_not_found"}
}
