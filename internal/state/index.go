package state

import (
	"container/heap"
	"maps"
	"slices"
)

// index groups entities under a name or a key.
type index[K comparable, T Entity] map[K]map[Key]T

func (x *index[K, T]) add(group K, key Key, entity T) {
	if *x == nil {
		*x = index[K, T]{}
	}
	if (*x)[group] == nil {
		(*x)[group] = map[Key]T{}
	}
	(*x)[group][key] = entity
}

func (x index[K, T]) remove(group K, key Key) {
	delete(x[group], key)
	if len(x[group]) == 0 {
		delete(x, group)
	}
}

func (x index[K, T]) sorted(group K) []T {
	members := x[group]
	if len(members) == 0 {
		return nil
	}
	list := make([]T, 0, len(members))
	for _, key := range slices.Sorted(maps.Keys(members)) {
		list = append(list, members[key])
	}
	return list
}

// alarm is an entity's place in an alarmQueue. entity is nil while it has none.
type alarm struct {
	entity   Entity
	at       int64
	position int
}

// alarmQueue is a heap, ordered by time and then by key.
type alarmQueue []*alarm

// set puts the alarm in the queue at its time, or takes it out.
func (q *alarmQueue) set(a *alarm, entity Entity, at int64, isOn bool) {
	switch {
	case isOn && a.entity == nil:
		a.entity, a.at = entity, at
		heap.Push(q, a)
	case isOn:
		a.at = at
		heap.Fix(q, a.position)
	case a.entity != nil:
		heap.Remove(q, a.position)
		a.entity = nil
	}
}

func (q alarmQueue) Len() int { return len(q) }

func (q alarmQueue) Less(i, j int) bool {
	if q[i].at != q[j].at {
		return q[i].at < q[j].at
	}
	return q[i].entity.key() < q[j].entity.key()
}

func (q alarmQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].position, q[j].position = i, j
}

func (q *alarmQueue) Push(item any) {
	a := item.(*alarm)
	a.position = len(*q)
	*q = append(*q, a)
}

func (q *alarmQueue) Pop() any {
	last := len(*q) - 1
	a := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return a
}

// Changes is the length of what TakeChanges would give.
func (s *State) Changes() int { return len(s.changes) }
