package value

// FEEL has no assignment, so a loop accumulates with append(partial[-1], x) or
// context put(partial[-1], key, x). Copying each time would make that quadratic.
// Instead the longest version of a list or context that this run made is
// extended in place: the shorter versions share its memory and see only their
// own part. Values from anywhere else are copied, and so never change.

// growthThreshold is the length below which copying is the cheaper way.
const growthThreshold = 16

// growth marks what one run may extend.
type growth struct {
	lists map[*Value][]Value // the longest version of each, by its first item
}

// lender and borrower belong to no run. They mark contexts from JSON that share their keys.
var lender, borrower = new(growth), new(growth)

func (r *Run) ownGrowth() *growth {
	if r.growth == nil {
		r.growth = &growth{lists: map[*Value][]Value{}}
	}
	return r.growth
}

// Append returns list followed by items.
func (r *Run) Append(list []Value, items ...Value) []Value {
	length := len(list) + len(items)
	r.Allocate(len(items) * ItemBytes)
	if len(list) < growthThreshold {
		r.Allocate(len(list) * ItemBytes)
		return append(append(make([]Value, 0, length), list...), items...)
	}
	lists := r.ownGrowth().lists
	longest := lists[&list[0]]
	if len(longest) == len(list) {
		delete(lists, &list[0])
	} else {
		r.Allocate(len(list) * ItemBytes)
		longest = append(make([]Value, 0, length), list...)
	}
	longest = append(longest, items...)
	lists[&longest[0]] = longest
	return longest[:length:length]
}

// Put returns c with one entry added or replaced.
func (r *Run) Put(c *Context, name string, v Value) *Context {
	r.Allocate(EntryBytes)
	if c.Len() >= growthThreshold && c.grownBy == r.ownGrowth() && len(c.index) == len(c.keys) && c.find(name) < 0 {
		longer := *c
		longer.add(name, v)
		return &longer
	}
	r.Allocate(c.Len() * EntryBytes)
	clone := c.Clone()
	clone.Set(name, v)
	if clone.Len() >= growthThreshold {
		clone.grownBy = r.ownGrowth()
	}
	return clone
}
