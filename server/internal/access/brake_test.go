package access

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// The bubble's clock moves only by the brake's own waits.
func TestWrongSecretsAreSlowedAndTheRightOneGetsIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const guesser, neighbour, right = "[2001:db8::1]:1", "[2001:db8::2]:2", "Bearer the-right-secret"
		var gate Gate
		gate.Trust(parse(t, "write:ann:the-right-secret"))
		try := func(from, authorization string, wantsIn bool, wait time.Duration) {
			t.Helper()
			began := time.Now()
			if _, err := gate.Identify(t.Context(), from, authorization); (err == nil) != wantsIn || time.Since(began) != wait {
				t.Errorf("%s from %s: %v after %v, want %v", authorization, from, err, time.Since(began), wait)
			}
		}
		for i, millis := range []time.Duration{0, 0, 0, 0, 0, 50, 100, 200, 400, 800, 1600, 2000, 2000} {
			try(guesser, fmt.Sprint("Bearer guess-", i), false, millis*time.Millisecond)
		}
		try("192.0.2.1:1", right, true, 0)
		try(guesser, "", false, 0)
		try(neighbour, right, true, longestDelay)
		try(neighbour, right, true, 0)
		try(guesser, "Bearer one-more", false, longestDelay)

		began := time.Now()
		if _, err := gate.Exchange(t.Context(), guesser, "ann", "a-guess"); err == nil || time.Since(began) != longestDelay {
			t.Errorf("asking for a token: %v after %v", err, time.Since(began))
		}
		time.Sleep(mistakesLast + time.Second)
		try(guesser, "Bearer much-later", false, 0)
		try(guesser, "Bearer and-again", false, 0)
	})
}

func TestParallelGuessesAreSlowedTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var gate Gate
		gate.Trust(parse(t, "write:ann:the-right-secret"))
		// crowd gives how long some requests took, all sent at once.
		crowd := func(size int, authorization func(int) string, wantsIn bool) time.Duration {
			var all sync.WaitGroup
			began := time.Now()
			for i := range size {
				all.Go(func() {
					if _, err := gate.Identify(t.Context(), "192.0.2.1:1", authorization(i)); (err == nil) != wantsIn {
						t.Errorf("%s: %v", authorization(i), err)
					}
				})
			}
			all.Wait()
			return time.Since(began)
		}
		guess := func(i int) string { return fmt.Sprint("Bearer guess-", i) }
		crowd(20, guess, false)
		if took := crowd(100, guess, false); took != longestDelay+99*firstDelay {
			t.Errorf("100 guesses took %v", took)
		}
		if took := crowd(100, func(int) string { return "Bearer withdrawn" }, false); took != longestDelay {
			t.Errorf("one secret, 100 times, took %v", took)
		}
		var flood sync.WaitGroup
		flood.Go(func() { crowd(1000, guess, false) })
		synctest.Wait()
		if took := crowd(1, func(int) string { return "Bearer the-right-secret" }, true); took != longestWait {
			t.Errorf("the right secret, among 1000 guesses, took %v", took)
		}
		if flood.Wait(); len(gate.brake.waiting) > 0 {
			t.Errorf("still counted as waiting: %v", gate.brake.waiting)
		}
	})
}
