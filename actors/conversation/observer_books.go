package conversation

import (
	"slices"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
)

// A watchedTurn ends with its last output, which waits for the disk, and so
// outlasts its scope.
type watchedTurn struct {
	*telemetry.Turn
	stamp    rules.Stamp // zero while a voice turn awaits its response
	listener messages.Listener
	outcome  telemetry.Outcome // unless an output says otherwise; empty while its scope is open
}

type watchedStep struct {
	telemetry.Step
	key  stepKey
	turn *watchedTurn
}

// A stepKey matches slow work with the event that answers it.
type stepKey struct {
	kind  telemetry.StepKind
	stamp rules.Stamp
	call  messages.CallRef
}

// turn returns the turn with a stamp, or nil.
func (o *observer) turn(stamp rules.Stamp) *watchedTurn {
	for _, t := range o.turns {
		if t.stamp == stamp {
			return t
		}
	}
	return nil
}

func (o *observer) latest() *watchedTurn {
	if len(o.turns) == 0 {
		return nil
	}
	return o.turns[len(o.turns)-1]
}

func (o *observer) endTurn(t *watchedTurn, outcome telemetry.Outcome, cause string) {
	t.End(o.now, outcome, cause)
	t.outcome, o.justEnded = outcome, t
	o.turns = remove(o.turns, slices.Index(o.turns, t))
}

// startStep does nothing for work that is part of no turn.
func (o *observer) startStep(t *watchedTurn, key stepKey, start telemetry.StepRecord) {
	if t != nil {
		start.Kind = key.kind
		o.steps = append(o.steps, watchedStep{t.Step(o.now, start), key, t})
	}
}

func (o *observer) stepIndex(key stepKey) int {
	return slices.IndexFunc(o.steps, func(s watchedStep) bool { return s.key == key })
}

func (o *observer) endStep(key stepKey, outcome telemetry.Outcome) {
	i := o.stepIndex(key)
	if i < 0 {
		return
	}
	s := o.steps[i]
	stale := s.turn.outcome != "" && key.kind != telemetry.Save
	if stale && key.kind != telemetry.CallTool && outcome != telemetry.OK {
		outcome = telemetry.Cancelled
	}
	s.End(o.now, outcome, stale)
	o.steps = remove(o.steps, i)
}

func outcomeOf(fault *messages.Fault) telemetry.Outcome {
	if fault != nil {
		return telemetry.Outcome(fault.Code)
	}
	return telemetry.OK
}

// remove frees a slice with its last element, as most conversations are idle.
func remove[T any](s []T, i int) []T {
	if len(s) == 1 {
		return nil
	}
	return slices.Delete(s, i, i+1)
}
