package neighbours

import (
	"database/sql"
	"fmt"
	"strings"
)

// database is the servers' PostgreSQL, as an application sees it.
func (t *trial) database() *sql.DB {
	db := must(sql.Open("postgres", strings.TrimPrefix(t.nodes[0].flags[0], "--database=")))(t)
	t.Cleanup(func() { db.Close() })
	return db
}

// commandsWith gives an instance variables by a start, a message and a completion, each in a transaction of an application's.
func (t *trial) commandsWith(variables func(prefix string) string) {
	t.deploy(process("p", task("work")), process("q", message("start", "m")))
	db := t.database()
	t.start("p", "{}")
	must(db.ExecContext(t.ctx, `SELECT belay_complete($1, $2)`, t.take("work", 1)[0].Key.String(), variables("a")))(t)
	must(db.ExecContext(t.ctx, `SELECT belay_start('p', $1)`, variables("b")))(t)
	must(db.ExecContext(t.ctx, `SELECT belay_publish('m', '', $1)`, variables("c")))(t)
	t.work("work", 1)
	t.awaitCompleted("p", 2)
	t.awaitCompleted("q", 1)
}

var transactionCases = []heavyCase{
	{name: "transaction", title: "%s starts in one transaction of an application's, while another stays open", small: 500, full: 100_000, twoNodes: true, run: func(t *trial, n int) {
		t.deploy(process("p", script("count", "done", "1")))
		db := t.database()
		open := must(db.BeginTx(t.ctx, nil))(t)
		must(open.Exec(`SELECT belay_start('p')`))(t)
		must(db.ExecContext(t.ctx, `SELECT count(belay_start('p')) FROM generate_series(1, $1)`, n))(t)
		t.awaitCompleted("p", n)
		t.check(open.Commit())
		t.awaitCompleted("p", n+1)
	}},
	{name: "transaction-bytes", title: "A completion, a start and a message with %s kB each, in an application's transactions", small: 1500, full: 15_000, twoNodes: true, run: func(t *trial, n int) {
		t.commandsWith(func(name string) string { return fmt.Sprintf(`{%q:%q}`, name, strings.Repeat("x", 1000*n)) })
	}},
	{name: "transaction-variables", title: "The same with %s small variables each", small: 8000, full: 200_000, twoNodes: true, run: func(t *trial, n int) {
		t.commandsWith(func(prefix string) string { return manyNames(prefix, n) })
	}},
}
