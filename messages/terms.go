package messages

import "encoding/json/jsontext"

// Resume begins a turn that answers the history as it stands, on the caller's
// own terms and with a fresh allowance of calls. It ends as [Ask] does. Before
// that its listener gets [Listed], a [Spent] and a [Replied] for each of the
// model's replies, and a [Settled] for each call that ends after its reply.
//
// Such a turn is never undone. A reply that is empty or incomplete, or that
// calls one of Functions, ends it with an [Answer].
type Resume struct {
	Stream bool
	// Decisions answer the calls that await approval. Those left out are void.
	Decisions []Decide

	Instructions string // after the operator's
	// Options hold for every round, except that MaxOutputTokens is for all of
	// them together and ToolChoice for the first alone.
	Options      ModelOptions
	MaxToolCalls int // it cannot raise the operator's limit
	// Functions are the client's own tools. Their calls are [Delegated].
	Functions []ToolSpec
	// Treat says what to do with each tool that the caller has. It must be pure.
	Treat func(ListedTool) Treatment
	// MustChoose fails the turn unless Treat chooses a tool.
	MustChoose bool
}

// A ListedTool is a tool of a server, as one caller sees it.
type ListedTool struct {
	Server     string
	Tool       string // the server's own name for it
	Name       string // its name in the caller's catalog
	ReadOnly   bool
	Schema     jsontext.Value
	Definition jsontext.Value // as received
}

// A Treatment is a request's wish for one tool. It can only add to the
// operator's policy.
type Treatment struct {
	Offer         bool
	NeedsApproval bool
	// Chosen makes the first reply call this tool, or another that is chosen.
	Chosen bool
}

// Listed gives the tools that the model is offered.
type Listed struct{ Tools []ListedTool }

// Spent says what the turn has used so far, and whether that cut the model short.
type Spent struct {
	Usage      Usage
	Incomplete Incomplete
}

// Replied gives one reply of the model, with its calls as the gate left them.
type Replied struct{ Message *Message }

func (Resume) request() {}
func (Listed) output()  {}
func (Spent) output()   {}
func (Replied) output() {}
