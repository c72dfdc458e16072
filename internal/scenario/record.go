package scenario

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// record describes a job, a task, an incident or a wait. As a pattern it has only the attributes that matter.
type record []attribute

type attribute struct{ name, value string }

func isTime(name string) bool { return name == "due" || name == "dueDate" || name == "followUpDate" }

// stateSynonyms are the other words that a scenario may have for a job's state.
var stateSynonyms = map[string]string{"taken": api.JobLocked.String(), "failed": api.JobBlocked.String()}

// pattern reads those of the named attributes that are given.
func (f *fields) pattern(names ...string) record {
	var pattern record
	for _, name := range names {
		n := f.get(name)
		switch {
		case n == nil:
		case isTime(name):
			pattern = append(pattern, attribute{name, string(f.moment(n))})
		case name == "element":
			pattern = append(pattern, attribute{name, f.name(n, sandbox.Element)})
		case name == "process":
			pattern = append(pattern, attribute{name, f.name(n, sandbox.Process)})
		case name == "state":
			state := listText(f.texts(n))
			pattern = append(pattern, attribute{name, cmp.Or(stateSynonyms[state], state)})
		default:
			pattern = append(pattern, attribute{name, listText(f.texts(n))})
		}
	}
	return pattern
}

// resolved turns a pattern's durations into times.
func (p record) resolved(now time.Time) record {
	p = slices.Clone(p)
	for i, a := range p {
		if isTime(a.name) {
			p[i].value = timeText(moment(a.value).at(now))
		}
	}
	return p
}

func (p record) get(name string) string {
	if i := slices.IndexFunc(p, func(a attribute) bool { return a.name == name }); i >= 0 {
		return p[i].value
	}
	return ""
}

// matches wants each attribute to be equal, but for a message, of which a part is enough.
func (p record) matches(got record) bool {
	return !slices.ContainsFunc(p, func(want attribute) bool {
		value := got.get(want.name)
		return value != want.value && (want.name != "message" || !strings.Contains(value, want.value))
	})
}

// only keeps the attributes that the patterns speak of.
func (p record) only(patterns ...record) record {
	var kept record
	for _, want := range slices.Concat(patterns...) {
		if a := (attribute{want.name, p.get(want.name)}); !slices.Contains(kept, a) {
			kept = append(kept, a)
		}
	}
	return kept
}

func (p record) String() string {
	parts := make([]string, len(p))
	for i, a := range p {
		parts[i] = a.name + ": " + a.value
		if a.value == "" {
			parts[i] += `""`
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// pairUp reports whether each pattern can have a record of its own, with none left over.
func pairUp(patterns, records []record) bool {
	holders := map[int]int{}
	// place finds a record for a pattern, and moves the earlier ones to others if need be.
	var place func(pattern int, tried map[int]bool) bool
	place = func(pattern int, tried map[int]bool) bool {
		for i, candidate := range records {
			if tried[i] || !patterns[pattern].matches(candidate) {
				continue
			}
			tried[i] = true
			if holder, held := holders[i]; !held || place(holder, tried) {
				holders[i] = pattern
				return true
			}
		}
		return false
	}
	for i := range patterns {
		if !place(i, map[int]bool{}) {
			return false
		}
	}
	return len(patterns) == len(records)
}

func listText(items []string) string { return strings.Join(items, ", ") }

func timeText(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339Nano)
}

func taskAttributes(task api.TaskAttributes) record {
	return record{
		{"assignee", task.Assignee}, {"candidateUsers", listText(task.CandidateUsers)}, {"candidateGroups", listText(task.CandidateGroups)},
		{"dueDate", timeText(task.DueDate)}, {"followUpDate", timeText(task.FollowUpDate)}, {"priority", strconv.Itoa(task.Priority)},
	}
}
