package builtins

import "github.com/belay-bpmn/belay/expressions/internal/value"

func init() {
	for _, context := range []string{"context", "m"} {
		define2("get value("+context+", key)", func(r *Run, c *Context, key string) Value {
			r.Scan(len(key))
			entry, _ := c.Get(key)
			return entry
		}).paysItself().orElse("finds no such entry")
		define1("get entries("+context+")", getEntries)
	}
	define2("get value(context, keys)", getNested).paysItself().orElse("finds no such entry")

	define3("context put|put(context, key, value)", func(r *Run, c *Context, key string, v Value) Value {
		return putNested(r, c, []string{key}, v)
	}).paysItself()
	define3("context put|put(context, keys, value)", func(r *Run, c *Context, path []Value, v Value) Value {
		r.Step(len(path))
		if keys, ok := listOf[string](path); ok && len(keys) > 0 {
			return putNested(r, c, keys, v)
		}
		return nil
	}).paysItself()

	define1("context merge|put all(contexts...)", merge)
	define1("context(entries)", fromEntries).orElse(`needs a string "key" and a "value" in each entry`)
}

func getEntries(r *Run, c *Context) Value {
	r.Allocate(2 * c.Len() * value.EntryBytes)
	entries := make([]Value, 0, c.Len())
	for key, v := range c.All() {
		entry := value.NewContext(2)
		entry.Set("key", key)
		entry.Set("value", v)
		entries = append(entries, entry)
	}
	return entries
}

func getNested(r *Run, c *Context, path []Value) Value {
	r.Step(len(path))
	keys, _ := listOf[string](path)
	var entry Value
	for _, key := range keys {
		r.Scan(len(key))
		entry, _ = c.Get(key)
		c, _ = entry.(*Context)
	}
	return entry
}

// putNested makes a context wherever the path meets something else, or nothing.
func putNested(r *Run, c *Context, keys []string, v Value) *Context {
	r.Descend()
	defer r.Ascend()
	r.Scan(len(keys[0]))
	if len(keys) > 1 {
		entry, _ := c.Get(keys[0])
		inner, _ := entry.(*Context)
		v = putNested(r, inner, keys[1:], v)
	}
	return r.Put(c, keys[0], v)
}

func merge(r *Run, list []Value) Value {
	contexts, ok := listOf[*Context](list)
	if !ok {
		return nil
	}
	merged := &Context{}
	for _, c := range contexts {
		for key, v := range c.All() {
			set(r, merged, key, v)
		}
	}
	return merged
}

func fromEntries(r *Run, entries []Value) Value {
	c := value.NewContext(len(entries))
	for _, item := range entries {
		entry, _ := item.(*Context)
		key, _ := entry.Get("key")
		name, isString := key.(string)
		v, hasValue := entry.Get("value")
		if !isString || !hasValue {
			return nil
		}
		set(r, c, name, v)
	}
	return c
}

func set(r *Run, c *Context, key string, v Value) {
	r.Step(2)
	r.Scan(len(key))
	c.Set(key, v)
}
