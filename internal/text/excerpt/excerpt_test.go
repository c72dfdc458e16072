package excerpt

import "testing"

func TestClipCountsCharacters(t *testing.T) {
	for text, want := range map[string]string{"": "", "äöü": "äöü", "äöüß": "äöü…", "ab😀😀": "ab😀…"} {
		if got := Clip(3, text); got != want {
			t.Errorf("Clip(3, %q) = %q, want %q", text, got, want)
		}
	}
}
