package main

import (
	"context"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/internal/client"
)

// operator is a command at work on a running server.
type operator struct {
	*client.Client
	ctx context.Context
	in  io.Reader
	// out takes the result, and notes what is said about it.
	out, notes io.Writer
	asJSON     bool
}

// operate gives a command the flags that all operator commands have, and its work.
func operate(cmd *cobra.Command, run func(o *operator, args []string) error) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON, for scripts")
	addConnectionFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := chosenServer(cmd.Flags())
		if err != nil {
			return err
		}
		return run(&operator{client.New(server), cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), *asJSON}, args)
	}
	return cmd
}

// family is a command that only holds others.
func family(name, short string, members ...*cobra.Command) *cobra.Command {
	// Without a function to run, cobra would answer a mistyped member with help and success.
	cmd := &cobra.Command{Use: name, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q; see %s --help", args[0], cmd.CommandPath())
		}
		return cmd.Help()
	}}
	cmd.AddCommand(members...)
	return cmd
}

// verbatim is the part of an answer that a table shows, and all of it for --json.
type verbatim[T any] struct {
	value T
	text  jsontext.Value
}

func (v *verbatim[T]) UnmarshalJSON(text []byte) error {
	v.text = jsontext.Value(text).Clone()
	return json.Unmarshal(text, &v.value)
}

func (v verbatim[T]) MarshalJSON() ([]byte, error) { return v.text, nil }

// show prints a result as JSON, or has forPeople print it.
func (o *operator) show(result any, forPeople func()) error {
	if o.asJSON {
		return printJSON(o.out, result)
	}
	forPeople()
	return nil
}

// row is a result that knows its line in a table.
type row interface{ cells() []string }

func showRows[T row](o *operator, noun, header string, items []verbatim[T]) error {
	return o.show(items, func() {
		if len(items) == 0 {
			say(o.notes, "No %s found.", noun)
			return
		}
		printTable(o.out, header, items, func(item verbatim[T]) []string { return item.value.cells() })
	})
}

// listing is a search whose newest results are shown.
type listing struct {
	path, newestBy string
	filter         client.Object
	limit          int
}

func (l *listing) addLimitFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar(&l.limit, "limit", 50, "show at most `N`; 0 shows all")
}

// where adds a condition, unless its flag was left out.
func (l *listing) where(field, value string) {
	if l.filter == nil {
		l.filter = client.Object{}
	}
	if value != "" {
		l.filter[field] = value
	}
}

func list[T any](o *operator, l listing) (items []T, err error) {
	if l.limit < 0 {
		return nil, fmt.Errorf("--limit must not be negative, but is %d", l.limit)
	}
	wanted := l.limit + min(l.limit, 1) // one more tells whether there are more
	order := []client.Object{{"field": l.newestBy, "order": "DESC"}}
	err = client.Search(o.ctx, o.Client, l.path, l.filter, order, wanted, func(page []T) { items = append(items, page...) })
	if l.limit > 0 && len(items) > l.limit {
		say(o.notes, "Only the newest %d are shown; --limit 0 shows all.", l.limit)
		items = items[:l.limit]
	}
	return items, err
}
