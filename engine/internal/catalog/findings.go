package catalog

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// Findings is the refusal of a deployment in the loop, which must not read the files again to find the lines.
type Findings struct {
	files  []File
	byFile [][]bpmn.Finding
}

func (*Findings) Error() string { return "the files cannot be deployed" }

func (f *Findings) Unwrap() error { return &api.Error{Code: api.InvalidArgument, Message: f.Error()} }

// Locate is for the caller's goroutine.
func (f *Findings) Locate() (problems bpmn.Problems) {
	for i, file := range f.files {
		problems = append(problems, file.locate(f.byFile[i])...)
	}
	return problems
}

// findInProcesses gives *Findings if check has any.
func findInProcesses(files []File, check func(*bpmn.Process) []bpmn.Finding) error {
	all := &Findings{}
	for _, file := range files {
		var found []bpmn.Finding
		for _, process := range file.processes() {
			found = append(found, check(process)...)
		}
		if len(found) > 0 {
			all.files, all.byFile = append(all.files, file), append(all.byFile, found)
		}
	}
	if all.files == nil {
		return nil
	}
	return all
}
