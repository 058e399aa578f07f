package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes bounds a configuration file.
const MaxFileBytes = 8 << 20

// Load reads and checks a configuration file. Its error has a line for each
// problem, which names the file, line and key and shows no secret.
func Load(path string) (*Config, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	return Parse(path, text)
}

// Parse is [Load] for a file that has been read already.
func Parse(path string, text []byte) (*Config, error) {
	root, err := parseYAML(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	cfg := Default()
	src := newSource(path)
	if err := (&decoder{source: src, expand: expandEnv}).decode(root, cfg); err != nil {
		return nil, err
	}
	if cfg.MCPServersFile != "" {
		if err := importServers(cfg, src); err != nil {
			return nil, err
		}
	}
	src.check(cfg)
	if err := src.err(); err != nil {
		return nil, err
	}
	return cfg, nil
}

// readText returns a file as UTF-8 with no byte-order mark.
func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, MaxFileBytes>>20)
	}
	return text, err
}

// parseYAML returns the one document in text, which may be empty.
func parseYAML(text []byte) (*yaml.Node, error) {
	root := &yaml.Node{}
	for stream := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		switch err := stream.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, text)
		case isNull(doc.Content[0]):
		case !isNull(root):
			return nil, fmt.Errorf("line %d: a second YAML document begins; remove the ---", doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}

var (
	bareVariableInFlow = regexp.MustCompile(`(?m)^[^#"'\n]*[\[{][^#"'\n]*\$\{`)
	bareSignInFlow     = regexp.MustCompile(`([\[,]\s*|: +)-[,\]}]|:[,}]`)
	fenced             = regexp.MustCompile("(?m)^```")
	tabIndent          = regexp.MustCompile(`(?m)^ *\t`)
)

// syntaxError adds the likely cause to the parser's terse complaint.
func syntaxError(err error, text []byte) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	}
	message := fault.Message
	if began := fault.ContextMark.Line; began > 0 && began < fault.Mark.Line {
		message += fmt.Sprintf(" %s from line %d", fault.ContextMsg, began)
	}
	switch {
	case strings.Contains(message, "unknown anchor"): // it quotes the value, which may be a secret
		message = "a value begins with * and names no anchor; put it in quotes"
	case strings.Contains(message, "UTF-8"):
		message += "; save the file as UTF-8"
	case strings.Contains(message, "unknown escape"):
		message += `; inside double quotes, write \ as \\, and ' with no \`
	case fenced.Match(text):
		message += "; remove the ``` lines"
	case bytes.ContainsRune(text, '\u00a0'):
		message += "; the file has no-break spaces, as text copied from a web page can"
	case tabIndent.Match(text):
		message += "; indent with spaces, not tabs"
	case bareVariableInFlow.Match(text):
		message += `; inside [] or {}, write "${VAR}" in quotes`
	case bareSignInFlow.Match(text):
		message += "; inside [] or {}, put a lone - or a value that ends in : in quotes"
	}
	if fault.Mark.Line > 0 {
		message = fmt.Sprintf("line %d: %s", fault.Mark.Line, message)
	}
	return errors.New(message)
}
