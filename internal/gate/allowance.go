package gate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/vocerod/vocerod/messages"
)

// An Allowance is what one turn may still attempt.
type Allowance struct {
	Budget int
	// Made are the turn's attempts so far, refused ones too.
	Made []messages.Call
}

// Spend counts an attempt. A refusal from it ends the turn's tool loop.
func (a *Allowance) Spend(call messages.Call) *Refusal {
	earlier := a.Made
	a.Made = append(a.Made, call)
	if len(earlier) >= a.Budget {
		return &Refusal{OverBudget, fmt.Sprintf("this turn's limit of %d tool calls is used up; answer with what you have", a.Budget)}
	}
	if slices.ContainsFunc(earlier, func(e messages.Call) bool { return sameCall(e, call) }) {
		return &Refusal{Repeated, "it repeats an earlier call of this turn; answer with what you have"}
	}
	return nil
}

func sameCall(a, b messages.Call) bool {
	// A tool can go by its name and by its alias.
	sameTool := a.Name == b.Name || (a.Tool != "" && a.Server == b.Server && a.Tool == b.Tool)
	if !sameTool || a.Arguments == b.Arguments {
		return sameTool
	}
	x, okX := decodeExactly(a.Arguments)
	y, okY := decodeExactly(b.Arguments)
	return okX && okY && jsonschema.Equal(x, y)
}

// decodeExactly keeps numbers as written, so that two large ids stay different.
func decodeExactly(arguments string) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(arguments))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err == nil && json.Valid([]byte(arguments))
}
