package gate

import (
	"net/url"
	"strconv"
	"strings"
)

// maxExpansion bounds the subschemas that one $ref may apply to one value.
const maxExpansion = 10_000

// refsEnd reports whether following a schema's references is sure to end soon.
// The validator has no such check: a loop overflows its stack, which no recover
// survives. Only JSON pointers into the schema itself are vouched for.
func refsEnd(root map[string]any) bool {
	refs, rebased := false, false
	_, named := root["$id"].(string)
	for node := range objects(root) {
		if _, dynamic := node["$dynamicRef"].(string); dynamic {
			return false
		}
		if _, ok := node["$id"].(string); ok {
			rebased, named = !named, false // the root comes first; a later $id moves what # means
		}
		if _, ok := node["$ref"].(string); ok {
			refs = true
			if budget := maxExpansion; !expand(root, node, &budget) {
				return false
			}
		}
	}
	return !refs || !rebased
}

// expand visits the subschemas that apply to the same value as node does.
func expand(root map[string]any, node any, budget *int) bool {
	if *budget--; *budget < 0 {
		return false
	}
	schema, _ := node.(map[string]any)
	var next []any
	for keyword, value := range schema {
		switch keyword {
		case "$ref":
			target, ok := follow(root, value)
			if !ok {
				return false
			}
			next = append(next, target)
		case "not", "if", "then", "else":
			next = append(next, value)
		case "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies":
			next = append(next, children(value)...)
		}
	}
	for _, subschema := range next {
		if !expand(root, subschema, budget) {
			return false
		}
	}
	return true
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func follow(node, ref any) (target any, ok bool) {
	text, _ := ref.(string)
	text, err := url.PathUnescape(text)
	steps := strings.Split(text, "/")
	if err != nil || steps[0] != "#" {
		return nil, false
	}
	for _, step := range steps[1:] {
		if object, isObject := node.(map[string]any); isObject {
			node = object[pointerEscapes.Replace(step)]
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(children(node)) {
			node = children(node)[i]
		} else {
			return nil, false
		}
	}
	return node, node != nil
}
