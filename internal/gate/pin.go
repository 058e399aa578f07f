package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"fmt"

	"github.com/tidwall/gjson"
)

// Digest returns what a pin is compared with: the SHA-256 of the RFC 8785 form
// of the tool's name, description and schemas, leaving out those that are empty.
func (t *Tool) Digest() string {
	fields := gjson.ParseBytes(t.Definition)
	covered := fmt.Appendf(nil, `{"name":%s`, fields.Get("name").Raw)
	for _, name := range []string{"description", "inputSchema", "outputSchema"} {
		if value := fields.Get(name); !empty(value) {
			covered = fmt.Appendf(covered, `,%q:%s`, name, value.Raw)
		}
	}
	canonical := jsontext.Value(append(covered, '}'))
	_ = canonical.Canonicalize() // only valid definitions become tools
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:])
}

func empty(value gjson.Result) bool {
	if value.Type == gjson.JSON {
		return len(value.Map()) == 0 && (value.IsObject() || len(value.Array()) == 0)
	}
	return value.String() == ""
}

// Drifted returns the names of the tools that do not match their pins.
func (s *Shelf) Drifted() []string {
	var names []string
	for _, tool := range s.Tools {
		if tool.Drifted {
			names = append(names, tool.Name)
		}
	}
	return names
}
