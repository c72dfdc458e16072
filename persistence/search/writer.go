// Package search keeps the tables that only searches need, and queries them.
package search

import (
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/interpreter/state"
	"github.com/belay-bpmn/belay/persistence/internal/sqldb"
)

// Writer gathers the rows for changed entities and writes them in bulk.
type Writer struct{}

// NewWriter returns an empty Writer.
func NewWriter() *Writer { return &Writer{} }

// Add gathers the rows for one root instance's changes.
func (w *Writer) Add(changes []state.Change) {}

// Flush writes what was gathered.
func (w *Writer) Flush(c *sqldb.Conn) error { return nil }

// Reset drops what was gathered.
func (w *Writer) Reset() {}

// Tables is the search tables as one connection sees them.
type Tables struct{ conn *sqldb.Conn }

// On gives the search tables of a connection.
func On(c *sqldb.Conn) Tables { return Tables{c} }

// AddProcess stores what searches need to know of a newly deployed process.
func (t Tables) AddProcess(definition state.Key, process *bpmn.Process) error { return nil }
