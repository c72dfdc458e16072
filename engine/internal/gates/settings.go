package gates

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// rule is what an operator has set for a Name. eased is when they last changed it.
type rule struct {
	api.JobSettings
	eased int64
}

var none api.JobSettings

const (
	// A gate lists the active and the failed jobs, and is written whole.
	mostActive, mostFailed = 10_000, 1000
	mostPerSecond          = 1_000_000
	longestBreak           = 24 * 60 * 60 * second
	defaultBreak           = 30 * second
	maxTypeBytes           = 256
)

// CheckName gives a name as it is stored, or refuses it. Its host may be a whole URL.
func CheckName(name Name) (Name, error) {
	host := interpreter.HostIn(name.Host)
	switch {
	case strings.TrimSpace(name.Type) == "":
		return name, refuse.Invalid("the job type must not be blank")
	case len(name.Type) > maxTypeBytes || !utf8.ValidString(name.Type) || strings.ContainsRune(name.Type, 0):
		return name, refuse.Invalid("a job type can have settings only if it is text of at most %d bytes", maxTypeBytes)
	case name.Host != "" && !IsByHost(name.Type):
		return name, refuse.Invalid("only the REST connector's job type, %s, has settings by host", bpmn.RESTConnector)
	case name.Host != "" && host == "":
		return name, refuse.Invalid("%q names no host", name.Host)
	}
	return Name{name.Type, host}, nil
}

// CheckSettings fills in the defaults, or refuses.
func CheckSettings(s api.JobSettings) (api.JobSettings, error) {
	switch {
	case s.MaxActive < 0 || s.MaxActive > mostActive:
		return s, refuse.Invalid("maxActive must be from 1 to %d, or 0 for no limit, but is %d", mostActive, s.MaxActive)
	case s.PerSecond < 0 || s.PerSecond > mostPerSecond:
		return s, refuse.Invalid("perSecond must be from 1 to %d, or 0 for no limit, but is %d", mostPerSecond, s.PerSecond)
	case s.BreakAfter < 0 || s.BreakAfter == 1 || s.BreakAfter > mostFailed:
		return s, refuse.Invalid("breakAfter must be from 2 to %d, so that one bad job never opens the breaker, or 0 for no breaker, but is %d", mostFailed, s.BreakAfter)
	case s.BreakForMillis < 0 || s.BreakForMillis > longestBreak:
		return s, refuse.Invalid("breakFor must be from 1 ms to a day, but is %d ms", s.BreakForMillis)
	case s.BreakAfter == 0 && s.BreakForMillis > 0:
		return s, refuse.Invalid("breakFor needs breakAfter, the number of jobs whose failure opens the breaker")
	case s.BreakAfter > 0:
		s.BreakForMillis = cmp.Or(s.BreakForMillis, defaultBreak)
	}
	return s, nil
}

func (s *Set) readRules() error {
	rows, err := s.tx.JobSettings()
	if err != nil {
		return err
	}
	s.rules, s.covered, s.version, s.areKnown = map[Name]rule{}, map[string]bool{}, s.tx.CatalogVersion, true
	for _, row := range rows {
		r := rule{eased: row.Eased}
		if json.Unmarshal(row.Settings, &r.JobSettings) != nil {
			r.JobSettings = api.JobSettings{Paused: true} // which is seen, and mended by setting them again
		}
		s.rules[Name{row.Type, row.Host}] = r
		// Jobs may still be parked when their settings have gone.
		if r.JobSettings != none || IsByHost(row.Type) {
			s.covered[row.Type] = true
		}
	}
	return nil
}

// settingsOf gives a host the limits of its type, unless it has its own. A type's pause is for all its hosts.
func (s *Set) settingsOf(name Name) api.JobSettings {
	ofType := s.rules[Name{Type: name.Type}]
	settings := cmp.Or(s.rules[name].limits(), ofType.limits())
	settings.Paused = s.rules[name].Paused || ofType.Paused
	return settings
}

// limits is all but the pause.
func (r rule) limits() api.JobSettings {
	r.Paused = false
	return r.JobSettings
}

// IsPaused reports whether a whole type is paused.
func (s *Set) IsPaused(jobType string) bool { return s.rules[Name{Type: jobType}].Paused }

// Put stores settings. locked lists all jobs of the type that workers hold, and no other node may be at work.
func (s *Set) Put(name Name, settings api.JobSettings, locked []*state.Job) error {
	row := persistence.JobSetting{Type: name.Type, Host: name.Host, Eased: s.rules[name].eased}
	if before := s.settingsOf(name); before != none && before != settings {
		row.Eased = *s.now
	}
	var err error
	if row.Settings, err = json.Marshal(settings); err != nil {
		return err
	}
	for _, step := range []func() error{s.Save, func() error { return s.tx.PutJobSetting(row) }, s.readRules} {
		if err := step(); err != nil {
			return err
		}
	}
	s.seen, s.isLocked = nil, true
	return s.adjust(name.Type, locked)
}

// adjust fits the gates of a type to new settings.
func (s *Set) adjust(jobType string, locked []*state.Job) error {
	rows, err := s.tx.JobGates(jobType)
	if err != nil {
		return err
	}
	for _, row := range rows {
		g := s.take(row)
		if g.Active, g.isChanged = nil, true; g.settings.BreakAfter == 0 {
			s.closeBreaker(g, "it has been switched off")
			g.ClosedAt = 0
		}
	}
	for _, job := range locked {
		if name := NameOf(jobType, job.Host); s.settingsOf(name).MaxActive > 0 {
			g := s.take(persistence.JobGate{Type: name.Type, Host: name.Host})
			g.Active, g.isChanged = append(g.Active, job.Key), true
		}
	}
	s.Eased(jobType)
	return nil
}

// Names lists the types and hosts that have settings, or a gate that remembers something.
func (s *Set) Names() (names []Name, _ error) {
	for name, rule := range s.rules {
		if rule.JobSettings != none {
			names = append(names, name)
		}
	}
	if !s.Covers(bpmn.RESTConnector) {
		return names, nil
	}
	rows, err := s.tx.JobGates(bpmn.RESTConnector)
	for _, row := range rows {
		names = append(names, s.take(row).name)
	}
	return names, err
}

// Describe gives the settings of a type or a host, and the state of its gate.
func (s *Set) Describe(name Name) (api.JobType, error) {
	t := api.JobType{Type: name.Type, Host: name.Host, JobSettings: s.settingsOf(name), IsInherited: name.Host != "" && s.rules[name].limits() == none}
	t.Paused = s.rules[name].Paused
	if !s.Covers(name.Type) {
		return t, nil
	}
	g, err := s.read(name)
	if err != nil {
		return t, err
	}
	t.Held = g.why(*s.now)
	if name.Host != "" {
		t.Active = len(g.Active)
	}
	if name.Host != "" || !IsByHost(name.Type) {
		t.Breaker = g.breaker(*s.now)
	}
	return t, nil
}

// Sorted orders names, and drops those that repeat.
func Sorted(names []Name) []Name {
	slices.SortFunc(names, compareNames)
	return slices.Compact(names)
}

// LimitsActive reports whether a type, or any of its hosts, has a MaxActive.
func (s *Set) LimitsActive(jobType string) bool {
	for name, rule := range s.rules {
		if name.Type == jobType && rule.MaxActive > 0 {
			return true
		}
	}
	return false
}
