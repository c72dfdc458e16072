package value

import (
	"iter"
	"maps"
	"slices"
)

// scanLimit is the size up to which searching the keys beats a map.
const scanLimit = 8

// Context is a set of named values that remembers their order. Any number of
// goroutines may read one, as long as nobody calls Set.
type Context struct {
	keys   []string
	values []Value
	index  map[string]int // nil while the context is small
	// grownBy is set if the fields above may be shared with other contexts.
	grownBy *growth
}

// NewContext returns an empty context with room for so many entries.
func NewContext(capacity int) *Context {
	return &Context{keys: make([]string, 0, capacity), values: make([]Value, 0, capacity)}
}

func (c *Context) find(name string) int {
	switch {
	case c == nil:
		return -1
	case c.index == nil:
		return slices.Index(c.keys, name)
	}
	if i, ok := c.index[name]; ok && i < len(c.keys) {
		return i
	}
	return -1
}

// Get returns an entry, and whether there is one.
func (c *Context) Get(name string) (Value, bool) {
	if i := c.find(name); i >= 0 {
		return c.values[i], true
	}
	return nil, false
}

// Lookup is Get. It lets a context serve as an expression's variables.
func (c *Context) Lookup(name string) (Value, bool) { return c.Get(name) }

// Set adds an entry at the end, or replaces one in its place.
func (c *Context) Set(name string, v Value) {
	if c.grownBy != nil {
		*c = *c.Clone()
	}
	if i := c.find(name); i >= 0 {
		c.values[i] = v
		return
	}
	c.add(name, v)
}

func (c *Context) add(name string, v Value) {
	c.keys, c.values = append(c.keys, name), append(c.values, v)
	if c.index != nil {
		c.index[name] = len(c.keys) - 1
	} else {
		c.buildIndex()
	}
}

func (c *Context) buildIndex() {
	if len(c.keys) > scanLimit {
		c.index = make(map[string]int, cap(c.keys))
		for i, key := range c.keys {
			c.index[key] = i
		}
	}
}

// Keys returns the names in order. The caller must not change them.
func (c *Context) Keys() []string {
	if c == nil {
		return nil
	}
	return slices.Clip(c.keys)
}

// Len returns the number of entries.
func (c *Context) Len() int { return len(c.Keys()) }

// All yields the entries in order.
func (c *Context) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for i, key := range c.Keys() {
			if !yield(key, c.values[i]) {
				return
			}
		}
	}
}

// Clone returns a shallow copy.
func (c *Context) Clone() *Context {
	if c == nil {
		return &Context{}
	}
	clone := &Context{keys: slices.Clone(c.keys), values: slices.Clone(c.values)}
	if len(c.index) == len(c.keys) {
		clone.index = maps.Clone(c.index)
	} else {
		clone.buildIndex()
	}
	return clone
}

// MarshalJSON writes the context as a JSON object.
func (c *Context) MarshalJSON() ([]byte, error) { return ToJSON(nil, c) }
