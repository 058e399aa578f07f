package messages

// In a voice call the model sits behind the speech actor and starts responses by
// itself. So the conversation does not ask it for replies: the speech actor
// reports them, and is told when there are outcomes to follow up.

// Attach makes the listener the conversation's one voice call, dismissing any
// other. It is answered by a [Briefing].
type Attach struct{}

// Recall asks for a [Replay], for a new upstream session.
type Recall struct{}

// Spoke begins a voice turn, superseding any turn that is running.
type Spoke struct{}

// Said adds a message to the history, or rewords the one with this ID. Said with
// no text keeps a message's place until its transcript comes.
type Said struct {
	ID     string
	Author Author
	Text   string
	// Truncated says that the client stopped playing it before its end.
	Truncated bool
}

// Responding says that the upstream has begun a response.
type Responding struct{ Cue Cue }

// Responded says that a response has ended.
type Responded struct {
	Cue Cue // when it began
	// Calls are what it asked for; the client's own functions are [Delegated].
	Calls []Call
	Fault *Fault
}

// Resolve gives the client's result for one of its own functions.
type Resolve struct {
	CallID  string
	Content string
}

// A Cue counts a call's interruptions: each [Spoke] and [Interrupt] that it sends
// and each [Hush] that it is told. Both sides count for themselves, so a message
// whose cue is not the receiver's has crossed an interruption, and is stale.
type Cue uint64

// Briefing is what the upstream's model must be told. It comes again whenever
// the tools change.
type Briefing struct {
	Instructions string
	Prompt       string // the part of Instructions that is the operator's
	Tools        []ToolSpec
}

// Replay is the history that fits a model. A call that is open in it will be
// [Settled] later.
type Replay struct{ History []*Message }

// Hush says that something outside the call has interrupted it.
type Hush struct{}

// Settled gives the outcome of a call, for the upstream or a [Resume]. A call that outlives
// its turn is settled twice: first as still Running.
type Settled struct{ Call Call }

// FollowUp says that every call of a round is settled, and the model is due a
// response.
type FollowUp struct {
	Cue     Cue
	NoTools bool
}

// Mirror is what a text turn added to the history during the call.
type Mirror struct{ Messages []*Message }

func (Attach) request()     {}
func (Recall) request()     {}
func (Spoke) request()      {}
func (Said) request()       {}
func (Responding) request() {}
func (Responded) request()  {}
func (Resolve) request()    {}

func (Briefing) output() {}
func (Replay) output()   {}
func (Hush) output()     {}
func (Settled) output()  {}
func (FollowUp) output() {}
func (Mirror) output()   {}
