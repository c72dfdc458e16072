package rest

import "sync"

// maxCached bounds the settings that are remembered, since variables may choose them.
const maxCached = 1024

// cache holds something for each set of settings, by their hash.
type cache[V any] struct {
	mutex  sync.Mutex
	values map[[32]byte]V
}

func (c *cache[V]) get(key [32]byte, create func() (V, error)) (V, error) {
	c.mutex.Lock()
	value, found := c.values[key]
	c.mutex.Unlock()
	if found {
		return value, nil
	}
	value, err := create()
	if err != nil {
		return value, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if other, found := c.values[key]; found {
		return other, nil
	}
	if c.values == nil || len(c.values) >= maxCached {
		c.values = map[[32]byte]V{}
	}
	c.values[key] = value
	return value, nil
}
