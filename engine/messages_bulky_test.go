package engine_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func bulkyNews(r *et.Rig) engine.Message {
	return engine.Message{Name: "news", CorrelationKey: "k", Variables: bulk(r, "text"), TimeToLive: time.Hour}
}

// whileUnderWay gives the context for a bulky message. After its first try, and before it counts, meanwhile runs.
func whileUnderWay(r *et.Rig, meanwhile func()) context.Context {
	var requests atomic.Int64
	withSeams(r, beforeBulkyRequests(func() {
		if requests.Add(1) == 2 {
			meanwhile()
		}
	}))
	return seam.Named(r.Context(), "bulky message")
}

func jobsWithText(r *et.Rig, jobType string) (count int) {
	for _, job := range r.Ready(jobType) {
		if job.Variables.Get("text") != nil {
			count++
		}
	}
	return count
}

func TestABulkyMessageIsLikeAnyOther(t *testing.T) {
	for _, event := range []string{"wait", "start"} {
		t.Run(event, func(t *testing.T) {
			et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
				withSeams(r, littleIsStoredApart)
				r.MustDeploy(et.Process("p", et.Message(event, "news"), et.Task("work")), et.Process("q", et.Message("wait", "news"), et.Task("later")))
				key := r.Variables(`{"key":"k"}`)
				if event == "wait" {
					r.MustStart("p", key)
				}
				news := bulkyNews(r)
				news.ID, news.IdempotencyKey = "one", "once"
				first := et.Must(r.Publish(r.Context(), news))(t)
				awaitRows(t, r.Config, "belay_history WHERE apart IS NOT NULL", 1)
				et.Equal(t, "the repeat", et.Must(r.Publish(r.Context(), news))(t), first)
				news.IdempotencyKey = ""
				_, err := r.Publish(r.Context(), news)
				et.Equal(t, "the same id again", engine.CodeOf(err), engine.AlreadyExists)

				r.Reopen()
				r.Complete(r.Take("work"))
				et.Equal(t, "whether the instance has it", strings.Contains(r.Result(first.Instance), string(news.Variables.Get("text"))), true)
				if event == "wait" {
					r.MustStart("p", key)
				}
				r.MustStart("q", key)
				et.Equal(t, "further instances of its process that get it", len(r.Ready("work")), 0)
				et.Equal(t, "instances of another process that get it", jobsWithText(r, "later"), 1)
				wantSound(t, r.Config)
			})
		})
	}
}

func TestABulkyMessageReachesThoseWhoSubscribeWhileItIsUnderWay(t *testing.T) {
	for _, event := range []string{"wait", "start"} {
		t.Run(event, func(t *testing.T) {
			et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
				r.MustDeploy(et.Process("p", et.Message(event, "news"), et.Task("work")), et.Process("q", et.Message("wait", "news"), et.Task("work")))
				key, ctx := r.Variables(`{"key":"k"}`), r.Context()
				if event == "wait" {
					r.MustStart("p", key)
				}
				var meanwhile error
				sending := whileUnderWay(r, func() { _, meanwhile = r.Start(ctx, engine.NewInstance{ProcessID: "q", Variables: key}) })
				et.Must(r.Correlate(sending, bulkyNews(r)))(t)
				r.Check(meanwhile)
				et.Equal(t, "instances that have it", jobsWithText(r, "work"), 2)
				et.Equal(t, "instances", wantSound(t, r.Config).Instances, 2)
			})
		})
	}
}

func TestABulkyMessageStartsNoSecondInstanceForAKeyThatIsTakenMeanwhile(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Message("start", "news"), et.Task("work")))
		ctx := r.Context()
		var meanwhile error
		sending := whileUnderWay(r, func() { _, meanwhile = r.Publish(ctx, engine.Message{Name: "news", CorrelationKey: "k"}) })
		et.Equal(t, "the instance that takes it", et.Must(r.Publish(sending, bulkyNews(r)))(t).Instance, 0)
		r.Check(meanwhile)
		r.Complete(r.Take("work"))
		et.Equal(t, "whether it starts one once the key is free", r.Take("work").Variables.Get("text") != nil, true)
		et.Equal(t, "instances", wantSound(t, r.Config).Instances, 2)
	})
}

func TestABulkyMessageIsNotAppliedIfItsIdempotencyKeyIsUsedMeanwhile(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Message("wait", "news"), et.Task("work")))
		r.MustStart("p", r.Variables(`{"key":"k"}`))
		ctx, news := r.Context(), bulkyNews(r)
		news.IdempotencyKey = "once"
		var other engine.Correlation
		sending := whileUnderWay(r, func() { other, _ = r.Publish(ctx, engine.Message{Name: "other", IdempotencyKey: "once"}) })
		got := et.Must(r.Publish(sending, news))(t)
		et.Equal(t, "the answer", got, other)
		et.Equal(t, "jobs", len(r.Ready("work")), 0)
		wantSound(t, r.Config)
	})
}

func TestABulkyMessageIsAppliedOnceWhicheverCommitIsRedone(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		commitsLeft := redoLaterCommit(r)
		r.MustDeploy(et.Process("p", et.Message("start", "first"), et.Message("wait", "news"), et.Message("again", "news"), et.Task("work")))
		const tries = 6
		for redone := range int64(tries) {
			for _, name := range []string{"first", "news"} {
				m := bulkyNews(r)
				m.Name, m.CorrelationKey = name, fmt.Sprint("k", redone)
				m.Variables = append(m.Variables, r.Variables(`{"key":%q}`, m.CorrelationKey)...)
				commitsLeft.Store(redone + 1)
				et.Equal(t, "whether it is taken", et.Must(r.Publish(r.Context(), m))(t).Instance != 0, true)
			}
		}
		commitsLeft.Store(0)
		et.Equal(t, "instances that have had it twice", len(r.Ready("work")), 0)
		et.Equal(t, "instances", wantSound(t, r.Config).Instances, tries)
	})
}

func TestABulkyMessageToItsSendersInstanceIsStoredApart(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, littleIsStoredApart)
		send := et.Task("send")
		wait := et.Message("wait", "news")
		wait.Beside = send.XML + et.Flow("start", "send")
		r.MustDeploy(et.Process("p", wait, et.Task("work")))
		instance := r.MustStart("p", r.Variables(`{"key":"k"}`))
		news := bulkyNews(r)
		news.Sender = r.Take("send").Key
		et.Equal(t, "the instance that takes it", et.Must(r.Publish(r.Context(), news))(t).Instance, instance)
		awaitRows(t, r.Config, "belay_history WHERE apart IS NOT NULL", 1)
		et.Equal(t, "whether its job has it", r.Take("work").Variables.Get("text") != nil, true)
	})
}
