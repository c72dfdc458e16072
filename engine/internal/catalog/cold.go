package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Compiling a large file would hold up the loop. Whoever can wait asks the catalog
// through Hurried, and gets a *Cold error instead, on which another goroutine calls Warm.

// So many bytes of XML are compiled in about 10 ms, and so many files read, however small they are.
const bytesPerTransaction, filesPerTransaction = 128 << 10, 32

// coldPerTransaction is how often a transaction asks the store about a process, only to find that it cannot afford it.
const coldPerTransaction = 16

// Cold says that a definition must be compiled first. Nothing has been changed.
type Cold struct {
	key      api.Key
	compiled *Compiled
}

// Key is that of the definition.
func (c *Cold) Key() api.Key { return c.key }

func (c *Cold) Error() string { return fmt.Sprintf("definition %d is not compiled yet", c.key) }

// Unwrap makes it a refusal to the loop, and a reason to put a step off to the interpreter.
func (c *Cold) Unwrap() []error {
	return []error{&api.Error{Code: api.Unavailable, Message: c.Error()}, interpreter.ErrNotYet}
}

// Warm compiles the definition, on any goroutine.
func (c *Cold) Warm(r persistence.Reader) error {
	definition, err := r.Definition(c.key)
	if definition == nil {
		return err
	}
	if definition.Kind == api.ProcessKind {
		_, err = c.compiled.Process(r, c.key)
	} else {
		_, err = c.compiled.model(r, definition, nil)
	}
	if errors.Is(err, interpreter.ErrMismatch) {
		c.compiled.unreadable.Store(definition.File, true) // the loop knows what to do about that
		return nil
	}
	return err
}

// Hurried is the same catalog, but for its *Cold errors.
func (c *Catalog) Hurried() *Catalog { return c.hurried }

// afford decides whether the transaction reads a file for a definition that is not in memory.
func (c *Catalog) afford(definition *persistence.Definition, file api.Key) error {
	if _, isUnreadable := c.compiled.unreadable.Load(definition.File); c != c.hurried || isUnreadable {
		return nil
	}
	size, err := c.tx.FileSize(file)
	if err != nil {
		return err
	}
	most := cmp.Or(c.compiled.BytesPerTransaction, bytesPerTransaction)
	if size = max(size, most/filesPerTransaction); c.compiledBytes+size > most {
		c.colds++
		return &Cold{definition.Key, c.compiled}
	}
	c.compiledBytes += size
	return nil
}
