package relay

import (
	"encoding/base64"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

const pcmBytesPerMS = 48 // 16 bits at 24 kHz

// An utterance is one item of an answer, as far as it went out to the client.
type utterance struct {
	itemID    string
	historyID string
	text      transcript
	written   bool // it is text alone, with no audio to wait for

	bytesPerMS int
	audioBytes int
	playsFrom  time.Time // if the client plays all that it gets, in order, at once
	heardMS    int64     // how much of the audio the history stands for; -1 for all
	// untruncated says that the upstream has more of it than the caller heard.
	untruncated bool
}

func (u *utterance) audioMS() int64 { return int64(u.audioBytes / u.bytesPerMS) }

// utter counts a piece of speech that goes to the client.
func (r *Relay) utter(resp *response, e realtime.Event) {
	if resp.aside {
		return
	}
	u := r.utterance(resp, e.ItemID)
	if e.Type != audioDelta {
		u.written = e.Type == textDelta || e.Type == textDone
		if u.text.add(e, " ") != "" && resp.done {
			r.ports.ToConversation(u.said())
		}
		return
	}
	if u.audioBytes == 0 {
		u.playsFrom = r.ports.Now()
		if n := len(resp.said); n > 1 {
			before := resp.said[n-2]
			if end := before.playsFrom.Add(time.Duration(before.audioMS()) * time.Millisecond); end.After(u.playsFrom) {
				u.playsFrom = end
			}
		}
	}
	u.audioBytes += base64.StdEncoding.DecodedLen(len(e.Delta))
}

// utterance finds an item of a response, or keeps a place for it in the history.
func (r *Relay) utterance(resp *response, itemID string) *utterance {
	for _, u := range resp.said {
		if u.itemID == itemID || itemID == "" || len(resp.said) == maxRecent {
			return u
		}
		if u.itemID == "" {
			u.itemID = strings.Clone(itemID)
			return u
		}
	}
	u := &utterance{itemID: strings.Clone(itemID), historyID: r.newID(""), bytesPerMS: r.up.bytesPerMS, heardMS: -1}
	resp.said = append(resp.said, u)
	r.utterances.add(u)
	r.ports.ToConversation(messages.Said{ID: u.historyID, Author: messages.Assistant})
	return u
}

// uttered records a response that ran to its end. The client may still be
// playing it, and will truncate it if it stops.
func (r *Relay) uttered(resp *response, done realtime.Event) {
	if resp.aside || (resp.hidden && !resp.shown) {
		return
	}
	for _, item := range done.Get("response.output").Array() {
		if text := realtime.ItemText(item); text != "" && !resp.hidden {
			if u := r.utterance(resp, item.Get("id").Str); u.text.Len() == 0 {
				u.text.WriteString(text)
			}
		}
	}
	for _, u := range resp.said {
		r.ports.ToConversation(u.said())
	}
}

// cutShort records as much of a response as there has been time to play. A
// client that knows better says so with a truncate.
func (r *Relay) cutShort(resp *response) {
	for _, u := range resp.said {
		if !u.written && u.heardMS < 0 {
			u.heardMS = min(max(r.ports.Now().Sub(u.playsFrom).Milliseconds(), 0), u.audioMS())
			u.untruncated = u.itemID != "" && r.up != nil
		}
		r.ports.ToConversation(u.said())
	}
}

// heard takes the client's word for how much of an item it played. It returns nil
// for an item that is no recent utterance.
func (r *Relay) heard(itemID string, ms int64) *utterance {
	u := r.utterances.find(func(u *utterance) bool { return u.itemID == itemID })
	if u != nil {
		u.heardMS, u.untruncated = max(ms, 0), false
	}
	return u
}

// said returns, for the history, the share of the words that the audio heard
// accounts for, in whole words.
func (u *utterance) said() messages.Said {
	text := u.text.String()
	if total := u.audioMS(); u.heardMS == 0 || (u.heardMS > 0 && u.heardMS < total) {
		letters := []rune(text)
		end := int(int64(len(letters)) * u.heardMS / max(total, 1))
		for end > 0 && inWord(letters[end-1]) && inWord(letters[end]) {
			end--
		}
		text = strings.TrimSpace(string(letters[:end]))
	}
	return messages.Said{ID: u.historyID, Author: messages.Assistant, Text: text}
}

// inWord is false for scripts without spaces, which can be cut anywhere.
func inWord(r rune) bool {
	return !unicode.IsSpace(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// truncateUnheard tells the upstream what the caller did not hear, unless the
// client has. That waits until the next response, to give the client time.
func (r *Relay) truncateUnheard() {
	for _, u := range r.utterances {
		cut := u.untruncated && r.up.owner(u.itemID) != nil
		if u.untruncated = false; !cut {
			continue
		}
		r.up.risked["unknown_or_invalid_event"]++
		if u.heardMS == 0 { // a truncate at 0 is an error
			r.send(object{"type": "conversation.item.delete", "item_id": u.itemID})
		} else {
			r.send(object{"type": "conversation.item.truncate", "item_id": u.itemID, "content_index": 0, "audio_end_ms": u.heardMS})
		}
	}
}

// audioRate returns the bytes in a millisecond of a session's output audio.
func audioRate(session gjson.Result, otherwise int) int {
	format := session.Get("audio.output.format")
	rate := format.Get("rate").Int()
	switch kind := format.Get("type").Str + session.Get("output_audio_format").Str; {
	case kind == "audio/pcmu", kind == "audio/pcma", strings.HasPrefix(kind, "g711"):
		return 8
	case rate >= 8000 && rate <= 384_000:
		return int(rate) * 2 / 1000
	case kind != "":
		return pcmBytesPerMS
	default:
		return otherwise
	}
}
