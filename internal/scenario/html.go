package scenario

import (
	"bytes"
	_ "embed"
	"html/template"
	"slices"

	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

//go:embed report.html
var reportText string

var reportTemplate = template.Must(template.New("report").Parse(reportText))

type failurePart struct {
	Result
	Pictures []template.HTML
}

type coveragePart struct {
	Coverage
	Pictures []template.HTML
}

// HTML writes a page that shows each failure, and the coverage, on the diagrams. It needs no other file.
func HTML(results []Result) ([]byte, error) {
	page := struct {
		Style    template.CSS
		Total    int
		Failures []failurePart
		Coverage []coveragePart
	}{Style: diagram.Stylesheet, Total: len(results)}
	for _, result := range results {
		if result.Failure == nil {
			continue
		}
		part := failurePart{Result: result}
		for _, c := range Cover([]Result{result}) {
			part.Pictures = append(part.Pictures, c.pictures(result.marks(c))...)
		}
		page.Failures = append(page.Failures, part)
	}
	for _, c := range Cover(results) {
		marks := c.visited()
		for _, id := range slices.Concat(c.Elements.Missed, c.Flows.Missed) {
			marks[id] = diagram.Mark{NotCovered: true, Tooltip: "No scenario reaches " + id}
		}
		page.Coverage = append(page.Coverage, coveragePart{c, c.pictures(marks)})
	}
	var out bytes.Buffer
	err := reportTemplate.Execute(&out, page)
	return out.Bytes(), err
}

func (c Coverage) visited() map[string]diagram.Mark {
	marks := map[string]diagram.Mark{}
	for id, reached := range c.reached {
		marks[id] = diagram.Mark{Visited: reached}
	}
	return marks
}

// marks shows the path up to a failure, and where the tokens then were.
func (r Result) marks(c Coverage) map[string]diagram.Mark {
	marks := c.visited()
	for _, token := range r.tokens {
		if r.fileOf[token.Definition].Name == c.File {
			sandbox.MarkToken(marks, token)
		}
	}
	return marks
}

func (c Coverage) pictures(marks map[string]diagram.Mark) (pictures []template.HTML) {
	drawing, err := diagram.Read(c.File, c.content)
	if err != nil {
		return nil // it was deployed, so it is BPMN
	}
	for _, plane := range drawing.Planes() {
		// Package diagram escapes all text from the file.
		pictures = append(pictures, template.HTML(drawing.SVG(diagram.Options{Plane: plane.ID, Marks: marks, Inline: true, InlineImages: true})))
	}
	return pictures
}
