package state

import (
	"fmt"
	"maps"
	"slices"
)

// Lookback finds the value of a variable by reading stored records from the
// latest back to those that set it, which needs no state.
type Lookback struct {
	Variable, Scope Key
	Name            string
	// JSON is nil until the value is found.
	JSON []byte
	// items holds the latest of each item that was set in the records read so far.
	items map[int][]byte
}

// LookBack shows the lookbacks the records that came before those that they have seen.
func LookBack(root Key, records []byte, lookbacks []*Lookback) error {
	set, byScope := map[Key]*Variable{}, map[Key][]*Lookback{}
	for _, l := range lookbacks {
		set[l.Variable], byScope[l.Scope] = nil, append(byScope[l.Scope], l)
	}
	items := map[Key][]*Item{}
	err := readEntities(root, records, func(entity Entity) {
		switch e := entity.(type) {
		case *Variable:
			if _, isWanted := set[e.Key]; isWanted {
				set[e.Key], items[e.Key] = e, nil
			}
		case *Item:
			if at := slices.IndexFunc(byScope[e.ElementKey], func(l *Lookback) bool { return l.Name == e.Name }); at >= 0 {
				key := byScope[e.ElementKey][at].Variable
				items[key] = append(items[key], e)
			}
		}
	})
	for _, l := range lookbacks {
		for _, item := range slices.Backward(items[l.Variable]) {
			if l.items == nil {
				l.items = map[int][]byte{}
			}
			if l.items[item.Index] == nil {
				l.items[item.Index] = item.JSON
			}
		}
		if v := set[l.Variable]; v != nil && err == nil {
			err = l.finish(v)
		}
	}
	return err
}

func (l *Lookback) finish(v *Variable) error {
	for _, index := range slices.Sorted(maps.Keys(l.items)) {
		if !v.setItem(index, l.items[index]) {
			return fmt.Errorf("the stored items of variable %d do not fit its value", l.Variable)
		}
	}
	l.JSON = v.JSON()
	return nil
}

// readEntities shows visit the entity of each record as that has it, with no links to others and without what it leaves out.
func readEntities(root Key, records []byte, visit func(Entity)) error {
	c := codec{buf: records, reading: true, root: root}
	for len(c.buf) > 0 {
		intent := Intent(c.buf[0])
		if c.buf = c.buf[1:]; intent == timeSet {
			c.now = c.varint(0)
		} else if intent == keysUsed {
			c.varint(0)
		} else if intent == actorSet {
			c.take()
		} else if entity := c.blank(intent); entity == nil {
			c.fail()
		} else {
			c.read(intent, entity)
			visit(entity)
			if e, ok := entity.(*Element); ok {
				c.spare = e
			}
		}
	}
	if c.broken {
		return fmt.Errorf("instance %d: a stored record is damaged", root)
	}
	return nil
}
