package relay

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/vocerod/vocerod/upstream/realtime"
)

// edit returns a copy of a frame with one field set. If that cannot be done the
// frame must not go on as it is, so an empty object stands in for it.
func edit(frame realtime.Frame, path string, value any) realtime.Frame {
	data, err := sjson.SetBytes(frame.Data, path, value)
	if err != nil {
		data = []byte("{}")
	}
	return realtime.Frame{Data: data}
}

// decode reads an object that is known to be valid, keeping its numbers exact.
func decode(raw string) (value object) {
	decoder := json.NewDecoder(strings.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // no input is no object
	return value
}

// merge returns base with update laid over it, changing neither. An object that
// has a new type replaces the old one, whose fields may not fit it.
func merge(base, update object) object {
	merged := make(object, len(base)+len(update))
	maps.Copy(merged, base)
	for key, value := range update {
		older, _ := base[key].(object)
		if newer, isObject := value.(object); isObject && sameType(older, newer) {
			value = merge(older, newer)
		}
		merged[key] = value
	}
	return merged
}

func sameType(older, newer object) bool {
	was, _ := older["type"].(string)
	is, _ := newer["type"].(string)
	return is == "" || is == was
}
