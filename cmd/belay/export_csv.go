package main

import (
	"cmp"
	"encoding/csv"
	"regexp"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/text/terminal"
)

// eventLog writes the table that process-mining tools read: a row for each thing that was done or that happened.
type eventLog struct {
	out         *csv.Writer
	needsHeader bool
}

var eventLogHeader = []string{"case", "activity", "start", "end", "actor", "state", "type", "element", "process", "outcome"}

// eventTime always has its milliseconds, since readers guess a column's format from its first row.
const eventTime = "2006-01-02T15:04:05.000Z07:00"

// write puts the header before the first line, so that an export which is refused writes nothing.
func (l *eventLog) write(line *client.ExportedLine) error {
	if l.needsHeader {
		_, l.needsHeader = l.out.Write(eventLogHeader), false // an error stays, and is returned below
	}
	outcome := asText(cmp.Or(oneLine(line.OutcomeName), line.Outcome))
	for _, step := range line.Steps {
		if isEvent(step) {
			_ = l.out.Write([]string{
				strconv.FormatInt(int64(line.Key), 10), asText(cmp.Or(oneLine(step.Name), step.ElementID)),
				step.StartedAt.Format(eventTime), step.EndedAt.Format(eventTime), asText(cmp.Or(step.Actor, step.Worker)),
				step.State, step.Type, asText(step.ElementID), asText(cmp.Or(step.ProcessID, line.ProcessID)), outcome,
			})
		}
	}
	return l.out.Error()
}

// isEvent leaves out what only routes or holds other steps, which a mining tool would take for work done in parallel.
func isEvent(step api.ExportedStep) bool {
	return !step.IsWrapper && !strings.HasSuffix(step.Type, "GATEWAY") && !strings.HasSuffix(step.Type, "PROCESS") && step.Type != "CALL_ACTIVITY"
}

// oneLine takes out the breaks by which a name fits its shape in a diagram.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

var (
	// A spreadsheet may also split a row at a semicolon or a tab, depending on its language.
	formula = regexp.MustCompile(`(^|;)([ "]*[=+\-@＝＋－＠])`)
	// value is what it would turn into a number, a date or a truth value.
	value = regexp.MustCompile(`(?i)^([\p{Sc}(.,]*\d[\d\p{Sc}.,:/%() +e-]*|true|false)$`)
)

// asText keeps a spreadsheet from computing or converting users' text, by the apostrophe that stands for text there.
func asText(text string) string {
	text = terminal.Escape(oneLine(text))
	if value.MatchString(text) {
		return "'" + text
	}
	return formula.ReplaceAllString(text, "$1'$2")
}
