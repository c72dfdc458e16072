package catalog

import (
	"fmt"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// The memory of what is compiled is estimated from its elements, and from the bytes of its XML.
const bytesPerNode, bytesPerByte = 500, 3

// Compiled holds what has been compiled from deployed files. Any goroutine may use it.
type Compiled struct {
	// MemoryBytes is the budget, of which processes may take a quarter, and decision models a sixteenth.
	MemoryBytes int
	// BytesPerTransaction replaces the constant of that name, unless it is 0.
	BytesPerTransaction int
	// unreadable holds the keys of stored files that could not be compiled.
	unreadable sync.Map
	compiling  singleflight.Group

	processes cache[*interpreter.Definition]
	// models holds decision models, by the key of their file.
	models cache[*decisionModel]
	// webhooks holds a []api.Webhook for each path. Only the Catalog changes it.
	webhooks sync.Map
}

// add is given the process's share of its file.
func (c *Compiled) add(d *interpreter.Definition, fileBytes int) {
	c.processes.add(d.Key, d, bytesPerNode*len(d.Process.Nodes)+bytesPerByte*fileBytes, c.processBytes())
}

// forget drops what was read from the files of some definitions.
func (c *Compiled) forget(definitions []persistence.Definition) {
	for _, d := range definitions {
		c.processes.remove(d.Key)
		c.models.remove(d.File)
		c.unreadable.Delete(d.File)
	}
}

// Cached is Process without the store; nil if the process is not in memory.
func (c *Compiled) Cached(key api.Key) *interpreter.Definition { return c.processes.get(key) }

// FitTogether reports whether the processes of some start events leave room in memory, as far as they have been compiled.
func (c *Compiled) FitTogether(events []persistence.StartEvent) bool {
	weights := map[api.Key]int{}
	for _, event := range events {
		weights[event.Definition] = c.processes.weightOf(event.Definition)
	}
	total := 0
	for _, weight := range weights {
		total += weight
	}
	return len(weights) == 1 || total <= c.processBytes()/4*3
}

func (c *Compiled) processBytes() int { return c.MemoryBytes / 4 }

// Process finds a process definition, deleted or not; nil if there is none.
func (c *Compiled) Process(r persistence.Reader, key api.Key) (*interpreter.Definition, error) {
	if d := c.Cached(key); d != nil {
		return d, nil
	}
	row, err := r.Definition(key)
	if row == nil || row.Kind != api.ProcessKind {
		return nil, err
	}
	return c.compile(r, row)
}

// once shares the reading of a stored file among those who want it at the same time.
func once[T any](c *Compiled, name string, read func() T) T {
	result, _, _ := c.compiling.Do(name, func() (any, error) { return read(), nil })
	return result.(T)
}

func (c *Compiled) compile(r persistence.Reader, row *persistence.Definition) (*interpreter.Definition, error) {
	content, err := r.File(row.File)
	if err != nil {
		return nil, err
	}
	// The file was accepted once. A check added since must not strand its instances.
	file := once(c, fmt.Sprint(row.File), func() *bpmn.File {
		file, _ := bpmn.Read(row.FileName, content)
		return file
	})
	processes, rows := map[string]*bpmn.Process{}, []*persistence.Definition{}
	for i := 0; file != nil && i < len(file.Processes); i++ {
		processes[file.Processes[i].ID] = file.Processes[i]
	}
	// The file's other processes are kept too, or each would have all of it read again.
	if len(processes) > 1 {
		if rows, err = r.FromFileOf(row); err != nil {
			return nil, err
		}
	}
	for _, other := range rows {
		if process := processes[other.ID]; process != nil && other.Key != row.Key && c.Cached(other.Key) == nil {
			c.add(compiled(other, process), len(content)/len(processes))
		}
	}
	if process := processes[row.ID]; process != nil {
		d := compiled(row, process)
		c.add(d, len(content)/len(processes))
		return d, nil
	}
	return nil, fmt.Errorf("%w: the stored file %s no longer holds the process %q", interpreter.ErrMismatch, row.FileName, row.ID)
}

func compiled(row *persistence.Definition, process *bpmn.Process) *interpreter.Definition {
	return &interpreter.Definition{Key: row.Key, Deployment: row.Deployment, Version: row.Version, Process: process, MigrationWeight: interpreter.MigrationWeight(process)}
}
