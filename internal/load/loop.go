// Package load measures how many process instances a server completes. It
// serves belay bench, and the comparisons in the bench module.
package load

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Plan says how much load to apply, and for how long.
type Plan struct {
	// InFlight is the number of instances that run at once: as one completes, the next starts.
	InFlight int
	// Warmup passes before the measurement, which lasts for Duration.
	Warmup, Duration time.Duration
	// Count, if above 0, runs just that many instances, all measured, in place of Warmup and Duration.
	Count int
	// Pause passes between one instance and the next of its slot.
	Pause time.Duration
	// Progress, if not nil, is called every second.
	Progress func(Progress)
}

// Progress is the state of a run.
type Progress struct {
	Elapsed time.Duration
	Total   int
	// PerSecond is the rate since the last call.
	PerSecond float64
}

// Result is what a run measured.
type Result struct {
	// Completed counts the instances that completed within Measured, and Total those before and after it too.
	Completed, Total int
	Measured         time.Duration
	// P50 and P99 are the times from asking for an instance to hearing that it completed.
	P50, P99 time.Duration
}

// PerSecond is the rate of completed instances.
func (r Result) PerSecond() float64 { return float64(r.Completed) / r.Measured.Seconds() }

// Loop calls instance over and over, from as many goroutines as the plan has in
// flight; slot numbers them. It lets the last calls finish, and stops at the first error.
func Loop(ctx context.Context, plan Plan, instance func(ctx context.Context, slot int) error) (Result, error) {
	if plan.InFlight < 1 || plan.Warmup < 0 || plan.Count <= 0 && plan.Duration <= 0 {
		return Result{}, errors.New("a run needs at least one instance in flight, a duration above zero, and no negative warm-up")
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	l := &loop{Plan: plan, began: time.Now()}
	latencies := make([][]time.Duration, plan.InFlight)
	var slots, reporter sync.WaitGroup
	for slot := range latencies {
		slots.Go(func() {
			var err error
			if latencies[slot], err = l.repeat(ctx, slot, instance); err != nil {
				fail(err)
			}
		})
	}
	if plan.Progress != nil {
		reporter.Go(func() { l.report(ctx) })
	}
	slots.Wait()
	err := context.Cause(ctx)
	fail(nil)
	reporter.Wait()
	if err != nil {
		return Result{}, err
	}
	return l.result(slices.Concat(latencies...))
}

type loop struct {
	Plan
	began          time.Time
	started, total atomic.Int64
}

// repeat returns the latencies of the instances that were measured.
func (l *loop) repeat(ctx context.Context, slot int, instance func(context.Context, int) error) (latencies []time.Duration, _ error) {
	for from := time.Since(l.began); ctx.Err() == nil && l.wantsMore(from); {
		if err := instance(ctx, slot); err != nil {
			return nil, err
		}
		to := time.Since(l.began)
		l.total.Add(1)
		if l.Count > 0 || to >= l.Warmup && to < l.Warmup+l.Duration {
			latencies = append(latencies, to-from)
		}
		if from = to; l.Pause > 0 {
			sleep(ctx, l.Pause)
			from = time.Since(l.began)
		}
	}
	return latencies, nil
}

func (l *loop) wantsMore(elapsed time.Duration) bool {
	if l.Count > 0 {
		return l.started.Add(1) <= int64(l.Count)
	}
	return elapsed < l.Warmup+l.Duration
}

func (l *loop) report(ctx context.Context) {
	for last := (Progress{}); sleep(ctx, time.Second); {
		now := Progress{Elapsed: time.Since(l.began), Total: int(l.total.Load())}
		now.PerSecond = float64(now.Total-last.Total) / (now.Elapsed - last.Elapsed).Seconds()
		l.Progress(now)
		last = now
	}
}

func (l *loop) result(latencies []time.Duration) (Result, error) {
	n := len(latencies)
	if n == 0 {
		return Result{}, errors.New("no instance completed within the measurement; make it longer")
	}
	slices.Sort(latencies)
	result := Result{Completed: n, Total: int(l.total.Load()), Measured: l.Duration, P50: latencies[n/2], P99: latencies[n*99/100]}
	if l.Count > 0 {
		result.Measured = time.Since(l.began)
	}
	return result, nil
}

// sleep reports whether the context still lives afterwards.
func sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
