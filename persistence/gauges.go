package persistence

import (
	"database/sql"
	"strings"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// These queries are for monitoring. None of them looks at what has ended.

// Queue is the jobs that are on offer in one Lane.
type Queue struct {
	Type string
	Jobs int64
	// Since is when the one that has waited longest, of the first in line, was last changed.
	Since int64
}

// firstInLine bounds the jobs of a lane that are looked up; the others are only counted.
// Workers get the jobs of older instances first, so the longest wait is nearly always among these.
const firstInLine = 1000

// Queues lists the longest queues, and counts the jobs of all others.
func (r Reader) Queues(limit int) (queues []Queue, others int64, _ error) {
	if err := r.conn.Enter(sqldb.Searching); err != nil {
		return nil, 0, err
	}
	var lanes []string
	err := r.conn.Query(`SELECT type, count(*) FROM belay_offer GROUP BY type ORDER BY 2 DESC, 1 LIMIT ?`, sqldb.Args(limit), func(scan sqldb.Scan) error {
		lanes, queues = append(lanes, ""), append(queues, Queue{})
		return scan(&lanes[len(lanes)-1], &queues[len(queues)-1].Jobs)
	})
	if err == nil && len(queues) == limit {
		_, err = r.conn.Row(`SELECT count(*) FROM belay_offer`, nil, &others)
		for _, q := range queues {
			others -= q.Jobs
		}
	}
	for i := 0; i < len(queues) && err == nil; i++ {
		// A lane may have a host in its name, or be a digest, so the type is the job's. A job that has just come may have no row there yet.
		_, err = r.conn.Row(`SELECT coalesce(min(j.type), ''), coalesce(min(j.updated), 0)
			FROM (SELECT key FROM belay_offer WHERE type = ? ORDER BY worker, key LIMIT ?) o CROSS JOIN belay_job j WHERE j.key = o.key`,
			sqldb.Args(lanes[i], firstInLine), &queues[i].Type, &queues[i].Since)
		if queues[i].Type == "" {
			queues[i].Type, _, _ = strings.Cut(lanes[i], laneSeparator)
		}
	}
	return queues, others, err
}

// OpenIncidents calls each for every process that is deployed or has open incidents, those with the most first.
func (r Reader) OpenIncidents(each func(process string, open int64)) error {
	return r.conn.Query(`SELECT id, sum(incidents) FROM (
			SELECT d.id, i.incidents FROM (SELECT node, count(*) AS incidents FROM belay_incident WHERE state = 0 GROUP BY node) i
			CROSS JOIN belay_node n CROSS JOIN belay_definition d WHERE n.key = i.node AND d.key = n.definition
			UNION ALL SELECT DISTINCT id, 0 FROM belay_definition WHERE kind = 'process' AND deleted = 0
		) counted GROUP BY id ORDER BY 2 DESC, 1`, nil, func(scan sqldb.Scan) error {
		var process string
		var open int64
		err := scan(&process, &open)
		each(process, open)
		return err
	})
}

// Overdue counts the root instances and start timers that were due before a time, and gives the earliest such time.
// Left-over steps have no time, and do not count.
func (r Reader) Overdue(before int64) (count int64, earliest sql.NullInt64, _ error) {
	_, err := r.conn.Row(`SELECT count(*), min(due) FROM (SELECT due FROM belay_root WHERE due > ? AND due < ? UNION ALL SELECT due FROM belay_start_event WHERE due < ?) overdue`,
		sqldb.Args(state.Immediately, before, before), &count, &earliest)
	return count, earliest, err
}
