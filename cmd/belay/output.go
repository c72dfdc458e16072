package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/internal/text/excerpt"
	"github.com/belay-bpmn/belay/internal/text/terminal"
	"github.com/belay-bpmn/belay/internal/wire"
)

// say prints one line.
func say(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, terminal.Escape(fmt.Sprintf(format, args...)))
}

func printJSON(out io.Writer, value any) error {
	text, err := json.Marshal(value, jsontext.WithIndent("  "), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = fmt.Fprintf(out, "%s\n", text)
	}
	return err
}

// printTable aligns rows under a header, whose titles have commas between them.
func printTable[T any](out io.Writer, header string, items []T, cells func(T) []string) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ReplaceAll(header, ",", "\t"))
	for _, item := range items {
		row := cells(item)
		for i, cell := range row {
			row[i] = cmp.Or(terminal.Escape(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func localTime(at wire.Date) string {
	if at == 0 {
		return ""
	}
	return at.Time().Local().Format(time.DateTime)
}

// clip keeps a long text from taking over a table.
func clip(text string) string { return excerpt.Clip(100, text) }

// after is a text with its lead-in, or nothing if the text is empty.
func after(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}
