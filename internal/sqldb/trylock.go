package sqldb

// LockName is the key of an advisory lock of PostgreSQL.
type LockName string

// NumberingLock is held by the node that puts finished instances in the order of exports.
const NumberingLock LockName = "(4, 0)"

// TryLock takes a lock until the end of the transaction, unless another node has it. SQLite has no other node.
func (c *Conn) TryLock(lock LockName) (isOurs bool, err error) {
	if !c.db.Postgres {
		return true, nil
	}
	_, err = c.Row("SELECT pg_try_advisory_xact_lock"+string(lock), nil, &isOurs)
	return isOurs, err
}
