package persistence

import (
	"database/sql"
	"strings"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// JobSetting is what an operator has set for a job type or a host. What Settings means is the engine's business.
type JobSetting struct {
	Type, Host string
	Settings   []byte
	Eased      int64
}

// JobSettings lists all of them.
func (r Reader) JobSettings() (all []JobSetting, err error) {
	err = r.conn.Query(`SELECT type, host, settings, eased FROM belay_job_setting ORDER BY type, host`, nil, func(scan sqldb.Scan) error {
		var s JobSetting
		err := scan(&s.Type, &s.Host, &s.Settings, &s.Eased)
		all = append(all, s)
		return err
	})
	return all, err
}

// PutJobSetting stores one. Every node reads them again, as it does definitions.
func (tx *Tx) PutJobSetting(s JobSetting) error {
	if err := tx.ChangeCatalog(); err != nil {
		return err
	}
	return tx.conn.Exec(`INSERT INTO belay_job_setting (type, host, settings, eased) VALUES (?, ?, ?, ?)
		ON CONFLICT (type, host) DO UPDATE SET settings = excluded.settings, eased = excluded.eased`, s.Type, s.Host, s.Settings, s.Eased)
}

// JobGate is what the settings of a job type or a host remember. What State means is the engine's business.
type JobGate struct {
	Type, Host string
	HasParked  bool
	Expires    sql.NullInt64
	State      []byte
}

func (r Reader) jobGates(where string, args ...any) (gates []JobGate, err error) {
	err = r.conn.Query(`SELECT type, host, parked = 1, state FROM belay_job_gate WHERE `+where+` ORDER BY type, host`, args, func(scan sqldb.Scan) error {
		var g JobGate
		err := scan(&g.Type, &g.Host, &g.HasParked, &g.State)
		gates = append(gates, g)
		return err
	})
	return gates, err
}

// JobGate lists the one gate of this name, or none.
func (r Reader) JobGate(jobType, host string) ([]JobGate, error) {
	return r.jobGates(`type = ? AND host = ?`, jobType, host)
}

// JobGates lists the gates of a type.
func (r Reader) JobGates(jobType string) ([]JobGate, error) { return r.jobGates(`type = ?`, jobType) }

// ParkedGates lists those of them that have parked jobs.
func (r Reader) ParkedGates(jobType string) ([]JobGate, error) {
	return r.jobGates(`type = ? AND parked = 1`, jobType)
}

// PutJobGates stores gates, each of which it is given once.
func (tx *Tx) PutJobGates(gates []JobGate) error {
	for _, g := range gates {
		expires, _ := g.Expires.Value() // which never fails
		tx.store.gates.Add(g.Type, g.Host, sqldb.Flag(g.HasParked), expires, g.State)
	}
	return tx.store.gates.Flush(tx.conn)
}

func newGateRows() *sqldb.Bulk {
	return sqldb.Upsert("belay_job_gate", 2, text("type"), text("host"), integer("parked"), integer("expires"), blob("state"))
}

// ExpireJobGates deletes up to limit gates whose time is over, and returns their number.
func (tx *Tx) ExpireJobGates(now int64, limit int) (int, error) {
	deleted, err := tx.conn.Change(`DELETE FROM belay_job_gate WHERE (type, host) IN (SELECT type, host FROM belay_job_gate WHERE expires <= ? LIMIT ?`+tx.store.db.ForUpdate(true)+`)`, now, limit)
	return int(deleted), err
}

const laneSeparator = "\x1f"

// Lane is what jobs are offered under: their type or, once they are parked, their type and
// host. So the backlog of one host is never in the way of another's jobs.
func Lane(jobType, parkedFor string) string {
	if parkedFor == "" {
		return jobType
	}
	return jobType + laneSeparator + parkedFor
}

func laneOf(job *state.Job) string { return Lane(job.Type, job.ParkedFor()) }

// HasOffers reports whether any job is on offer in a lane, for whichever worker.
func (tx *Tx) HasOffers(lane string) (bool, error) {
	if err := tx.saveWaits(func(entity state.Entity) bool { _, isJob := entity.(*state.Job); return isJob }); err != nil {
		return false, err
	}
	offered, err := tx.OfferedTypes([]string{lane})
	return len(offered) > 0, err
}

// Backlog is the jobs that are on offer in one lane.
type Backlog struct {
	Type, ParkedFor string
	Jobs            int
	// Oldest is when the first of them was created.
	Oldest int64
}

// Backlogs lists the largest backlogs, of one type unless that is empty. It takes time in proportion to the jobs on offer.
func (r Reader) Backlogs(jobType string, limit int) (all []Backlog, err error) {
	err = r.conn.Query(`SELECT j.type, o.type, count(*), min(j.created) FROM belay_offer o CROSS JOIN belay_job j WHERE j.key = o.key AND ? IN ('', j.type)
		GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT ?`, sqldb.Args(jobType, limit), func(scan sqldb.Scan) error {
		var b Backlog
		var lane string
		err := scan(&b.Type, &lane, &b.Jobs, &b.Oldest)
		if host, isParked := strings.CutPrefix(lane, b.Type+laneSeparator); isParked {
			b.ParkedFor = host
		}
		all = append(all, b)
		return err
	})
	return all, err
}
