// Package shape bounds JSON from outside before anything parses it.
//
// A limit on size is not enough. A recursive parser needs a frame for each
// level, and a stack overflow ends the whole process; and a value of two bytes
// can take hundreds once it is decoded.
package shape

import (
	"bytes"
	"fmt"
)

const (
	// maxDepth is far enough below the encoders' own limit that what passes can
	// be put in another message.
	maxDepth  = 1000
	maxValues = 500_000
)

// An Error completes the words "the message is".
type Error string

func (e Error) Error() string { return string(e) }

var (
	errTooDeep = Error(fmt.Sprintf("nested more than %d deep", maxDepth))
	errTooMany = Error(fmt.Sprintf("made of more than %d values", maxValues))
)

// Check returns an [Error] if text is past a limit. It need not be valid JSON.
func Check[T ~string | ~[]byte](text T) error {
	if len(text) <= maxDepth {
		return nil
	}
	data := []byte(text)
	// Counting is many times quicker than scanning, and clears nearly all that comes.
	if opened := count(data, '[') + count(data, '{'); opened <= maxDepth && (len(data) < maxValues || opened+count(data, ',') <= maxValues) {
		return nil
	}
	switch depth, values := measure(data); {
	case depth > maxDepth:
		return errTooDeep
	case values > maxValues:
		return errTooMany
	}
	return nil
}

// Depth returns how many arrays and objects are open at once, at most.
func Depth(data []byte) int {
	depth, _ := measure(data)
	return depth
}

func count(data []byte, c byte) int { return bytes.Count(data, []byte{c}) }

// measure takes an empty array or object to hold one value.
func measure(data []byte) (depth, values int) {
	open := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = closingQuote(data, i)
		case '[', '{':
			open++
			depth, values = max(depth, open), values+1
		case ']', '}':
			open = max(open-1, 0)
		case ',':
			values++
		}
	}
	return depth, values
}

// closingQuote returns where the string that opens at i ends, or else data does.
func closingQuote(data []byte, i int) int {
	for {
		length := bytes.IndexByte(data[i+1:], '"')
		if length < 0 {
			return len(data)
		}
		i += 1 + length
		if backslashes := i - len(bytes.TrimRight(data[:i], `\`)); backslashes%2 == 0 {
			return i
		}
	}
}
