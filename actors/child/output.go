package child

import (
	"bufio"
	"bytes"
	"io"
	"strings"
)

// The rest of a longer line is dropped.
const maxLoggedLine = 4 << 10

// LogStray logs a line of the process's stdout that was not meant for its client.
func (c *Child) LogStray(line []byte) {
	// A broken message may hold a tool's result, which no log may.
	if bytes.Contains(line, []byte(`"jsonrpc"`)) {
		line = []byte("(a malformed JSON-RPC message)")
	}
	c.logLine("stdout", line)
}

func (c *Child) logLines(stderr io.Reader) {
	// The buffer is longer than a logged line, so that no secret is cut in two
	// before it is redacted.
	lines := bufio.NewReaderSize(stderr, 2*maxLoggedLine)
	for midLine := false; ; {
		line, more, err := lines.ReadLine()
		if err != nil {
			return
		}
		if !midLine && len(line) > 0 {
			c.logLine("stderr", line)
		}
		midLine = more
	}
}

func (c *Child) logLine(stream string, line []byte) {
	text := c.spec.Redact(string(line))
	text = strings.ToValidUTF8(text[:min(len(text), maxLoggedLine)], "")
	c.spec.Log.Info().Int("pid", c.process.pid).Str("stream", stream).Str("line", text).Msg("child_output")
}
