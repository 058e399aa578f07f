package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A source is a file being read: where its keys are, and what is wrong with it.
type source struct {
	path     string
	lines    map[string]int // by key, such as auth.api_keys[0].id
	problems []problem
}

type problem struct {
	line int
	text string
}

func newSource(path string) *source {
	return &source{path: path, lines: map[string]int{}}
}

// fail notes a problem with a key. Values may be secrets: quote none.
func (s *source) fail(key, format string, args ...any) {
	where, line := s.path, s.line(key)
	if line > 0 {
		where += fmt.Sprintf(": line %d", line)
	}
	if key != "" {
		where += ": " + key
	}
	s.problems = append(s.problems, problem{line, where + ": " + fmt.Sprintf(format, args...)})
}

// line finds a key or, if it was left out, the section that lacks it.
func (s *source) line(key string) int {
	for key != "" && s.lines[key] == 0 {
		key = key[:max(0, strings.LastIndexAny(key, ".["))]
	}
	return s.lines[key]
}

// err returns the first problems in the file's order, or nil.
func (s *source) err() error {
	const most = 20
	slices.SortFunc(s.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text))
	})
	var errs []error
	for _, p := range s.problems[:min(most, len(s.problems))] {
		errs = append(errs, errors.New(p.text))
	}
	return errors.Join(errs...)
}

// child returns the key of an entry in a mapping. YAML reads {key:value} and
// {KEY=value} as names, so what follows such a sign is withheld.
func child(key, name string) string {
	if i := strings.IndexAny(name, ":="); i >= 0 {
		name = name[:i+1] + "…"
	}
	if key == "" {
		return name
	}
	return key + "." + name
}

// item returns the key of an entry in a list.
func item(key string, i int) string { return fmt.Sprintf("%s[%d]", key, i) }
