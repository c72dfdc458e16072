package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
)

// Verdict says how an instance has fared.
type Verdict string

// The verdicts. docs/rehearsing.md explains them.
const (
	Same    Verdict = "same"
	Changed Verdict = "changed"
	Failed  Verdict = "failed"
	Unknown Verdict = "unknown"
)

var verdictOrder = []Verdict{Changed, Failed, Unknown}

// Report is the result of a rehearsal. Its JSON is documented.
type Report struct {
	// Processes has the ids of the rehearsed root instances' processes.
	Processes []string  `json:"processes"`
	Instances int       `json:"instances"`
	Same      int       `json:"same"`
	Changed   int       `json:"changed"`
	Failed    int       `json:"failed"`
	Unknown   int       `json:"unknown"`
	Groups    []*Group  `json:"groups"`
	Migration Migration `json:"migration"`

	// ids are those of the files' processes and decisions.
	ids    []string
	groups map[[2]string]*Group
}

// Migration counts the running instances of the changed processes.
type Migration struct {
	Running    int      `json:"running"`
	CanMigrate int      `json:"canMigrate"`
	Obstacles  []*Group `json:"obstacles"`
}

// Group is the instances that differ in the same way.
type Group struct {
	Verdict Verdict `json:"verdict,omitzero"`
	Count   int     `json:"count"`
	// Text has the message or the values of the Example, which is the newest of them.
	Text      string  `json:"text"`
	ElementID string  `json:"elementId,omitzero"`
	Example   api.Key `json:"example,string"`

	before, after sketch
}

// maxGroups keeps a report's memory constant. Further kinds of each verdict share a group.
const maxGroups = 200

func newReport() *Report { return &Report{groups: map[[2]string]*Group{}} }

func (r *Report) add(x result) {
	r.Instances++
	if !slices.Contains(r.Processes, x.process) {
		r.Processes = append(r.Processes, x.process)
	}
	switch x.verdict {
	case Same:
		r.Same++
	case Changed:
		r.Changed++
	case Failed:
		r.Failed++
	case Unknown:
		r.Unknown++
	}
	if x.verdict != Same {
		r.count(&r.Groups, x.root, x.outcome)
	}
	if x.isRunning {
		if r.Migration.Running++; x.obstacle == "" {
			r.Migration.CanMigrate++
		} else {
			r.count(&r.Migration.Obstacles, x.root, outcome{what: x.obstacle})
		}
	}
}

func (r *Report) count(groups *[]*Group, root api.Key, o outcome) {
	name := [2]string{string(o.verdict), o.what}
	if r.groups[name] == nil && len(r.groups) >= maxGroups {
		o = outcome{verdict: o.verdict, what: "differ in other ways"}
		name[1] = o.what
	}
	if r.groups[name] == nil {
		g := &Group{Verdict: o.verdict, Text: o.text(), Example: root}
		if o.draw != nil {
			drawn := o.draw()
			g.ElementID, g.before, g.after = drawn.elementID, drawn.before, drawn.after
		}
		r.groups[name], *groups = g, append(*groups, g)
	}
	r.groups[name].Count++
}

func (r *Report) finish(ids []string) *Report {
	r.ids = ids
	slices.Sort(r.Processes)
	for _, groups := range [][]*Group{r.Groups, r.Migration.Obstacles} {
		slices.SortStableFunc(groups, func(a, b *Group) int {
			return cmp.Or(slices.Index(verdictOrder, a.Verdict)-slices.Index(verdictOrder, b.Verdict), b.Count-a.Count)
		})
	}
	return r
}

// Heading says what was rehearsed.
func (r *Report) Heading() string {
	if r.Instances == 0 {
		return "No recorded instance has used " + strings.Join(r.ids, " or ") + "."
	}
	return fmt.Sprintf("Rehearsed %s of %s.", instances(r.Instances, ""), strings.Join(r.Processes, ", "))
}

// Lines is the report for a terminal, not yet escaped.
func (r *Report) Lines() []string {
	lines, width := []string{r.Heading()}, 2+len(grouped(r.Instances))
	if r.Instances > 0 {
		lines = append(lines, fmt.Sprintf("%*s  the same", width, grouped(r.Same)))
	}
	for _, g := range r.Groups {
		lines = append(lines, fmt.Sprintf("%*s  %s: %s (such as %d)", width, grouped(g.Count), g.Verdict, g.Text, g.Example))
	}
	if r.Migration.Running > 0 {
		lines = append(lines, r.Migration.String())
	}
	return lines
}

var singular = strings.NewReplacer("1 wait at", "1 waits at", "1 are refused", "1 is refused")

func (m Migration) String() string {
	text := fmt.Sprintf("Of %s, %s can migrate", instances(m.Running, "running "), grouped(m.CanMigrate))
	for _, g := range m.Obstacles {
		part := grouped(g.Count) + " " + g.Text
		if g.Count == 1 {
			part = singular.Replace(part)
		}
		text += "; " + part
	}
	return text + "."
}

func instances(n int, adjective string) string {
	if n == 1 {
		return "1 " + adjective + "instance"
	}
	return grouped(n) + " " + adjective + "instances"
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
