package gate

import (
	"encoding/json/jsontext"
	"testing"
	"unicode/utf8"

	"github.com/vocerod/vocerod/internal/config"
)

// FuzzGate takes any definition, arguments and result through the gate.
func FuzzGate(f *testing.F) {
	f.Add(`{"name":"a.b","inputSchema":{"properties":{"a":{"$ref":"#"},"b":{"pattern":"(?=x)","multipleOf":2},"c":{"$ref":"#/$defs/c"}},"$defs":{"c":{"allOf":[{"enum":[1]}]}}}}`,
		`{"a":{"b":"x"},"c":1}`, `{"content":[{"type":"text","text":"héllo wörld"},{"type":"resource","resource":{"text":"x"}}]}`)
	f.Add(`{"name":"f","inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#","$id":"urn:x","dependencies":{"a":{"not":{"$ref":"#/dependencies"}}},"properties":{"a":{"items":[{}],"uniqueItems":true}}}}`,
		`{"a":[1,1.0]}`, `{"structuredContent":{},"isError":true}`)
	f.Fuzz(func(t *testing.T, definition, arguments, result string) {
		catalog := NewCatalog(NewShelf("s", config.Server{}, []jsontext.Value{[]byte(definition)}))
		for _, spec := range catalog.Specs {
			entry, refusal := catalog.Check(spec.Name, arguments, false)
			if entry == nil || legalize(spec.Name) != spec.Name || len(entry.Tool.Digest()) != 64 {
				t.Fatalf("the tool is offered as %q", spec.Name)
			}
			if value := jsontext.Value(arguments); refusal == nil && (!value.IsValid() || value.Kind() != '{') {
				t.Fatal("the arguments passed")
			}
		}
		if text := Outcome([]byte(result), 8).Content; len(text) > 100 || !utf8.ValidString(text) {
			t.Fatalf("the result became %q", text)
		}
	})
}
