// Package chunks holds bytes whose number is not known beforehand, and may be many millions.
//
// A bytes.Buffer copies itself as it grows. Such a copy cannot be interrupted, the
// collector waits for it, and every request that needs memory waits for the collector.
package chunks

import (
	"bytes"
	"io"
	"sync"
)

type chunk [32 << 10]byte

var unused = sync.Pool{New: func() any { return new(chunk) }}

// Buffer grows without copying, and leaves no garbage once it is released. The zero value is empty.
type Buffer struct {
	parts [][]byte
	size  int
}

// Len is the number of bytes.
func (b *Buffer) Len() int { return b.size }

// room is the free part of the last chunk, which is never empty.
func (b *Buffer) room() []byte {
	if b.size == len(b.parts)*len(chunk{}) {
		b.parts = append(b.parts, unused.Get().(*chunk)[:0])
	}
	last := b.parts[len(b.parts)-1]
	return last[len(last):cap(last)]
}

// fill says that n bytes of the room have been used.
func (b *Buffer) fill(n int) {
	last := &b.parts[len(b.parts)-1]
	*last, b.size = (*last)[:len(*last)+n], b.size+n
}

// Write appends, and never fails.
func (b *Buffer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := copy(b.room(), rest)
		b.fill(n)
		rest = rest[n:]
	}
	return len(data), nil
}

// ReadFrom appends all of a source.
func (b *Buffer) ReadFrom(source io.Reader) (int64, error) {
	for before := b.size; ; {
		n, err := source.Read(b.room())
		if b.fill(n); err == io.EOF {
			return int64(b.size - before), nil
		} else if err != nil {
			return int64(b.size - before), err
		}
	}
}

// WriteTo writes all, and keeps it.
func (b *Buffer) WriteTo(to io.Writer) (written int64, err error) {
	for i := 0; i < len(b.parts) && err == nil; i++ {
		var n int
		n, err = to.Write(b.parts[i])
		written += int64(n)
	}
	return written, err
}

// Bytes is a copy in one piece.
func (b *Buffer) Bytes() []byte { return bytes.Join(b.parts, nil) }

// Release empties the buffer, and lets others use its memory.
func (b *Buffer) Release() {
	for _, part := range b.parts {
		unused.Put((*chunk)(part[:cap(part)]))
	}
	*b = Buffer{}
}
