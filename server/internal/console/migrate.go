package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
)

// The address holds all of a migration: the versions "from" and "to", "jobs", and a parameter for each element
// that a person has mapped. So the batch does what the page has previewed.
const (
	mapPrefix = "map."
	// nowhere is the value for an element that is to stay unmapped. No id can be that.
	nowhere = "-"
)

type migrationView struct {
	// From is zero if all instances run the version To.
	From, To       api.InstanceCount
	Froms, Tos     []link
	Source, Target model
	Left, Right    picture
	Rows           []mappingRow
	// Choosing is the element whose place is to be clicked next. Meanwhile there is no Preview, which may take long.
	Choosing *bpmn.Node
	Preview  api.MigrationPreview
	// HasRenamedJobs says that the preview depends on whether jobs are renewed.
	HasRenamedJobs bool

	// chosen is what the person has mapped, mapping all that is, and tokens the count at each element of the Source.
	chosen, mapping map[string]string
	tokens          map[string]int
	// looked counts the places that listRows has been through.
	looked int
}

func (r *request) migration(from, to api.InstanceCount) engine.Migration {
	m := engine.Migration{
		Filter: engine.BatchFilter{ProcessID: to.ProcessID, Version: from.Version}, ToVersion: to.Version,
		Mapping: map[string]string{}, RenewJobs: r.Query("jobs") != "keep", Actor: r.Actor,
	}
	for name := range r.query {
		if id, isMapping := strings.CutPrefix(name, mapPrefix); isMapping && r.Query(name) == nowhere {
			m.Mapping[id] = ""
		} else if isMapping && r.Query(name) != "" {
			m.Mapping[id] = r.Query(name)
		}
	}
	return m
}

// migrationEnds finds the versions that the address names. By default they are the latest, and the newest other one that has instances.
func (r *request) migrationEnds() (versions []api.InstanceCount, from, to api.InstanceCount, err error) {
	if versions, to, err = r.versions(); err != nil {
		return nil, from, to, err
	}
	for _, version := range versions {
		if r.Query("to") == strconv.Itoa(version.Version) {
			to = version
		}
	}
	for _, version := range slices.Backward(versions) {
		if r.Query("from") == strconv.Itoa(version.Version) || r.Query("from") == "" && version.Running > 0 && version.Version != to.Version {
			from = version
		}
	}
	if r.Query("from") != "" && from.Version == 0 || r.Query("to") != "" && r.Query("to") != strconv.Itoa(to.Version) {
		err = refuse.NotFound("the process %q has no such version", to.ProcessID)
	}
	return versions, from, to, err
}

func showMigration(r *request) (v *migrationView, err error) {
	v = &migrationView{}
	var versions []api.InstanceCount
	if versions, v.From, v.To, err = r.migrationEnds(); err != nil {
		return nil, err
	}
	if v.listVersions(r, versions); v.From.Version == 0 {
		return v, nil
	}
	if r.Query("from") == "" || r.Query("to") == "" {
		return nil, elsewhere(r.Here("from", v.From.Version, "to", v.To.Version)) // or a deployment would change what the page means
	}
	m := r.migration(v.From, v.To)
	if err := v.compare(r, m.Mapping); err != nil {
		return nil, err
	}
	if v.Choosing == nil {
		v.Preview, err = r.engine.PreviewMigration(r.ctx, m)
	}
	v.HasRenamedJobs = slices.ContainsFunc(v.Preview.Caveats, func(f api.Findings) bool { return f.Kind == api.OldJobType || f.Kind == api.RenewedJob })
	return v, err
}

func (v *migrationView) listVersions(r *request, versions []api.InstanceCount) {
	const newest = 5
	for i, version := range versions {
		name, from := fmt.Sprint("v", version.Version), ""
		if version.Running > 0 && version.Version != v.To.Version || version.Version == v.From.Version {
			to := address(r.Path(), "from", version.Version, "to", v.To.Version)
			v.Froms = append(v.Froms, link{fmt.Sprintf("%s, %s running", name, count(version.Running)), to, version.Version == v.From.Version})
		}
		if v.From.Version != 0 && v.From.Version != version.Version {
			from = strconv.Itoa(v.From.Version)
		}
		if !version.Deleted && (i < newest || version.Version == v.To.Version) {
			v.Tos = append(v.Tos, link{name, address(r.Path(), "from", from, "to", version.Version), version.Version == v.To.Version})
		}
	}
}

// compare draws the two versions, and lists what there is to choose.
func (v *migrationView) compare(r *request, chosen map[string]string) (err error) {
	if v.Source, err = r.model(v.From.DefinitionKey); err != nil {
		return err
	}
	if v.Target, err = r.model(v.To.DefinitionKey); err != nil {
		return err
	}
	counts, err := r.engine.DefinitionElementCounts(r.ctx, v.From.DefinitionKey)
	v.chosen, v.mapping, v.tokens = chosen, interpreter.AutomaticMapping(v.Source.Process, v.Target.Process, chosen), map[string]int{}
	for _, c := range counts {
		v.tokens[c.ElementID] = c.Active + c.Incidents
	}
	v.Choosing = v.Source.Nodes[r.Query("element")]
	v.draw(r)
	v.listRows(r)
	return err
}

var (
	sourceLegend = []symbol{{"play", "active", "Tokens"}, {"cross", "bad", "No place yet"}}
	targetLegend = []symbol{{"play", "active", "Where they would be"}}
)

func (v *migrationView) draw(r *request) {
	before, after := map[string]diagram.Mark{}, map[string]diagram.Mark{}
	for id, tokens := range v.tokens {
		to := v.mapping[id]
		before[id] = diagram.Mark{Active: tokens, Error: tokens > 0 && to == ""}
		after[to] = diagram.Mark{Active: after[to].Active + tokens}
	}
	v.Left = r.draw(v.Source, before, sourceLegend)
	right := pane{planeParameter: "newplane", link: func(*bpmn.Node) string { return "" }}
	if from := v.Choosing; from != nil {
		right.selected = v.mapping[from.ID]
		right.link = func(to *bpmn.Node) string {
			if !interpreter.AreAlike(from, to) {
				return ""
			}
			return r.Here(mapPrefix+from.ID, to.ID, "element", "")
		}
	}
	v.Right = r.drawPane(v.Target, after, targetLegend, right)
}

func migrate(r *request) (string, error) {
	_, from, to, err := r.migrationEnds()
	if err != nil {
		return "", err
	}
	m := r.migration(from, to)
	if m.Counted = r.posted.Get("counted"); m.Counted == "" || r.Query("from") == "" || r.Query("to") == "" {
		return "", refuse.Invalid("confirm the preview first")
	}
	started, err := r.engine.StartMigration(r.ctx, m)
	return fmt.Sprint("/batches/", started.Key), err
}
