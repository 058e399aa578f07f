package messages

// A Listener gets a conversation's outputs. Tell is called from the actor's
// mailbox, so it must not block, except to see a [Hush] obeyed on another node.
// Listeners are compared with ==.
type Listener interface{ Tell(Output) }

// An Output is what a conversation tells a listener. Those that acknowledge
// something ([Answer], [ApprovalNeeded], [Done], [Transcript]) are told only
// once it is on disk.
type Output interface{ output() }

// Accepted is the first output of a streamed turn.
type Accepted struct{}

// Delta is the next piece of the model's text.
type Delta struct{ Text string }

// ToolStarted says that a call has been sent.
type ToolStarted struct {
	Name string // the tool's name in the caller's catalog
	Call Call
}

// ToolFinished follows [ToolStarted], unless the turn ends first.
type ToolFinished struct {
	Name string
	Call Call
}

// ApprovalNeeded pauses a turn until a [Decide].
type ApprovalNeeded struct {
	Name string
	Call Call
}

// Answer ends a turn.
type Answer struct{ Text string }

// Done says that a request has been carried out.
type Done struct{}

// Failure ends a turn or refuses a request.
type Failure struct{ Fault *Fault }

// Dismissed says that the conversation has forgotten the listener, which must
// still [Leave]: the conversation has ended (CodeUnauthorized), another call has
// taken over (CodeInterrupted), it is full (CodeTooLarge), or the actor is starting
// again from its journal.
type Dismissed struct{ Fault *Fault }

// Transcript is a conversation as its caller may see it.
type Transcript struct {
	Generation uint64
	LastTurn   uint64
	History    []*Message
}

func (Accepted) output()       {}
func (Delta) output()          {}
func (ToolStarted) output()    {}
func (ToolFinished) output()   {}
func (ApprovalNeeded) output() {}
func (Answer) output()         {}
func (Done) output()           {}
func (Failure) output()        {}
func (Dismissed) output()      {}
func (Transcript) output()     {}
