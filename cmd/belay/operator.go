package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/cmd/belay/internal/client"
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

func printJSON(out io.Writer, value any) error {
	text, err := json.Marshal(value, jsontext.WithIndent("  "), json.Deterministic(true))
	if err == nil {
		_, err = fmt.Fprintf(out, "%s\n", text)
	}
	return err
}

// say prints one line.
func say(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, printable(fmt.Sprintf(format, args...)))
}

// printTable aligns rows under a header, whose titles have commas between them.
func printTable[T any](out io.Writer, header string, items []T, cells func(T) []string) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ReplaceAll(header, ",", "\t"))
	for _, item := range items {
		row := cells(item)
		for i, cell := range row {
			row[i] = cmp.Or(printable(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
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

func localTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format(time.DateTime)
}

// clip keeps a long text from taking over a table.
func clip(text string) string {
	const width = 100
	if short := fmt.Sprintf("%.*s", width, text); short != text {
		return short + "…"
	}
	return text
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && (isatty.IsTerminal(file.Fd()) || isatty.IsCygwinTerminal(file.Fd()))
}

// statusLine shows progress: in place on a terminal, and elsewhere as a line for each change.
type statusLine struct {
	out  io.Writer
	last string
}

func (s *statusLine) set(text string) {
	if isTerminal(s.out) {
		fmt.Fprintf(s.out, "\r%-*s", len(s.last), text)
	} else if text != s.last {
		fmt.Fprintln(s.out, text)
	}
	s.last = text
}

func (s *statusLine) end() {
	if isTerminal(s.out) && s.last != "" {
		fmt.Fprintln(s.out)
	}
}
