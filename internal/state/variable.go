package state

import (
	"bytes"
	"iter"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/jsonparts"
)

// Variable is a named JSON value in the scope of the element that owns it. It
// ends with that element.
type Variable struct {
	header
	owned
	Key  Key
	Name string
	// Hidden marks the engine's own data, which expressions, workers and
	// searches do not see.
	Hidden bool
	// CorrectedAt is set if a person gave this value. It is the instance's latest key
	// at that time, so it tells which incidents came before the correction.
	CorrectedAt Key

	// json is nil while items has changes that it lacks.
	json []byte
	// items is the value split up, once it has been used as a list.
	items   [][]byte
	isList  bool
	size    int
	counted int
	decoded expressions.Value
	isRead  bool
	// decodedBytes is 0 until it is asked for.
	decodedBytes int
}

// JSON is the value. The caller must not change it.
func (v *Variable) JSON() []byte {
	if v.json == nil {
		v.json = v.Prefix(v.size)
	}
	return v.json
}

// Size is the length of JSON.
func (v *Variable) Size() int { return v.size }

// Prefix is the first limit bytes of JSON, at a cost that does not depend on the rest.
func (v *Variable) Prefix(limit int) []byte {
	text := v.json
	if text == nil {
		text = append(make([]byte, 0, min(limit, v.size)), '[')
		for i := 0; i < len(v.items) && len(text) < limit; i++ {
			if i > 0 {
				text = append(text, ',')
			}
			text = append(text, v.items[i]...)
		}
		text = append(text, ']')
	}
	return text[:min(limit, len(text))]
}

// Set replaces the value. It takes effect when the variable is next recorded.
func (v *Variable) Set(json []byte) {
	v.json, v.size = json, len(json)
	v.items, v.isList, v.decoded, v.isRead, v.decodedBytes = nil, false, nil, false, 0
}

// Value is the variable as FEEL sees it, decoded on first use.
func (v *Variable) Value() expressions.Value {
	if !v.isRead {
		// Only checked JSON is stored, so there is no error to report.
		v.decoded, _ = expressions.FromJSON(v.JSON())
		v.isRead = true
	}
	return v.decoded
}

// DecodedBytes is about the memory of Value, and depends only on the JSON.
func (v *Variable) DecodedBytes() int {
	if v.decodedBytes == 0 {
		v.decodedBytes = jsonparts.DecodedBytes(v.JSON())
	}
	return v.decodedBytes
}

// Items is the JSON of each item, if the value is a list.
func (v *Variable) Items() ([][]byte, bool) {
	if !v.isList {
		v.items, v.isList = jsonparts.Items(v.json)
	}
	return v.items, v.isList
}

// setItem replaces or appends an item of the JSON, and reports whether the value is a list that has a place for it.
func (v *Variable) setItem(index int, json []byte) bool {
	if items, ok := v.Items(); !ok || index < 0 || index > len(items) || len(json) == 0 {
		return false
	}
	commas := 0
	if index == len(v.items) {
		commas, v.items = min(1, len(v.items)), append(v.items, nil)
	}
	if v.decodedBytes > 0 {
		v.decodedBytes += commas*(1+jsonparts.BytesPerValue) + jsonparts.DecodedBytes(json) - jsonparts.DecodedBytes(v.items[index])
	}
	v.size += commas + len(json) - len(v.items[index])
	v.items[index], v.json = json, nil
	return true
}

func (v *Variable) key() Key { return v.Key }

func (v *Variable) fields(c *codec) {
	c.key(1, &v.Key)
	c.key(2, &v.ElementKey)
	text(c, 3, &v.Name)
	c.flag(4, &v.Hidden)
	var json []byte
	if !c.reading {
		json = v.JSON()
	}
	c.bytes(5, &json)
	if c.reading {
		v.Set(json)
	}
	c.key(6, &v.CorrectedAt)
}

func (v *Variable) apply(s *State, isNew bool) bool {
	if !v.link(s) || v.size == 0 {
		return false
	}
	if isNew {
		v.Element.variables.add(v)
		s.variableCount++
	}
	v.count(s)
	return true
}

func (v *Variable) count(s *State) {
	size := v.size + BulkOf(len(v.Name))
	s.variableBytes += size - v.counted
	v.Element.variables.bytes += size - v.counted
	v.counted = size
}

// Item sets one item of a list variable, or appends one, so that collecting n
// results costs n and not n squared.
type Item struct {
	header
	owned
	Name  string
	Index int
	JSON  []byte
}

func (i *Item) key() Key { return 0 }

func (i *Item) fields(c *codec) {
	c.key(1, &i.ElementKey)
	text(c, 2, &i.Name)
	number(c, 3, &i.Index)
	c.bytes(4, &i.JSON)
}

func (i *Item) apply(s *State, _ bool) bool {
	if !i.link(s) {
		return false
	}
	v := i.Element.Local(i.Name)
	if v == nil || !v.setItem(i.Index, i.JSON) {
		return false
	}
	if list, ok := v.decoded.([]expressions.Value); ok {
		if i.Index == len(list) {
			list = append(list, nil)
		}
		list[i.Index], _ = expressions.FromJSON(i.JSON)
		v.decoded = list
	}
	v.count(s)
	s.touch(v, false)
	return true
}

// variableSet keeps a scope's variables in order of creation.
type variableSet struct {
	list []*Variable
	// byName is built only when a search through list would be slow.
	byName map[string]*Variable
	bytes  int
}

const variablesWorthAMap = 16

func (set *variableSet) add(v *Variable) {
	set.list = append(set.list, v)
	if set.byName != nil {
		set.byName[v.Name] = v
	} else if len(set.list) > variablesWorthAMap {
		set.byName = make(map[string]*Variable, 2*len(set.list))
		for _, v := range set.list {
			set.byName[v.Name] = v
		}
	}
}

// Local is the element's own variable of that name, or nil.
func (e *Element) Local(name string) *Variable {
	if e.variables.byName != nil {
		return e.variables.byName[name]
	}
	for _, v := range e.variables.list {
		if v.Name == name {
			return v
		}
	}
	return nil
}

// Visible is the variable of that name in the nearest scope that has one, or nil.
func (e *Element) Visible(name string) *Variable {
	for scope := e; scope != nil; scope = scope.FlowScope() {
		if v := scope.Local(name); v != nil && !v.Hidden {
			return v
		}
	}
	return nil
}

// Lookup gives FEEL the variables that the element sees.
func (e *Element) Lookup(name string) (expressions.Value, bool) {
	if v := e.Visible(name); v != nil {
		return v.Value(), true
	}
	return nil, false
}

// OwnVariables yields the element's own variables, also after it has ended.
func (e *Element) OwnVariables() iter.Seq[*Variable] {
	return func(yield func(*Variable) bool) {
		for _, v := range e.variables.list {
			if !v.Hidden && !yield(v) {
				return
			}
		}
	}
}

// Locals copies the element's own variables.
func (e *Element) Locals() Variables {
	var locals Variables
	for v := range e.OwnVariables() {
		if locals == nil {
			locals = make(Variables, 0, len(e.variables.list))
		}
		locals = append(locals, Pair{Name: v.Name, JSON: v.JSON()})
	}
	return locals
}

// CountVisible is at least the number of variables that the element sees.
func (e *Element) CountVisible() (count int) {
	for scope := e; scope != nil; scope = scope.FlowScope() {
		count += len(scope.variables.list)
	}
	return count
}

// Fetch copies the named variables that the element sees, or all if there are no names.
func (e *Element) Fetch(names []string) Variables {
	if len(names) > 0 {
		found, isFound := make(Variables, 0, min(len(names), e.CountVisible())), map[*Variable]bool{}
		for _, name := range names {
			if v := e.Visible(name); v != nil && !isFound[v] {
				found, isFound[v] = append(found, Pair{Name: name, JSON: v.JSON()}), true
			}
		}
		return found
	}
	found := make(Variables, 0, len(e.Instance.variables.list))
	for scope := e; scope != nil; scope = scope.FlowScope() {
		for _, v := range scope.variables.list {
			if e.Visible(v.Name) == v {
				found = append(found, Pair{Name: v.Name, JSON: v.JSON()})
			}
		}
	}
	return found
}

// Equals reports whether the variable already has this value.
func (v *Variable) Equals(json []byte) bool {
	return v.size == len(json) && bytes.Equal(v.JSON(), json)
}
