package messages

import (
	"encoding/json/jsontext"
	"time"
)

// An Author is who a message is from.
type Author string

// The authors.
const (
	User      Author = "user"
	Assistant Author = "assistant"
	System    Author = "system"
)

// A Message is one entry of a history. A call carries its own outcome, so no
// trimming or interrupt can part the two.
//
// Messages are stored: a change to the JSON names needs a migration.
type Message struct {
	// ID is set by a surface that will amend the message, as voice does when a
	// transcript comes late.
	ID     string  `json:"id,omitempty"`
	Author Author  `json:"author"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"`
	Calls  []Call  `json:"calls,omitempty"`
	Opaque Opaque  `json:"opaque,omitempty"`
}

// Empty reports whether there is nothing in m to show a model, as with speech
// that was never transcribed.
func (m *Message) Empty() bool {
	return m.Text == "" && len(m.Images) == 0 && len(m.Calls) == 0
}

// An Image is a picture in a user's message.
type Image struct {
	URL    string `json:"url"` // https or data
	Detail string `json:"detail,omitempty"`
}

// Opaque is what providers want sent back unchanged, such as reasoning and its
// signatures, by provider name. Each provider reads its own entry only.
type Opaque map[string]jsontext.Value

// A Call is a model's attempt to use a tool, and what came of it.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`      // as the model wrote it
	Arguments string `json:"arguments"` // as the model wrote them, so maybe not JSON
	Opaque    Opaque `json:"opaque,omitempty"`

	// Server and Tool are what Name stood for; empty if it stood for nothing.
	Server   string `json:"server,omitempty"`
	Tool     string `json:"tool,omitempty"`
	ReadOnly bool   `json:"read_only,omitempty"`

	Approval *Approval `json:"approval,omitempty"`
	Outcome  Outcome   `json:"outcome"`
}

// An Approval is the handle by which a caller allows one call.
type Approval struct {
	ID      string    `json:"id"`
	Expires time.Time `json:"expires"`
}

// A Status is where a call stands.
type Status string

// A call is Running, Awaiting or Delegated until it reaches one of the others.
const (
	Running   Status = "running"
	Awaiting  Status = "awaiting"  // needs the caller's approval
	Delegated Status = "delegated" // the client's own function, which the client answers
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	NotRun    Status = "not_run"
	Unknown   Status = "unknown" // sent, and never answered
)

// An Outcome is what came of a call.
type Outcome struct {
	Status Status `json:"status"`
	// Content is the tool's result, or the reason that there is none.
	Content string `json:"content,omitempty"`
	// CutOff says that the turn ended before the call did. Such an outcome has
	// no content: a stale result enters no history.
	CutOff bool `json:"cut_off,omitempty"`
}

// Open reports whether the call has yet to reach its final status.
func (o Outcome) Open() bool {
	return o.Status == Running || o.Status == Awaiting || o.Status == Delegated
}

// Report is the outcome as a model is told it. It is never empty.
func (c *Call) Report() string {
	switch o := c.Outcome; {
	case o.CutOff && c.ReadOnly:
		return "The call was cancelled before it returned."
	case o.CutOff && o.Status == Unknown:
		return "The call was cut off and its outcome is unknown: it may have taken effect. Check before you repeat it."
	case o.CutOff:
		return "The call was cut off, but it " + string(o.Status) + ". Its result was discarded."
	case o.Status == Running:
		return "The call is still running. Do not repeat it."
	case o.Open():
		return "The call has not been answered."
	case o.Status == Unknown:
		return "Error: " + o.Content + ". The outcome is unknown: the call may have taken effect. Check before you repeat it."
	case o.Status == NotRun:
		return "Error: the call was not run: " + o.Content
	case o.Status == Failed:
		return "Error: " + o.Content
	case o.Content == "":
		return "The call succeeded with no output."
	default:
		return o.Content
	}
}

// A ToolSpec is a tool as a model is offered it.
type ToolSpec struct {
	Name        string // matches ^[A-Za-z_][A-Za-z0-9_-]{0,63}$
	Description string
	Schema      jsontext.Value // as the server sent it; each provider fits it to its own rules
	Strict      bool           // the provider must hold the model to Schema, which was written for that
}
