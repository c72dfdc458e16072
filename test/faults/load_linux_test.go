package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
)

const (
	customerCount, workerCount = 16, 6
	// lockMillis is how long a job stays with a worker that has vanished.
	lockMillis = 500
	retryPause = 25 * time.Millisecond
	// The sizes of the processes in load.bpmn.
	parcelCount, crowdCount, tickCount = 4, 600, 20
)

// load is customers, who order and wait for the result, and workers. Each request goes to any node.
type load struct {
	ledger
	nodes []*node
	// ctx ends all requests; closed only keeps customers from ordering more.
	ctx                context.Context
	cancel             context.CancelFunc
	closed             atomic.Bool
	customers, workers sync.WaitGroup
	waiting            atomic.Int64
	// vanished and repeated count the jobs that a worker dropped, or answered twice.
	vanished, repeated atomic.Int64
	// overGRPC counts the jobs that came that way.
	overGRPC atomic.Int64
}

// user is a customer or a worker.
type user struct {
	*load
	random *rand.Rand
}

func startLoad(ctx context.Context, nodes []*node) *load {
	l := &load{nodes: nodes}
	l.ctx, l.cancel = context.WithCancel(ctx)
	l.waiting.Store(customerCount)
	for i := range uint64(customerCount) {
		u := user{l, rand.New(rand.NewPCG(*seed, i))}
		l.customers.Go(func() {
			defer l.waiting.Add(-1)
			for n := 0; !l.closed.Load() && l.ctx.Err() == nil; n++ {
				u.order(fmt.Sprintf("order-%d-%d", i, n), i == 0)
			}
		})
	}
	for i := range uint64(workerCount) {
		u := user{l, rand.New(rand.NewPCG(*seed, customerCount+i))}
		l.workers.Go([workerCount]func(){u.work, u.work, u.work, u.pollByGRPC, u.pollByGRPC, u.streamByGRPC}[i])
	}
	return l
}

func (l *load) stop() {
	l.cancel()
	l.customers.Wait()
	l.workers.Wait()
}

// twin is a user for another goroutine.
func (u user) twin() user { return user{u.load, rand.New(rand.NewPCG(u.random.Uint64(), 0))} }

func (u user) anyNode() *node { return u.nodes[u.random.IntN(len(u.nodes))] }

// request is a command whose body is made anew, with a fresh tag, for each attempt.
type request struct {
	command, path string
	body          func(tag string) client.Object
	result        any
	// isIdempotent lets it be sent again after an unknown outcome.
	isIdempotent bool
	// idempotencyKey is that header.
	idempotencyKey string
	// call takes the place of path and body, if byGRPC is set.
	call   grpcCall
	byGRPC bool
}

func (r request) sendTo(ctx context.Context, a *api, tag string) error {
	if r.byGRPC {
		return r.call(ctx, a.gateway, tag)
	}
	return a.send(ctx, http.MethodPost, r.path, r.idempotencyKey, r.body(tag), r.result)
}

// send tries a request as a careful client would, and returns the last outcome.
func (u user) send(r request) outcome {
	for mayBeApplied := false; u.ctx.Err() == nil; time.Sleep(retryPause) {
		n, tag := u.anyNode(), u.newTag()
		err := r.sendTo(u.ctx, n.api(), tag)
		a := attempt{tag: tag, command: r.command, outcome: outcomeOf(err), mayEcho: mayBeApplied && r.idempotencyKey != ""}
		if a.command == "" {
			a.command = tag
		}
		u.add(a)
		switch status := client.Status(err); {
		case err == nil:
			n.acknowledged.Add(1)
		case a.outcome == rejected && status != http.StatusNotFound && status != http.StatusConflict:
			u.find("%s: %v", r.path, err)
		}
		mayBeApplied = mayBeApplied || a.outcome == unknown
		if a.outcome == applied || a.outcome == rejected || a.outcome == unknown && !r.isIdempotent {
			return a.outcome
		}
	}
	return unsent
}

func (u user) order(order string, likesCrowds bool) {
	if likesCrowds {
		u.gatherCrowd(order)
		time.Sleep(2 * time.Second)
		return
	}
	switch u.random.IntN(5) {
	case 0:
		u.await(u.start("saga", order, client.Object{"declines": u.random.IntN(2) == 0}))
	case 1:
		u.await(u.start("timers", order, client.Object{}))
	case 2:
		u.await(u.start("parcels", order, client.Object{"items": numbers(parcelCount)}))
	case 3:
		// Publishing races with subscribing, often on different nodes.
		var publishing sync.WaitGroup
		publisher := u.twin()
		publishing.Go(func() { publisher.publish("letter", order, 2) })
		instance := u.start("letters", order, client.Object{})
		publishing.Wait()
		u.await(instance)
	case 4:
		u.publish("ticket", order, 2)
	}
}

func numbers(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// start returns the instance's key, or nothing if it is not known.
func (u user) start(process, order string, variables client.Object) string {
	var instance struct {
		Key string `json:"processInstanceKey"`
	}
	r := request{command: "start of " + order, path: "/v2/process-instances", result: &instance, body: func(tag string) client.Object {
		variables["tag"], variables["order"] = tag, order
		return client.Object{"processDefinitionId": process, "variables": variables}
	}}
	// Half the customers give no key, and so must not try again after an unknown outcome.
	// Those who go on to send something need the instance for certain.
	r.isIdempotent = process == "crowd" || process == "letters" || u.random.IntN(2) == 0
	if r.isIdempotent {
		r.idempotencyKey = order
	}
	if u.send(r) == rejected {
		u.find("the start of %s was rejected", order)
	}
	return instance.Key
}

// publish sends messages one after the other. Their ids make it safe to send one again.
func (u user) publish(name, order string, count int) {
	for n := range count {
		id := fmt.Sprintf("%s %d of %s", name, n, order)
		u.send(request{command: id, path: "/v2/messages/publication", isIdempotent: true, body: func(tag string) client.Object {
			return client.Object{
				"name": name, "correlationKey": order, "messageId": id, "timeToLive": (24 * time.Hour).Milliseconds(),
				"variables": client.Object{"tag": tag, "order": order, "number": n},
			}
		}})
	}
}

func (u user) gatherCrowd(order string) {
	instance := u.start("crowd", order, client.Object{"items": numbers(crowdCount)})
	for listeners := 0; listeners < crowdCount && u.ctx.Err() == nil; time.Sleep(4 * retryPause) {
		var counts struct {
			Items []struct {
				Element string `json:"elementId"`
				Active  int    `json:"active"`
			} `json:"items"`
		}
		_ = u.anyNode().api().Get(u.ctx, "/v2/process-instances/"+instance+"/statistics/element-instances", &counts) // it is asked again
		for _, item := range counts.Items {
			if item.Element == "listen" {
				listeners = item.Active
			}
		}
	}
	// Once one is acknowledged, it must reach them all.
	for u.ctx.Err() == nil && u.anyNode().api().Post(u.ctx, "/v2/signals/broadcast", client.Object{"signalName": order}, nil) != nil {
		time.Sleep(retryPause)
	}
	u.await(instance)
}

func (u user) await(instance string) {
	for ; instance != "" && u.ctx.Err() == nil; time.Sleep(retryPause) {
		err := u.anyNode().api().Get(u.ctx, "/belay/v1/process-instances/"+instance+"/result?requestTimeout=20000", nil)
		if outcomeOf(err) == rejected {
			u.find("the result of instance %s: %v", instance, err)
		} else if err != nil {
			continue
		}
		return
	}
}

type job struct {
	Key       engine.Key `json:"jobKey,string"`
	Element   string     `json:"elementId"`
	Retries   int        `json:"retries"`
	Variables struct {
		Declines bool `json:"declines"`
		Item     int  `json:"item"`
	} `json:"variables"`
	// byGRPC has it answered the way it came.
	byGRPC bool
}

func (j job) result(tag string) client.Object {
	return client.Object{"tag": tag, "result": j.Variables.Item}
}

func deliveryTag(job engine.Key, worker string) string { return fmt.Sprintf("%d to %s", job, worker) }

func (u user) work() {
	for u.ctx.Err() == nil {
		var answer struct {
			Jobs []job `json:"jobs"`
		}
		worker := u.newTag()
		poll := client.Object{"type": "work", "worker": worker, "timeout": lockMillis, "maxJobsToActivate": 2, "requestTimeout": 5000}
		if u.anyNode().api().Post(u.ctx, "/v2/jobs/activation", poll, &answer) != nil {
			time.Sleep(retryPause)
		}
		for _, j := range answer.Jobs {
			u.take(j, worker)
		}
	}
}

func (u user) take(j job, worker string) {
	tag := deliveryTag(j.Key, worker)
	// A stream may get one job again under the same name, so each delivery is a command of its own.
	u.add(attempt{tag: tag, command: "delivery " + u.newTag() + " of job " + tag, outcome: applied})
	u.do(j)
}

func (u user) do(j job) {
	path := fmt.Sprintf("/v2/jobs/%d/", j.Key)
	answer := request{command: fmt.Sprint("answer to job ", j.Key), path: path + "completion", body: func(tag string) client.Object {
		return client.Object{"variables": j.result(tag)}
	}, call: j.completeByGRPC, byGRPC: j.byGRPC}
	if j.Element == "pay" && j.Variables.Declines {
		answer.call = j.declineByGRPC
		answer.path, answer.body = path+"error", func(tag string) client.Object { return client.Object{"errorCode": "DECLINED", "errorMessage": tag} }
	}
	switch mood := u.random.IntN(100); {
	case mood < 3:
		u.vanished.Add(1)
	case mood < 6:
		u.send(request{path: path + "failure", body: func(tag string) client.Object {
			return client.Object{"retries": j.Retries - 1, "errorMessage": tag, "retryBackOff": 50}
		}, call: j.failByGRPC, byGRPC: j.byGRPC})
	case mood < 16:
		u.repeated.Add(1)
		var twice sync.WaitGroup
		twin := u.twin()
		twice.Go(func() { twin.send(answer) })
		u.send(answer)
		twice.Wait()
	default:
		u.send(answer)
	}
}
