package jsonparts

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestWhatIsPlainIsValidAndCompact(t *testing.T) {
	const alphabet = "\"\\01-.e a\x00\x7f\xc3"
	texts, plain := [][]byte{nil}, 0
	for i := 0; len(texts[i]) < 4; i++ {
		for _, b := range []byte(alphabet) {
			texts = append(texts, append(bytes.Clone(texts[i]), b))
		}
	}
	for _, text := range append(texts, []byte("true"), []byte("false"), []byte("null"), []byte("nul"), []byte("true ")) {
		if !IsPlain(text) {
			continue
		}
		plain++
		if compact, err := jsontext.AppendFormat(nil, text); err != nil || !bytes.Equal(compact, text) {
			t.Errorf("%q counts as plain, but is formatted as %q (error: %v)", text, compact, err)
		}
	}
	// Text of up to two of the 7 harmless characters, numbers of up to four digits, 0, and three literals.
	if want := (1 + 7 + 49) + (1 + 2 + 4 + 8) + 1 + 3; plain != want {
		t.Errorf("%d texts count as plain, want %d", plain, want)
	}
}
