package secrets

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
)

const (
	// leastInBinary keeps a file that is not text whole: fewer bytes turn up in it by chance.
	leastInBinary = 6
	pieceBytes    = 32 << 10
)

// MaskFile is Mask for content of any length.
func (u *Use) MaskFile(content io.Reader) io.Reader {
	if !u.Any() {
		return content
	}
	return &maskedFile{content: content, masks: u.masks}
}

type maskedFile struct {
	content io.Reader
	masks   []mask
	// held is what has been read. Up to done it has been masked, and is kept to see where a word begins.
	held []byte
	done int
	// isBinary is set by the first piece that is not text.
	isBinary bool
	masked   bytes.Buffer
	err      error
}

func (f *maskedFile) Read(into []byte) (int, error) {
	for f.masked.Len() == 0 {
		if f.err != nil {
			return 0, f.err
		}
		f.maskPiece()
	}
	return f.masked.Read(into)
}

func (f *maskedFile) maskPiece() {
	longest := len(f.masks[0].text)
	piece := bytes.NewBuffer(f.held)
	_, f.err = io.CopyN(piece, f.content, int64(pieceBytes+longest))
	f.held = piece.Bytes()
	masks := f.masks
	if f.isBinary = f.isBinary || !strings.HasPrefix(http.DetectContentType(f.held), "text/"); f.isBinary {
		masks = slices.DeleteFunc(slices.Clone(masks), func(m mask) bool { return len(m.text) < leastInBinary })
	}
	end := len(f.held)
	if f.err == nil {
		end -= longest // a secret that begins before this, and the byte after it, have been read
	}
	end = maskBetween(&f.masked, string(f.held), f.done, end, masks)
	f.done = min(end, longestEscape)
	f.held = f.held[:copy(f.held, f.held[end-f.done:])]
}
