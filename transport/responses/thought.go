package responses

import (
	"encoding/base64"
	"encoding/json"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

// A thought is what a provider wants back with a reply's calls. A client that
// keeps the history itself carries it in a reasoning item, sealed, because it
// goes into the provider's request as it is.
type thought struct {
	Message messages.Opaque   `json:"message,omitempty"`
	Calls   []messages.Opaque `json:"calls"`
}

// A vault seals the thoughts of one principal.
type vault struct {
	store store.Responses
	owner messages.Principal
}

// seal returns "" for a reply that has no thought.
func (v vault) seal(reply *messages.Message) string {
	t, kept := thought{Message: reply.Opaque}, reply.Opaque != nil
	for _, call := range reply.Calls {
		t.Calls, kept = append(t.Calls, call.Opaque), kept || call.Opaque != nil
	}
	if !kept || t.Calls == nil {
		return ""
	}
	return base64.StdEncoding.EncodeToString(v.store.Seal(v.owner, []byte(encode(t))))
}

// recall returns nil for reasoning that was sealed elsewhere, which is of no use here.
func (v vault) recall(encrypted string) *thought {
	sealed, err := base64.StdEncoding.DecodeString(encrypted)
	if err != nil {
		return nil
	}
	var t *thought
	if plain, err := v.store.Unseal(v.owner, sealed); err != nil || json.Unmarshal(plain, &t) != nil {
		return nil
	}
	return t
}

// restore gives a reply, and its latest call, their part of the thought.
func (t *thought) restore(reply *messages.Message) {
	if last := len(reply.Calls) - 1; t != nil && last < len(t.Calls) {
		reply.Opaque, reply.Calls[last].Opaque = t.Message, t.Calls[last]
	}
}
