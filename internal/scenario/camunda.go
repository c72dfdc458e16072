package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

var (
	camundaSuffix = regexp.MustCompile(`(?i)\.test\.json$`)
	// camundaWords tells Camunda's files, also faulty ones, from others with the suffix, such as tsconfig.test.json.
	camundaWords = regexp.MustCompile(`(?i)"test_?cases"|"instructions"|cpt-test-cases`)
)

// isCamundaTest goes by a file's name. Camunda Process Test reads any JSON file in the folders that its manual names.
func isCamundaTest(path string) bool {
	folder := filepath.Base(filepath.Dir(path))
	return camundaSuffix.MatchString(path) || strings.EqualFold(filepath.Ext(path), ".json") && (folder == "test-cases" || folder == "scenarios")
}

// hasTestCases asks more of a file whose name alone does not say that it is a test.
func hasTestCases(path string, text []byte) bool {
	return bytes.Contains(text, []byte(`"testCases"`)) || camundaSuffix.MatchString(path) && camundaWords.Match(text)
}

// application is a folder with Camunda's test files and, anywhere below it, what they test.
type application struct {
	folder string
	files  []*project.File
	// listeners holds the sound diagrams that an event starts, which a test case need not name.
	listeners []*project.File
	loader    *project.Loader
}

func readApplication(folder string, loader *project.Loader) (*application, error) {
	var paths []string
	var err error
	for _, folder = range append([]string{folder}, projectsAround(folder)...) {
		if paths, err = project.Find([]string{folder}, func(path string) bool { return engine.IsResource(path) && !isBuildOutput(folder, path) }); err != nil {
			return nil, err
		}
		if len(paths) > 0 {
			break
		}
	}
	files, err := loader.Files(paths...)
	a := &application{folder: folder, files: files, loader: loader}
	for _, file := range files {
		if slices.ContainsFunc(file.Processes, hasEventStart) && !engine.Check(project.Resources(loader.WithNeeded([]*project.File{file}, files...))...).HasErrors() {
			a.listeners = append(a.listeners, file)
		}
	}
	return a, err
}

// projectsAround lists where else the diagrams may be for a folder in a Java project's src/test:
// in that project, or beside it if it is only the folder "test" of an application.
func projectsAround(folder string) []string {
	absolute, _ := filepath.Abs(folder) // without it, nothing is found
	path := filepath.ToSlash(absolute) + "/"
	at := strings.LastIndex(path, "/src/test/")
	if at < 0 {
		return nil
	}
	module := filepath.Join(folder, strings.Repeat("../", strings.Count(path[at:], "/")-1))
	if strings.HasSuffix(path[:at], "/test") {
		return []string{module, filepath.Join(module, "..")}
	}
	return []string{module}
}

func hasEventStart(process *bpmn.Process) bool {
	return slices.ContainsFunc(process.Root.Children, func(n *bpmn.Node) bool { return n.Kind == bpmn.StartEvent && n != process.Root.Start })
}

// buildFiles names, for the folders into which Maven and Gradle copy resources, the files that stand beside them.
var buildFiles = map[string][]string{"target": {"pom.xml"}, "build": {"build.gradle", "build.gradle.kts"}}

// isBuildOutput reports whether a file below a folder is a build's copy, which may be out of date.
func isBuildOutput(folder, path string) bool {
	below, _ := filepath.Rel(folder, path) // it was found below the folder
	for name := range strings.SplitSeq(below, string(filepath.Separator)) {
		for _, marker := range buildFiles[name] {
			if _, err := os.Stat(filepath.Join(folder, marker)); err == nil {
				return true
			}
		}
		folder = filepath.Join(folder, name)
	}
	return false
}

// definitionID names a process or a decision.
type definitionID struct{ kind, id string }

// filesFor gives the files with what a test case names, those that events start, and all that these use.
// Where several files have one id, it takes the nearest to the test file.
func (a *application) filesFor(s *Scenario) ([]*project.File, error) {
	nearest := slices.Clone(a.files)
	slices.SortStableFunc(nearest, func(x, y *project.File) int { return sharedFolders(y.Name, s.File) - sharedFolders(x.Name, s.File) })
	var chosen []*project.File
	for _, named := range s.definitionIDs {
		defines := func(file *project.File) bool { return file.Defines(named.kind, named.id) }
		if slices.ContainsFunc(chosen, defines) || slices.Contains(s.mocked, named) && !slices.ContainsFunc(nearest, defines) {
			continue
		}
		i := slices.IndexFunc(nearest, defines)
		if i < 0 {
			return nil, a.missing(named)
		}
		chosen = append(chosen, nearest[i])
	}
	chosen = a.loader.WithNeeded(chosen, nearest...)
	for _, file := range nearest {
		if slices.Contains(a.listeners, file) && !slices.ContainsFunc(chosen, func(other *project.File) bool { return shareProcess(file, other) }) {
			chosen = append(chosen, file)
		}
	}
	return a.loader.WithNeeded(chosen, nearest...), nil
}

// missing adds the faults of the files in which nothing could be read, since one of them may be meant.
func (a *application) missing(named definitionID) error {
	err := fmt.Errorf("no file in or below %s has the %s %q; give a folder that holds both the tests and the diagrams", a.folder, named.kind, named.id)
	for _, file := range a.files {
		if len(file.Processes)+len(file.Decisions()) > 0 {
			continue
		}
		if problems := a.loader.Check(file, nil); problems.HasErrors() {
			err = errors.Join(err, &engine.DeployError{Problems: problems})
		}
	}
	return err
}

func shareProcess(a, b *project.File) bool {
	return slices.ContainsFunc(a.Processes, func(process *bpmn.Process) bool { return b.Defines(bpmn.RefProcess, process.ID) })
}

// sharedFolders rates how near a file is to another: first by the folders they share, then by its own depth.
func sharedFolders(path, other string) int {
	a, b := strings.Split(path, string(filepath.Separator)), strings.Split(other, string(filepath.Separator))
	shared := 0
	for shared < min(len(a), len(b))-1 && a[shared] == b[shared] {
		shared++
	}
	return shared<<16 - len(a)
}

// parse makes a scenario of each test case in a file.
func (a *application) parse(file string, text []byte) []*Scenario {
	whole := &reader{Scenario: &Scenario{Name: camundaSuffix.ReplaceAllString(filepath.Base(file), ""), File: file, Line: 1}}
	root, err := readJSON(text)
	var scenarios []*Scenario
	if err == nil {
		for _, testCase := range list(whole.fields(root, "").need("testCases")) {
			s := &Scenario{File: file, Line: testCase.line, loader: a.loader, application: a, clock: sandbox.Epoch, allowsIncidents: true}
			r := &reader{Scenario: s}
			r.readTestCase(testCase)
			s.Name, s.broken, scenarios = cmp.Or(s.Name, whole.Name), r.err, append(scenarios, s)
		}
	}
	if whole.broken = cmp.Or(err, whole.err); whole.broken != nil {
		return []*Scenario{whole.Scenario}
	}
	return scenarios
}

// readTestCase passes over other keys, as the schema does. Nor are names checked: a
// test case may mock a worker or deny an element that no diagram has.
func (r *reader) readTestCase(n *node) {
	f := r.fields(n, "")
	r.Name = r.text(f.need("name"))
	for _, item := range list(f.need("instructions")) {
		if translated := r.translate(item); r.err == nil {
			r.steps = append(r.steps, r.readStep(translated))
		}
	}
	if len(r.steps) == 0 {
		r.fail(n, "a test case needs instructions")
	}
	r.mentions = nil
}
