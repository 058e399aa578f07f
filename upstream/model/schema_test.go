package model

import (
	"testing"

	"github.com/vocerod/vocerod/messages"
)

func TestSchemasAreFittedWithoutLosingConstraints(t *testing.T) {
	for name, tc := range map[string]struct {
		fitter      *fitter
		given, want string
	}{
		"a plain schema keeps its order and numbers": {forOpenAI,
			`{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{"pattern":"^a+$"},"pattern":{"const":{"type":"array"}}}}`, ""},
		"an empty one": {forAnthropic, `{"$schema":"x"}`, `{"type":"object","properties":{}}`},
		"nested arrays": {forOpenAI,
			`{"type":"object","properties":{"a":{"type":"array","items":{"type":["array","null"]}}}}`,
			`{"type":"object","properties":{"a":{"type":"array","items":{"type":["array","null"],"items":{}}}}}`},
		"booleans for schemas": {forOpenAI,
			`{"type":"object","properties":{"a":true,"b":{"items":true},"c":false},"additionalProperties":false}`,
			`{"type":"object","properties":{"a":{},"b":{"items":{}},"c":{"not":{}}},"additionalProperties":false}`},
		"a lookahead": {forOpenAI,
			`{"type":"object","properties":{"a":{"pattern":"^(?!x).*$"}}}`,
			`{"type":"object","properties":{"a":{"description":"Must also satisfy {\"pattern\":\"^(?!x).*$\"}"}}}`},
		"a lookahead that the provider takes": {forAnthropic, `{"type":"object","properties":{"a":{"pattern":"^(?!x).*$"}}}`, ""},
		"branches at the root": {forAnthropic,
			`{"oneOf":[{"properties":{"k":{"const":1}}},{"$ref":"#/$defs/b"}],"$defs":{"b":{"properties":{"k":{"const":2}},"$ref":"#/$defs/b"}}}`,
			`{"$defs":{"b":{"properties":{"k":{"const":2}},"$ref":"#/$defs/b"}},"type":"object","properties":{"k":{"anyOf":[{"const":1},{"const":2}]}},` +
				`"description":"Must also satisfy {\"oneOf\":[{\"properties\":{\"k\":{\"const\":1}}},{\"$ref\":\"#/$defs/b\"}]}"}`},
	} {
		if tc.want == "" {
			tc.want = tc.given
		}
		tool := messages.ToolSpec{Schema: []byte(tc.given)}
		if got := string(tc.fitter.fit(tool)); got != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, tc.want)
		}
		if allocs := testing.AllocsPerRun(10, func() { tc.fitter.fit(tool) }); allocs > 0 {
			t.Errorf("%s: it is fitted again on every request", name)
		}
	}
}
