package engine_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// application has tables of its own in an engine's database.
type application struct {
	*et.Rig
	db *sql.DB
}

func newApplication(t *testing.T, steps ...et.Step) application {
	t.Parallel()
	address := pgtest.Database(t)
	a := application{et.Open(t, engine.Config{Database: address}), et.Must(sql.Open("postgres", address))(t)}
	t.Cleanup(func() { a.db.Close() })
	a.exec(`CREATE TABLE ledger (order_id int, amount int); CREATE TABLE orders (id int)`)
	a.MustDeploy(et.Process("order", steps...))
	return a
}

func (a application) exec(statements string, args ...any) {
	a.T.Helper()
	et.Must(a.db.Exec(statements, args...))(a.T)
}

func (a application) begin() *sql.Tx { return et.Must(a.db.BeginTx(a.T.Context(), nil))(a.T) }

func (a application) count(table string) (n int) {
	a.Check(a.db.QueryRow(`SELECT count(*) FROM ` + table).Scan(&n))
	return n
}

// refusals lists the events of refused commands, once the inbox is empty.
func (a application) refusals() []engine.Entry {
	a.Check(a.Settle(a.Context()))
	return eventsOf(a.Rig, api.CommandRefused)
}

func eventsOf(r *et.Rig, kind api.EntryType) (found []engine.Entry) {
	for _, event := range et.Must(r.Events(r.Context(), 0, 0))(r.T) {
		if event.Type == kind {
			found = append(found, event)
		}
	}
	return found
}

func TestACommandSharesTheFateOfItsTransaction(t *testing.T) {
	a := newApplication(t, et.Message("paid", "paid"), et.Task("ship"))
	early, late, undone := a.begin(), a.begin(), a.begin()
	for key, tx := range []*sql.Tx{late, undone, early} {
		start := engine.NewInstance{ProcessID: "order", Variables: a.Variables(`{"key":"%d","price":1.10,"text":"\u0000"}`, key), Tags: []string{`a"b`}, BusinessID: "b"}
		et.Must(a.StartInTx(a.Context(), tx, start))(t)
		// It is not kept, so it is lost unless it comes after the start.
		et.Must(a.PublishInTx(a.Context(), tx, engine.Message{Name: "paid", CorrelationKey: fmt.Sprint(key)}))(t)
	}
	a.Check(early.Commit())
	job := a.Take("ship")
	et.Equal(t, "the first job", fmt.Sprint(string(job.Variables.JSON()), job.Tags, job.BusinessID), `{"key":"2","price":1.10,"text":"\u0000"}[a"b]b`)

	a.Check(a.Close())
	a.Check(undone.Rollback())
	a.Check(late.Commit())
	a.Reopen()
	jobs := a.Ready("ship")
	et.Equal(t, "jobs after the restart", len(jobs), 1)
	et.Equal(t, "their key", string(jobs[0].Variables.Get("key")), `"0"`)
	et.Equal(t, "refusals", len(a.refusals()), 0)
}

func TestTwoNodesKeepTheOrderOfALargeTransaction(t *testing.T) {
	a := newApplication(t, et.Message("paid", "paid"), et.Task("ship"))
	et.Open(t, a.Config)
	a.exec(`SELECT belay_start('order', json_build_object('key', n::text)), belay_publish('paid', n::text) FROM generate_series(1, 600) n`)
	et.Equal(t, "instances that got their message", len(a.Ready("ship")), 600)
}

func TestWhatCanBeRefusedAtTheCallIs(t *testing.T) {
	a := newApplication(t, et.Task("ship"))
	for call, want := range map[string]string{
		`belay_start('nothing')`:                                `no process with the id "nothing"`,
		`belay_start(NULL)`:                                     "no process",
		`belay_start('order', version => 2)`:                    "version 2",
		`belay_start('order', '[1]')`:                           "must be a JSON object",
		`belay_start('order', '{"": 1}')`:                       "must not be empty",
		`belay_start('order', '{"a": 1, "a": 2}')`:              "given twice",
		`belay_start('order', '{"a": 1, "b": 2, "\u0061": 3}')`: "given twice",
		`belay_publish('')`:                                     "needs a name",
		`belay_publish('a', time_to_live => '-1s')`:             "time to live",
		`belay_complete(123456)`:                                "no job has the key 123456",
		`belay_complete(NULL)`:                                  "must not be null",

		`belay_start('order', json_build_object('a', repeat('x', 17000000)))`: "at most 16 MiB",
	} {
		if _, err := a.db.Exec("SELECT " + call); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", call, err, want)
		}
	}
	_, err := a.StartInTx(a.Context(), a.begin(), engine.NewInstance{ProcessID: "nothing"})
	et.Equal(t, "the code in Go", engine.CodeOf(err), engine.NotFound)

	_, err = et.Open(t, engine.Config{}).StartInTx(a.Context(), nil, engine.NewInstance{ProcessID: "order"})
	et.Equal(t, "SQLite gives the reason", strings.Contains(err.Error(), "need PostgreSQL"), true)
}

func TestAProcessThatOnlyEventsStartIsRefusedAtTheCall(t *testing.T) {
	a := newApplication(t, et.Task("ship"))
	a.MustDeploy(engine.Resource{Name: "order.bpmn", Content: []byte(`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">
		<signal id="s" name="go"/>
		<process id="order" isExecutable="true"><startEvent id="start"><signalEventDefinition signalRef="s"/></startEvent></process>
	</definitions>`)})
	_, err := a.StartInTx(a.Context(), a.begin(), engine.NewInstance{ProcessID: "order"})
	et.Equal(t, "the latest version", engine.CodeOf(err), engine.InvalidState)
	a.exec(`SELECT belay_start('order', '{"a": 1e999999, "A": [], "b": null}', version => 1)`)
	et.Equal(t, "jobs of the first version", len(a.Ready("ship")), 1)
}

func TestALateRefusalIsAnEvent(t *testing.T) {
	a := newApplication(t, et.Task("book"))
	canceled, deep := a.MustStart("order", nil), a.MustStart("order", nil)
	jobs := a.Ready("book")
	tx := a.begin()
	number := et.Must(a.CompleteInTx(a.Context(), tx, jobs[0].Key, a.Variables(`{"receipt":5}`)))(t)
	a.Check(a.Do(a.Context(), engine.Cancel{Instance: canceled})) // which the open transaction does not hold up
	et.Must(tx.Exec(`SELECT belay_complete($1, '{"a": {"b": 1, "b": 2}}'), belay_start('order')`, jobs[1].Key))(t)
	a.Check(tx.Commit())

	events := a.refusals()
	et.Equal(t, "refusals", len(events), 2)
	et.Equal(t, "the first", fmt.Sprint(events[0].Command, events[0].Key, events[0].Value, events[0].Failure.Code), fmt.Sprint(number, jobs[0].Key, `{"receipt":5}`, "NOT_FOUND"))
	et.Equal(t, "jobs on offer, of the start that came after them", len(a.Ready("book")), 1)
	incident := et.Must(a.Position(a.Context(), deep, 0))(t).Tokens[1].Incident
	a.Check(a.Do(a.Context(), engine.RetryIncident{Incident: incident.Key}))
	a.exec(`SELECT belay_complete($1)`, a.Take("book").Key)
	a.Result(deep)
}

func TestOnlyOneTransactionCompletesAJob(t *testing.T) {
	a := newApplication(t, et.Task("book"), et.Task("ship"))
	a.MustStart("order", nil)
	job := a.Take("book")
	first, second, outcome := a.begin(), a.begin(), make(chan error)
	et.Must(a.CompleteInTx(a.Context(), first, job.Key, nil))(t)
	go func() {
		_, err := a.CompleteInTx(t.Context(), second, job.Key, nil)
		outcome <- err
	}()
	// The other delivery gives up, but the work has been done.
	a.Check(a.Do(a.Context(), engine.FailJob{Job: job.Key}))
	a.Check(first.Commit())
	et.Equal(t, "the second", engine.CodeOf(<-outcome), engine.AlreadyExists)
	ship := a.Take("ship")
	et.Equal(t, "open incidents", et.Must(a.SearchIncidents(a.Context(), engine.Query{Filter: engine.Filter{api.Equal("state", "ACTIVE")}}))(t).Total, 0)

	// It is remembered for as long as its instance runs, and no longer.
	for _, want := range []int{1, 0} {
		a.exec(`UPDATE belay_completion SET expires = 0`)
		a.Reopen()
		a.Check(a.Settle(a.Context()))
		et.Equal(t, "remembered", a.count("belay_completion"), want)
		if _, err := a.db.Exec(`SELECT belay_complete($1)`, job.Key); err == nil {
			t.Fatal("the job was completed again")
		}
		_ = a.Do(a.Context(), engine.CompleteJob{Job: ship.Key}) // the second time it has gone
	}
}

func TestAHandlerThatPanicsAfterItsInsertLeavesOneRow(t *testing.T) {
	a := newApplication(t, et.Task("book"))
	var calls atomic.Int64
	overtaken := make(chan struct{})
	handler := et.Must(engine.HandleInTx(a.Engine, a.db, engine.HandlerConfig{Type: "book"}, func(ctx context.Context, tx *sql.Tx, p payment) (struct{}, error) {
		done, err := book(ctx, tx, p)
		switch calls.Add(1) {
		case 1:
			panic("after the insert")
		case 2:
			err = a.Do(ctx, engine.UpdateJob{Job: engine.JobFrom(ctx).Key, Timeout: new(time.Duration)})
			<-overtaken
		}
		return done, err
	}))(t)
	a.Result(a.MustStart("order", a.Variables(`{"order":1,"amount":5}`)))
	close(overtaken)
	handler.Stop()
	et.Equal(t, "calls", calls.Load(), 3)
	et.Equal(t, "rows", a.count("ledger"), 1)
	et.Equal(t, "refusals", len(a.refusals()), 0)
}

func TestTheTransactionPagesExamples(t *testing.T) {
	a := newApplication(t, et.Task("book"))
	page := string(et.Must(os.ReadFile("../docs/transactions.md"))(t))
	a.exec(`CREATE ROLE shop LOGIN PASSWORD 'shop'; GRANT ALL ON orders TO shop`)
	defer a.exec(`DROP OWNED BY shop; DROP ROLE shop`)
	address := et.Must(url.Parse(a.Config.Database))(t)
	address.User = url.UserPassword("shop", "shop")
	shop := application{a.Rig, et.Must(sql.Open("postgres", address.String()))(t)}
	defer shop.db.Close()
	isDenied := func(statement string) {
		if _, err := shop.db.Exec(statement); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Errorf("%s: got %v, want it denied", statement, err)
		}
	}
	isDenied(`SELECT belay_start('order')`)
	blocks := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(page, -1)
	et.Equal(t, "examples in SQL", len(blocks), 3)
	a.exec(blocks[2][1])
	shop.exec(blocks[0][1])
	shop.exec(blocks[1][1])
	isDenied(`SELECT * FROM belay_inbox`)
	isDenied(`SELECT belay_enqueue('{}', '{}')`)
	for _, job := range a.Ready("book") {
		shop.exec(`SELECT belay_complete($1)`, job.Key)
	}
	et.Equal(t, "refusals", len(a.refusals()), 0)
	et.Equal(t, "completed instances", a.Stats(a.Context()).InstancesCompleted, 2)

	example := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(page)[1]
	et.Equal(t, "the example in Go is compiled", strings.Contains(string(et.Must(os.ReadFile("transactions_example_test.go"))(t)), example), true)
	et.Must(serve(a.Engine, a.db))(t)
	a.Result(a.MustStart("order", a.Variables(`{"order":1,"amount":5}`)))
	et.Equal(t, "rows", a.count("ledger"), 1)
}
