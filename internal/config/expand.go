package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

var (
	reference    = regexp.MustCompile(`\$\$\{|\$\{[^{}]*\}?`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

	errBadReference = errors.New("want ${NAME} or ${NAME:-default}; write $${ for a literal ${")
)

// expand replaces each ${...} in text with what lookup makes of its inside. What
// is put in is not looked at again.
func expand(text string, lookup func(string) (string, error)) (string, error) {
	var failure error
	text = reference.ReplaceAllStringFunc(text, func(ref string) string {
		if ref == "$${" {
			return "${"
		}
		value, err := "", errBadReference
		if inside, closed := strings.CutSuffix(ref[len("${"):], "}"); closed {
			value, err = lookup(inside)
		}
		failure = cmp.Or(failure, err)
		return value
	})
	return text, failure
}

func expandEnv(text string) (string, error) { return expand(text, lookupEnv) }

// lookupEnv resolves NAME or NAME:-default as a shell does.
func lookupEnv(inside string) (string, error) {
	name, fallback, hasFallback := strings.Cut(inside, ":-")
	if !variableName.MatchString(name) {
		return "", errBadReference
	}
	value, set := os.LookupEnv(name)
	if !set && !hasFallback {
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	return cmp.Or(value, fallback), nil
}
