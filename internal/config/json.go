package config

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v4"
)

// maxBrackets bounds the parser's recursion, which has no bound of its own.
const maxBrackets = 50_000

// The parser quotes a literal that it cannot read, which may be a secret.
var quotedLiteral = regexp.MustCompile(`(?s)invalid literal: .*`)

// readJSON reads JSON, with any comments and trailing commas, for a [decoder].
func readJSON(path string) (*yaml.Node, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(text) {
		return nil, fmt.Errorf("%s is not UTF-8; save it as UTF-8", path)
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("%s has too many or too deeply nested values", path)
	}
	value, err := hujson.Parse(append(text, '\n')) // a last comment needs its line ended
	if err != nil {
		cause := quotedLiteral.ReplaceAllString(err.Error(), `invalid value; text needs "quotes", and a \ in it is written \\`)
		return nil, fmt.Errorf("%s is not JSON: %s", path, cause[len("hujson: "):])
	}
	return (&jsonTree{text: text, line: 1}).node(value), nil
}

// A jsonTree converts values in the order of the text, counting its lines.
type jsonTree struct {
	text         []byte
	offset, line int
}

func (t *jsonTree) node(v hujson.Value) *yaml.Node {
	t.line += bytes.Count(t.text[t.offset:v.StartOffset], []byte("\n"))
	t.offset = v.StartOffset
	n := &yaml.Node{Line: t.line}
	switch v := v.Value.(type) {
	case *hujson.Object:
		n.Kind = yaml.MappingNode
		for _, member := range v.Members {
			n.Content = append(n.Content, t.node(member.Name), t.node(member.Value))
		}
	case *hujson.Array:
		n.Kind = yaml.SequenceNode
		for _, element := range v.Elements {
			n.Content = append(n.Content, t.node(element))
		}
	case hujson.Literal:
		n.Kind, n.Value = yaml.ScalarNode, v.String()
		if v.Kind() == '"' {
			n.Tag = "!!str"
		}
	}
	return n
}
