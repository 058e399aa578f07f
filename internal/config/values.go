package config

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/vocerod/vocerod/messages"
)

// oneOf respells *value as the option that it names in any letter case.
func (s *source) oneOf[T ~string](key string, value *T, options ...T) {
	i := slices.IndexFunc(options, func(option T) bool {
		return strings.EqualFold(string(option), strings.TrimSpace(string(*value)))
	})
	if i < 0 {
		s.fail(key, "want one of %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(options), "[]"), " ", ", "))
		return
	}
	*value = options[i]
}

func (s *source) required(key, value string) {
	if strings.TrimSpace(value) == "" {
		s.fail(key, "is missing or empty")
	}
}

func (s *source) atLeast(key string, n, least int) {
	if n < least {
		s.fail(key, "want at least %d", least)
	}
}

func (s *source) seconds(key string, n Seconds) {
	const century = 100 * 366 * 24 * 60 * 60 // well inside a time.Duration
	if n < 0.001 || n > century {
		s.fail(key, "want seconds, from 0.001 to %d", int64(century))
	}
}

func (s *source) url(key, raw, plain, secure string) {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Scheme != plain && u.Scheme != secure {
		s.fail(key, "want a URL that begins with %s:// or %s://", plain, secure)
	}
}

func (s *source) roles(key string, roles []messages.Role) {
	for i := range roles {
		s.oneOf(item(key, i), &roles[i], messages.Roles...)
	}
}

func (s *source) headerName(key, name string) {
	if !httpguts.ValidHeaderFieldName(name) {
		s.fail(key, "is not a header name")
	}
}

func (s *source) headerValue(key string, value messages.Secret) {
	if strings.ContainsFunc(value.Reveal(), unicode.IsControl) {
		s.fail(key, "holds a line break or another control character")
	}
}

func (s *source) headers(key string, headers map[string]messages.Secret) {
	for name, value := range headers {
		s.headerName(child(key, name), name)
		s.headerValue(child(key, name), value)
	}
}
