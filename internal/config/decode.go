package config

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A decoder fills Go values from parsed YAML. The library's own decoder will not
// do: its errors quote values and name no key, and it cannot expand variables.
type decoder struct {
	*source
	expand  func(string) (string, error)
	lenient bool // skip unknown keys, in a file that belongs to another program
	visits  int
}

const (
	maxVisits    = 200_000 // aliases can multiply a small file, or loop
	maxKeyLength = 1000
)

func (d *decoder) decode(root *yaml.Node, into any) error {
	d.value("", root, reflect.ValueOf(into).Elem())
	return d.err()
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

// visit follows an alias, and reports whether there is room for one more value.
func (d *decoder) visit(key string, n *yaml.Node) (*yaml.Node, bool) {
	if d.visits++; d.visits == maxVisits || d.visits < maxVisits && len(key) > maxKeyLength {
		d.visits = maxVisits
		d.fail("", "too many or too deeply nested values; does an alias contain itself?")
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return n, d.visits < maxVisits
}

func (d *decoder) value(key string, n *yaml.Node, v reflect.Value) {
	n, ok := d.visit(key, n)
	if !ok {
		return
	}
	switch kind := v.Kind(); {
	case !strings.HasPrefix(n.ShortTag(), "!!"):
		d.fail(key, "a value that begins with ! needs quotes")
	case isNull(n) && n.Value == "" && n.Anchor != "": // as YAML reads a bare password that begins with &
		d.fail(key, "a value that begins with & needs quotes")
	case isNull(n) && kind == reflect.Slice:
		// An allow_list whose entries were all commented out allows nothing.
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	case isNull(n):
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(key, n, v.Elem())
	case kind == reflect.Interface:
		free := reflect.New(freeType(n)).Elem()
		d.value(key, n, free)
		v.Set(free)
	case kind == reflect.Struct:
		d.structure(key, n, v)
	case kind == reflect.Map:
		d.mapping(key, n, v)
	case kind == reflect.Slice:
		d.list(key, n, v)
	default:
		d.scalar(key, n, v)
	}
}

// freeType is the type for a value that may be any JSON.
func freeType(n *yaml.Node) reflect.Type {
	switch n.ShortTag() {
	case "!!map":
		return reflect.TypeFor[map[string]any]()
	case "!!seq":
		return reflect.TypeFor[[]any]()
	case "!!bool":
		return reflect.TypeFor[bool]()
	case "!!int":
		return reflect.TypeFor[int]()
	case "!!float":
		return reflect.TypeFor[float64]()
	default:
		return reflect.TypeFor[string]()
	}
}

func (d *decoder) structure(key string, n *yaml.Node, v reflect.Value) {
	var names []string
	var fields [][]int
	for _, field := range reflect.VisibleFields(v.Type()) {
		if name := field.Tag.Get("yaml"); name != "" && !field.Anonymous {
			names, fields = append(names, name), append(fields, field.Index)
		}
	}
	d.entries(key, n, map[string]bool{}, func(name string, value *yaml.Node) {
		if i := slices.Index(names, name); i >= 0 {
			d.value(child(key, name), value, v.FieldByIndex(fields[i]))
		} else if !d.lenient || slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) }) {
			d.fail(child(key, name), "unknown key; want one of %s", strings.Join(names, ", "))
		}
	})
}

func (d *decoder) mapping(key string, n *yaml.Node, v reflect.Value) {
	v.Set(reflect.MakeMap(v.Type()))
	d.entries(key, n, map[string]bool{}, func(name string, value *yaml.Node) {
		entry := reflect.New(v.Type().Elem())
		if server, ok := entry.Interface().(*Server); ok {
			*server = DefaultServer()
		}
		d.value(child(key, name), value, entry.Elem())
		v.SetMapIndex(reflect.ValueOf(name), entry.Elem())
	})
}

// entries calls each for the entries of a mapping that are not yet taken: its
// own first, then those that it merges in with <<.
func (d *decoder) entries(key string, n *yaml.Node, taken map[string]bool, each func(string, *yaml.Node)) {
	n, ok := d.visit(key, n)
	if !ok {
		return
	}
	if n.Kind != yaml.MappingNode {
		d.fail(key, "want a mapping of keys to values")
		return
	}
	own := map[string]int{}
	var merged []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		name, line, value := pair[0].Value, pair[0].Line, pair[1]
		switch merge := pair[0].ShortTag() == "!!merge"; {
		case merge && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case merge:
			merged = append(merged, value)
		case own[name] > 0:
			d.lines[child(key, name)] = line
			d.fail(child(key, name), "already set on line %d", own[name])
		case !taken[name]:
			own[name], taken[name], d.lines[child(key, name)] = line, true, line
			each(name, value)
		}
	}
	for _, other := range merged {
		d.entries(key, other, taken, each)
	}
}

func (d *decoder) list(key string, n *yaml.Node, v reflect.Value) {
	if n.Kind != yaml.SequenceNode {
		d.fail(key, "want a list, such as [a, b]")
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, entry := range n.Content {
		d.lines[item(key, i)] = entry.Line
		d.value(item(key, i), entry, v.Index(i))
	}
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// scalar goes by the type that is wanted, not by how the value looks, so that
// digits stay text where text is wanted and a variable can hold a number.
func (d *decoder) scalar(key string, n *yaml.Node, v reflect.Value) {
	if n.Kind != yaml.ScalarNode {
		d.fail(key, "want a single value, not a list or mapping")
		return
	}
	text, err := d.expand(n.Value)
	if err != nil {
		d.fail(key, "%v", err)
		return
	}
	if v.Kind() == reflect.String {
		v.SetString(text)
		return
	}
	text = strings.TrimSpace(text)
	number, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && math.Abs(number) < 1<<53
	truth, isBool := booleans[strings.ToLower(text)]
	switch {
	case v.CanFloat() && isNumber:
		v.SetFloat(number)
	case v.CanFloat():
		d.fail(key, "want a number with no unit, such as 30 or 0.5")
	case v.CanInt() && isNumber && number == math.Trunc(number):
		v.SetInt(int64(number))
	case v.CanInt():
		d.fail(key, "want a whole number")
	case isBool:
		v.SetBool(truth)
	default:
		d.fail(key, "want true or false")
	}
}
