package sqldb

// LockName is the key of an advisory lock of PostgreSQL.
type LockName string

// Each of these is held by the one node that does that work. The locks 1 to 3 are in bulk.go and db.go.
const (
	InboxLock LockName = "(4, 0)"
	// NumberingLock is for putting finished instances in the order of exports.
	NumberingLock LockName = "(5, 0)"
	// FilingLock is for changing the stored figures for reports.
	FilingLock LockName = "(6, 0)"
)

// TryLock takes a lock until the end of the transaction, unless another node has it. SQLite has no other node.
func (c *Conn) TryLock(lock LockName) (isOurs bool, err error) {
	if !c.db.Postgres {
		return true, nil
	}
	_, err = c.Row("SELECT pg_try_advisory_xact_lock"+string(lock), nil, &isOurs)
	return isOurs, err
}
