package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/wire"
)

var liveTasks = live("/v2/user-tasks/search", client.Object{"state": "CREATED"}, "creationDate", "userTaskKey", "name")

func newTasksCommand() *cobra.Command {
	return family("tasks", "List and complete user tasks", newTasksListCommand(), newTaskCompleteCommand())
}

type taskRow wire.UserTask

func (r taskRow) cells() []string {
	offeredTo := strings.Join(slices.Concat(r.CandidateUsers, r.CandidateGroups), ", ")
	return []string{r.Key.String(), r.Instance.String(), r.ProcessID, r.ElementID, clip(string(r.Name)), string(r.Assignee), clip(offeredTo), localTime(r.DueDate)}
}

func newTasksListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List open user tasks, the newest first", Args: exactly(0), ValidArgsFunction: cobra.NoFileCompletions}
	var process, instance, assignee string
	completedFlag(cmd, &process, "process", "only in the process with this `ID`", liveProcesses)
	completedFlag(cmd, &instance, "instance", "only in the instance with this `key`", liveInstances)
	completedFlag(cmd, &assignee, "assignee", "only those that this `person` has", cobra.NoFileCompletions)
	l := listing{path: "/v2/user-tasks/search", newestBy: "creationDate"}
	l.addLimitFlag(cmd)
	return operate(cmd, func(o *operator, _ []string) error {
		l.where("state", "CREATED")
		l.where("processDefinitionId", process)
		l.where("processInstanceKey", instance)
		l.where("assignee", assignee)
		tasks, err := list[verbatim[taskRow]](o, l)
		if err != nil {
			return err
		}
		return showRows(o, "open user tasks", "KEY,INSTANCE,PROCESS,ELEMENT,NAME,ASSIGNEE,CANDIDATES,DUE", tasks)
	})
}

func newTaskCompleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "complete TASK",
		Short:             "Complete a user task",
		Long:              "Complete a user task; belay tasks list shows their keys. The variables are not checked against its form.",
		Example:           `  belay tasks complete 101003 --variables '{"approved":true}'`,
		Args:              exactly(1),
		ValidArgsFunction: byPosition(liveTasks),
	}
	var variables engine.Variables
	addVariablesFlag(cmd, &variables, "the task's result")
	return operate(cmd, func(o *operator, args []string) error {
		if err := checkKeys(args[0]); err != nil {
			return err
		}
		if err := o.Post(o.ctx, "/v2/user-tasks/"+args[0]+"/completion", client.Object{"variables": variables}, nil); err != nil {
			return err
		}
		return o.show(client.Object{"userTaskKey": args[0]}, func() { say(o.out, "Completed task %s.", args[0]) })
	})
}
