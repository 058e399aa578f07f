package responses

import (
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/transport/web"
)

type object = map[string]any

var (
	lenient = jsontext.AllowInvalidUTF8(true)
	strict  = json.JoinOptions(lenient, json.RejectUnknownMembers(true))
	// What tool servers wrote is passed on as it is.
	encoding = json.JoinOptions(lenient, jsontext.AllowDuplicateNames(true))
)

// decode reads the value of a parameter, or of the whole body if param is
// empty. Its errors name the field that is wrong.
func decode(value []byte, param string, into any, options json.Options) error {
	err := json.Unmarshal(value, into, options)
	if err == nil {
		return nil
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return messages.Faultf(messages.CodeBadRequest, "the body is not valid JSON: %.200s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	for token := range wrong.JSONPointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			param += "[" + token + "]"
		} else {
			param += "." + token[:min(len(token), 64)]
		}
	}
	switch param = strings.TrimPrefix(param, "."); {
	case param == "":
		return messages.Faultf(messages.CodeBadRequest, "the body must be a JSON object")
	case errors.Is(err, json.ErrUnknownName):
		return refuse("unknown_parameter", param, "is not a parameter that vocerod supports")
	}
	return refuse("invalid_type", param, "must be %s", web.Describe(wrong.GoType))
}

// given reports whether a parameter is there and not null.
func given(value jsontext.Value) bool { return len(value) > 0 && value.Kind() != 'n' }

// stringOf returns the string that value is, if it is one.
func stringOf(value jsontext.Value) (string, bool) {
	if value.Kind() != '"' {
		return "", false
	}
	return gjson.ParseBytes(value).Str, true
}

func at(param string, index int) string { return param + "[" + strconv.Itoa(index) + "]" }

// encode returns v as one line of JSON. Its raw parts have all been validated.
func encode(v any) string {
	data, err := json.Marshal(v, encoding)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func quote(text string) string {
	return string(gjson.AppendJSONString(make([]byte, 0, len(text)+16), text))
}

func newID(prefix string) string { return prefix + rand.Text() }
