package scenario

import (
	"os"
	"strings"
	"testing"
)

func TestTheOutagePagesScenarioPasses(t *testing.T) {
	page, err := os.ReadFile("../../docs/outages.md")
	if err != nil {
		t.Fatal(err)
	}
	_, block, _ := strings.Cut(string(page), "```yaml\n")
	block, _, _ = strings.Cut(block, "```")
	if failure := play(t, "trip-booking", block)[0].Failure; failure != nil {
		t.Error(failure)
	}
}
