package messages

// A Request is what a surface asks of a conversation. It always comes with a
// [Listener], which gets the outputs named below, or a [Failure].
type Request interface{ request() }

// Ask begins a turn, superseding any that is running. It ends in an [Answer] or
// [ApprovalNeeded].
type Ask struct {
	// Turn must be above the last accepted number; 0 takes no number.
	Turn  uint64
	Input []*Message
	// Stream asks for each [Delta].
	Stream bool
}

// Interrupt stops a turn and is answered by [Done].
type Interrupt struct {
	// Turn is the turn's number; 0 means whatever is running.
	Turn uint64
}

// Decide answers an [ApprovalNeeded]. The turn goes on, and ends as [Ask] does.
type Decide struct {
	ID      string
	Approve bool
	Reason  string // for the model, if the call is declined
	Stream  bool
}

// Read asks for the [Transcript].
type Read struct{}

// Delete erases the conversation and is answered by [Done].
type Delete struct{}

// Leave is the last request of every listener. It interrupts the listener's
// turn, if that is still running, and has no answer.
type Leave struct{}

func (Ask) request()       {}
func (Interrupt) request() {}
func (Decide) request()    {}
func (Read) request()      {}
func (Delete) request()    {}
func (Leave) request()     {}
