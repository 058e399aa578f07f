package gate

import "fmt"

// A Verdict is the gate's word on one attempt. It is safe to log.
type Verdict string

// The verdicts.
const (
	Allowed          Verdict = "allowed"
	UnknownTool      Verdict = "unknown_tool" // or denied: a caller cannot tell which
	InvalidArguments Verdict = "invalid_arguments"
	PinMismatch      Verdict = "pin_mismatch"
	NeedsApproval    Verdict = "needs_approval"
	Declined         Verdict = "declined"
	Repeated         Verdict = "repeated"
	OverBudget       Verdict = "over_budget"
	Stale            Verdict = "stale" // its turn was over before it could be sent
)

// A Refusal is why a call may not run.
type Refusal struct {
	Verdict Verdict
	// Reason is for whoever made the call. It may quote the arguments, so it is
	// never logged.
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Check finds the tool that name stands for and applies [Tool.Check]. The entry
// is nil only for an unknown tool.
func (c *Catalog) Check(name, arguments string, approved bool) (*Entry, *Refusal) {
	entry := c.Find(name)
	if entry == nil {
		return nil, NoSuchTool(name)
	}
	refusal := entry.Tool.Check(arguments, approved)
	if refusal == nil && entry.NeedsApproval && !approved {
		refusal = needsApproval(entry.Tool)
	}
	return entry, refusal
}

// Check returns nil if the tool may run with these arguments.
func (t *Tool) Check(arguments string, approved bool) *Refusal {
	if t.Blocked {
		return &Refusal{PinMismatch, fmt.Sprintf("tool %q no longer matches its pinned digest", t.Name)}
	}
	if err := t.validate(arguments); err != nil {
		return &Refusal{InvalidArguments, err.Error()}
	}
	if t.NeedsApproval && !approved {
		return needsApproval(t)
	}
	return nil
}

// Recheck is for a call that was checked against an earlier listing of this
// server. It returns the tool as it is now, unless that may no longer run.
func (s *Shelf) Recheck(checked *Tool, arguments string, approved bool) (*Tool, *Refusal) {
	current := s.Tool(checked.Name)
	switch {
	case current == checked:
		return current, nil
	case current == nil:
		return nil, NoSuchTool(checked.Name)
	case checked.ReadOnly && !current.ReadOnly:
		// The call was not stored first, as one with side effects must be.
		return nil, &Refusal{Stale, fmt.Sprintf("tool %q has just changed and is no longer read-only", checked.Name)}
	}
	return current, current.Check(arguments, approved)
}

func needsApproval(t *Tool) *Refusal {
	return &Refusal{NeedsApproval, fmt.Sprintf("tool %q needs the caller's approval", t.Name)}
}

// NoSuchTool refuses a tool that is not in the caller's catalog.
func NoSuchTool(name string) *Refusal {
	return &Refusal{UnknownTool, fmt.Sprintf("unknown tool %.200q", name)}
}
