package gates

import (
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Pass says how many jobs may go through a gate. Where that is limited, no other node can take them meanwhile.
func (s *Set) Pass(name Name) (Pass, error) {
	g, err := s.read(name)
	if err != nil {
		return Pass{}, err
	}
	if pass := g.pass(*s.now); pass.Jobs == 0 || pass.Jobs == unlimited {
		return pass, nil
	}
	if g, err = s.change(name); err != nil {
		return Pass{}, err
	}
	return g.pass(*s.now), nil
}

// Observe hears of the records of a command. Their entities are as the whole command left them.
func (s *Set) Observe(records []state.Record) (err error) {
	for i := 0; s.IsUsed() && i < len(records) && err == nil; i++ {
		if job, isJob := records[i].Entity.(*state.Job); isJob && s.Covers(job.Type) && records[i].Intent != state.JobCreated {
			err = s.jobChanged(records[i].Intent, job)
		}
	}
	return err
}

func (s *Set) jobChanged(intent state.Intent, job *state.Job) error {
	name := NameOf(job.Type, job.Host)
	if job.State != api.JobLocked && s.settingsOf(name).MaxActive > 0 {
		g, err := s.change(name)
		if err != nil {
			return err
		}
		if g.answered(*s.now, job.Key) {
			s.Eased(name.Type)
		}
	}
	switch intent {
	case state.JobActivated:
		return s.changeIf(name, func(g *gate) bool { return g.pass(*s.now).Jobs != unlimited }, func(g *gate) { g.handedOut(*s.now, job.Key) })
	case state.JobCompleted, state.JobErrorThrown:
		return s.changeIf(name, func(g *gate) bool { return g.isOpen() || len(g.Failed) > 0 }, func(g *gate) { s.closeBreaker(g, "a job has succeeded") })
	}
	return nil
}

// changeIf takes the lock only for a gate that needs a change.
func (s *Set) changeIf(name Name, needs func(*gate) bool, change func(*gate)) error {
	g, err := s.read(name)
	if err != nil || !needs(g) {
		return err
	}
	if g, err = s.change(name); err == nil {
		change(g)
	}
	return err
}

func (s *Set) closeBreaker(g *gate, why string) {
	if g.isOpen() {
		s.report(api.BreakerClosed, g, fmt.Sprintf("the circuit breaker of %s has closed after %s, since %s", g.name, millis(*s.now-g.OpenedAt), why))
		s.Eased(g.name.Type)
	}
	g.succeeded(*s.now)
}

func (s *Set) report(what api.EntryType, g *gate, text string) {
	s.Event(api.Entry{At: state.TimeOf(*s.now), Type: what, Name: g.name.Type, Target: g.name.Host, Text: text})
}

// Failed is part of interpreter.Gates.
func (s *Set) Failed(attempt interpreter.FailedAttempt) (interpreter.Verdict, error) {
	name := NameOf(attempt.Type, attempt.Host)
	if s.settingsOf(name).BreakAfter == 0 {
		return interpreter.Verdict{}, nil
	}
	g, err := s.change(name)
	if err != nil {
		return interpreter.Verdict{}, err
	}
	wasOpen := g.isOpen()
	verdict := g.failed(*s.now, attempt)
	if g.isOpen() && !wasOpen {
		s.report(api.BreakerOpened, g, fmt.Sprintf("the circuit breaker of %s has opened, since %d different jobs have failed with no success between them; jobs wait and keep their retries",
			name, g.settings.BreakAfter))
	}
	return verdict, nil
}

// HeldUntil is part of interpreter.Gates.
func (s *Set) HeldUntil(jobType, host string) (int64, error) {
	name := NameOf(jobType, host)
	eased := max(s.rules[name].eased, s.rules[Name{Type: jobType}].eased)
	if !s.Covers(jobType) {
		return eased, nil
	}
	g, err := s.read(name)
	if err != nil || g.why(*s.now) != "" {
		return *s.now, err
	}
	return max(eased, g.HeldAt), nil
}

// Why says what holds back a job that is ready, if anything.
func (s *Set) Why(job *state.Job) (string, error) {
	if job.State != api.JobReady || !s.Covers(job.Type) {
		return "", nil
	}
	g, err := s.read(NameOf(job.Type, interpreter.HostOf(job)))
	if err != nil {
		return "", err
	}
	return g.why(*s.now), nil
}

// Parked lists the hosts that may have parked jobs.
func (s *Set) Parked(jobType string) ([]Name, error) {
	if err := s.Save(); err != nil {
		return nil, err
	}
	s.listed = jobType
	rows, err := s.tx.ParkedGates(jobType)
	names := make([]Name, len(rows))
	for i, row := range rows {
		names[i] = s.take(row).name
	}
	return names, err
}

// Park comes before a job is parked for a host.
func (s *Set) Park(name Name) error {
	g, err := s.change(name)
	if err == nil && !g.hasParked {
		g.hasParked, g.isChanged = true, true
	}
	return err
}

// Unpark notes that a host has no parked jobs any more, if that is so.
func (s *Set) Unpark(name Name) error {
	g, err := s.change(name)
	if err != nil {
		return err
	}
	g.hasParked, err = s.tx.HasOffers(persistence.Lane(name.Type, name.Host))
	g.isChanged = true
	return err
}
