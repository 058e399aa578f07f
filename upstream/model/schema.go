package model

import (
	"encoding/json/jsontext"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
)

const (
	cachedSchemas  = 4096
	maxCachedBytes = 32 << 10
	maxFitDepth    = 32 // deeper parts go as they are
	maxFitRefs     = 64
)

// A fitter rewrites schemas so that a provider takes them: one refused tool
// fails the whole request. A constraint that the provider cannot take as a
// keyword is stated in the description, and the gate still enforces it.
type fitter struct {
	// nested says that the provider also has rules for the levels below the root.
	nested bool
	seed   maphash.Seed
	cache  *lru.Cache[uint64, jsontext.Value] // nil for a schema that fits as it is
}

var forOpenAI, forAnthropic = newFitter(true), newFitter(false)

// RealtimeSchema returns a tool's schema as an OpenAI Realtime upstream takes it.
func RealtimeSchema(tool messages.ToolSpec) jsontext.Value { return forOpenAI.fit(tool) }

func newFitter(nested bool) *fitter {
	cache, _ := lru.New[uint64, jsontext.Value](cachedSchemas) // fails only for a size below 1
	return &fitter{nested, maphash.MakeSeed(), cache}
}

func (f *fitter) fit(tool messages.ToolSpec) jsontext.Value {
	if tool.Strict { // written for the provider, which holds the model to it
		return tool.Schema
	}
	key := maphash.Bytes(f.seed, tool.Schema)
	fitted, ok := f.cache.Get(key)
	if !ok {
		schema := string(tool.Schema)
		root := fitRoot(schema)
		if f.nested {
			root = fitNested(root, 0)
		}
		if root != schema {
			fitted = jsontext.Value(root)
		}
		if len(fitted) <= maxCachedBytes {
			f.cache.Add(key, fitted)
		}
	}
	if fitted == nil {
		return tool.Schema
	}
	return fitted
}

// fitRoot makes the root a plain object that lists the properties of all its branches.
func fitRoot(schema string) string {
	root := parseObject(schema)
	root.remove("$schema")
	root.set("type", `"object"`)
	properties := parseObject(root.get("properties").Raw)
	hoisted := hoist(gjson.Parse(schema))
	for _, name := range hoisted.names {
		if !properties.get(name).Exists() {
			properties.set(name, hoisted.anyOf(name))
		}
	}
	root.set("properties", properties.String())
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "not", "enum", "const", "$ref"} {
		root.describe(keyword)
	}
	return root.String()
}

// variants are the schemas that the branches of a schema give each property.
type variants struct {
	names   []string
	schemas map[string][]string
}

func hoist(root gjson.Result) variants {
	followed := map[string]bool{}
	found := variants{schemas: map[string][]string{}}
	var visit func(node gjson.Result, depth int)
	visit = func(node gjson.Result, depth int) {
		if depth > maxFitDepth {
			return
		}
		for name, schema := range node.Get("properties").ForEach {
			if found.schemas[name.Str] == nil {
				found.names = append(found.names, name.Str)
			}
			found.schemas[name.Str] = append(found.schemas[name.Str], schema.Raw)
		}
		if ref := node.Get("$ref").Str; strings.HasPrefix(ref, "#/") && !followed[ref] && len(followed) < maxFitRefs {
			followed[ref] = true
			target := root
			for token := range jsontext.Pointer(ref[1:]).Tokens() {
				target = target.Get(gjson.Escape(token))
			}
			visit(target, depth+1)
		}
		for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
			for _, branch := range node.Get(keyword).Array() {
				visit(branch, depth+1)
			}
		}
	}
	visit(root, 0)
	return found
}

func (v variants) anyOf(name string) string {
	schemas := slices.Compact(v.schemas[name])
	if len(schemas) == 1 {
		return schemas[0]
	}
	return `{"anyOf":[` + strings.Join(schemas, ",") + "]}"
}

// fitNested gives every array its items and every object its properties, and
// replaces the patterns and booleans that a server cannot compile to a grammar.
func fitNested(schema string, depth int) string {
	value := gjson.Parse(schema)
	switch {
	case value.Type == gjson.True:
		return "{}"
	case value.Type == gjson.False:
		return `{"not":{}}`
	case value.Type != gjson.JSON || depth > maxFitDepth:
		return schema
	}
	if value.IsArray() {
		var list []string
		for _, element := range value.ForEach {
			list = append(list, fitNested(element.Raw, depth+1))
		}
		return "[" + strings.Join(list, ",") + "]"
	}
	node := parseObject(schema)
	for _, keyword := range node.names {
		switch child := node.values[keyword]; keyword {
		case "additionalProperties": // every server takes a boolean here
			if !node.get(keyword).IsBool() {
				node.set(keyword, fitNested(child, depth+1))
			}
		case "items", "prefixItems", "contains", "oneOf", "anyOf", "allOf", "not", "if", "then", "else":
			node.set(keyword, fitNested(child, depth+1))
		case "properties", "patternProperties", "$defs", "definitions":
			named := parseObject(child)
			for _, name := range named.names {
				named.set(name, fitNested(named.values[name], depth+1))
			}
			node.set(keyword, named.String())
		}
	}
	for _, kind := range node.get("type").Array() {
		if needed := neededBy[kind.Str]; needed != "" && !node.get(needed).Exists() {
			node.set(needed, "{}")
		}
	}
	if !portable(node.get("pattern").Str) {
		node.describe("pattern")
	}
	return node.String()
}

var neededBy = map[string]string{"array": "items", "object": "properties"}

// portable reports whether a pattern is anchored and free of lookarounds and backreferences.
func portable(pattern string) bool {
	if !strings.HasPrefix(pattern, "^") || !strings.HasSuffix(pattern, "$") {
		return false
	}
	_, err := regexp.Compile(pattern)
	return err == nil
}
