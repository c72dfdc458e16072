package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// The message is not kept, and so is lost if it comes before the start.
const (
	bulkyStart   = `SELECT belay_start('order', json_build_object('key', $1::text, 'a', repeat('x', 15000)))`
	bulkyMessage = `SELECT belay_publish('paid', $1, json_build_object('b', repeat('x', 15000)))`
)

func TestBulkyCommandsOfTransactionsCountOnceAndInOrderOnTwoNodes(t *testing.T) {
	a := newApplication(t, et.Message("paid", "paid"), et.Task("ship"))
	withSeams(a.Rig, littleIsStoredApart)
	withSeams(et.Open(t, a.Config), littleIsStoredApart)
	const orders = 10
	for key := range orders {
		a.exec(bulkyStart, key)
		a.exec(bulkyMessage, key)
	}
	jobs := make([]*engine.ActivatedJob, orders)
	for i := range jobs {
		jobs[i] = a.Take("ship")
		a.exec(`SELECT belay_complete($1, json_build_object('c', repeat('x', 15000)))`, jobs[i].Key)
	}
	for _, job := range jobs {
		et.Equal(t, "the variables' bulk", strings.Count(a.Result(job.Root), "x"), 45_000)
	}
	et.Equal(t, "refusals", len(a.refusals()), 0)
	et.Equal(t, "instances", wantSound(t, a.Config).Instances, orders)
	et.Equal(t, "some were stored apart", a.count("belay_history WHERE apart IS NOT NULL") >= orders, true)
}

func TestABulkyCommandOfATransactionHoldsUpOnlyTheInbox(t *testing.T) {
	a := newApplication(t, et.Task("ship"))
	gate := holdErrands(a.Rig, "courier")
	a.MustDeploy(et.Process("light", et.Task("quick")))
	a.exec(`SELECT belay_start('order', json_build_object('a', repeat('x', 2000000)))`)
	a.exec(`SELECT belay_start('order')`)
	<-gate.reached
	othersGoOn(a.Rig)
	et.Equal(t, "commands that wait", a.count("belay_inbox"), 2)
	close(gate.opened)
	et.Equal(t, "orders", len(a.Ready("ship")), 2)
}

func TestABulkyCommandOfATransactionIsRefusedLikeAnyOther(t *testing.T) {
	a := newApplication(t, et.Task("ship"))
	a.Config.Limits = engine.Limits{MaxVariableBytes: 12_000}
	withSeams(a.Rig, littleIsStoredApart)
	a.exec(bulkyStart, 1)
	a.exec(`SELECT belay_start('order')`)
	refusals := a.refusals()
	et.Equal(t, "refusals", len(refusals), 1)
	et.Equal(t, fmt.Sprint("the limit is named in ", refusals[0].Text), strings.Contains(refusals[0].Text, "(MaxVariableBytes)"), true)
	et.Equal(t, "its variables are kept", strings.Count(refusals[0].Value, "x"), 15_000)
	et.Equal(t, "the order behind it", len(a.Ready("ship")), 1)
}

func TestABulkyCompletionOfATransactionCountsOnceWhicheverCommitIsRedone(t *testing.T) {
	a := newApplication(t, et.Task("ship"))
	commitsLeft := redoLaterCommit(a.Rig)
	for redone := range int64(8) {
		instance := a.MustStart("order", nil)
		job := a.Take("ship")
		commitsLeft.Store(redone + 1)
		a.exec(`SELECT belay_complete($1, json_build_object('c', repeat('x', 15000)))`, job.Key)
		et.Equal(t, "the result's bulk", strings.Count(a.Result(instance), "x"), 15_000)
	}
	commitsLeft.Store(0)
	et.Equal(t, "refusals", len(a.refusals()), 0)
}

func TestTimersDoNotOvertakeCompletionsThatWaitForACourier(t *testing.T) {
	ship := et.Task("ship")
	ship.Beside = `<boundaryEvent id="late" attachedToRef="ship"><timerEventDefinition><timeDuration>PT1H</timeDuration></timerEventDefinition></boundaryEvent>`
	a := newApplication(t, ship)
	a.Check(a.PinClock(a.Context(), time.Now()))
	bulky, small := a.MustStart("order", nil), a.MustStart("order", nil)
	jobs := a.Ready("ship")
	a.Check(a.Close())
	a.exec(`SELECT belay_complete($1, json_build_object('c', repeat('x', 3000000))), belay_complete($2, '{"c":"x"}')`, jobs[0].Key, jobs[1].Key)
	a.exec(`UPDATE belay_setting SET value = value + 7200000 WHERE name = 'clock'`)
	a.Reopen()
	et.Equal(t, "the results' bulk", strings.Count(a.Result(bulky)+a.Result(small), "x"), 3_000_001)
	et.Equal(t, "refusals", len(a.refusals()), 0)
}
