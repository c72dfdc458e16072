package bpmn

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/internal/text/terminal"
)

// Finding is a fault of one element, found by code that sees the graph but not
// the file. Read and Locate turn it into a Problem.
type Finding struct {
	ElementID string
	Warning   bool
	// Message continues a sentence whose subject is the element, and says what to do.
	Message string
}

// Check inspects a process that may still have other faults.
type Check func(*Process) []Finding

// Problem is an error, which refuses a deployment, or a warning about a file.
type Problem struct {
	File string `json:"file"`
	// Line counts from 1; it is 0 when the problem has no place in the file.
	Line int `json:"line,omitempty"`
	// ElementType names the kind of element in words, such as "service task".
	ElementType string `json:"elementType,omitempty"`
	ElementID   string `json:"elementId,omitempty"`
	ElementName string `json:"elementName,omitempty"`
	Warning     bool   `json:"warning"`
	Message     string `json:"message"`

	withConnectors change
}

// change is what becomes of a warning where Belay runs the connectors itself.
type change uint8

const (
	isMoot change = iota + 1
	isError
)

// WithConnectors returns the problems as they are where Belay runs the connectors:
// without the warnings that it does not, and with the connectors' faults as errors.
func (ps Problems) WithConnectors() Problems {
	ps = slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return p.withConnectors == isMoot })
	for i, p := range ps {
		ps[i].Warning = p.Warning && p.withConnectors != isError
	}
	return ps
}

// String formats p as one line that is safe to print to a terminal.
func (p Problem) String() string {
	place, severity := p.File, "error"
	if p.Line > 0 {
		place += ":" + strconv.Itoa(p.Line)
	}
	if p.Warning {
		severity = "warning"
	}
	parts := []string{place, severity}
	if subject := p.subject(); subject != "" {
		parts = append(parts, subject)
	}
	return terminal.Escape(strings.Join(append(parts, p.Message), ": "))
}

func (p Problem) subject() string {
	subject := p.ElementType
	if name := strings.Join(strings.Fields(p.ElementName), " "); name != "" {
		subject += fmt.Sprintf(" %q", name)
	}
	if p.ElementID != "" {
		subject += " (" + p.ElementID + ")"
	}
	return strings.TrimSpace(subject)
}

// Problems is a list of problems, in the order of their lines.
type Problems []Problem

// HasErrors reports whether any problem is more than a warning.
func (ps Problems) HasErrors() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return !p.Warning })
}

// Errors returns the problems that refuse a deployment.
func (ps Problems) Errors() Problems {
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return p.Warning })
}

// Warnings returns the problems that do not.
func (ps Problems) Warnings() Problems {
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return !p.Warning })
}

// String lists the problems, one a line.
func (ps Problems) String() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}
