// Package explore tries what can happen to the instances of a diagram, with no
// test written, and reports faults, what follows each failure, and scenarios
// that reach everything. docs/exploring.md describes it for users.
//
// A point is an instance at rest, and a move is what the world does next: move.go
// lists those, inputs.go chooses their variables, and play.go has the interpreter
// make them. search.go visits each point once, by the key of key.go, and order.go
// leaves out orders that cannot matter. script.go writes a path as a scenario.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
)

// DefaultMaxStates bounds the search of one process to a few seconds.
const DefaultMaxStates = 20_000

// maxNodes bounds a process with all that it calls, since studying it takes time with the square of that.
const maxNodes = 2000

// Options bounds a search, and says what to do beside it.
type Options struct {
	// MaxStates is DefaultMaxStates if it is 0.
	MaxStates int
	// Cover asks for the scenarios that reach everything.
	Cover bool
}

// Files explores each process in these diagrams, with what it needs from their folders.
func Files(ctx context.Context, paths []string, options Options) (*Report, error) {
	loader := &project.Loader{}
	files, err := loader.Files(paths...)
	if err != nil {
		return nil, err
	}
	report := &Report{}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, file := range files {
		if file.Processes == nil && !strings.EqualFold(filepath.Ext(file.Name), ".bpmn") {
			continue
		}
		deployed, problems := deployment(loader, file, files)
		if report.Problems = append(report.Problems, problems...); len(problems) > 0 {
			continue
		}
		c, neighbours := newCatalog(deployed), slices.Concat(files, loader.Folder(filepath.Dir(file.Name)))
		for _, process := range file.Processes {
			result := &Process{File: file.Name, ID: process.ID, Name: label(process.Root), catalog: c}
			report.Processes = append(report.Processes, result)
			group.Go(func() error {
				x := newExplorer(ctx, newModel(c, process), cmp.Or(options.MaxStates, DefaultMaxStates))
				x.isCalled = isCalled(process, neighbours)
				return x.fill(result, options)
			})
		}
	}
	if len(report.Processes)+len(report.Problems) == 0 {
		return nil, errors.New("there is no executable process in these files")
	}
	err = group.Wait()
	report.sumUp()
	return report, err
}

// deployment gives a diagram with the files that it needs, or the errors for which it would be refused.
// Where one of those files is at fault, the diagram goes without them.
func deployment(loader *project.Loader, file *project.File, named []*project.File) ([]*project.File, engine.Problems) {
	alone := []*project.File{file}
	if files := loader.WithNeeded(alone, slices.Concat(loader.Folder(filepath.Dir(file.Name)), named)...); !engine.Check(project.Resources(files)...).HasErrors() {
		return files, nil
	}
	return alone, engine.Check(file.Resource).Errors()
}

func isCalled(process *bpmn.Process, files []*project.File) bool {
	for _, file := range files {
		for _, caller := range file.Processes {
			for node := range caller.All() {
				if node.Call == nil || caller == process {
					continue
				}
				if id, _ := node.Call.ProcessID.Literal(); id == process.ID {
					return true
				}
			}
		}
	}
	return false
}

func (x *explorer) fill(result *Process, options Options) error {
	if len(x.nodes) > maxNodes {
		result.Bounds = []string{fmt.Sprintf("it has more than %d elements, with those that it calls", maxNodes)}
		return nil
	}
	x.study()
	x.explore()
	result.Complete, result.States, result.Bounds, result.Notes = len(x.cuts) == 0, x.states, x.cuts, x.notes
	result.Parts, result.Unreached = len(x.parts())+len(x.unreached()), x.unreached()
	for _, f := range x.findings {
		found := &Finding{Kind: f.kind, Element: x.element(f.node), Message: f.message}
		found.draft, found.process = x.draft(f.message, f.at, f.expect), result
		result.findings = append(result.findings, found)
	}
	slices.SortStableFunc(x.failures, func(a, b *failure) int { return slices.Index(x.nodes, a.step) - slices.Index(x.nodes, b.step) })
	for _, f := range x.failures {
		result.Failures = append(result.Failures, Failure{x.element(f.step), f.how, x.outcomes(f)})
	}
	if options.Cover {
		tours := x.tours()
		for _, t := range tours {
			result.tours = append(result.tours, x.draft(x.nameOf(t, tours), t.end, nil))
		}
	}
	if x.err != nil {
		return fmt.Errorf("%s: %s: %w", result.File, result.ID, x.err)
	}
	return nil
}

func (x *explorer) element(node *bpmn.Node) Element {
	return Element{File: x.fileOf(node.Process).Name, ID: node.ID, Name: label(node)}
}

func (x *explorer) elements(nodes []*bpmn.Node) (elements []Element) {
	for _, node := range nodes {
		elements = append(elements, x.element(node))
	}
	return elements
}
