package brief

import (
	"strings"
	"testing"
	"time"
)

func TestFigures(t *testing.T) {
	got := strings.Join([]string{
		Duration(0), Duration(1949 * time.Millisecond), Duration(90 * time.Second), Duration(time.Hour), Duration(60 * time.Hour),
		Share(0, 0), Share(1, 1000), Share(2, 3), Share(999, 1000), Share(4, 4),
	}, ", ")
	if want := "0 ms, 1.9 s, 90 s, 60 min, 2.5 days, 0%, <1%, 67%, >99%, 100%"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
