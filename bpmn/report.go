package bpmn

import (
	"fmt"
	"slices"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/internal/text/excerpt"
	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// report collects the problems of one file.
type report struct {
	file string
	doc  *xmldoc.Document
	// byID holds the first BPMN element with each id.
	byID  map[string]*etree.Element
	found Problems
}

func newReport(file string, doc *xmldoc.Document) *report {
	r := &report{file: file, doc: doc, byID: map[string]*etree.Element{}}
	r.walkExecutable(func(e *etree.Element) {
		if id := xmldoc.Attr(e, "id"); e.Space == xmldoc.BPMN && id != "" && r.byID[id] == nil {
			r.byID[id] = e
		}
	})
	return r
}

// refuse reports an error on the line of e. The message continues a sentence
// about the diagram element that e is or belongs to.
func (r *report) refuse(e *etree.Element, format string, args ...any) {
	r.add(e, false, fmt.Sprintf(format, args...))
}

// warn is like refuse, for what runs but is probably wrong.
func (r *report) warn(e *etree.Element, format string, args ...any) {
	r.add(e, true, fmt.Sprintf(format, args...))
}

func (r *report) add(e *etree.Element, warning bool, message string) {
	p := Problem{File: r.file, Line: r.doc.Line(e), Warning: warning, Message: message}
	if subject := r.subjectOf(e); subject != r.doc.Root {
		p.ElementType = words(subject)
		p.ElementID = excerpt.Clip(MaxLabelBytes, xmldoc.Attr(subject, "id"))
		p.ElementName = clip(xmldoc.Attr(subject, "name"))
	}
	r.found = append(r.found, p)
}

func (r *report) addFindings(findings []Finding) {
	for _, f := range findings {
		if e := r.byID[f.ElementID]; e != nil {
			r.add(e, f.Warning, f.Message)
		} else {
			r.found = append(r.found, Problem{File: r.file, ElementID: f.ElementID, Warning: f.Warning, Message: f.Message})
		}
	}
}

func (r *report) problems() Problems {
	slices.SortStableFunc(r.found, func(a, b Problem) int { return a.Line - b.Line })
	return r.found
}

// subjectOf returns the element that a user would click on to correct e.
func (r *report) subjectOf(e *etree.Element) *etree.Element {
	for ; e != r.doc.Root; e = e.Parent() {
		parent := e.Parent()
		isContainer := parent == r.doc.Root || kindOf(parent).IsScope() || parent.Tag == "collaboration" || parent.Tag == "laneSet"
		if isContainer && (e.Space != xmldoc.BPMN || !partsOfScope[e.Tag]) {
			break
		}
	}
	return e
}

// words names the kind of e as a person would: "service task".
func words(e *etree.Element) string {
	switch kindOf(e) {
	case Subprocess:
		return "subprocess"
	case EventSubprocess:
		return "event subprocess"
	case AdHocSubprocess:
		return "ad-hoc subprocess"
	case EventBasedGateway:
		return "event-based gateway"
	}
	return xmldoc.InWords(clip(e.Tag))
}
