package sandbox

import (
	"fmt"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
)

// mostDescribed bounds the lines of Describe.
const mostDescribed = 30

// Describe says where the tokens are and what they wait for, one a line.
func Describe(tokens []api.Token, now time.Time) []string {
	var lines []string
	for _, token := range tokens {
		details := describeToken(token, now)
		if len(details) == 0 && token.Children > 0 {
			continue
		}
		lines = append(lines, strings.TrimSuffix(token.Node.ID+": "+strings.Join(details, "; "), ": "))
	}
	if more := len(lines) - mostDescribed; more > 0 {
		lines = append(lines[:mostDescribed], fmt.Sprintf("and %d more", more))
	}
	return lines
}

func describeToken(token api.Token, now time.Time) (details []string) {
	add := func(format string, args ...any) { details = append(details, fmt.Sprintf(format, args...)) }
	if job := token.Job; job != nil {
		add("job %q (%s, retries: %d)", job.Type, job.State, job.Retries)
	}
	if task := token.Task; task != nil {
		add("user task (%s, assignee: %q)", strings.ToLower(string(task.State)), task.Assignee)
	}
	if incident := token.Incident; incident != nil {
		add("incident %s (%s): %s", incident.Type, incident.Kind, incident.Message)
	}
	for _, wait := range token.Waits {
		switch {
		case !wait.Due.IsZero():
			add("%s in %s", strings.TrimSpace(wait.Kind.String()+" "+wait.EventID), Span(wait.Due.Sub(now)))
		case wait.Kind == api.ForMessage:
			add("message %q with the key %q", wait.Name, wait.CorrelationKey)
		case wait.Kind == api.ForSignal:
			add("signal %q", wait.Name)
		default:
			add("%s %s", wait.Kind, wait.EventID)
		}
	}
	if len(token.Joining) > 0 {
		add("tokens wait at a join on %s", strings.Join(token.Joining, ", "))
	}
	return details
}

// Span writes a duration briefly: 2d3h, 1m30s.
func Span(d time.Duration) string {
	var text strings.Builder
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute} {
		if d >= unit {
			fmt.Fprintf(&text, "%d%c", d/unit, "dhm"[i])
			d %= unit
		}
	}
	if d != 0 || text.Len() == 0 {
		text.WriteString(d.String())
	}
	return text.String()
}
