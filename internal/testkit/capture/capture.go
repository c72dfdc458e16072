// Package capture collects what a program under test prints or logs.
package capture

import (
	"strings"
	"sync"
)

// Buffer can be read while any goroutines write to it.
type Buffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *Buffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(data)
}

func (b *Buffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}
