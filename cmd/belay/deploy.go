package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
)

type deploymentAnswer struct {
	Deployments []struct {
		Process *struct {
			ID      string `json:"processDefinitionId"`
			Version int    `json:"processDefinitionVersion"`
			Key     string `json:"processDefinitionKey"`
		} `json:"processDefinition"`
		Decision *struct {
			ID      string `json:"decisionDefinitionId"`
			Version int    `json:"version"`
			Key     string `json:"decisionDefinitionKey"`
		} `json:"decisionDefinition"`
		Form *struct {
			ID      string `json:"formId"`
			Version int    `json:"version"`
			Key     string `json:"formKey"`
		} `json:"form"`
		Resource *struct {
			ID      string `json:"resourceId"`
			Version int    `json:"version"`
			Key     string `json:"resourceKey"`
		} `json:"resource"`
	} `json:"deployments"`
	Warnings engine.Problems `json:"warnings"`
}

// deployedDefinition is any of those, without the names that its kind has in JSON.
type deployedDefinition struct {
	ID      string
	Version int
	Key     string
}

func (a deploymentAnswer) rows() (rows [][]string) {
	for _, d := range a.Deployments {
		for kind, definition := range map[string]*deployedDefinition{
			"process": (*deployedDefinition)(d.Process), "decision": (*deployedDefinition)(d.Decision),
			"form": (*deployedDefinition)(d.Form), "resource": (*deployedDefinition)(d.Resource),
		} {
			if definition != nil {
				rows = append(rows, []string{kind, definition.ID, fmt.Sprint(definition.Version), definition.Key})
			}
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
		var answer verbatim[deploymentAnswer]
		if err := o.Deploy(o.ctx, resources, &answer); err != nil {
			return err
		}
		return o.show(answer, func() {
			for _, warning := range answer.value.Warnings {
				say(o.notes, "%s", warning)
			}
			printTable(o.out, "KIND,ID,VERSION,KEY", answer.value.rows(), func(cells []string) []string { return cells })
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
