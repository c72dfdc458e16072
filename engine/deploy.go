package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/persistence"
)

// Resource is a file to deploy. The extension of its name says what it is.
type Resource struct {
	Name    string
	Content []byte
}

// IsResource reports whether a file in a folder is one to deploy, by its name.
// A plain .xml file can be deployed when it is named, but is rarely a diagram.
func IsResource(name string) bool { return catalog.IsResource(name) }

// Check reports all that Deploy would say of these files as one deployment.
func Check(resources ...Resource) Problems {
	_, problems := parse(resources)
	return problems
}

// ReadText gives the UTF-8 of a text file, which may begin with a byte order mark.
func ReadText(content []byte) ([]byte, error) { return catalog.ReadText(content) }

func parse(resources []Resource) ([]catalog.File, Problems) {
	files := make([]catalog.File, len(resources))
	for i, resource := range resources {
		files[i] = catalog.File{Name: resource.Name, Content: bytes.Clone(resource.Content)}
	}
	return files, catalog.Parse(files)
}

// Deployment is the result of Deploy.
type Deployment struct {
	Key Key
	// Definitions are the existing ones if no file had changed.
	Definitions []api.Definition
	Warnings    Problems
}

// DeployError is the error for files that cannot be deployed. Its code is InvalidArgument.
type DeployError struct{ Problems Problems }

func (e *DeployError) Error() string { return "nothing was deployed:\n" + e.Problems.Errors().String() }

// Unwrap gives the *Error.
func (e *DeployError) Unwrap() error { return refuse.Invalid("%s", e.Error()) }

// Deploy deploys files, all or none. If any differs from its latest version,
// each gets a new version; running instances keep the one they have.
func (e *Engine) Deploy(ctx context.Context, resources ...Resource) (Deployment, error) {
	size := 0
	for _, resource := range resources {
		size += len(resource.Content)
	}
	if len(resources) == 0 {
		return Deployment{}, refuse.Invalid("a deployment needs at least one file")
	}
	if limit := e.config.Limits.MaxRequestBytes; size > limit {
		return Deployment{}, refuse.Invalid("the deployment has %d bytes, but the limit is %d (MaxRequestBytes)", size, limit)
	}
	var files []catalog.File
	var problems Problems
	if err := e.turns.read(ctx, size, func() error { files, problems = parse(resources); return nil }); err != nil {
		return Deployment{}, err
	}
	usesConnectors := e.usesConnectors.Load()
	if usesConnectors {
		problems = problems.WithConnectors()
	}
	if problems = shortened(problems); problems.HasErrors() {
		return Deployment{}, &DeployError{problems}
	}
	staged, err := e.stage(ctx, files)
	if err != nil {
		return Deployment{}, err
	}
	stored, err := loop.Ask(ctx, e.loop, loop.Request{StartsWork: true, Bytes: size}, func(t *execution.Tx) (stored catalog.Deployment, err error) {
		if usesConnectors {
			if err := t.Catalog().CheckWebhooks(files); err != nil {
				return stored, err
			}
		}
		if stored, err = t.Deploy(files, staged); err == nil && t.Actor() != "" {
			t.LogDeed("deployed", "deployment", stored.Key, "files", len(files))
			err = t.Store.SignDeployment(stored.Key, t.Actor())
		}
		return stored, err
	})
	if findings, is := errors.AsType[*catalog.Findings](err); is {
		err = &DeployError{shortened(findings.Locate())}
	} else if stored.IsUnchanged {
		err = e.repair(ctx, stored, files)
	}
	if err != nil {
		return Deployment{}, err
	}
	deployment := Deployment{Key: stored.Key, Warnings: problems}
	for _, d := range stored.Definitions {
		deployment.Definitions = append(deployment.Definitions, catalog.Describe(d))
	}
	return deployment, nil
}

// mostProblems bounds the errors that a deployment reports, and also its warnings.
const mostProblems = 1000

func shortened(all Problems) (kept Problems) {
	counts := map[bool]int{}
	for _, p := range all {
		if counts[p.Warning]++; counts[p.Warning] <= mostProblems {
			kept = append(kept, p)
		} else if counts[p.Warning] == mostProblems+1 {
			kept = append(kept, bpmn.Problem{File: p.File, Line: p.Line, Warning: p.Warning, Message: fmt.Sprintf("those after the first %d are left out; belay check lists all", mostProblems)})
		}
	}
	return kept
}

// repair writes those files of an unchanged deployment again whose stored copies are damaged.
func (e *Engine) repair(ctx context.Context, d catalog.Deployment, files []catalog.File) error {
	var damaged []persistence.File
	err := e.loop.Read(ctx, func(r persistence.Reader) (err error) { damaged, err = d.Damaged(r, files); return err })
	for i := 0; i < len(damaged) && err == nil; i++ {
		err = e.loop.Do(ctx, loop.Heavy, func(t *execution.Tx) error { return t.Catalog().Repair(d, damaged[i]) })
	}
	return err
}

// nodesPerStep are written in about 5 ms.
const nodesPerStep = 512

// stage writes the nodes and files of a large deployment, between other commands. It gives nil if there is no need.
func (e *Engine) stage(ctx context.Context, files []catalog.File) (*catalog.Staged, error) {
	size := cmp.Or(e.sizes.NodesPerStep, nodesPerStep)
	if catalog.CountRows(files) <= size {
		return nil, nil
	}
	staged, err := loop.Ask(ctx, e.loop, loop.Request{StartsWork: true}, func(t *execution.Tx) (*catalog.Staged, error) { return t.Catalog().Reserve(files, size) })
	if staged == nil {
		return nil, err
	}
	for number, step := range staged.Plan(size) {
		if err := e.loop.Do(ctx, loop.Heavy, func(t *execution.Tx) error { return t.Store.Stage(staged.Key, number, step) }); err != nil {
			return nil, err
		}
		staged.Steps++
	}
	return staged, nil
}
