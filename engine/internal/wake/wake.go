// Package wake has the ways in which the engine's goroutines wait for each other.
package wake

import (
	"context"
	"sync"
	"time"
)

// Pause sleeps, and reports whether the context is still alive.
func Pause(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}

// Signal wakes whoever waits on a channel with room for one.
func Signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Broadcast wakes any number of goroutines.
type Broadcast struct {
	mutex sync.Mutex
	sent  chan struct{}
}

// Next is closed by the next Send.
func (b *Broadcast) Next() <-chan struct{} {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.sent == nil {
		b.sent = make(chan struct{})
	}
	return b.sent
}

// Send wakes all that wait.
func (b *Broadcast) Send() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.sent != nil {
		close(b.sent)
		b.sent = nil
	}
}
