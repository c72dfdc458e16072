package bpmn

import (
	"errors"
	"fmt"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// reader holds the state of one call of Read.
type reader struct {
	*report
	// associated holds, by id, the ids at the other end of an element's associations.
	associated map[string][]string
	// compiled holds the expressions so far by source, since diagrams repeat themselves.
	compiled map[string]compilation
	// used holds the zeebe: extension elements that have been given a meaning.
	used map[*etree.Element]bool
	// source holds the element of each node.
	source map[*Node]*etree.Element
	// broken holds the scopes that lost a node or flow to an error, so that
	// what merely follows from the loss is not reported too.
	broken map[*Node]bool
	// refused holds the ids of the elements that became no node.
	refused map[string]bool
	// listenerHeaderBytes is for affordHeaders.
	listenerHeaderBytes int
}

type compilation struct {
	expression *expressions.Expression
	err        error
	warnings   []string
}

// Read turns a BPMN file into its executable processes, and reports all its
// problems at once. name is used in those reports. If they include errors, the
// File is incomplete and must not be run; it is nil only if data is not BPMN at all.
func Read(name string, data []byte, checks ...Check) (*File, Problems) {
	report, unreadable := openReport(name, data)
	if unreadable != nil {
		return nil, Problems{*unreadable}
	}
	r := &reader{
		report:     report,
		associated: map[string][]string{},
		compiled:   map[string]compilation{},
		used:       map[*etree.Element]bool{},
		source:     map[*Node]*etree.Element{},
		broken:     map[*Node]bool{},
		refused:    map[string]bool{},
	}
	r.survey()
	file := &File{Name: name}
	for e := range xmldoc.Children(r.doc.Root, xmldoc.BPMN, "process") {
		if !isExecutable(e) {
			continue
		}
		p := r.readProcess(e)
		file.Processes = append(file.Processes, p)
		for _, check := range checks {
			r.addFindings(check(p))
		}
	}
	if len(file.Processes) == 0 {
		r.refuseIdleFile()
	}
	r.checkCamunda7()
	return file, r.problems()
}

// Locate gives findings about a file's elements their lines and names. It is
// for faults that show only across a deployment.
func Locate(name string, data []byte, findings []Finding) Problems {
	if len(findings) == 0 {
		return nil
	}
	report, unreadable := openReport(name, data)
	if unreadable != nil {
		return Problems{*unreadable}
	}
	report.addFindings(findings)
	return report.problems()
}

// openReport parses a file, or says why it is not BPMN.
func openReport(name string, data []byte) (*report, *Problem) {
	doc, err := xmldoc.Parse(data)
	if fault, ok := errors.AsType[*xmldoc.Error](err); ok {
		return nil, &Problem{File: name, Line: fault.Line, Message: fmt.Sprintf(
			"cannot be read as XML: %s; save the diagram again as BPMN 2.0 XML", fault.Message)}
	}
	if !xmldoc.Is(doc.Root, xmldoc.BPMN, "definitions") {
		return nil, &Problem{File: name, Line: doc.Line(doc.Root), Message: fmt.Sprintf(
			"is not BPMN 2.0: expected <definitions> in the namespace %s, found <%s> in %q",
			xmldoc.BPMN, clip(doc.Root.Tag), clip(doc.Root.Space))}
	}
	return newReport(name, doc), nil
}

func isExecutable(process *etree.Element) bool {
	return xmldoc.Flag(process, "isExecutable", false)
}

// walkExecutable visits all of the file but the processes that are only drawn.
func (r *report) walkExecutable(visit func(*etree.Element)) {
	xmldoc.Walk(r.doc.Root, func(e *etree.Element) bool {
		if e.Space == xmldoc.BPMNDI || xmldoc.Is(e, xmldoc.BPMN, "process") && !isExecutable(e) {
			return false
		}
		visit(e)
		return true
	})
}

// survey deals with what may stand anywhere in the file.
func (r *reader) survey() {
	r.walkExecutable(func(e *etree.Element) {
		if id := xmldoc.Attr(e, "id"); e.Space == xmldoc.BPMN && id != "" && r.byID[id] != e {
			r.refuse(e, "has the id %q, which is already used on line %d; give each element its own", clip(id), r.doc.Line(r.byID[id]))
		}
		r.checkLabels(e)
		if xmldoc.Is(e, xmldoc.BPMN, "association") {
			from, to := xmldoc.Ref(e, "sourceRef"), xmldoc.Ref(e, "targetRef")
			r.associated[from] = append(r.associated[from], to)
			r.associated[to] = append(r.associated[to], from)
		}
		if xmldoc.Is(e, xmldoc.Zeebe, "property") {
			r.refuseStrayPolicy(e)
		}
	})
}

func (r *reader) refuseIdleFile() {
	if drawn := xmldoc.Child(r.doc.Root, xmldoc.BPMN, "process"); drawn != nil {
		r.refuse(drawn, `is not executable, nor is any other process in the file; set isExecutable="true" (Executable in Modeler) on one`)
		return
	}
	r.refuse(r.doc.Root, "contains no process; add one that is executable")
}
