package model

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vocerod/vocerod/internal/config"
)

// A Set is the configured models, by the names that a request may give.
type Set map[string]*Configured

// Configured is a provider and its settings.
type Configured struct {
	Provider
	settings config.Model
}

// NewSet names each model by its key, and by its model unless that is taken.
func NewSet(models map[string]config.Model) (Set, error) {
	set, keys := Set{}, slices.Sorted(maps.Keys(models))
	for _, key := range keys {
		provider, err := New(models[key])
		if err != nil {
			return nil, fmt.Errorf("models.%s: %w", key, err)
		}
		set[key] = &Configured{provider, models[key]}
	}
	for _, key := range slices.Insert(keys, 0, config.DefaultModel) {
		if m, ok := models[key]; ok && set[m.Model] == nil {
			set[m.Model] = set[key]
		}
	}
	return set, nil
}
