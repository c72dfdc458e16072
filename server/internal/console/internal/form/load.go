package form

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/expressions"
)

// The names of what a form posts. The prefixes go before the name of a part.
const (
	// ValuePrefix is for the text of a field's controls, and for the ids of a list's rows.
	ValuePrefix = "f:"
	// UploadPrefix is for the files that a person has picked.
	UploadPrefix = "upload:"
	// wasPrefix is for a digest of that text as it was first shown, by which a touched field is known.
	wasPrefix = "was:"
	// seenPrefix is for a digest of a list's value, to which the ids of its rows refer.
	seenPrefix = "seen:"
	sortPrefix = "sort:"

	// editField is sent by a button that changes the form and does not submit it.
	editField      = "edit"
	submittedField = "submitted"
)

// IsEdit reports whether a post only asks to see the form again.
func IsEdit(posted map[string][]string) bool { return len(posted[editField]) > 0 }

// load makes the parts of some components, which lie at a path in a scope.
func (s *Sheet) load(components []*component, in *scope, base []string) (parts []*part) {
	for _, c := range components {
		if s.size++; !s.goesOn() {
			break
		}
		p := &part{component: c, scope: in, path: slices.Concat(base, c.steps())}
		p.name = in.prefix + strings.Join(p.path, ".")
		var isBlocked bool
		p.stored, p.isStored, isBlocked = find(in.stored, p.path...)
		p.isStored = p.isStored || isBlocked || in.isStandIn
		switch {
		case c.isList():
			s.loadList(p)
		case c.Type.isField():
			s.loadField(p)
		default:
			p.children = s.load(c.Components, in, p.path)
		}
		parts = append(parts, p)
	}
	return parts
}

func (s *Sheet) loadField(p *part) {
	given := p.stored
	if !p.isStored {
		given = p.Default.constant
	}
	p.initial, p.shown = p.understand(given, s.Now)
	p.current = p.initial
	put(p.scope.data, p.path, p.current)
	s.readPosted(p)
	p.isStale = p.isTouched && p.was != digest(p.shown...) && digest(p.typed...) != digest(p.shown...)
}

// readPosted notes what the person has typed. An untouched control follows its variable.
func (s *Sheet) readPosted(p *part) {
	p.was = digest(p.shown...)
	if s.isTouched(p.name) {
		p.isTouched = true
		for _, text := range s.Posted[ValuePrefix+p.name] {
			p.typed = append(p.typed, asBrowsersSend.Replace(text))
		}
		if s.Posted.Has(wasPrefix + p.name) {
			p.was = s.Posted.Get(wasPrefix + p.name)
		}
	}
}

func (s *Sheet) isTouched(name string) bool {
	if !s.Posted.Has(wasPrefix + name) {
		return s.Posted.Has(ValuePrefix + name)
	}
	return s.Posted.Get(wasPrefix+name) != digest(s.Posted[ValuePrefix+name]...)
}

// asBrowsersSend evens out what a page and a post do to text.
var asBrowsersSend = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD")

// digest ignores empty texts, since some controls send one for nothing and others do not.
// It ignores order and repetition too, which ticked boxes do not keep.
func digest(texts ...string) string {
	var sum uint64
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		if text != "" {
			hash := fnv.New64a()
			hash.Write([]byte(asBrowsersSend.Replace(text)))
			sum += hash.Sum64()
		}
	}
	return strconv.FormatUint(sum, 36)
}

const newRow = "new"

func (s *Sheet) loadList(p *part) {
	items, isList := p.stored.([]value)
	for i := range items {
		p.shown = append(p.shown, strconv.Itoa(i))
	}
	for i := 0; !isList && i < min(p.repetitions(), maxParts); i++ {
		p.shown = append(p.shown, fmt.Sprint(newRow, i))
	}
	if isOn(p.CanAdd) && !p.Disabled && p.ReadOnly.constant != true {
		s.readPosted(p)
		s.editRows(p)
	}
	seen := s.Posted.Get(seenPrefix + p.name)
	p.isStale = seen != "" && seen != digest(encode(p.stored)) && (p.isTouched || s.isTouchedInside(p))
	ids := p.shown
	if p.isTouched {
		ids = p.typed
	}
	data := []value{}
	for _, id := range ids {
		if s.size++; !s.goesOn() {
			break
		}
		row := &scope{id: id, prefix: p.name + "[" + id + "].", parent: p.scope, isStandIn: p.isStored && !isList && !p.isTouched}
		row.stored = row.itemOf(items)
		row.indexes = append(slices.Clone(p.scope.indexes), expressions.Int(int64(len(data)+1)))
		row.data = copyOrNew(row.stored)
		row.parts = s.load(p.Components, row, nil)
		p.rows, data = append(p.rows, row), append(data, row.data)
	}
	put(p.scope.data, p.path, data)
}

func (c *component) repetitions() int {
	if c.Repetitions == nil {
		return 1
	}
	return *c.Repetitions
}

// editRows carries out the buttons that add and remove a row.
func (s *Sheet) editRows(p *part) {
	ids, edit := slices.Clone(p.shown), s.Posted.Get(editField)
	if p.isTouched {
		ids = p.typed
	}
	if edit == "add "+p.name {
		// The id of a row that was removed is not used again, or the new row would pass for it.
		next := 0
		for _, id := range slices.Concat(ids, p.shown) {
			if n, err := strconv.Atoi(strings.TrimPrefix(id, newRow)); err == nil {
				next = max(next, n+1)
			}
		}
		p.typed, p.isTouched = append(ids, fmt.Sprint(newRow, next)), true
	} else if id, found := strings.CutPrefix(edit, "remove "+p.name+" "); found {
		p.typed, p.isTouched = slices.DeleteFunc(ids, func(other string) bool { return other == id }), true
	}
}

func (s *Sheet) isTouchedInside(list *part) bool {
	for field := range s.Posted {
		if strings.HasPrefix(field, wasPrefix+list.name+"[") && s.isTouched(field[len(wasPrefix):]) {
			return true
		}
	}
	return false
}
