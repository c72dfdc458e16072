package rest

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"sync"
)

type chunk [32 << 10]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

var errTooLarge = errors.New("there is more than the limit")

// readAtMost is io.ReadAll that makes no garbage of what turns out too large, and does not keep a core.
// Hundreds of endless responses would otherwise have every request wait for its turn, and for the collector.
func readAtMost(source io.Reader, limit int) ([]byte, error) {
	var parts [][]byte
	defer func() {
		for _, part := range parts {
			chunks.Put((*chunk)(part[:cap(part)]))
		}
	}()
	for size := 0; ; {
		if size == len(parts)*len(chunk{}) {
			if parts = append(parts, chunks.Get().(*chunk)[:0]); size > 0 {
				runtime.Gosched()
			}
		}
		last := &parts[len(parts)-1]
		n, err := source.Read((*last)[len(*last):cap(*last)])
		*last, size = (*last)[:len(*last)+n], size+n
		switch {
		case size > limit:
			return nil, errTooLarge
		case err == io.EOF: // one that wraps it has broken off
			return bytes.Join(parts, nil), nil
		case err != nil:
			return nil, err
		}
	}
}
