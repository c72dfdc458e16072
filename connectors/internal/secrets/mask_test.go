package secrets

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAShortSecretIsMaskedOnlyAsAWord(t *testing.T) {
	var u Use
	u.Hide("eu", "*")
	if got := u.Mask("eu: a queue in eu-west"); got != "*: a queue in *-west" {
		t.Error(got)
	}
}

func TestAFileIsMaskedWhereverItsPiecesEnd(t *testing.T) {
	var u Use
	u.Hide("long-secret", "*")
	content := strings.Repeat("long-long-secret.", 2000) + "long-secre"
	for _, pieces := range []io.Reader{strings.NewReader(content), iotest.OneByteReader(strings.NewReader(content))} {
		if got, err := io.ReadAll(u.MaskFile(pieces)); err != nil || string(got) != strings.ReplaceAll(content, "long-secret", "*") {
			t.Errorf("got %d bytes, and the error %v", len(got), err)
		}
	}
}
