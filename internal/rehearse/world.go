package rehearse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/explore"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/interpreter"
)

// change is the files that are rehearsed. Its zero value changes nothing.
type change struct {
	catalog interpreter.Catalog
	// processes have keys below 0, which no deployed definition has.
	processes map[string]*interpreter.Definition
	byKey     map[api.Key]*interpreter.Definition
	files     map[*bpmn.Process]*project.File
	decisions map[string]bool
}

func newChange(files []*project.File) *change {
	c := &change{
		catalog: explore.Catalog(files), processes: map[string]*interpreter.Definition{}, byKey: map[api.Key]*interpreter.Definition{},
		files: map[*bpmn.Process]*project.File{}, decisions: map[string]bool{},
	}
	for _, file := range files {
		for _, process := range file.Processes {
			d := &interpreter.Definition{Key: api.Key(-1 - len(c.byKey)), Process: process}
			c.processes[process.ID], c.byKey[d.Key], c.files[process] = d, d, file
		}
		for _, id := range file.Decisions() {
			c.decisions[id] = true
		}
	}
	return c
}

// world is the interpreter.Catalog of one replay. A changed process takes the place, and the key, of the version
// on which the recorded instance ended up. All else is the version that the instance used or, failing that, today's.
type world struct {
	library *library
	change  *change
	past    *past
	// definitions holds what each key stands for in this replay.
	definitions map[api.Key]*interpreter.Definition
	// uses counts the calls of each process and decision so far.
	uses map[reference]int
	// lacking is that of the latest input.
	lacking []string
	// onUse, if set, is told each deployed version that a binding leads to.
	onUse func(api.Key)
}

func newWorld(l *library, c *change, p *past) *world {
	return &world{library: l, change: c, past: p, definitions: map[api.Key]*interpreter.Definition{}, uses: map[reference]int{}}
}

func (w *world) Definition(key api.Key) (*interpreter.Definition, error) {
	if key < 0 {
		return w.change.byKey[key], nil
	}
	if d := w.definitions[key]; d != nil {
		return d, nil
	}
	d, err := w.library.process(key)
	if err != nil {
		return nil, err
	}
	if changed := w.change.processes[d.Process.ID]; changed != nil && w.past != nil && w.past.endedOn[key] {
		d.Process = changed.Process
	}
	w.definitions[key] = d
	return d, nil
}

func (w *world) FindProcessByKey(key api.Key) (*interpreter.Definition, error) {
	return w.Definition(key)
}

// version is the key of the deployed process or decision for the next call of it, or 0.
func (w *world) version(kind, id string, binding bpmn.Binding, from *interpreter.Definition) (key api.Key, wasUsed bool) {
	name := reference{kind, id}
	if used := w.past.used[name]; len(used) > 0 {
		key := used[min(w.uses[name], len(used)-1)]
		if w.uses[name]++; w.library.fits(key, binding) {
			return w.use(key), true
		}
	}
	return w.use(w.library.bound(kind, id, binding, from)), false
}

// cameLater reports whether something that is deployed now was missing at this point of the history.
func (w *world) cameLater(kind, id string) bool {
	return len(w.lacking) > 0 && len(w.library.versions[reference{kind, id}]) > 0 &&
		slices.ContainsFunc(w.lacking, func(message string) bool { return strings.Contains(message, strconv.Quote(id)) })
}

func (w *world) use(key api.Key) api.Key {
	if w.onUse != nil {
		w.onUse(key)
	}
	return key
}

func (w *world) FindProcess(id string, binding bpmn.Binding, from *interpreter.Definition) (*interpreter.Definition, error) {
	if w.cameLater(bpmn.RefProcess, id) {
		return nil, nil
	}
	key, wasUsed := w.version(bpmn.RefProcess, id, binding, from)
	changed := w.change.processes[id]
	if changed != nil && binding.Type == bpmn.BindVersionTag && binding.VersionTag != changed.Process.VersionTag {
		if changed = nil; key != 0 && key != from.Key {
			// The call is pinned to a version that the change does not replace.
			d, err := w.library.process(key)
			w.definitions[key] = d
			return d, err
		}
	}
	if !wasUsed && changed != nil || key == 0 {
		return changed, nil
	}
	return w.Definition(key)
}

func (w *world) FindDecision(id string, binding bpmn.Binding, from *interpreter.Definition) (interpreter.Decision, error) {
	if w.cameLater(bpmn.RefDecision, id) {
		return nil, nil
	}
	if w.change.decisions[id] {
		if decision, err := w.change.catalog.FindDecision(id, binding, from); decision != nil {
			return decision, err
		}
	}
	if key, _ := w.version(bpmn.RefDecision, id, binding, from); key != 0 {
		return w.library.decision(key)
	}
	return nil, nil
}

func (w *world) FindForm(id string, binding bpmn.Binding, from *interpreter.Definition) (api.Key, error) {
	if w.cameLater(bpmn.RefForm, id) {
		return 0, nil
	}
	if key := w.library.bound(bpmn.RefForm, id, binding, from); key != 0 || w.change.catalog == nil {
		return w.use(key), nil
	}
	return w.change.catalog.FindForm(id, binding, from)
}

func (w *world) FindResource(id string, binding bpmn.Binding, from *interpreter.Definition) (api.Key, error) {
	if w.cameLater(bpmn.RefResource, id) {
		return 0, nil
	}
	if key := w.library.bound(bpmn.RefResource, id, binding, from); key != 0 || w.change.catalog == nil {
		return w.use(key), nil
	}
	return w.change.catalog.FindResource(id, binding, from)
}

// fileOf is the file of a process that this replay has run.
func (w *world) fileOf(process *bpmn.Process) *project.File {
	for key, d := range w.definitions {
		if d != nil && d.Process == process && w.change.files[process] == nil {
			file, _ := w.library.file(w.library.byKey[key]) // it has been read
			return file
		}
	}
	return w.change.files[process]
}
