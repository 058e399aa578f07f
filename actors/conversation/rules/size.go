package rules

import "github.com/vocerod/vocerod/messages"

const (
	// maxSize bounds a conversation, all of which is read into memory. A turn that
	// began below it runs to its end.
	maxSize = 64 << 20
	// recordOverhead is charged for each record, so that empty ones count.
	recordOverhead = 64
)

var errFull = messages.Faultf(messages.CodeTooLarge, "the conversation has grown past %d MiB; start a new one", maxSize>>20)

func (c *Conversation) full() bool { return c.size > maxSize }

func sizeOf(r messages.Record) int {
	switch {
	case r.Append != nil:
		return recordOverhead + estimate(r.Append)*bytesPerToken
	case r.Settle != nil:
		return recordOverhead + len(r.Settle.Outcome.Content)
	case r.Reword != nil:
		return recordOverhead + len(r.Reword.Text)
	default:
		return recordOverhead
	}
}
