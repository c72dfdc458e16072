package gates

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Set is all gates, as one transaction after another sees them.
//
// Nodes take turns at changing gates, by one lock for all, which keeps them from
// deadlocking over several. A closed breaker whose jobs succeed changes nothing, and needs no lock.
type Set struct {
	// Eased is called when jobs of a type may pass that were held.
	Eased func(jobType string)
	// Event is called with each opening and closing of a breaker.
	Event func(api.Entry)

	// rules and covered are as of the catalog's version, if areKnown.
	rules    map[Name]rule
	covered  map[string]bool
	version  int64
	areKnown bool

	tx  *persistence.Tx
	now *int64
	// seen holds the gates that the transaction has read; since the lock, if isLocked.
	seen     map[Name]*gate
	isLocked bool
	// listed is the type whose Parked gates it has read.
	listed string
}

// Begin has the set answer from a new transaction, whose time is at now. It reports whether settings may have changed.
func (s *Set) Begin(tx *persistence.Tx, now *int64) (isChanged bool, _ error) {
	s.tx, s.now, s.seen, s.isLocked, s.listed = tx, now, nil, false, ""
	if s.areKnown && s.version == tx.CatalogVersion {
		return false, nil
	}
	wasUsed := s.IsUsed()
	err := panics.Catch(s.readRules) // the loop catches panics only once a transaction has begun
	return wasUsed || s.IsUsed(), err
}

// Forget follows a rollback.
func (s *Set) Forget() { s.areKnown = false }

// IsUsed reports whether any job type has settings.
func (s *Set) IsUsed() bool { return len(s.covered) > 0 }

// Covers reports whether the jobs of a type must pass gates.
func (s *Set) Covers(jobType string) bool { return s.covered[jobType] }

// IsByHost reports whether a type has a gate for each host.
func IsByHost(jobType string) bool { return jobType == bpmn.RESTConnector }

// NameOf is the gate for a job of this type and host.
func NameOf(jobType, host string) Name {
	if IsByHost(jobType) {
		host = cmp.Or(host, interpreter.NoHost) // the job has never been handed out, or by an older Belay
	}
	return Name{jobType, host}
}

// read gives a gate, which another node may be changing unless the lock is held.
func (s *Set) read(name Name) (*gate, error) {
	if g := s.seen[name]; g != nil {
		return g, nil
	}
	rows, err := s.tx.JobGate(name.Type, name.Host)
	if err != nil {
		return nil, err
	}
	rows = append(rows, persistence.JobGate{Type: name.Type, Host: name.Host})
	return s.take(rows[0]), nil
}

// take gives the gate of a row, or what this transaction has made of it.
func (s *Set) take(row persistence.JobGate) *gate {
	name := Name{row.Type, row.Host}
	if s.seen[name] == nil {
		g := &gate{name: name, settings: s.settingsOf(name), hasParked: row.HasParked}
		if json.Unmarshal(row.State, &g.Memory) != nil {
			g.Memory = Memory{} // it is new or damaged, and a gate that has forgotten loses no work
		}
		if s.seen == nil {
			s.seen = map[Name]*gate{}
		}
		s.seen[name] = g
	}
	return s.seen[name]
}

// change gives a gate that may be changed.
func (s *Set) change(name Name) (*gate, error) {
	if !s.isLocked {
		if err := s.tx.Lock("gates"); err != nil {
			return nil, err
		}
		if s.seen, s.isLocked = nil, true; s.listed != "" {
			if _, err := s.Parked(s.listed); err != nil { // or else each would be read again by itself
				return nil, err
			}
		}
	}
	return s.read(name)
}

// hostMemory is how long the gate of a host outlasts its last use. Diagrams can call any number of hosts.
const hostMemory = 7 * 24 * 60 * 60 * second

// Save stores the gates that the transaction has changed.
func (s *Set) Save() error {
	if !s.isLocked {
		return nil
	}
	var rows []persistence.JobGate
	for _, name := range slices.SortedFunc(maps.Keys(s.seen), compareNames) {
		g := s.seen[name]
		if !g.isChanged {
			continue
		}
		memory, err := json.Marshal(&g.Memory)
		if err != nil {
			return err
		}
		expires := sql.NullInt64{Int64: *s.now + hostMemory, Valid: name.Host != "" && !g.hasParked && !g.isOpen() && len(g.Active) == 0}
		rows, g.isChanged = append(rows, persistence.JobGate{Type: name.Type, Host: name.Host, HasParked: g.hasParked, Expires: expires, State: memory}), false
	}
	return s.tx.PutJobGates(rows)
}

func compareNames(a, b Name) int {
	return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Host, b.Host))
}
