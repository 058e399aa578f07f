package messages

import "time"

// A Conversation is what is fixed when a conversation is created.
type Conversation struct {
	ID     string
	Caller Caller
	// Proofs are the digests of what opens the conversation. There are none once
	// the caller's credential has been revoked.
	Proofs []Proof
	UsedAt time.Time

	// Host is the member of a cluster that last took the conversation, and Epoch
	// numbers its latest owner. The store sets both.
	Host  string
	Epoch int64
}

// A Proof is the SHA-256 of a cookie, token or identity.
type Proof [32]byte

// A Record is one change to a conversation; exactly one field is set. Applying
// a journal's records in order rebuilds the conversation.
//
// Records are stored: a change to the JSON names needs a migration.
type Record struct {
	Position *Position   `json:"position,omitempty"`
	Append   *Message    `json:"append,omitempty"`
	Settle   *Settlement `json:"settle,omitempty"`
	Reword   *Rewording  `json:"reword,omitempty"`
	// Rewind cuts the history back to this length, to undo a failed turn.
	Rewind *int `json:"rewind,omitempty"`
}

// A Position is where a conversation stands in its turns.
type Position struct {
	LastTurn   uint64 `json:"last_turn,omitempty"`
	Generation uint64 `json:"generation,omitempty"`
	// Start is the index in the history at which the latest turn began.
	Start int `json:"start,omitempty"`
	// Unnumbered says that the latest turn is not LastTurn, as with voice.
	Unnumbered bool `json:"unnumbered,omitempty"`
	// Interrupted says that the latest turn has already raised Generation.
	Interrupted bool `json:"interrupted,omitempty"`
	// Overtaken are the turns whose interrupt came before they did.
	Overtaken []uint64 `json:"overtaken,omitempty"`
}

// A CallRef locates a call in a history.
type CallRef struct {
	Message int `json:"message"`
	Call    int `json:"call"`
}

// A Settlement gives a call a new outcome.
type Settlement struct {
	CallRef
	Outcome Outcome `json:"outcome"`
}

// A Rewording replaces the text of the message at an index in the history.
type Rewording struct {
	Message int    `json:"message"`
	Text    string `json:"text"`
}
