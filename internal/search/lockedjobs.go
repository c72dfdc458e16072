package search

import (
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// isLocked finds by an index the jobs that workers hold, whose last record gives them one of two states.
// The + 0 keeps the planner from the index by state, which has all jobs that wait too.
var isLocked = fmt.Sprintf(`state <> 1 AND state + 0 IN (0, %d) AND deadline IS NOT NULL`, slices.Index(jobIntents, state.JobRetriesUpdated))

// LockedJobs lists the jobs of a type that workers hold.
func (t Tables) LockedJobs(jobType string) ([]state.Key, error) {
	return sqldb.Column[state.Key](t.conn, `SELECT key FROM belay_job WHERE `+isLocked+` AND type = ?`, jobType)
}

// CountLockedJobs counts them for up to limit types, or for one unless that is empty.
func (t Tables) CountLockedJobs(jobType string, limit int) (map[string]int, error) {
	counts := map[string]int{}
	return counts, t.conn.Query(`SELECT type, count(*) FROM belay_job WHERE `+isLocked+` AND ? IN ('', type) GROUP BY type ORDER BY 2 DESC, 1 LIMIT ?`, sqldb.Args(jobType, limit), func(scan sqldb.Scan) error {
		var jobType string
		var n int
		err := scan(&jobType, &n)
		counts[jobType] = n
		return err
	})
}
