package shape

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	zeros := func(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"at the depth":        {strings.Repeat(`{"a":[`, maxDepth/2), nil},
		"past it":             {strings.Repeat("[", maxDepth+1), errTooDeep},
		"past it, in objects": {strings.Repeat(`{"\\":`, maxDepth+1), errTooDeep},
		"closed first":        {strings.Repeat("]", maxDepth) + strings.Repeat("[", maxDepth+1), errTooDeep},
		"side by side":        {"[" + strings.Repeat("[],", 2*maxDepth) + "0]", nil},
		"in a string":         {`"\"` + strings.Repeat("[,", maxValues) + `"`, nil},
		"at the count":        {zeros(maxValues), nil},
		"past the count":      {zeros(maxValues + 1), errTooMany},
	} {
		if got := Check([]byte(c.text)); !errors.Is(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// No parser gets deeper into a text, valid or not, than Depth says.
func FuzzDepth(f *testing.F) {
	f.Add([]byte(`{"a\"[":[1,{"b\\":[]}],"c":"]"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		reached := 0
		for decoder := jsontext.NewDecoder(bytes.NewReader(data)); ; reached = max(reached, decoder.StackDepth()) {
			if _, err := decoder.ReadToken(); err != nil {
				break
			}
		}
		if depth := Depth(data); depth < reached || depth > reached && jsontext.Value(data).IsValid() {
			t.Fatalf("Depth is %d, and a parser reached %d", depth, reached)
		}
	})
}
