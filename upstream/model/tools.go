package model

import (
	"hash/maphash"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/vocerod/vocerod/messages"
)

const (
	cachedToolLists   = 32
	maxCachedToolList = 1 << 20 // bytes
)

// toolLists remembers encoded lists of tools. They are most of a request, and the
// same from one to the next.
type toolLists struct {
	seed  maphash.Seed
	cache *lru.Cache[uint64, []byte]
}

func newToolLists() toolLists {
	cache, _ := lru.New[uint64, []byte](cachedToolLists) // fails only for a size below 1
	return toolLists{maphash.MakeSeed(), cache}
}

func (l toolLists) key(tools []messages.ToolSpec) uint64 {
	var hash maphash.Hash
	hash.SetSeed(l.seed)
	for _, tool := range tools {
		maphash.WriteComparable(&hash, struct {
			name, description string
			schema            uint64
			strict            bool
		}{tool.Name, tool.Description, maphash.Bytes(l.seed, tool.Schema), tool.Strict})
	}
	return hash.Sum64()
}

// body returns a request as it is sent. Its tools are joined on, since the
// encoder would read through them again.
func (c *client) body(req Request) ([]byte, error) {
	body, err := marshal(c.encode(req))
	if err != nil || len(req.Tools) == 0 {
		return body, err
	}
	tools, err := c.encodeTools(req.Tools)
	return slices.Concat(body[:len(body)-1], []byte(`,"tools":`), tools, []byte("}")), err
}

func (c *client) encodeTools(tools []messages.ToolSpec) ([]byte, error) {
	key := c.toolLists.key(tools)
	if encoded, ok := c.toolLists.cache.Get(key); ok {
		return encoded, nil
	}
	list := make([]any, len(tools))
	for i, tool := range tools {
		list[i] = c.tool(tool)
	}
	encoded, err := marshal(list)
	if err == nil && len(encoded) <= maxCachedToolList {
		c.toolLists.cache.Add(key, encoded)
	}
	return encoded, err
}
