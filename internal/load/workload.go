package load

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
)

// Workload is a process to run, and what its workers do.
type Workload struct {
	Resources []engine.Resource
	ProcessID string
	// Variables is the JSON object that each instance starts with.
	Variables string
	// Results gives the JSON object that completes the jobs of each type.
	Results map[string]string
}

//go:embed three-tasks.bpmn
var threeTasks []byte

// Payload is the 200 bytes of JSON that an instance starts with by default.
var Payload = `{"orderId":"order-000001","amount":1999,"note":"` + strings.Repeat("x", 150) + `"}`

// ThreeTasks is the standard workload: three service tasks in a row, each of which returns a variable.
func ThreeTasks() Workload {
	w, err := Diagrams([]engine.Resource{{Name: "belay-bench.bpmn", Content: threeTasks}})
	if err != nil {
		panic(err) // the diagram is part of the program
	}
	return w
}

// Diagrams is the workload that runs the main process of some files, with a
// worker for each job type that they spell out.
func Diagrams(resources []engine.Resource) (Workload, error) {
	if problems := engine.Check(resources...); problems.HasErrors() {
		return Workload{}, errors.New(problems.Errors().String())
	}
	w := Workload{Resources: resources, Variables: Payload, Results: map[string]string{}}
	var processes []*bpmn.Process
	for _, resource := range resources {
		// The files have been checked, so one with errors is a decision or a form.
		if file, problems := bpmn.Read(resource.Name, resource.Content); !problems.HasErrors() {
			processes = append(processes, file.Processes...)
		}
	}
	if len(processes) == 0 {
		return w, errors.New("the files have no executable process")
	}
	w.ProcessID = bpmn.MainProcess(processes).ID
	for _, process := range processes {
		w.addJobTypes(process)
	}
	return w, nil
}

func (w *Workload) addJobTypes(process *bpmn.Process) {
	for node := range process.All() {
		for _, job := range append(slices.Concat(slices.Collect(maps.Values(node.Listeners))...), node.Job) {
			if job == nil {
				continue
			}
			if jobType, ok := job.Type.Literal(); ok {
				w.AddJobType(jobType)
			}
		}
	}
}

// AddJobType adds a worker whose jobs each return a variable of their own.
func (w *Workload) AddJobType(jobType string) {
	if w.Results[jobType] == "" {
		w.Results[jobType] = fmt.Sprintf(`{"step%d":true}`, len(w.Results)+1)
	}
}
