package gate

import (
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/vocerod/vocerod/internal/shape"
)

const draft07 = "http://json-schema.org/draft-07/schema#"

// compile returns nil for a schema that the validator cannot follow, such as
// one with a remote $ref. The server is then left to check the arguments.
func compile(raw jsontext.Value) *jsonschema.Resolved {
	var tree map[string]any
	if json.Unmarshal(raw, &tree) != nil || !refsEnd(tree) {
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
func dropForeignPatterns(tree map[string]any) {
	for node := range objects(tree) {
		if pattern, ok := node["pattern"].(string); ok {
			if _, err := regexp.Compile(pattern); err != nil {
				delete(node, "pattern")
			}
		}
	}
}

// objects yields every object in a decoded JSON value.
func objects(value any) iter.Seq[map[string]any] {
	return func(yield func(map[string]any) bool) {
		for pending := []any{value}; len(pending) > 0; pending = append(pending[1:], children(pending[0])...) {
			if object, ok := pending[0].(map[string]any); ok && !yield(object) {
				return
			}
		}
	}
}

func children(value any) []any {
	if object, ok := value.(map[string]any); ok {
		return slices.Collect(maps.Values(object))
	}
	array, _ := value.([]any)
	return array
}

// The validator's errors grow with the square of the nesting, and quote values.
const (
	maxNesting   = 100
	maxComplaint = 1000
)

func (t *Tool) validate(arguments string) error {
	text := []byte(arguments)
	if shape.Depth(text) > maxNesting {
		return fmt.Errorf("the arguments are nested more than %d deep", maxNesting)
	}
	if err := shape.Check(text); err != nil {
		return fmt.Errorf("the arguments are %w", err)
	}
	var object map[string]any
	// This decoder refuses a repeated key: the server might read the one not checked.
	if jsonv2.Unmarshal(text, &object) != nil || object == nil {
		return errors.New("the arguments are not a valid JSON object")
	}
	if schema := t.schema(); schema != nil {
		if err := schema.Validate(object); err != nil {
			return fmt.Errorf("the arguments do not fit the tool's schema: %.*s", maxComplaint, err.Error())
		}
	}
	return nil
}
