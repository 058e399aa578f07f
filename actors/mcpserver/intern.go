package mcpserver

import (
	"runtime"
	"sync"
	"weak"
)

// An interner shares one immutable value among all who ask for the same key,
// for as long as any of them holds it.
type interner[K comparable, V any] struct {
	values sync.Map // K to weak.Pointer[V]
	mu     sync.Mutex
}

func (in *interner[K, V]) get(key K, build func() *V) *V {
	if value := in.find(key); value != nil {
		return value
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if value := in.find(key); value != nil {
		return value
	}
	value := build()
	pointer := weak.Make(value)
	in.values.Store(key, pointer)
	runtime.AddCleanup(value, func(key K) { in.values.CompareAndDelete(key, pointer) }, key)
	return value
}

func (in *interner[K, V]) find(key K) *V {
	if pointer, ok := in.values.Load(key); ok {
		return pointer.(weak.Pointer[V]).Value()
	}
	return nil
}
