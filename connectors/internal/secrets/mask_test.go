package secrets

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestOnlyACommonValueIsLeftInsideOtherWords(t *testing.T) {
	for _, c := range []struct{ value, text, want, inError string }{
		{"eu", `eu: a queue in eu-west, k%3Deu\neu\u0020eu`, `*: a queue in *-west, k%3D*\n*\u0020*`, ""},
		{"prod", "prod product", "* product", "* *uct"},
		{"1234", "1234 912345", "* 912345", "* 9*5"},
		{"abc12", "xabc12x", "x*x", ""},
		{`a&b "ü"`, `a\u0026b \"ü\" a&b \"\u00fc\"`, "* *", ""},
	} {
		var u Use
		u.Hide(c.value, "*")
		if file, _ := io.ReadAll(u.MaskFile(strings.NewReader(c.text))); u.Mask(c.text) != c.want || string(file) != c.want {
			t.Errorf("%s: got %s, and in a file %s", c.value, u.Mask(c.text), file)
		}
		if u.MaskInsideWords(); u.Mask(c.text) != cmp.Or(c.inError, c.want) {
			t.Errorf("%s: got %s in an error", c.value, u.Mask(c.text))
		}
	}
}

func TestAFileIsMaskedWhereverItsPiecesEnd(t *testing.T) {
	for _, value := range []string{"pw", "long-secret", strings.Repeat("0123456789", 5000)} {
		var u Use
		u.Hide(value, "*")
		for shift := range 16 {
			content := strings.Repeat(" ", shift) + strings.Repeat("long-"+value+".", 200_000/len(value)) + value[1:]
			got, err := io.ReadAll(u.MaskFile(iotest.HalfReader(strings.NewReader(content))))
			if err != nil || string(got) != strings.ReplaceAll(content, value, "*") {
				t.Fatalf("%.20s: got %d bytes, and the error %v", value, len(got), err)
			}
		}
	}
}

func TestABinaryFileKeepsWhatTurnsUpByChance(t *testing.T) {
	var u Use
	u.Hide("eu", "*")
	u.Hide("abc123", "*")
	if got, _ := io.ReadAll(u.MaskFile(strings.NewReader("\x00eu\x01abc123"))); string(got) != "\x00eu\x01*" {
		t.Errorf("got %q", got)
	}
}

func TestAFileThatBreaksOffIsAnError(t *testing.T) {
	var u Use
	u.Hide("long-secret", "*")
	if _, err := io.ReadAll(u.MaskFile(io.MultiReader(strings.NewReader("a"), iotest.ErrReader(io.ErrUnexpectedEOF)))); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Error(err)
	}
}
