package chunks

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func TestABufferHoldsWhatItWasGiven(t *testing.T) {
	dice := rand.NewChaCha8([32]byte{})
	var b Buffer
	const size = len(chunk{})
	for _, first := range []int{0, 1, size - 1, size, size + 1, 3 * size} {
		for _, second := range []int{0, 1, size, 2*size + 7} {
			want := make([]byte, 2*first+second)
			_, _ = dice.Read(want)
			_, _ = b.Write(want[:first])
			read, err := b.ReadFrom(iotest.HalfReader(bytes.NewReader(want[first : first+second])))
			_, _ = b.Write(want[first+second:])
			var sent bytes.Buffer
			_, _ = b.WriteTo(&sent)
			got, length := b.Bytes(), b.Len()
			b.Release()
			if err != nil || int(read) != second || length != len(want) || !bytes.Equal(got, want) || !bytes.Equal(sent.Bytes(), want) {
				t.Errorf("with %d and %d bytes: read %d, held %d and sent %d, with the error %v", first, second, read, length, sent.Len(), err)
			}
		}
	}
}

func TestASourceThatBreaksOffIsAnError(t *testing.T) {
	var b Buffer
	if _, err := b.ReadFrom(iotest.ErrReader(io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}
