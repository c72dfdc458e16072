package explore

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/scenario"
)

// Report is all that was found.
type Report struct {
	// Complete says that every diagram could be explored, and no search met a bound.
	Complete  bool       `json:"complete"`
	Findings  []*Finding `json:"findings"`
	Processes []*Process `json:"processes"`
	// Problems has the errors of the diagrams that a deployment would refuse.
	Problems engine.Problems `json:"problems"`
}

// Process is what was found for one process.
type Process struct {
	File     string `json:"file"`
	ID       string `json:"id"`
	Name     string `json:"name"`
	Complete bool   `json:"complete"`
	States   int    `json:"states"`
	// Bounds says why the search is not complete.
	Bounds []string `json:"bounds"`
	Notes  []string `json:"notes"`
	// Parts counts the elements and flows, and Unreached has the ids of those that no path reached.
	Parts     int       `json:"elementsAndFlows"`
	Unreached []string  `json:"unreached"`
	Failures  []Failure `json:"failures"`

	catalog  *catalog
	findings []*Finding
	tours    []scenario.Draft
}

// Element is a node of a diagram. Name is its id if it has none.
type Element struct {
	File string `json:"file"`
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Finding is a fault in a diagram.
type Finding struct {
	Kind    Kind    `json:"kind"`
	Element Element `json:"element"`
	Message string  `json:"message"`
	// Scenario is the text of a scenario that shows it, and passes while the fault is there.
	Scenario string `json:"scenario"`

	draft   scenario.Draft
	process *Process
}

// Steps is the part of the Scenario that says what happens.
func (f *Finding) Steps() string {
	_, steps, _ := strings.Cut(f.Scenario, "\nsteps:\n")
	return steps
}

// Failure is one way in which a step can fail.
type Failure struct {
	Step     Element   `json:"step"`
	How      string    `json:"how"`
	Outcomes []Outcome `json:"outcomes"`
}

// Outcome is what can follow a failure if nothing else goes wrong.
type Outcome struct {
	// Then says where the instance ends or waits.
	Then        string    `json:"then"`
	NeedsPerson bool      `json:"needsPerson"`
	Undone      []Element `json:"undone"`
	// StaysDone has the work from before the failure that is not undone.
	StaysDone []Element `json:"staysDone"`
	Scenario  string    `json:"scenario"`

	draft scenario.Draft
	// path has the nodes that are entered after the failure.
	path []*bpmn.Node
}

// Names lists the names of elements.
func Names(elements []Element) string {
	names := make([]string, len(elements))
	for i, element := range elements {
		names[i] = element.Name
	}
	return strings.Join(names, ", ")
}

// sumUp lists each fault once, though the callers of its process meet it too.
func (r *Report) sumUp() {
	r.Complete = len(r.Problems) == 0
	for _, p := range r.Processes {
		r.Complete = r.Complete && p.Complete
		for _, f := range p.findings {
			f.Scenario = string(p.write("", f.draft))
			at := slices.IndexFunc(r.Findings, func(known *Finding) bool { return known.Kind == f.Kind && known.Element == f.Element })
			if at < 0 {
				r.Findings = append(r.Findings, f)
			} else if len(f.draft.Steps) < len(r.Findings[at].draft.Steps) {
				r.Findings[at] = f
			}
		}
		for _, failure := range p.Failures {
			for i, o := range failure.Outcomes {
				failure.Outcomes[i].Scenario = string(p.write("", o.draft))
			}
		}
	}
}

// write gives the text of scenarios for a file in a folder, or for one anywhere if that is empty.
func (p *Process) write(folder string, drafts ...scenario.Draft) []byte {
	var paths []string
	for _, file := range p.catalog.files {
		path, _ := filepath.Abs(file.Name) // the file has been read, so its folder is known
		if relative, err := filepath.Rel(folder, path); err == nil {
			path = relative
		}
		paths = append(paths, filepath.ToSlash(path))
	}
	drafts = slices.Clone(drafts)
	for i := range drafts {
		drafts[i].Settings = append(scenario.Step("deploy", scenario.Texts(paths...)), drafts[i].Settings...)
	}
	return scenario.Write(drafts...)
}
