package mcp

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// A List is one of the things that a server lists.
type List struct {
	Method string
	Field  string // of the result
	Notice string // the method that announces a change
}

// The lists.
var (
	Tools     = List{"tools/list", "tools", "notifications/tools/list_changed"}
	Prompts   = List{"prompts/list", "prompts", "notifications/prompts/list_changed"}
	Resources = List{"resources/list", "resources", "notifications/resources/list_changed"}
	Templates = List{"resources/templates/list", "resourceTemplates", Resources.Notice}
)

// ErrEndless comes with the start of a list that was cut off.
var ErrEndless = errors.New("the list loops or does not end, and was cut off")

// List returns every page of a list. It is empty if the server has no such list.
func (s *Session) List(ctx context.Context, list List) ([]jsontext.Value, error) {
	offered := s.Offers(list)
	// Servers that forget to declare their tools are common enough to ask anyway.
	if !offered && list != Tools {
		return nil, nil
	}
	var items []jsontext.Value
	request, seen, size := Request{Method: list.Method}, map[string]bool{}, 0
	for {
		page, err := s.Do(ctx, request)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound && (!offered || list != Tools) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		found := gjson.GetBytes(page, list.Field)
		if found.Type != gjson.Null && !found.IsArray() {
			return nil, fmt.Errorf("the server's %q is not an array", list.Field)
		}
		for _, item := range found.Array() {
			items = append(items, jsontext.Value(item.Raw))
		}
		request.cursor = gjson.GetBytes(page, "nextCursor").Str
		if request.cursor == "" {
			return items, nil
		}
		if size += len(page); seen[request.cursor] || len(seen) == maxPages || size > MaxMessageBytes {
			return items, ErrEndless
		}
		seen[request.cursor] = true
	}
}

// Offers reports whether the server has declared a list.
func (s *Session) Offers(list List) bool {
	switch list {
	case Tools:
		return s.offers.Tools != nil
	case Prompts:
		return s.offers.Prompts != nil
	default:
		return s.offers.Resources != nil
	}
}
