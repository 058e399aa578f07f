package realtime

import (
	"slices"
	"strings"
)

const mostFlatKeys = 12

// readFlat reads the kind of event that audio comes in: one object of whole numbers
// and strings without escapes. It finds the end of a string with vector
// instructions, where a JSON parser visits each byte of sound.
//
// It reports false for all else, and for a key that comes twice.
func (e *Event) readFlat(text string) bool {
	rest, ok := strings.CutPrefix(text, "{")
	if !ok || strings.Contains(text, `\`) {
		return false
	}
	for keys := make([]string, 0, mostFlatKeys); ok && len(keys) < mostFlatKeys; rest, ok = strings.CutPrefix(rest, ",") {
		var key, value string
		if key, rest, ok = cutString(rest); !ok || slices.Contains(keys, key) {
			return false
		}
		keys = append(keys, key)
		if rest, ok = strings.CutPrefix(rest, ":"); !ok {
			return false
		}
		if value, rest, ok = cutValue(rest); !ok {
			return false
		}
		e.set(key, value)
		if rest == "}" {
			e.Raw, e.flat = text, true
			return true
		}
	}
	return false
}

// cutValue gives no text for a number.
func cutValue(s string) (text, rest string, ok bool) {
	if text, rest, ok = cutString(s); ok {
		return text, rest, true
	}
	s = strings.TrimPrefix(s, " ")
	digits := 0
	for digits < len(s) && '0' <= s[digits] && s[digits] <= '9' {
		digits++
	}
	return "", s[digits:], digits == 1 || (digits > 1 && s[0] != '0')
}

// cutString allows the space that Python puts after a comma or a colon.
func cutString(s string) (text, rest string, ok bool) {
	s, ok = strings.CutPrefix(strings.TrimPrefix(s, " "), `"`)
	if end := strings.IndexByte(s, '"'); ok && end >= 0 {
		return s[:end], s[end+1:], true
	}
	return "", "", false
}
