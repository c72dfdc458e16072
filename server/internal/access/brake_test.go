package access

import (
	"fmt"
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
