package mcp

import (
	"bytes"
	"encoding/base64"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// The headers of streamable HTTP.
const (
	SessionHeader  = "Mcp-Session-Id"
	RevisionHeader = "Mcp-Protocol-Version"
	MethodHeader   = "Mcp-Method"
	NameHeader     = "Mcp-Name"
)

// mirror copies to headers what the modern era lets a proxy route by.
func mirror(header http.Header, method string, r *Request) {
	header.Set(MethodHeader, method)
	if name := r.Name + r.URI; name != "" {
		header.Set(NameHeader, HeaderValue(name))
	}
	for name, value := range ParamHeaders(r.Schema, r.Arguments) {
		header.Set(name, HeaderValue(value))
	}
}

// ParamHeaders returns the arguments that a schema marks with x-mcp-header, by
// the name of their header.
func ParamHeaders(schema, arguments []byte) map[string]string {
	if !bytes.Contains(schema, []byte("x-mcp-header")) {
		return nil
	}
	found := map[string]string{}
	collectParams(found, gjson.ParseBytes(schema), gjson.ParseBytes(arguments))
	return found
}

func collectParams(found map[string]string, schema, value gjson.Result) {
	if value.IsObject() {
		fields := value.Map()
		for name, property := range schema.Get("properties").Map() {
			collectParams(found, property, fields[name])
		}
		return
	}
	name := schema.Get("x-mcp-header").Str
	switch {
	case name == "":
	case value.Type == gjson.String || value.IsBool():
		found["Mcp-Param-"+name] = value.String()
	case value.Type == gjson.Number && value.Num == math.Trunc(value.Num):
		found["Mcp-Param-"+name] = strconv.FormatInt(value.Int(), 10)
	}
}

const opening, closing = "=?base64?", "?="

// HeaderValue wraps in Base64 any text that a header could not carry as it is.
func HeaderValue(text string) string {
	unprintable := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if unprintable || strings.TrimSpace(text) != text || (strings.HasPrefix(text, opening) && strings.HasSuffix(text, closing)) {
		return opening + base64.StdEncoding.EncodeToString([]byte(text)) + closing
	}
	return text
}

// HeaderSays reports whether a header's value stands for text. A sender may wrap
// any text in Base64, whether it needs that or not.
func HeaderSays(value, text string) bool {
	encoded, opened := strings.CutPrefix(value, opening)
	encoded, closed := strings.CutSuffix(encoded, closing)
	if !opened || !closed {
		return value == text
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	return err == nil && string(decoded) == text
}
