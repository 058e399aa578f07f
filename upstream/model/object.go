package model

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// An object is a JSON object that keeps its members' order, since a model
// writes properties in the order in which it reads them.
type object struct {
	names  []string
	values map[string]string // as JSON
}

// parseObject reads anything but an object as an empty one.
func parseObject(text string) *object {
	o := &object{values: map[string]string{}}
	if value := gjson.Parse(text); value.IsObject() {
		for name, member := range value.ForEach {
			o.set(name.Str, member.Raw)
		}
	}
	return o
}

func (o *object) get(name string) gjson.Result { return gjson.Parse(o.values[name]) }

func (o *object) set(name, value string) {
	if _, ok := o.values[name]; !ok {
		o.names = append(o.names, name)
	}
	o.values[name] = value
}

func (o *object) remove(name string) {
	o.names = slices.DeleteFunc(o.names, func(n string) bool { return n == name })
	delete(o.values, name)
}

// describe moves a schema's keyword, if it is there, into its description.
func (o *object) describe(keyword string) {
	value, ok := o.values[keyword]
	if !ok {
		return
	}
	o.remove(keyword)
	text := o.get("description").Str + "\nMust also satisfy {\"" + keyword + `":` + value + "}"
	o.set("description", string(gjson.AppendJSONString(nil, strings.TrimSpace(text))))
}

func (o *object) String() string {
	text := []byte{'{'}
	for i, name := range o.names {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(gjson.AppendJSONString(text, name), ':'), o.values[name]...)
	}
	return string(append(text, '}'))
}
