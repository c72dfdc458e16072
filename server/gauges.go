package server

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/panics"
)

const (
	// A count is followed by a rest of restFactor times its length, which bounds its share of one core.
	restFactor = 50
	// countTimeout ends a count on a store that does not answer. With restFactor it would give too long a rest, hence longestRest.
	countTimeout, longestRest = time.Minute, 2 * time.Minute
	// shortWait is how long a scrape waits for a count, if it has a recent one to fall back on.
	shortWait, recent = 100 * time.Millisecond, 3 * time.Minute
)

// gauges keeps scrapes cheap, however much waits in the store and however often they come. Only a scrape starts a count.
type gauges struct {
	count func(context.Context) (api.Backlog, error)
	// serving ends with the server.
	serving context.Context
	log     *slog.Logger

	mutex sync.Mutex
	// latest is nil until a count has succeeded. countedAt is when that began, or else when the server did.
	latest    *api.Backlog
	countedAt time.Time
	// counting is nil unless a count is under way, and is closed at its end.
	counting  chan struct{}
	restUntil time.Time
}

// read gives the latest count and its age, after waiting a little for a newer one.
func (g *gauges) read(ctx context.Context) (*api.Backlog, time.Duration) {
	g.mutex.Lock()
	if g.counting == nil && !time.Now().Before(g.restUntil) {
		g.counting = make(chan struct{})
		go g.recount()
	}
	counting, canFallBack := g.counting, g.latest != nil && time.Since(g.countedAt) < recent
	g.mutex.Unlock()
	if counting != nil {
		var impatient <-chan time.Time
		if canFallBack {
			impatient = time.After(shortWait)
		}
		select {
		case <-counting:
		case <-impatient:
		case <-ctx.Done():
		}
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.latest, time.Since(g.countedAt)
}

func (g *gauges) recount() {
	ctx, cancel := context.WithTimeout(g.serving, countTimeout)
	defer cancel()
	began := time.Now()
	var backlog api.Backlog
	err := panics.Catch(func() (err error) {
		backlog, err = g.count(ctx)
		return err
	})
	if err != nil && g.serving.Err() == nil {
		g.log.Warn("the gauges of /metrics could not be counted", "error", err)
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if err == nil {
		g.latest, g.countedAt = &backlog, began
	}
	g.restUntil = time.Now().Add(min(restFactor*time.Since(began), longestRest))
	close(g.counting)
	g.counting = nil
}
