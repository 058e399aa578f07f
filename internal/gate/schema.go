package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

const draft07 = "http://json-schema.org/draft-07/schema#"

// compile returns nil for a schema that the validator cannot follow, such as
// one with a remote $ref. The server is then left to check the arguments.
func compile(raw json.RawMessage) *jsonschema.Resolved {
	var tree map[string]any
	if json.Unmarshal(raw, &tree) != nil {
		return nil
	}
	// The validator knows two dialects, by their exact spelling.
	if dialect, _ := tree["$schema"].(string); strings.Contains(dialect, "/draft-0") {
		tree["$schema"] = draft07
	} else {
		delete(tree, "$schema")
	}
	dropForeignPatterns(tree)

	var schema jsonschema.Schema
	if raw, err := json.Marshal(tree); err != nil || json.Unmarshal(raw, &schema) != nil {
		return nil
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil
	}
	return resolved
}

// dropForeignPatterns removes the patterns that Go cannot run (lookaheads and
// the like), so that the rest of the schema is still enforced.
func dropForeignPatterns(node any) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			dropForeignPatterns(child)
		}
	case map[string]any:
		if pattern, ok := node["pattern"].(string); ok {
			if _, err := regexp.Compile(pattern); err != nil {
				delete(node, "pattern")
			}
		}
		for keyword, child := range node {
			if keyword != "const" && keyword != "enum" {
				dropForeignPatterns(child)
			}
		}
	}
}

func (t *Tool) validate(arguments string) error {
	var object map[string]any
	// A repeated key is invalid too: the server might read the one not checked.
	if !jsontext.Value(arguments).IsValid() || json.Unmarshal([]byte(arguments), &object) != nil || object == nil {
		return errors.New("the arguments are not a valid JSON object")
	}
	if schema := t.schema(); schema != nil {
		if err := schema.Validate(object); err != nil {
			return fmt.Errorf("the arguments do not fit the tool's schema: %w", err)
		}
	}
	return nil
}
