package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
)

// needs asks for at least one argument.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name %s; see %s --help", what, cmd.CommandPath())
		}
		return nil
	}
}

// exactly asks for the arguments that the command's usage names.
func exactly(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("expected %s, but got %d; usage: %s", counted(n, "argument"), len(args), cmd.UseLine())
		}
		return nil
	}
}

// checkKeys keeps anything but a key out of a request's path.
func checkKeys(keys ...string) error {
	for _, key := range keys {
		if _, err := strconv.ParseUint(key, 10, 63); err != nil {
			return fmt.Errorf("%q is not a key; keys are numbers, as the list commands show them", key)
		}
	}
	return nil
}

func addVariablesFlag(cmd *cobra.Command, into *engine.Variables, purpose string) {
	cmd.Flags().Func("variables", purpose+": a `JSON` object, or @FILE", func(text string) (err error) {
		*into, err = project.ReadVariables(text)
		return err
	})
}

func readVariablesFlag(value string) (engine.Variables, error) {
	variables, err := project.ReadVariables(value)
	if err != nil {
		return nil, fmt.Errorf("--variables: %w", err)
	}
	return variables, nil
}

// loadWithNeeded reads files, and those beside them that they use.
func loadWithNeeded(paths []string) ([]*project.File, error) {
	var loader project.Loader
	files, err := loader.Files(paths...)
	return loader.WithNeeded(files), err
}

// findResources lists the files that are named, and those to deploy in the folders that are.
func findResources(paths []string) ([]string, error) {
	found, err := project.Find(paths, engine.IsResource)
	if err == nil && len(found) == 0 {
		return nil, fmt.Errorf("there is no diagram, decision or form in %s", strings.Join(paths, ", "))
	}
	return found, err
}
