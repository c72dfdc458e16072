package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// actor is who the history says did what a step does, unless the step says "by".
const actor = "tester"

func (f *fields) actor() string { return cmp.Or(f.text(f.get("by")), actor) }

func readDeploy(f *fields, subject *node) action {
	paths := f.paths(subject)
	f.deployedLater = append(f.deployedLater, paths...)
	return func(r *run) error {
		files, err := r.loader.Files(paths...)
		if err != nil {
			return err
		}
		return r.deployFiles(files)
	}
}

func readStart(f *fields, subject *node) action {
	name := f.text(f.get("as"))
	request := engine.NewInstance{
		ProcessID: f.name(optional(subject), sandbox.Process), Version: f.count(f.get("version")), Variables: f.variables(f.get("variables")),
		StartBefore: f.names(f.get("before"), sandbox.Element), TerminateAfter: f.names(f.get("terminateAfter"), sandbox.Element),
		Tags: f.texts(f.get("tags")), BusinessID: f.text(f.get("businessId")), IdempotencyKey: f.text(f.get("idempotencyKey")),
	}
	return func(r *run) error {
		request := request
		request.ProcessID = cmp.Or(request.ProcessID, r.first)
		instance, err := r.engine.Start(r.ctx, request)
		if err != nil {
			return err
		}
		if name != "" {
			r.namedInstances[name] = instance.Key
		}
		// An idempotency key can give the same instance again.
		if started := (sandbox.Instance{Key: instance.Key, State: sandbox.Active}); !slices.Contains(r.started, started) {
			r.started = append(r.started, started)
		}
		return nil
	}
}

// onInstance sends a command to the instance of that name.
func (r *run) onInstance(name string, command func(engine.Key) engine.Command) error {
	instance, err := r.instance(name)
	if err != nil {
		return err
	}
	return r.engine.Begin(r.ctx, command(instance.Key))
}

func readCancel(f *fields, subject *node) action {
	name, by := f.text(optional(subject)), f.actor()
	return func(r *run) error {
		return r.onInstance(name, func(key engine.Key) engine.Command { return engine.Cancel{Instance: key, Actor: by} })
	}
}

func readSet(f *fields, subject *node) action {
	variables, local, scope := f.variables(subject), f.flag(f.get("local")), f.selector(f.get("scope"), sandbox.Element)
	command := func(key engine.Key) engine.Command {
		return engine.SetVariables{Element: key, Variables: variables, Local: local}
	}
	return func(r *run) error {
		if !scope.isGiven() {
			return r.onInstance(scope.instance, command)
		}
		return r.onElement(scope, command)
	}
}

func (r *reader) adHocActivations(n *node) []api.AdHocActivation {
	return each(n, func(item *node) api.AdHocActivation {
		f := r.fields(item, "element")
		defer f.done("an element to activate")
		return api.AdHocActivation{ElementID: r.name(f.need("element"), sandbox.Element), Variables: r.variables(f.get("variables"))}
	})
}

func readActivate(f *fields, subject *node) action {
	activations, scope, cancel := f.adHocActivations(subject), f.selector(f.need("in"), sandbox.Element), f.flag(f.get("cancelRemaining"))
	return func(r *run) error {
		return r.onElement(scope, func(key engine.Key) engine.Command {
			return engine.ActivateAdHoc{Element: key, Activate: activations, CancelRemaining: cancel}
		})
	}
}

func readMigrate(f *fields, subject *node) action {
	name, process, version, by := f.text(optional(subject)), f.name(f.get("to"), sandbox.Process), f.count(f.get("version")), f.actor()
	mapping, renewJobs := map[string]string{}, f.flag(f.get("renewJobs"))
	f.pairs(f.get("mapping"), func(from, to *node) { mapping[f.name(from, sandbox.ElementOrFlow)] = f.name(to, sandbox.ElementOrFlow) })
	return func(r *run) error {
		instance, err := r.instance(name)
		if err != nil {
			return err
		}
		target, err := r.definition(cmp.Or(process, instance.ProcessID), version)
		if err != nil {
			return err
		}
		return r.engine.Begin(r.ctx, engine.Migrate{Instance: instance.Key, Definition: target, Mapping: mapping, RenewJobs: renewJobs, Actor: by})
	}
}

// definition finds a version of a process; the latest for 0.
func (r *run) definition(process string, version int) (engine.Key, error) {
	for _, d := range slices.Backward(r.definitions) {
		if d.ID == process && (version == 0 || d.Version == version) {
			return d.Key, nil
		}
	}
	return 0, fmt.Errorf("version %d of the process %s has not been deployed", max(version, 1), process)
}
