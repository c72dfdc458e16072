package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/wire"
)

func newIncidentsCommand() *cobra.Command {
	return family("incidents", "List and group open incidents", newIncidentsListCommand(), newGroupsCommand())
}

// incidentFlags narrow down incidents.
type incidentFlags wire.BatchFilter

func (f *incidentFlags) addFlags(cmd *cobra.Command) {
	completedFlag(cmd, &f.ProcessID, "process", "only in the process with this `ID`", liveProcesses)
	completedFlag(cmd, &f.ElementID, "element", "only at the element with this `ID`", cobra.NoFileCompletions)
	completedFlag(cmd, &f.JobType, "job-type", "only for jobs of this `type`", cobra.NoFileCompletions)
	completedFlag(cmd, (*string)(&f.Kind), "kind", "only failures of this `kind`, such as abort or timeout", oneOf(bpmn.FailureKinds...))
}

// given is the flags that have a value, by the names of the API's fields.
func (f *incidentFlags) given() (map[string]string, error) {
	values := map[string]string{"processDefinitionId": f.ProcessID, "elementId": f.ElementID, "jobType": f.JobType, "failureKind": string(f.Kind)}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	if kind, ok := values["failureKind"]; ok {
		if _, err := bpmn.ParseFailureKind(kind); err != nil {
			return nil, fmt.Errorf("--kind: %w", err)
		}
	}
	return values, nil
}

type incidentRow wire.Incident

func (r incidentRow) cells() []string {
	return []string{r.Key.String(), r.Instance.String(), r.ProcessID, r.ElementID, r.Element.String(), localTime(r.Created), clip(r.Message)}
}

func newIncidentsListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List open incidents, the newest first", Args: exactly(0), ValidArgsFunction: cobra.NoFileCompletions}
	l, narrowing := listing{path: "/v2/incidents/search", newestBy: "creationTime"}, new(incidentFlags)
	narrowing.addFlags(cmd)
	l.addLimitFlag(cmd)
	return operate(cmd, func(o *operator, _ []string) error {
		conditions, err := narrowing.given()
		if err != nil {
			return err
		}
		l.where("state", "ACTIVE")
		for field, value := range conditions {
			l.where(field, value)
		}
		incidents, err := list[verbatim[incidentRow]](o, l)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(incidents, func(i verbatim[incidentRow]) bool { return clip(i.value.Message) != i.value.Message }) {
			say(o.notes, "Long messages are cut; belay instances inspect INSTANCE shows them whole.")
		}
		return showRows(o, "open incidents", "KEY,INSTANCE,PROCESS,ELEMENT,ELEMENT KEY,SINCE,MESSAGE", incidents)
	})
}

type groupRow wire.IncidentGroup

func (r groupRow) cells() []string {
	return []string{fmt.Sprint(r.Count), r.ProcessID, r.ElementID, r.Kind, localTime(r.Last), clip(r.Message)}
}

func newGroupsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "groups", Short: "Count open incidents by their cause", Args: exactly(0), ValidArgsFunction: cobra.NoFileCompletions}
	var narrowing incidentFlags
	narrowing.addFlags(cmd)
	limit := cmd.Flags().Uint("limit", 50, "show the `N` largest groups")
	return operate(cmd, func(o *operator, _ []string) error {
		conditions, err := narrowing.given()
		if err != nil {
			return err
		}
		query := url.Values{"limit": {fmt.Sprint(*limit)}}
		for field, value := range conditions {
			query.Set(field, value)
		}
		var groups wire.Items[verbatim[groupRow]]
		if err := o.Get(o.ctx, "/belay/v1/incidents/groups?"+query.Encode(), &groups); err != nil {
			return err
		}
		if len(groups.Items) == int(*limit) {
			say(o.notes, "There may be more groups; raise --limit to see them.")
		}
		if slices.ContainsFunc(groups.Items, func(g verbatim[groupRow]) bool { return clip(g.value.Message) != g.value.Message }) {
			say(o.notes, "Long messages are cut; --json shows them whole.")
		}
		return showRows(o, "open incidents", "COUNT,PROCESS,ELEMENT,KIND,LATEST,MESSAGE", groups.Items)
	})
}

func newRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "retry INCIDENT...",
		Short:             "Correct variables and try again where an incident stopped",
		Example:           `  belay retry 101005 --variables '{"currency":"EUR"}'`,
		Args:              needs("the key of an incident, as belay incidents list shows it"),
		ValidArgsFunction: liveIncidents,
	}
	var variables engine.Variables
	addVariablesFlag(cmd, &variables, "set these variables first")
	retries := cmd.Flags().Uint("retries", 0, "give a job `N` retries; by default it gets those of its diagram")
	reason := cmd.Flags().String("reason", "", "a `note` for the history")
	return operate(cmd, func(o *operator, keys []string) error {
		if err := checkKeys(keys...); err != nil {
			return err
		}
		return o.retry(keys, wire.Retry{Variables: variables, Retries: int32(min(*retries, math.MaxInt32)), Reason: *reason})
	})
}

// retry fails if a step has an incident again, as it has at once when an expression or a decision still fails.
func (o *operator) retry(keys []string, request wire.Retry) (failures error) {
	var retried []string
	failedAgain := map[string]wire.FailedAgain{}
	for _, key := range keys {
		var again wire.FailedAgain
		err := o.Post(o.ctx, "/belay/v1/incidents/"+key+"/retry", request, &again)
		if client.Status(err) == http.StatusNotFound {
			err = fmt.Errorf("%w; belay incidents list shows the open ones", err)
		}
		failures = errors.Join(failures, err)
		if err == nil {
			retried = append(retried, key)
		} else if client.Status(err) != http.StatusNotFound && client.Status(err) != http.StatusConflict {
			break // the others would fare no better
		}
		if again.Incident != 0 {
			failedAgain[key] = again
			failures = errors.Join(failures, fmt.Errorf("the step of incident %s has failed again, with incident %s: %s", key, again.Incident, again.Message))
		}
	}
	return errors.Join(failures, o.show(client.Object{"retried": retried, "failedAgain": failedAgain}, func() {
		for _, key := range retried {
			say(o.out, "Retried incident %s.", key)
		}
	}))
}
