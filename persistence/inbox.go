package persistence

import (
	"cmp"
	"time"

	"github.com/lib/pq"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// The inbox holds the commands that applications have given in transactions of
// their own, through the functions in migrations/0002/inbox.sql. Only PostgreSQL has it.
//
// A row is deleted in the commit that applies it, and each look begins at the lowest
// number, so it does not matter in which order the applications commit. One node at
// a time works on the inbox, which keeps the commands of a transaction in order.

// InboxRow is a command in the inbox. What Command means is the engine's business.
type InboxRow struct {
	Number int64
	// Transaction is the application's.
	Transaction int64
	// Variables is nil if they are too large to be read in a transaction.
	Command, Variables []byte
}

// inboxBytes bounds what one look reads, beyond its first row.
const inboxBytes = 2 << 20

// ReadInbox gives the first commands, but for those of some transactions. It
// gives none if another node is working on the inbox, and then reports isTaken.
// The command with the number whole comes with its variables, however large they are.
func (tx *Tx) ReadInbox(limit int, except []int64, whole int64) (rows []InboxRow, isTaken bool, _ error) {
	// The lock has a statement of its own, so that the next sees what its last holder did.
	found, err := tx.conn.Row(`SELECT NOT pg_try_advisory_xact_lock`+string(sqldb.InboxLock)+` FROM (SELECT FROM belay_inbox ORDER BY id LIMIT 1) oldest`, nil, &isTaken)
	if !found || isTaken || err != nil {
		return nil, isTaken, err
	}
	err = tx.conn.Query(`SELECT id, txn, command, CASE WHEN octet_length(variables) <= ? OR id = ? THEN variables END FROM (
			SELECT *, sum(octet_length(command) + octet_length(variables)) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
			FROM belay_inbox WHERE txn <> ALL (?) ORDER BY id LIMIT ?
		) oldest WHERE coalesce(before, 0) < ? ORDER BY id`, sqldb.Args(tx.store.ApartBytes(), whole, pq.Int64Array(append([]int64{}, except...)), limit, inboxBytes), func(scan sqldb.Scan) error {
		var row InboxRow
		err := scan(&row.Number, &row.Transaction, &row.Command, &row.Variables)
		rows = append(rows, row)
		return err
	})
	return rows, false, err
}

// InboxVariables is nil for a command that is no longer there.
func (r Reader) InboxVariables(number int64) (variables []byte, _ error) {
	_, err := r.conn.Row(`SELECT variables FROM belay_inbox WHERE id = ?`, sqldb.Args(number), &variables)
	return variables, err
}

// ShortInboxCommands gives those of the first commands that are short enough to be completions.
func (tx *Tx) ShortInboxCommands() ([][]byte, error) {
	return sqldb.Column[[]byte](tx.conn, `SELECT command FROM (SELECT command FROM belay_inbox ORDER BY id LIMIT 1024) oldest WHERE octet_length(command) < 100`)
}

// HoldInInbox keeps other nodes from the inbox, and reports whether a command is still there.
func (tx *Tx) HoldInInbox(number int64) (bool, error) {
	if err := tx.conn.Exec(`SELECT pg_advisory_xact_lock` + string(sqldb.InboxLock)); err != nil {
		return false, err
	}
	return tx.conn.Row(`SELECT id FROM belay_inbox WHERE id = ?`, sqldb.Args(number), &number)
}

// TakeFromInbox deletes a command that has been applied. If another node has done so, the transaction must be redone.
func (tx *Tx) TakeFromInbox(number int64) error {
	if isThere, err := tx.HoldInInbox(number); !isThere {
		return cmp.Or(err, sqldb.ErrConflict)
	}
	return tx.DeleteFromInbox([]int64{number})
}

// DeleteFromInbox deletes the commands that are done.
func (tx *Tx) DeleteFromInbox(numbers []int64) error {
	if len(numbers) == 0 {
		return nil
	}
	return tx.conn.Exec(`DELETE FROM belay_inbox WHERE id = ANY (?)`, pq.Int64Array(numbers))
}

// HasInbox reports whether any command waits in the inbox.
func (tx *Tx) HasInbox() (bool, error) {
	if !tx.store.Shared() {
		return false, nil
	}
	var one int
	return tx.conn.Row(`SELECT 1 FROM belay_inbox ORDER BY id LIMIT 1`, nil, &one)
}

// ForgetCompletion lets belay_complete take a job again.
func (tx *Tx) ForgetCompletion(job state.Key) error {
	return tx.conn.Exec(`DELETE FROM belay_completion WHERE job = ?`, job)
}

// ExpireCompletions looks at up to limit of the jobs that belay_complete remembers, and returns
// their number. It goes by the database's clock, as that function does, and never by a pinned one.
func (tx *Tx) ExpireCompletions(_ int64, limit int) (n int, err error) {
	if !tx.store.Shared() {
		return 0, nil
	}
	_, err = tx.conn.Row(`WITH due AS (
			SELECT job, EXISTS (SELECT FROM belay_root WHERE key = c.root) AS runs FROM belay_completion c WHERE expires <= ? LIMIT ? FOR UPDATE SKIP LOCKED
		), kept AS (UPDATE belay_completion SET expires = ? WHERE job IN (SELECT job FROM due WHERE runs)
		), gone AS (DELETE FROM belay_completion WHERE job IN (SELECT job FROM due WHERE NOT runs))
		SELECT count(*) FROM due`, sqldb.Args(tx.Now, limit, tx.Now+(24*time.Hour).Milliseconds()), &n)
	return n, err
}
