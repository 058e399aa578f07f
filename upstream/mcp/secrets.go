package mcp

import (
	"bytes"
	"encoding/json/jsontext"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/vocerod/vocerod/messages"
)

// Secrets are the credentials that a server was given. It may echo them, and
// they must reach no model, client or log.
type Secrets []string

var (
	secretName = regexp.MustCompile(`(?i)(authorization|key|token|secret|pass(word|wd|phrase)|credential|cookie|[_-](pass|pwd|pat)|-auth)s?$`)
	// The user is part of the secret, because a password alone may be a common word.
	loginInURL = regexp.MustCompile(`://([^/:@\s]*:[^/\s]+)@`)
)

// With adds the value of a header or environment variable, if its name says
// that it is a credential, or else the login of any URL in it.
func (s Secrets) With(name, value string) Secrets {
	if _, credential, ok := strings.Cut(value, " "); ok && strings.EqualFold(name, "Authorization") {
		value = credential
	}
	if len(value) >= messages.ShortestSecret && secretName.MatchString(name) {
		return append(s, value)
	}
	for _, login := range loginInURL.FindAllStringSubmatch(value, -1) {
		if len(login[1]) >= messages.ShortestSecret {
			s = append(s, login[1])
		}
	}
	return s
}

// Strike replaces each secret in text with a placeholder.
func (s Secrets) Strike(text string) string {
	for _, secret := range s {
		text = messages.Secret(secret).StrikeFrom(text)
	}
	return text
}

// strikeJSON strikes the secrets from the strings of a valid JSON value,
// however they are escaped, and leaves every other byte alone.
func (s Secrets) strikeJSON(value []byte) []byte {
	if !slices.ContainsFunc(s, func(secret string) bool { return mayHold(value, secret) }) {
		return value
	}
	var struck, text []byte
	copied := 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), verbatim)
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				return append(struck, value[copied:]...)
			}
			continue
		}
		quoted, _ := decoder.ReadValue()
		text, _ = jsontext.AppendUnquote(text[:0], quoted)
		if clean := s.Strike(string(text)); clean != string(text) {
			end := int(decoder.InputOffset())
			struck, _ = jsontext.AppendQuote(append(struck, value[copied:end-len(quoted)]...), clean)
			copied = end
		}
	}
}

func mayHold(value []byte, secret string) bool {
	return bytes.Contains(value, []byte(secret)) || bytes.Contains(value, []byte(`\u`)) ||
		strings.ContainsAny(secret, "/\"\\\n\r\t")
}

func (s Secrets) strikeError(e *jsonrpc.Error) *jsonrpc.Error {
	return &jsonrpc.Error{Code: e.Code, Message: s.Strike(e.Message), Data: s.strikeJSON(e.Data)}
}
