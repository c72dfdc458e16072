package api

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestACauseIsWhatThePatternsMakeOfTheWholeMessage(t *testing.T) {
	parts := strings.Split(" | |,|.|-|:|+|@|*|7|a|b_|é|\n|AM|PM|Mon|Tuesday|Wed|Thu|Fri|Sat|Sun|Jan|Feb|March|Apr|May|June|Jul|Aug|Sep|October|Nov|Dec", "|")
	dice := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var message strings.Builder
		for range dice.IntN(12) {
			message.WriteString(parts[dice.IntN(1+dice.IntN(len(parts)))])
		}
		want := starRuns.ReplaceAllString(dateWords.ReplaceAllString(varying.ReplaceAllString(message.String(), "*"), "*"), "*")
		if got := CauseOf(message.String()); got != want {
			t.Fatalf("the cause of %q is %q, and not %q", &message, got, want)
		}
	}
}
