// Package preview adds up what a migration would do to many instances. It works on
// copies that it reads from the store, so that the loop spends nothing on any of them.
package preview

import (
	"cmp"
	"errors"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Tally is a preview under way.
type Tally struct {
	command api.Migrate
	now     int64
	catalog interpreter.Catalog
	checker *interpreter.Interpreter

	// left lists the roots that are yet to be looked at, and matches the chosen instances in them, in the same order.
	left    []api.Key
	matches []search.Match

	running            int
	movable            []search.Match
	obstacles, caveats groups
}

// New begins the preview of a command for some running instances.
func New(env interpreter.Env, command api.Migrate, now int64, matches []search.Match) *Tally {
	t := &Tally{command: command, now: now, catalog: env.Catalog, checker: interpreter.New(env), matches: matches}
	slices.SortStableFunc(matches, func(a, b search.Match) int { return cmp.Compare(a.Root, b.Root) })
	for _, m := range matches {
		t.left = append(t.left, m.Root)
	}
	t.left = slices.Compact(t.left)
	return t
}

// Left lists the root instances for Add.
func (t *Tally) Left() []api.Key { return t.left }

// Add takes the first of those that are Left.
func (t *Tally) Add(root persistence.Peeked) error {
	n := 1
	for n < len(t.matches) && t.matches[n].Root == t.left[0] {
		n++
	}
	matches := t.matches[:n]
	t.left, t.matches = t.left[1:], t.matches[n:]
	if root.State != nil {
		if root.Damage = interpreter.Link(root.State, t.catalog); root.Damage != nil && !isOfInstance(root.Damage) {
			return root.Damage
		}
	}
	for _, m := range matches {
		var forecast interpreter.Forecast
		err := root.Damage
		if err == nil {
			if root.State == nil || root.State.Element(m.Key) == nil {
				continue // it has ended since it was chosen
			}
			t.command.Instance = m.Key
			if forecast, err = t.checker.Forecast(root.State, t.command, t.now); err != nil && !isOfInstance(err) {
				return err
			}
		}
		if err != nil {
			forecast.Obstacles = []api.Finding{{Kind: api.Refused, Text: err.Error()}}
		}
		if t.running++; len(forecast.Obstacles) == 0 {
			t.movable = append(t.movable, m)
		}
		t.obstacles.add(m.Key, forecast.Obstacles)
		t.caveats.add(m.Key, forecast.Caveats)
	}
	return nil
}

// isOfInstance tells what is wrong with one instance from a failure of the store or the loop.
func isOfInstance(err error) bool {
	_, isFault := errors.AsType[*interpreter.Fault](err)
	return isFault || errors.Is(err, interpreter.ErrMismatch)
}

// Result is all of a preview but its target.
func (t *Tally) Result() api.MigrationPreview {
	slices.SortFunc(t.movable, func(a, b search.Match) int { return cmp.Compare(a.Key, b.Key) })
	return api.MigrationPreview{
		Running: t.running, CanMove: len(t.movable), Obstacles: t.obstacles.sorted(), Caveats: t.caveats.sorted(),
		Counted: execution.PackMatches(search.RunningInstances, t.movable),
	}
}

// A text may quote variables, so these bound a preview's size. Further findings of each kind share a group.
const maxGroups, maxTextLength = 100, 1000

type groups struct {
	list  []api.Findings
	index map[api.Finding]int
	// last has the instance that each group has counted last.
	last []api.Key
}

func (g *groups) add(instance api.Key, findings []api.Finding) {
	if g.index == nil {
		g.index = map[api.Finding]int{}
	}
	for _, finding := range findings {
		finding.Text = excerpt.Clip(maxTextLength, finding.Text)
		if _, isKnown := g.index[finding]; !isKnown && len(g.list) >= maxGroups {
			finding = api.Finding{Kind: finding.Kind, Text: "others, which are not listed"}
		}
		at, isKnown := g.index[finding]
		if !isKnown {
			at, g.index[finding] = len(g.list), len(g.list)
			g.list, g.last = append(g.list, api.Findings{Finding: finding, Example: instance}), append(g.last, 0)
		}
		if g.last[at] != instance {
			g.list[at].Instances++
			g.last[at] = instance
		}
	}
}

func (g *groups) sorted() []api.Findings {
	return slices.SortedStableFunc(slices.Values(g.list), func(a, b api.Findings) int { return b.Instances - a.Instances })
}
