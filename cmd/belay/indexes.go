package main

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/progress"
)

const indexesPath = "/belay/v1/variable-indexes"

func newIndexesCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the variable names that have an index", Args: exactly(0)}
	add := &cobra.Command{
		Use: "add NAME", Short: "Index the variables with a name, and wait until the index is built", Args: exactly(1),
		Long: "Index the variables with a name, so that a search for a value does not read all instances.\n\n" +
			"The server builds the index beside its other work, and goes on with it if you stop waiting.",
	}
	remove := &cobra.Command{Use: "remove NAME", Short: "Remove the index for a variable's name", Args: exactly(1)}
	return family("indexes", "Choose the variables by whose value instances are found quickly",
		operate(list, listIndexes), operate(add, addIndex), operate(remove, removeIndex))
}

type indexRow api.VariableIndex

func (i indexRow) cells() []string { return []string{i.Name, i.State} }

func (o *operator) indexes() ([]verbatim[indexRow], error) {
	var answer struct {
		Items []verbatim[indexRow] `json:"items"`
	}
	err := o.Get(o.ctx, indexesPath, &answer)
	return answer.Items, err
}

func listIndexes(o *operator, _ []string) error {
	indexes, err := o.indexes()
	if err != nil {
		return err
	}
	return showRows(o, "indexed variables", "VARIABLE,STATE", indexes)
}

var errNoVariableName = errors.New("the variable's name must not be empty")

func addIndex(o *operator, args []string) error {
	name := args[0]
	if name == "" {
		return errNoVariableName
	}
	if err := o.Put(o.ctx, indexesPath+"/"+url.PathEscape(name), struct{}{}); err != nil {
		return err
	}
	index, err := o.awaitIndex(name)
	if err != nil && o.ctx.Err() != nil {
		return errors.New("stopped waiting; the server goes on building the index, and belay indexes list shows when it is ready")
	} else if err != nil {
		return err
	}
	return o.show(index, func() { say(o.out, "The index for %s is ready.", name) })
}

func (o *operator) awaitIndex(name string) (none verbatim[indexRow], _ error) {
	ctx, wipe := showProgress(o.ctx, o.notes)
	defer wipe()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		indexes, err := o.indexes()
		at := slices.IndexFunc(indexes, func(i verbatim[indexRow]) bool { return i.value.Name == name })
		switch {
		case err != nil:
			return none, err
		case at < 0 || indexes[at].value.State == "REMOVING":
			return none, errors.New("somebody has removed the index meanwhile")
		case indexes[at].value.State == "READY":
			return indexes[at], nil
		}
		progress.Report(ctx, api.Progress{Stage: "Building the index"})
		time.Sleep(pause)
	}
}

func removeIndex(o *operator, args []string) error {
	if args[0] == "" {
		return errNoVariableName
	}
	if err := o.Delete(o.ctx, indexesPath+"/"+url.PathEscape(args[0])); err != nil {
		return err
	}
	return o.show(indexRow{args[0], "REMOVING"}, func() { say(o.out, "The index for %s is no longer used, and is removed in the background.", args[0]) })
}

// whereVariables takes each value as JSON and as text, so that order=17 finds "17" too.
func (l listing) whereVariables(pairs []string) error {
	var tests []client.Object
	for _, pair := range pairs {
		name, value, isPair := strings.Cut(pair, "=")
		quoted, err := jsontext.AppendQuote(nil, value)
		if !isPair || name == "" || err != nil {
			return fmt.Errorf("--variable must be NAME=VALUE, such as order=A-17, not %q", pair)
		}
		tests = append(tests, client.Object{"name": name, "value": client.Object{"$in": []string{value, string(quoted)}}})
		l.filter["variables"] = tests
	}
	return nil
}
