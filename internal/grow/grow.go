// Package grow makes room in slices that may become very long.
package grow

import "slices"

// Room returns s with room for n more items. If it has to copy s, it at least
// doubles it: append grows a long slice by only a quarter, and so copies it far more often.
func Room[S ~[]E, E any](s S, n int) S {
	if cap(s)-len(s) >= n {
		return s
	}
	return slices.Grow(s, max(len(s), n))
}
