package server

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belay-bpmn/belay/api"
)

func TestSlowCountsKeepScrapesQuickAndAreRare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var counts atomic.Int64
		var isAway atomic.Bool
		g := &gauges{serving: t.Context(), log: slog.New(slog.DiscardHandler), count: func(context.Context) (api.Backlog, error) {
			if time.Sleep(time.Second); isAway.Load() {
				return api.Backlog{}, errors.New("the store is away")
			}
			return api.Backlog{LateTimers: counts.Add(1)}, nil
		}}
		if first, _ := g.read(t.Context()); first.LateTimers != 1 {
			t.Fatal("the first scrape did not wait for its figures")
		}
		for range 500 {
			began := time.Now()
			if _, age := g.read(t.Context()); time.Since(began) > shortWait || age > time.Minute {
				t.Fatalf("a scrape took %s, and its figures are %s old", time.Since(began), age)
			}
			time.Sleep(time.Second)
		}
		if counts.Load() != 10 {
			t.Errorf("%d counts of a second in 500 seconds", counts.Load())
		}
		isAway.Store(true)
		time.Sleep(time.Hour)
		if latest, age := g.read(t.Context()); latest.LateTimers != 10 || age < time.Hour {
			t.Errorf("without a store: %v, of the age %s", latest, age)
		}
	})
}
