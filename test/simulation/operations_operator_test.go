package simulation

import (
	"context"
	"regexp"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/randommodel"
)

// act sends a command whose actor is the tag.
func (c *client) act(t target, command api.Command) {
	c.expect(c.do(command), exactly, t.root, factAction, c.tag, t.root)
}

func setVariables(c *client, t target) {
	err := c.do(api.SetVariables{Element: t.Key, Variables: variables(`{%q:1,"ok":true}`, c.tag), Local: c.oneIn(2)})
	c.expect(err, exactly, t.root, factVariable, c.tag)
}

func resolveIncident(c *client, t target) {
	c.act(t, api.ResolveIncident{Incident: t.Incident.Key, Actor: c.tag})
}

func retryIncident(c *client, t target) {
	c.act(t, api.RetryIncident{Incident: t.Incident.Key, Variables: variables(`{"ok":true,"again":false}`), Actor: c.tag})
}

// reportFailure may leave no trace: a suspended instance puts off the answer, and may be canceled first.
func reportFailure(c *client, t target) {
	c.expect(c.do(api.ReportFailure{Element: t.Key, Message: "reported", Actor: c.tag}), atMost, t.root, factReported, c.tag, t.root)
}

func intervene(c *client, t target) {
	c.act(t, api.Intervene{Element: t.Key, Action: pick(c.dice, bpmn.Actions...), Assignee: "bob", Actor: c.tag})
}

// interveneAsSeen is refused if the element has changed hands since the client looked.
func interveneAsSeen(c *client, t target) {
	command := api.Intervene{Element: t.Key, Action: pick(c.dice, bpmn.Actions...), Assignee: "bob", Actor: c.tag}
	_, err := ask(c, func(e *engine.Engine, ctx context.Context) (api.Outcome, error) {
		return e.DoIf(ctx, api.Premise{Element: t.Key, Standing: t.Standing()}, command)
	})
	c.expect(err, exactly, t.root, factAction, c.tag, t.root)
}

func interveneInInstance(c *client, t target) {
	c.act(t, api.InterveneInstance{Instance: t.root, Action: pick(c.dice, api.InstanceActions...), Actor: c.tag})
}

func cancel(c *client, t target) { c.act(t, api.Cancel{Instance: t.root, Actor: c.tag}) }

func (c *client) modification(t target) api.Modify {
	command := api.Modify{Instance: t.Instance, Actor: c.tag}
	from, to := api.Selection{ElementID: t.Node.ID}, api.Activation{ElementID: pick(c.dice, t.all...).Node.ID}
	switch c.IntN(3) {
	case 0:
		command.Activate = []api.Activation{to}
	case 1:
		command.Terminate = []api.Selection{from}
	default:
		command.Move = []api.Move{{From: from, To: to}}
	}
	return command
}

func modify(c *client, t target) { c.act(t, c.modification(t)) }

// migration keeps each element's id, as the versions of a random diagram allow.
func (c *client) migration(t target) api.Migrate {
	command := api.Migrate{Instance: t.root, Definition: pick(c.dice, c.definitions...), Mapping: map[string]string{}, Actor: c.tag}
	for _, token := range t.all {
		if token.Instance == t.root && token.Key != t.root {
			command.Mapping[token.Node.ID] = token.Node.ID
		} else if token.Key == t.root && token.Node.ID != randommodel.ProcessID && !slices.Contains(c.newcomers, t.root) {
			c.newcomers = append(c.newcomers, t.root)
		}
	}
	return command
}

func migrate(c *client, t target) { c.act(t, c.migration(t)) }

func activateAdHoc(c *client, t target) {
	// The first element inside is a service task.
	inside := regexp.MustCompile(`(?s)id="` + t.Node.ID + `".*?<serviceTask id="(\w+)"`).FindSubmatch(randommodel.XML(c.seed, 0))
	activation := api.AdHocActivation{ElementID: string(inside[1]), Variables: variables(`{%q:1}`, c.tag)}
	err := c.do(api.ActivateAdHoc{Element: t.Key, Activate: []api.AdHocActivation{activation}, CancelRemaining: c.oneIn(3)})
	c.expect(err, atMost, t.root, factVariable, c.tag)
}

// startBatch leaves it to readBatches to check what the batch has done.
func startBatch(c *client, t target) {
	if c.oneIn(4) {
		migrateProcess(c)
		return
	}
	n := engine.NewBatch{Filter: engine.BatchFilter{ProcessID: randommodel.ProcessID}}
	for i := c.IntN(12); i > 0 && len(c.roots) > 0; i-- {
		n.Filter.Instances = append(n.Filter.Instances, pick(c.dice, c.roots...))
	}
	switch c.IntN(7) {
	case 0:
		n.Command = api.RetryIncident{Actor: c.tag}
	case 1:
		n.Command, n.Filter.ElementID = api.Intervene{Action: pick(c.dice, bpmn.Actions...), Assignee: "bob", Actor: c.tag}, t.Node.ID
	case 2:
		n.Command, n.Filter.ElementID = api.ReportFailure{Message: "reported", Actor: c.tag}, t.Node.ID
	case 3:
		n.Command = api.InterveneInstance{Action: pick(c.dice, api.InstanceActions...), Actor: c.tag}
	case 4:
		n.Command = api.Cancel{Actor: c.tag}
	case 5:
		n.Command = c.modification(t)
	default:
		n.Command = c.migration(t)
	}
	if n.DryRun = c.oneIn(2); n.DryRun {
		counted, _ := ask(c, with((*engine.Engine).StartBatch, n)) // without a count, the batch takes what matches
		n.Counted, n.DryRun = counted.Counted, false
	}
	batch, err := ask(c, with((*engine.Engine).StartBatch, n))
	if c.expect(err, exactly, 0, factBatch, c.tag); err == nil {
		c.batches = append(c.batches, batch.Key)
		if c.oneIn(2) {
			steerBatch(c, batch.Key)
		}
	}
}

// migrateProcess moves some instances as a person would. As in startBatch, readBatches checks what comes of it.
func migrateProcess(c *client) {
	m := engine.Migration{Filter: engine.BatchFilter{ProcessID: randommodel.ProcessID}, ToVersion: c.IntN(3), RenewJobs: c.oneIn(2), Actor: c.tag}
	for i := c.IntN(12); i > 0 && len(c.roots) > 0; i-- {
		m.Filter.Instances = append(m.Filter.Instances, pick(c.dice, c.roots...))
	}
	preview, _ := ask(c, with((*engine.Engine).PreviewMigration, m)) // without one, the batch takes what matches
	m.ToVersion, m.Counted = preview.Version, preview.Counted
	batch, err := ask(c, with((*engine.Engine).StartMigration, m))
	if c.expect(err, exactly, 0, factBatch, c.tag); err == nil {
		c.batches = append(c.batches, batch.Key)
	}
}

func startDeletingBatch(c *client, root api.Key) {
	filter := engine.BatchFilter{Instances: []api.Key{root, pick(c.dice, c.ended...)}}
	for _, root := range filter.Instances {
		c.mayDelete(root)
	}
	_, _ = ask(c, with((*engine.Engine).StartBatch, engine.NewBatch{Filter: filter, Delete: true}))
}

func steerBatch(c *client, key api.Key) {
	steer := func(how func(*engine.Engine, context.Context, api.Key) error) error {
		return tell(c, func(e *engine.Engine, ctx context.Context) error { return how(e, ctx, key) })
	}
	if c.oneIn(3) {
		c.expect(steer((*engine.Engine).CancelBatch), exactly, 0, factCanceled, key)
	} else if steer((*engine.Engine).SuspendBatch) == nil && !c.oneIn(3) {
		_ = steer((*engine.Engine).ResumeBatch)
	}
}
