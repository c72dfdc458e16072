// Package scenario runs tests of diagrams that are written as YAML files, on an
// engine with a virtual clock. docs/testing.md describes the files, and package
// scenariotest runs them from go test.
package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// Scenario is one document of a scenario file, or one test case of Camunda's.
type Scenario struct {
	Name string
	File string
	Line int

	// deploy lists the files to deploy first; with deploysOwn they are found by the file's name.
	deploy         []string
	deploysOwn     bool
	deployedLater  []string
	clock          time.Time
	defaultHandler string
	limits         engine.Limits
	steps          []step
	// allowsIncidents lets an incident pass that no step expects.
	allowsIncidents bool

	mentions []mention
	// jobNames lists the names that steps give to jobs.
	jobNames []string

	// mocked lists what steps stand in for.
	mocked []definitionID

	// application is set for a test case of Camunda's, and definitionIDs lists what it names there.
	application   *application
	definitionIDs []definitionID

	// broken is why the scenario cannot run.
	broken error
	loader *project.Loader
}

var suffix = regexp.MustCompile(`(?i)\.scenario\.ya?ml$`)

// Load reads the scenario files and Camunda's test files that paths name or hold. A
// scenario with a mistake in it is among those returned, and fails when it is run.
func Load(paths ...string) ([]*Scenario, error) {
	var scenarios []*Scenario
	loader, seen := &project.Loader{}, map[string]bool{}
	for _, path := range paths {
		files, err := project.Find([]string{path}, func(file string) bool {
			return suffix.MatchString(file) || isCamundaTest(file) && !isBuildOutput(path, file)
		})
		if err != nil {
			return nil, err
		}
		source := &source{path: filepath.Clean(path), loader: loader}
		for _, file := range files {
			if seen[file] {
				continue
			}
			read, err := source.read(file)
			if err != nil {
				return nil, err
			}
			scenarios, seen[file] = append(scenarios, read...), true
		}
	}
	if len(scenarios) == 0 {
		return nil, fmt.Errorf("there is no file named *.scenario.yaml, and no *.test.json with test cases, in %s", strings.Join(paths, ", "))
	}
	return scenarios, nil
}

// source is one of the paths that are given to Load.
type source struct {
	path   string
	loader *project.Loader
	// application is read when the first of Camunda's test files is met.
	application *application
}

func (s *source) read(file string) ([]*Scenario, error) {
	if engine.IsResource(file) {
		return nil, fmt.Errorf("%s is not a scenario; give its folder, or a file named *.scenario.yaml or *.test.json", file)
	}
	content, err := project.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(filepath.Ext(file), ".json") {
		return parse(file, content, s.loader), nil
	}
	text, err := engine.ReadText(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	folder := s.path
	if file == s.path {
		folder = filepath.Dir(file)
	} else if !hasTestCases(file, text) {
		return nil, nil
	}
	if s.application == nil {
		if s.application, err = readApplication(folder, s.loader); err != nil {
			return nil, err
		}
	}
	return s.application.parse(file, text), nil
}

func parse(file string, content []byte, loader *project.Loader) []*Scenario {
	stem := suffix.ReplaceAllString(filepath.Base(file), "")
	documents, err := readDocuments(content)
	if err != nil {
		return []*Scenario{{Name: stem, File: file, Line: 1, broken: err}}
	}
	scenarios := make([]*Scenario, len(documents))
	for i, document := range documents {
		s := &Scenario{File: file, Line: document.line, loader: loader}
		r := &reader{Scenario: s}
		r.readScenario(document)
		s.Name, s.broken, scenarios[i] = cmp.Or(s.Name, stem), r.err, s
	}
	return scenarios
}

func readDocuments(content []byte) ([]*node, error) {
	text, err := engine.ReadText(content)
	if err != nil || !utf8.Valid(text) {
		return nil, errors.New("this file is not Unicode text; save it as UTF-8")
	}
	documents, err := readYAML(string(text))
	if err == nil && len(documents) == 0 {
		err = errors.New("this file holds no scenario")
	}
	return documents, err
}

func (r *reader) readScenario(document *node) {
	f := r.fields(document, "")
	r.Name = r.text(f.get("scenario"))
	deploy := f.get("deploy")
	r.deploy, r.deploysOwn = r.paths(deploy), deploy == nil
	r.clock = cmp.Or(r.moment(f.get("clock")).at(sandbox.Epoch), sandbox.Epoch)
	r.defaultHandler = r.text(f.get("defaultHandler"))
	r.allowsIncidents = r.flag(f.get("allowIncidents"))
	limits, steps := r.fields(f.get("limits"), ""), f.get("steps")
	for field, value := range reflect.ValueOf(&r.limits).Elem().Fields() {
		value.SetInt(int64(r.count(limits.get(field.Name))))
	}
	limits.done("limits")
	f.done("a scenario")
	r.steps = each(steps, r.readStep)
	if len(r.steps) == 0 {
		r.fail(document, "a scenario needs steps")
	}
}

// paths reads file names, which are relative to the scenario's file.
func (r *reader) paths(n *node) []string {
	return each(n, func(item *node) string {
		if path := r.text(item); !filepath.IsAbs(path) {
			return filepath.Join(filepath.Dir(r.File), path)
		}
		return item.text
	})
}

// firstFiles gives what is deployed before the first step.
func (s *Scenario) firstFiles() ([]*project.File, error) {
	if s.application != nil {
		return s.application.filesFor(s)
	}
	if !s.deploysOwn {
		return s.loader.Files(s.deploy...)
	}
	stem := suffix.ReplaceAllString(s.File, "")
	folder := s.loader.Folder(filepath.Dir(s.File))
	var own []*project.File
	for _, file := range folder {
		if strings.EqualFold(strings.TrimSuffix(file.Name, filepath.Ext(file.Name)), stem) {
			own = append(own, file)
		}
	}
	if len(own) > 0 {
		return s.loader.WithNeeded(own), nil
	}
	if len(folder) == 0 {
		return nil, errors.New("there is no diagram beside this file; name one with deploy")
	}
	return folder, nil
}

// checkNames finds the first name that is in none of the files.
func (s *Scenario) checkNames(files []*project.File) error {
	names := sandbox.NamesIn(files)
	for _, name := range s.jobNames {
		names.Add(name, sandbox.Work)
	}
	for _, mock := range s.mocked {
		if mock.kind == bpmn.RefProcess {
			names.Add(mock.id, sandbox.Process)
		}
	}
	for _, m := range s.mentions {
		if err := names.Check(m.text, m.sort); err != nil {
			return lineError{m.line, err}
		}
	}
	return nil
}
