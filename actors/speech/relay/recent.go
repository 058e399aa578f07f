package relay

import "slices"

// maxRecent is how many responses, items and calls a call remembers, which is
// all that late and doubled events need.
const maxRecent = 64

// recent keeps the last few values added.
type recent[T any] []T

func (r *recent[T]) add(value T) {
	if len(*r) == maxRecent {
		*r = slices.Delete(*r, 0, 1)
	}
	*r = append(*r, value)
}

// find returns the newest value that matches, or the zero value.
func (r *recent[T]) find(match func(T) bool) (found T) {
	for _, value := range slices.Backward(*r) {
		if match(value) {
			return value
		}
	}
	return found
}
