package catalog

import (
	"sync"

	"github.com/belay-bpmn/belay/api"
)

// cache holds what is costly to rebuild and never changes under its key. Any goroutine may use it.
type cache[V any] struct {
	mutex  sync.RWMutex
	byKey  map[api.Key]weighed[V]
	weight int
}

type weighed[V any] struct {
	value  V
	weight int
}

func (c *cache[V]) remove(key api.Key) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.weight -= c.byKey[key].weight
	delete(c.byKey, key)
}

// add first brings the others down to a total weight of limit.
func (c *cache[V]) add(key api.Key, value V, weight, limit int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// Random ones go, so that misses grow gradually when more are used by turns than fit.
	for key, old := range c.byKey {
		if c.weight <= limit {
			break
		}
		c.weight -= old.weight
		delete(c.byKey, key)
	}
	if c.byKey == nil {
		c.byKey = map[api.Key]weighed[V]{}
	}
	c.weight += weight - c.byKey[key].weight
	c.byKey[key] = weighed[V]{value, weight}
}

// get is the zero value for a key that is not there.
func (c *cache[V]) get(key api.Key) V {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.byKey[key].value
}

// weightOf is 0 for a key that is not there.
func (c *cache[V]) weightOf(key api.Key) int {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.byKey[key].weight
}
