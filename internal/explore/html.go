package explore

import (
	"bytes"
	_ "embed"
	"html/template"
	"slices"

	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/internal/project"
)

//go:embed report.html
var pageText string

var page = template.Must(template.New("report").Funcs(template.FuncMap{"names": Names}).Parse(pageText))

// maxPictures bounds the outcomes of one process that get a picture, each of which is a copy of the diagram.
const maxPictures = 60

type processPart struct {
	*Process
	Pictures []template.HTML
	Rows     []row
}

type row struct {
	Failure
	Outcome
	Pictures []template.HTML
}

type findingPart struct {
	*Finding
	Pictures []template.HTML
}

// HTML writes a page that shows the findings and the failures on the diagrams. It needs no other file.
func (r *Report) HTML() ([]byte, error) {
	data := struct {
		*Report
		Style  template.CSS
		Faults []findingPart
		Parts  []processPart
	}{Report: r, Style: diagram.Stylesheet}
	drawn := drawings{}
	for _, f := range r.Findings {
		data.Faults = append(data.Faults, findingPart{f, drawn.pictures(f.process, f.Element, map[string]diagram.Mark{f.Element.ID: {Error: true, Tooltip: f.Message}})})
	}
	for _, p := range r.Processes {
		data.Parts = append(data.Parts, drawn.part(p))
	}
	var out bytes.Buffer
	err := page.Execute(&out, data)
	return out.Bytes(), err
}

// drawings has each file that has been read for drawing, by name.
type drawings map[string]*diagram.Diagram

func (d drawings) part(p *Process) processPart {
	part, overview := processPart{Process: p}, map[string]diagram.Mark{}
	for _, id := range p.Unreached {
		overview[id] = diagram.Mark{NotCovered: true, Tooltip: "No path reaches " + id}
	}
	for _, failure := range p.Failures {
		for _, o := range failure.Outcomes {
			mark := overview[failure.Step.ID]
			mark.Tooltip += failure.How + ": " + o.Then + "\n"
			overview[failure.Step.ID] = mark
			r := row{Failure: failure, Outcome: o}
			if len(part.Rows) < maxPictures {
				r.Pictures = d.pictures(p, failure.Step, o.marks(failure))
			}
			part.Rows = append(part.Rows, r)
		}
	}
	part.Pictures = d.pictures(p, Element{File: p.File, ID: p.ID}, overview)
	return part
}

func (o Outcome) marks(failure Failure) map[string]diagram.Mark {
	marks := map[string]diagram.Mark{}
	for _, node := range o.path {
		marks[node.ID] = diagram.Mark{Visited: true}
	}
	for _, step := range o.StaysDone {
		marks[step.ID] = diagram.Mark{Selected: true, Tooltip: "stays done"}
	}
	for _, step := range o.Undone {
		marks[step.ID] = diagram.Mark{Compensated: true, Tooltip: "is undone"}
	}
	marks[failure.Step.ID] = diagram.Mark{Error: true, Tooltip: failure.How}
	return marks
}

// pictures draws the plane that shows an element, and those around it.
func (d drawings) pictures(p *Process, e Element, marks map[string]diagram.Mark) (pictures []template.HTML) {
	if d[e.File] == nil {
		at := slices.IndexFunc(p.catalog.files, func(file *project.File) bool { return file.Name == e.File })
		d[e.File], _ = diagram.Read(e.File, p.catalog.files[at].Content) // it has been read as BPMN
	}
	drawing := d[e.File]
	plane, _ := drawing.PlaneOf(e.ID)
	for _, other := range slices.Backward(drawing.Planes()) {
		if other.ID == plane.ID {
			// Package diagram escapes all text from the file.
			pictures = append(pictures, template.HTML(drawing.SVG(diagram.Options{Plane: other.ID, Marks: marks, Inline: true})))
			plane.ID = other.Parent
		}
	}
	slices.Reverse(pictures)
	return pictures
}
