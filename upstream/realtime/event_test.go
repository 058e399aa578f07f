package realtime

import (
	"encoding/json/jsontext"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

var flatOrNot = map[string]bool{
	`{"type":"input_audio_buffer.append","audio":"AAAA+/=="}`:                                                true,
	`{"audio": "AAAA", "type": "input_audio_buffer.append"}`:                                                 true,
	`{"type":"response.audio.delta","response_id":"r","item_id":"i","output_index":0,"n":10,"delta":"AAAA"}`: true,
	`{"type":7}`:                           true,
	`{"type":"a","type":"b"}`:              false,
	`{"type":"a","\u0074ype":"b"}`:         false,
	`{"type":"a","delta":"AA\/A"}`:         false,
	`{"type":"a","delta":"é"}`:             true,
	"{\"type\":\"a\",\"delta\":\"A\nA\"}":  true,
	`{"item":{"type":"inner"},"type":"a"}`: false,
	`{"type":"a","n":01}`:                  false,
	`{"type":"a","n":"1}`:                  false,
	`{"type":"a",}`:                        false,
	`{"type":"a"}{}`:                       false,
	`{"type":"a"`:                          false,
}

func TestAudioAsClientsWriteItIsReadFlat(t *testing.T) {
	for text, want := range flatOrNot {
		if got := (Frame{Data: []byte(text)}).Event().flat; got != want {
			t.Errorf("%s: flat is %v", text, got)
		}
	}
}

func FuzzFlatEvent(f *testing.F) {
	for text := range flatOrNot {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		frame := Frame{Data: data}
		e := frame.Event()
		if got, want := frame.IsValid(e), jsontext.Value(data).IsValid(); got != want {
			t.Fatalf("valid is %v", got)
		}
		field := func(key string) string { return gjson.Parse(string(data)).Get(key).Str }
		got := []string{e.Type, e.ResponseID, e.ItemID, e.Delta}
		want := []string{gaType(field("type")), field("response_id"), field("item_id"), field("delta")}
		if e.Type == appendAudio { // of which nothing else is read
			got, want = got[:1], want[:1]
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
