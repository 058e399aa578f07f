package gate

import (
	"crypto/sha256"
	"fmt"
	"regexp"

	"github.com/vocerod/vocerod/messages"
)

// A Catalog is the tools that one caller sees, by name. It never changes.
type Catalog struct {
	Entries []*Entry
	// Specs are the entries that a model may be offered, in a stable order.
	Specs []messages.ToolSpec

	byName  map[string]*Entry
	byAlias map[string]*Entry
}

// An Entry is a tool under the names that it has in one catalog.
type Entry struct {
	Tool *Tool
	// Name is the tool's own, or <server>-<tool> where servers clash.
	Name string
	// Alias is Name made legal for every model provider.
	Alias string
	// NeedsApproval is one request's wish. It adds to the tool's own policy.
	NeedsApproval bool
}

// Spec returns the entry as a model is offered it.
func (e *Entry) Spec() messages.ToolSpec {
	return messages.ToolSpec{Name: e.Alias, Description: e.Tool.Description, Schema: e.Tool.InputSchema}
}

// NewCatalog names the tools of shelves, keeping their order.
func NewCatalog(shelves ...*Shelf) *Catalog {
	owners := map[string]int{}
	for _, shelf := range shelves {
		for _, tool := range shelf.Tools {
			owners[tool.Name]++
		}
	}
	c := &Catalog{byName: make(map[string]*Entry, len(owners)), byAlias: make(map[string]*Entry, len(owners))}
	for _, shelf := range shelves {
		for _, tool := range shelf.Tools {
			name := tool.Name
			if owners[name] > 1 {
				name = tool.Server + "-" + name
				if owners[name] > 0 || c.byName[name] != nil {
					name += fingerprint(tool)
				}
			}
			c.byName[name] = &Entry{Tool: tool, Name: name}
			c.Entries = append(c.Entries, c.byName[name])
		}
	}
	// An alias must not be another tool's name, so the names come first.
	for _, entry := range c.Entries {
		c.giveAlias(entry)
	}
	return c
}

func (c *Catalog) giveAlias(entry *Entry) {
	alias, tool := legalize(entry.Name), entry.Tool
	if holder := c.Find(alias); len(alias) > maxAlias || (holder != nil && holder != entry) {
		alias = distinguish(alias, tool)
	}
	entry.Alias = alias
	c.offer(entry)
}

func (c *Catalog) offer(entry *Entry) {
	c.byAlias[entry.Alias] = entry
	if !entry.Tool.Blocked {
		c.Specs = append(c.Specs, entry.Spec())
	}
}

// Find returns the entry with this name or alias, or nil.
func (c *Catalog) Find(name string) *Entry {
	if entry := c.byName[name]; entry != nil {
		return entry
	}
	return c.byAlias[name]
}

// Of returns the entry of a server's tool, or nil.
func (c *Catalog) Of(server, tool string) *Entry {
	for _, entry := range c.Entries {
		if entry.Tool.Server == server && entry.Tool.Name == tool {
			return entry
		}
	}
	return nil
}

// Narrow returns a catalog of the entries that keep accepts, as it leaves them.
// A tool whose alias is taken gets another.
func (c *Catalog) Narrow(taken func(alias string) bool, keep func(*Entry) bool) *Catalog {
	n := len(c.Entries)
	narrow := &Catalog{Specs: make([]messages.ToolSpec, 0, n), byName: make(map[string]*Entry, n), byAlias: make(map[string]*Entry, n)}
	for _, shared := range c.Entries {
		entry := *shared
		if taken(entry.Alias) {
			entry.Alias = distinguish(entry.Alias, entry.Tool)
		}
		if keep(&entry) {
			narrow.Entries, narrow.byName[entry.Name] = append(narrow.Entries, &entry), &entry
			narrow.offer(&entry)
		}
	}
	return narrow
}

const maxAlias = 64

var (
	illegalRune  = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	illegalStart = regexp.MustCompile(`^[0-9-]`)
)

func legalize(name string) string {
	return illegalStart.ReplaceAllString(illegalRune.ReplaceAllString(name, "_"), "_$0")
}

func distinguish(alias string, tool *Tool) string {
	suffix := fingerprint(tool)
	return alias[:min(len(alias), maxAlias-len(suffix))] + suffix
}

// fingerprint tells apart tools whose names would otherwise be equal.
func fingerprint(tool *Tool) string {
	sum := sha256.Sum256([]byte(tool.Server + "\x00" + tool.Name))
	return fmt.Sprintf("_%x", sum[:4])
}
