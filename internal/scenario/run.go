package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// Options says where a scenario runs. The zero value runs it in memory.
type Options struct {
	// Config must name a store that is empty.
	Config engine.Config
	// Restart closes the engine and opens it again after every step that
	// changes something. It needs a Folder or a Database.
	Restart bool
}

// Result is the outcome of a scenario.
type Result struct {
	*Scenario
	// Failure is nil if the scenario passed.
	Failure *Failure
	Elapsed time.Duration

	// reached has the elements and flows that tokens reached, by deployed file.
	reached map[*project.File]map[string]bool
	tokens  []api.Token
	fileOf  map[engine.Key]*project.File
}

// Failure is why a scenario did not pass.
type Failure struct {
	File    string
	Line    int
	Message string
	// Tokens says where the tokens were at that moment.
	Tokens []string
}

func (f *Failure) Error() string {
	text := fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
	if len(f.Tokens) > 0 {
		text += "\nwhere the tokens are:\n  " + strings.Join(f.Tokens, "\n  ")
	}
	return text
}

// run is a scenario that is running.
type run struct {
	*Result
	ctx     context.Context
	options Options
	engine  *engine.Engine
	now     time.Time

	// definitions lists the processes that have been deployed, oldest first.
	definitions []api.Definition
	// first is the process that a bare start means.
	first string
	// started lists the instances of start steps, and hasOtherStarts says whether there can be others.
	started        []sandbox.Instance
	hasOtherStarts bool
	// namedInstances and namedJobs hold what steps have named with "as".
	namedInstances map[string]engine.Key
	namedJobs      map[string]*engine.ActivatedJob
	// expected has the incidents that a step has expected or dealt with.
	expected map[engine.Key]bool
	view     view

	workers []worker
	// decided holds the evaluations of decide steps, which the engine does not keep.
	decided []evaluation
}

// timeLimit bounds one scenario in real time.
const timeLimit = time.Minute

// RunAll runs scenarios in memory, one on each processor. It fails only if the context ends.
func RunAll(ctx context.Context, scenarios []*Scenario) ([]Result, error) {
	results := make([]Result, len(scenarios))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range scenarios {
		group.Go(func() error {
			results[i] = s.Run(ctx, Options{})
			return ctx.Err()
		})
	}
	return results, group.Wait()
}

// Run runs the scenario on an engine of its own.
func (s *Scenario) Run(ctx context.Context, options Options) Result {
	began := time.Now()
	// A loop of signals or timers never lets the engine rest.
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	options.Config.DefaultHandler = cmp.Or(s.defaultHandler, options.Config.DefaultHandler)
	options.Config.Limits = cmp.Or(s.limits, options.Config.Limits)
	r := &run{
		Result: &Result{Scenario: s, reached: map[*project.File]map[string]bool{}, fileOf: map[engine.Key]*project.File{}},
		ctx:    ctx, options: options, now: s.clock, hasOtherStarts: options.Config.DefaultHandler != "",
		namedInstances: map[string]engine.Key{}, namedJobs: map[string]*engine.ActivatedJob{}, expected: map[engine.Key]bool{},
	}
	err := r.prepare()
	if err == nil {
		err = r.play()
	}
	r.fail(err)
	if r.engine != nil {
		r.fail(r.engine.Close())
	}
	r.Elapsed = time.Since(began)
	return *r.Result
}

// fail keeps the first error.
func (r *run) fail(err error) {
	if err == nil || r.Failure != nil {
		return
	}
	placed, _ := errors.AsType[lineError](err)
	r.Failure = &Failure{File: r.File, Line: cmp.Or(placed.line, r.Line), Message: err.Error()}
	if errors.Is(r.ctx.Err(), context.DeadlineExceeded) {
		r.Failure.Message = "the engine was still busy here after a minute; is there a loop without end? belay run shows it"
	} else if r.engine != nil && len(r.definitions) > 0 {
		r.tokens, _ = r.allTokens() // the first error is the one to report
		r.Failure.Tokens = sandbox.Describe(r.tokens, r.now)
		if len(r.tokens) == 0 {
			r.Failure.Tokens = []string{"nowhere: no instance is running"}
		}
	}
}

// prepare checks the scenario against its diagrams, and deploys them.
func (r *run) prepare() error {
	if r.broken != nil {
		return r.broken
	}
	if config := r.options.Config; r.options.Restart && config.Folder == "" && config.Database == "" {
		return errors.New("an engine in memory cannot be restarted; give it a folder or a database")
	}
	first, err := r.firstFiles()
	if err != nil {
		return err
	}
	later, err := r.loader.Files(r.deployedLater...)
	if err != nil {
		return err
	}
	if err := r.checkNames(slices.Concat(first, later)); err != nil {
		// A diagram with an error has no names, and that error says more.
		if problems := engine.Check(project.Resources(first)...); problems.HasErrors() {
			return &engine.DeployError{Problems: problems}
		}
		return err
	}
	if r.engine, err = sandbox.Open(r.ctx, r.options.Config, r.now); err != nil || len(first) == 0 {
		return err
	}
	if err := r.deployFiles(first); err != nil {
		return err
	}
	return r.afterChange()
}

func (r *run) deployFiles(files []*project.File) error {
	deployment, err := r.engine.Deploy(r.ctx, project.Resources(files)...)
	for _, definition := range deployment.Definitions {
		if definition.Kind != api.ProcessKind {
			continue
		}
		file := files[slices.IndexFunc(files, func(f *project.File) bool { return f.Name == definition.FileName })]
		if r.reached[file] == nil {
			r.reached[file] = map[string]bool{}
			r.hasOtherStarts = r.hasOtherStarts || slices.ContainsFunc(file.Processes, startsInstances)
		}
		r.definitions, r.fileOf[definition.Key], r.first = append(r.definitions, definition), file, cmp.Or(r.first, definition.ID)
	}
	return err
}

// startsInstances reports whether a process has a start event with a trigger, or names a handler.
func startsInstances(process *bpmn.Process) bool {
	for node := range process.All() {
		if node.Policy.Handler != nil || node.Kind == bpmn.StartEvent && node.Parent == process.Root && node != process.Root.Start {
			return true
		}
	}
	return false
}

func (r *run) play() error {
	var err error
	for i := 0; i < len(r.steps) && err == nil; i++ {
		err = r.playStep(r.steps[i])
	}
	if r.engine == nil {
		return err
	}
	return cmp.Or(err, r.review())
}

func (r *run) playStep(s step) error {
	for range s.times {
		err := s.refusal.judge(s.do(r))
		if err == nil && s.changes {
			err = r.afterChange()
		}
		if _, placed := errors.AsType[lineError](err); placed {
			return err
		}
		if err != nil {
			return lineError{s.line, err}
		}
	}
	return nil
}

func (r *run) afterChange() error {
	r.view = view{}
	err := r.engine.Settle(r.ctx)
	if err == nil {
		err = r.work()
	}
	if err != nil || !r.options.Restart {
		return err
	}
	if err := r.engine.Close(); err != nil {
		return err
	}
	r.engine, err = sandbox.Open(r.ctx, r.options.Config, r.now)
	return err
}

// review notes what the tokens reached, and fails on an incident that nothing expected.
func (r *run) review() error {
	history, err := r.wholeHistory()
	for _, entry := range history {
		element, flow := sandbox.Passed(entry)
		reached := r.reached[r.fileOf[entry.Definition]]
		if reached == nil {
			return errors.New("the store holds instances from before this scenario; give each scenario an empty one")
		}
		reached[element], reached[flow] = true, true
		if entry.Type == api.IncidentCreated && !r.expected[entry.Key] && !r.allowsIncidents && err == nil {
			err = errorAt(r.steps[len(r.steps)-1].line, "%s had an incident that no step expects: %s (%s): %s",
				entry.ElementID, entry.Failure.ErrorType, entry.Failure.Kind, entry.Failure.Message)
		}
	}
	return err
}
