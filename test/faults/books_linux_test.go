package faults

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
)

// books is an application with tables in Belay's database. It writes a debit together with the start
// of an instance, and that instance's worker the credit together with its job's completion. Neither
// checks for repeats, nor learns the outcome of a commit that fails, and yet the books must balance.
type books struct {
	*cluster
	db *sql.DB
	// doubled counts the jobs that were done in two transactions.
	doubled atomic.Int64
}

func (c *cluster) openBooks() *books {
	b := &books{cluster: c, db: must(sql.Open("postgres", c.store.Database))(c.t)}
	c.t.Cleanup(func() { b.db.Close() })
	must(b.db.Exec(`CREATE TABLE entries (account text, amount int)`))(c.t)
	c.nodes[0].deploy("books.bpmn")
	for i := range uint64(2) {
		clerk, worker := user{c.load, rand.New(rand.NewPCG(*seed, 100+i))}, user{c.load, rand.New(rand.NewPCG(*seed, 200+i))}
		c.waiting.Add(1)
		c.customers.Go(func() {
			defer c.waiting.Add(-1)
			for n := 0; !c.closed.Load() && c.ctx.Err() == nil; n++ {
				account := fmt.Sprintf("account-%d-%d", i, n)
				b.enter(account, -1, clerk.random.IntN(5) > 0, `SELECT belay_start('transfer', json_build_object('account', $1::text))`, account)
				time.Sleep(2 * retryPause)
			}
			eventually(patience, func() bool { return c.ctx.Err() != nil || b.count(`belay_inbox`) == 0 })
		})
		c.workers.Go(func() {
			for c.ctx.Err() == nil {
				b.credit(worker)
			}
		})
	}
	return b
}

// enter writes an entry and gives a command, in one transaction.
func (b *books) enter(account string, amount int, commits bool, command string, argument any) {
	tx, err := b.db.BeginTx(b.ctx, nil)
	if err != nil {
		return
	}
	defer func() { _ = tx.Rollback() }() // too late after the commit, which is as intended
	if _, err = tx.Exec(`INSERT INTO entries VALUES ($1, $2)`, account, amount); err == nil {
		_, err = tx.Exec(command, argument)
	}
	if err == nil && commits {
		_ = tx.Commit()
	}
}

// credit takes some jobs. It drops a few of them, and does others twice at once.
func (b *books) credit(u user) {
	var answer struct {
		Jobs []struct {
			Key       engine.Key `json:"jobKey,string"`
			Variables struct {
				Account string `json:"account"`
			} `json:"variables"`
		} `json:"jobs"`
	}
	request := client.Object{"type": "credit", "timeout": lockMillis, "maxJobsToActivate": 4, "requestTimeout": 200}
	if u.anyNode().api().Post(b.ctx, "/v2/jobs/activation", request, &answer) != nil {
		time.Sleep(retryPause)
	}
	for _, job := range answer.Jobs {
		var twins sync.WaitGroup
		count := 1 + u.random.IntN(2)
		b.doubled.Add(int64(count - 1))
		for range count {
			commits := u.random.IntN(5) > 0
			twins.Go(func() { b.enter(job.Variables.Account, 1, commits, `SELECT belay_complete($1)`, job.Key) })
		}
		twins.Wait()
	}
}

// count is -1 if the database does not answer.
func (b *books) count(from string) (n int) {
	if b.db.QueryRow(`SELECT count(*) FROM `+from).Scan(&n) != nil {
		return -1
	}
	return n
}

// balance holds the entries against the instances that history shows for each account.
func (b *books) balance(transfers map[string]int) {
	rows := must(b.db.Query(`SELECT account, count(*), sum(amount) FROM entries GROUP BY account`))(b.t)
	defer rows.Close()
	accounts := 0
	for ; rows.Next(); accounts++ {
		var account string
		var entries, sum int
		check(b.t, rows.Scan(&account, &entries, &sum))
		if entries != 2 || sum != 0 || transfers[account] != 1 {
			b.find("%s has %d entries with the sum %d, and %d instances", account, entries, sum, transfers[account])
		}
	}
	check(b.t, rows.Err())
	if accounts == 0 || accounts != len(transfers) {
		b.find("%d accounts have entries, and %d have instances", accounts, len(transfers))
	}
	b.t.Logf("the books have %d accounts; %d jobs were done twice at once", accounts, b.doubled.Load())
}
