package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/wire"
)

// inspection is an instance, where it waits and what it knows.
type inspection struct {
	Instance  verbatim[instanceRow]     `json:"instance"`
	Position  verbatim[wire.Position]   `json:"position"`
	Variables []verbatim[wire.Variable] `json:"variables"`
}

func tokenCells(t wire.Token) []string {
	var waits []string
	switch {
	case t.Incident != nil:
		waits = append(waits, fmt.Sprintf("incident %s: %s", t.Incident.Key, t.Incident.Message))
	case t.Job != nil:
		waits = append(waits, fmt.Sprintf("job %s, %s%s, retries %d", t.Job.Type, t.Job.State, after(" until ", localTime(t.Job.Until)), t.Job.Retries)+
			after("; held, because ", t.Job.Held))
	case t.Task != nil:
		waits = append(waits, fmt.Sprintf("user task %s, assigned to %s", t.Task.Key, cmp.Or(t.Task.Assignee, "nobody")))
	case t.Children > 0:
		waits = append(waits, counted(t.Children, "element")+" inside")
	}
	if len(t.Joining) > 0 {
		waits = append(waits, "a join, reached by "+strings.Join(t.Joining, ", "))
	}
	for _, w := range t.Waits {
		waits = append(waits, w.Kind+after(" ", w.Name)+after(" with key ", w.CorrelationKey)+after(" at ", localTime(w.Due)))
	}
	return []string{t.Key.String(), t.ElementID, strings.Join(waits, "; ")}
}

func newInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "inspect INSTANCE",
		Short:             "Show where an instance waits, and its variables",
		Args:              exactly(1),
		ValidArgsFunction: byPosition(liveInstances),
	}
	return operate(cmd, func(o *operator, args []string) error {
		found, err := o.inspect(args[0])
		if err != nil {
			return err
		}
		return o.show(found, func() { found.print(o) })
	})
}

// maxShown bounds the elements and the variables of an inspection.
const maxShown = 1000

func (o *operator) inspect(key string) (found inspection, err error) {
	if err := checkKeys(key); err != nil {
		return found, err
	}
	if err := o.Get(o.ctx, "/v2/process-instances/"+key, &found.Instance); err != nil {
		return found, err
	}
	if err := o.Get(o.ctx, fmt.Sprintf("/belay/v1/process-instances/%s/position?limit=%d", key, maxShown), &found.Position); err != nil {
		return found, err
	}
	path := fmt.Sprint("/v2/variables/search?truncateValues=", !o.asJSON)
	err = client.Search(o.ctx, o.Client, path, client.Object{"processInstanceKey": key}, nil, maxShown, func(page []verbatim[wire.Variable]) {
		found.Variables = append(found.Variables, page...)
	})
	if found.Position.value.More || len(found.Variables) == maxShown {
		say(o.notes, "Only the first %d elements and variables are shown.", maxShown)
	}
	return found, err
}

func (i inspection) print(o *operator) {
	printTable(o.out, instanceHeader, []instanceRow{i.Instance.value}, instanceRow.cells)
	if i.Position.value.Suspended {
		say(o.out, "It is suspended; resume it with: belay intervene %s resume", i.Instance.value.Key)
	}
	if tokens := i.Position.value.Tokens; len(tokens) > 0 {
		fmt.Fprintln(o.out)
		printTable(o.out, "ELEMENT KEY,ELEMENT,WAITS FOR", tokens, tokenCells)
	}
	if len(i.Variables) > 0 {
		fmt.Fprintln(o.out)
		printTable(o.out, "VARIABLE,SCOPE,VALUE", i.Variables, func(v verbatim[wire.Variable]) []string {
			return []string{v.value.Name, i.describeScope(v.value.Scope), clip(v.value.Value)}
		})
	}
}

// describeScope marks a scope that a running instance has left, since its variables are not those of the process.
func (i inspection) describeScope(key wire.Key) string {
	position := i.Position.value
	if len(position.Tokens) == 0 || position.More || slices.ContainsFunc(position.Tokens, func(t wire.Token) bool { return t.Key == key }) {
		return key.String()
	}
	return key.String() + " (ended)"
}
