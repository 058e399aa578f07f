package marker

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vocerod/vocerod/messages"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]*messages.Call{
		"It is 3 <<< 4.": nil,
		" \r\n<<<VOCERO_MCP {\"name\":\"a\",\"arguments\":{\"s\":\">>>\"}}>>>\n": {Name: "a", Arguments: `{"s":">>>"}`},
		`<<<VOCERO_MCP{"name":"a"} >>>`:                                          {Name: "a", Arguments: "{}"},
		`<<<VOCERO_MCP {"name":"a","arguments":[]}>>>`:                           {Name: "a", Arguments: "[]"},
	} {
		got, err := Parse(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v %s", text, err, diff)
		}
	}
	const good = `<<<VOCERO_MCP {"name":"a"}>>>`
	for _, text := range []string{
		"One moment. " + good, good + " Done.", good + good, opening, opening + closing,
		`<<<VOCERO_MCP {"name":"a">>>`, `<<<VOCERO_MCP {"name":1}>>>`, `<<<VOCERO_MCP {"name":"a","name":"b"}>>>`,
	} {
		if _, err := Parse(text); messages.AsFault(err).Code != messages.CodeMalformedMarker {
			t.Errorf("%q: got %v, want a malformed marker", text, err)
		}
	}
}

func TestFormatParsesBack(t *testing.T) {
	for arguments, want := range map[string]string{`{"a": "<<<"}`: `{"a": "<<<"}`, `{"a`: `"{\"a"`} {
		got, err := Parse(Format(messages.Call{Name: `x"y`, Arguments: arguments}))
		if diff := cmp.Diff(&messages.Call{Name: `x"y`, Arguments: want}, got); err != nil || diff != "" {
			t.Errorf("%q: %v %s", arguments, err, diff)
		}
	}
}

func TestInstructionsCarryWholeSchemas(t *testing.T) {
	got := Instructions([]messages.ToolSpec{{Name: "a", Description: "Does a.", Schema: []byte(`{"type":"object","required":["id"]}`)}})
	want := "Tool: a\nDescription: Does a.\nInput schema:\n{\n  \"type\": \"object\",\n  \"required\": [\n    \"id\"\n  ]\n}"
	if !strings.HasSuffix(got, want) || Instructions(nil) != "" {
		t.Errorf("got %q", got)
	}
}

// checkScanner feeds text in random pieces and holds the output to the whole text's meaning.
func checkScanner(t *testing.T, text string, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	var scanner Scanner
	var shown string
	for rest := text; rest != ""; {
		n := 1 + random.IntN(min(len(rest), 6))
		shown += scanner.Feed(rest[:n])
		rest = rest[n:]
	}
	held := scanner.Flush()
	before, _, found := strings.Cut(text, opening)
	switch {
	case scanner.Marker() != found:
		t.Errorf("%q: Marker() = %v", text, !found)
	case found && (!strings.HasPrefix(before, shown+held) || (strings.TrimSpace(before) == "" && shown != "")):
		t.Errorf("%q: showed %q", text, shown+held)
	case !found && (shown+held != text || len(strings.TrimSpace(held)) >= len(opening)):
		t.Errorf("%q: showed %q and held %q", text, shown, held)
	}
	if call, err := Parse(text); (call != nil || err != nil) != found {
		t.Errorf("%q: Parse gave %v, %v", text, call, err)
	}
}

func TestScannerShowsNoMarkerAndLosesNoAnswer(t *testing.T) {
	parts := []string{" ", "\n", "\u2003", "<", "<<<", "<<<VOCERO_", "MCP", opening, `{"name":"a"}`, closing, "hé"}
	for seed := range uint64(5000) {
		random := rand.New(rand.NewPCG(seed, 1))
		var text strings.Builder
		for range random.IntN(8) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkScanner(t, text.String(), seed)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add(` <<<VOCERO_MCP {"name":"a"}>>>`, uint64(1))
	f.Add("a <<<<VOCERO", uint64(2))
	f.Fuzz(checkScanner)
}
