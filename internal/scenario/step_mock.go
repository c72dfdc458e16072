package scenario

import (
	"fmt"
	"html"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// result is what work is completed with: variables, or its element's example data.
type result struct {
	variables engine.Variables
	isExample bool
}

// exampleProperty is where the Modeler keeps an element's example output.
const exampleProperty = "camundaModeler:exampleOutputJson"

// result reads the keys variables and exampleData.
func (f *fields) result() result {
	given, example := f.get("variables"), f.flag(f.get("exampleData"))
	if example && given != nil {
		f.fail(given, "give either variables or exampleData")
	}
	return result{f.variables(given), example}
}

func (r *run) variablesOf(result result, definition engine.Key, element string) (engine.Variables, error) {
	if !result.isExample || definition == 0 {
		return result.variables, nil
	}
	for _, process := range r.fileOf[definition].Processes {
		if node := process.Nodes[element]; node != nil && node.Properties[exampleProperty] != "" {
			variables, err := engine.ParseVariables([]byte(node.Properties[exampleProperty]))
			if err != nil {
				return nil, fmt.Errorf("the example data of %s cannot be used: %s", element, err.Error())
			}
			return variables, nil
		}
	}
	return nil, nil
}

// worker answers every job of a type.
type worker struct {
	jobType string
	answer  func(*engine.ActivatedJob) (engine.Command, error)
}

// hire replaces the worker that the type has.
func (r *run) hire(w worker) {
	r.workers = append(slices.DeleteFunc(r.workers, func(old worker) bool { return old.jobType == w.jobType }), w)
}

// maxAnswers bounds the jobs that workers answer after one step.
const maxAnswers = 10_000

// work lets the workers take turns until none of them finds a job.
func (r *run) work() error {
	for turn, idle, answers := 0, 0, 0; idle < len(r.workers); turn++ {
		w := r.workers[turn%len(r.workers)]
		jobs, err := r.engine.ActivateJobs(r.ctx, engine.JobRequest{Type: w.jobType, Worker: "mock", Timeout: time.Minute, Max: 1}, 0)
		if err != nil {
			return err
		}
		if idle++; len(jobs) == 0 {
			continue
		}
		if idle, answers = 0, answers+1; answers > maxAnswers {
			return fmt.Errorf("the mocks have answered %d jobs since this step, and %s has another; is there a loop without end?", maxAnswers, jobs[0].ElementID)
		}
		if err := r.answer(w, jobs[0]); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) answer(w worker, job *engine.ActivatedJob) error {
	command, err := w.answer(job)
	if err != nil {
		return err
	}
	if err := r.engine.Begin(r.ctx, command); err != nil {
		return fmt.Errorf("the mock of %s was refused at %s: %w", w.jobType, job.ElementID, err)
	}
	return r.engine.Settle(r.ctx)
}

func readMockWorker(f *fields, subject *node) action {
	jobType, result, code, message := f.name(subject, sandbox.JobType), f.result(), f.get("code"), f.text(f.get("message"))
	errorCode := f.text(code)
	return func(r *run) error {
		r.hire(worker{jobType, func(job *engine.ActivatedJob) (engine.Command, error) {
			variables, err := r.variablesOf(result, job.Definition, job.ElementID)
			if code != nil {
				return engine.ThrowError{Job: job.Key, Code: errorCode, Message: message, Variables: variables}, err
			}
			return engine.CompleteJob{Job: job.Key, Variables: variables}, err
		}})
		return nil
	}
}

// The mock of a process has one job, so that its variables arrive exactly as they are written.
const mockProcess = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="mock-definitions" targetNamespace="urn:belay:mock">
<process id="%s" isExecutable="true">
<startEvent id="mock-start"/><sequenceFlow id="mock-in" sourceRef="mock-start" targetRef="mock-result"/>
<serviceTask id="mock-result"><extensionElements><zeebe:taskDefinition type="%s"/></extensionElements></serviceTask>
<sequenceFlow id="mock-out" sourceRef="mock-result" targetRef="mock-end"/><endEvent id="mock-end"/>
</process></definitions>`

func readMockProcess(f *fields, subject *node) action {
	id, variables := f.text(subject), f.variables(f.get("variables"))
	f.mocked = append(f.mocked, definitionID{bpmn.RefProcess, id})
	jobType := "belay-mock:" + id
	return func(r *run) error {
		r.hire(worker{jobType, func(job *engine.ActivatedJob) (engine.Command, error) {
			return engine.CompleteJob{Job: job.Key, Variables: variables}, nil
		}})
		return r.deployMock("mock.bpmn", mockProcess, id, jobType)
	}
}

const mockDecision = `<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="mock-of-%[1]s" name="Mock" namespace="urn:belay:mock">
<decision id="%[1]s" name="%[1]s"><literalExpression><text>%[2]s</text></literalExpression></decision></definitions>`

func readMockDecision(f *fields, subject *node) action {
	id, output := f.text(subject), f.need("output")
	f.mocked = append(f.mocked, definitionID{bpmn.RefDecision, id})
	return func(r *run) error {
		return r.deployMock("mock.dmn", mockDecision, id, string(output.appendJSON(nil))) // JSON is FEEL
	}
}

// deployMock deploys the latest version of an id. Its file has no Processes, and so no part in the coverage.
func (r *run) deployMock(name, template, id, detail string) error {
	content := fmt.Appendf(nil, template, html.EscapeString(id), html.EscapeString(detail))
	return r.deployFiles([]*project.File{{Resource: engine.Resource{Name: name, Content: content}}})
}
