package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/wire"
)

// deployedRows leaves out a DMN file as a whole, since its decisions are listed.
func deployedRows(deployment wire.Deployment) (rows [][]string) {
	add := func(kind, id string, version int, key wire.Key) {
		rows = append(rows, []string{kind, id, fmt.Sprint(version), key.String()})
	}
	for _, d := range deployment.Deployments {
		switch {
		case d.Process != nil:
			add("process", d.Process.ID, d.Process.Version, d.Process.Key)
		case d.Decision != nil:
			add("decision", d.Decision.ID, d.Decision.Version, d.Decision.Key)
		case d.Form != nil:
			add("form", d.Form.ID, d.Form.Version, d.Form.Key)
		case d.Resource != nil:
			add("resource", d.Resource.ID, d.Resource.Version, d.Resource.Key)
		}
	}
	return rows
}

func newDeployCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deploy FILE|DIR...",
		Short: "Deploy diagrams, decisions and forms",
		Long: "Deploy files together: all of them, or none. A folder is searched with all below it.\n" +
			"If no file has changed, no new version is made.",
		Args: needs("the files or folders to deploy"),
	}
	return operate(cmd, func(o *operator, paths []string) error {
		resources, err := readDeployment(paths)
		if err != nil {
			return err
		}
		var answer verbatim[wire.Deployment]
		if err := o.Deploy(o.ctx, resources, &answer); err != nil {
			return err
		}
		return o.show(answer, func() {
			for _, warning := range answer.value.Warnings {
				say(o.notes, "%s", warning)
			}
			printTable(o.out, "KIND,ID,VERSION,KEY", deployedRows(answer.value), func(cells []string) []string { return cells })
		})
	})
}

// readDeployment reads the files that are named, and those in the folders that are.
func readDeployment(paths []string) ([]engine.Resource, error) {
	found, err := findResources(paths)
	if err != nil {
		return nil, err
	}
	var loader project.Loader
	files, err := loader.Files(found...)
	if err != nil {
		return nil, err
	}
	return withShortNames(project.Resources(files)), nil
}

// withShortNames drops the folders that are not needed to tell files apart. A
// name is part of a version, which should not depend on the working folder.
func withShortNames(resources []engine.Resource) []engine.Resource {
	uses := map[string]int{}
	for _, resource := range resources {
		uses[filepath.Base(resource.Name)]++
	}
	for i, resource := range resources {
		resources[i].Name = filepath.Base(resource.Name)
		if uses[resources[i].Name] > 1 {
			resources[i].Name = filepath.ToSlash(resource.Name)
		}
	}
	return resources
}
