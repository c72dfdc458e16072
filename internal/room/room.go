// Package room bounds the memory that requests and answers take on their way
// between the network and the engine.
package room

import (
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
)

const (
	// FreeBytes is the size up to which nothing is counted: the limit on connections bounds those.
	FreeBytes = 16 << 10
	// mediumBytes divides the two lines, so that everyday payloads never wait behind huge ones.
	mediumBytes = 1 << 20
)

// Room is a number of bytes that are taken and given back. Any goroutine may use it.
type Room struct {
	medium, large line
	patience      time.Duration
}

type line struct {
	*semaphore.Weighted
	bytes int64
}

func newLine(bytes int64) line { return line{semaphore.NewWeighted(bytes), bytes} }

// New is the room of a server with a memory budget. Its share is small, since a payload is
// copied about four times on its way. Nobody waits for it longer than patience.
func New(memoryBytes int, patience time.Duration) *Room {
	return &Room{medium: newLine(int64(memoryBytes / 64)), large: newLine(int64(memoryBytes / 32)), patience: patience}
}

// Place is what one request holds of a room. It starts empty, and holds one amount at a time,
// so that nobody waits while holding some.
type Place struct {
	room *Room

	mutex sync.Mutex
	line  line
	bytes int64
}

// Place is an empty place.
func (r *Room) Place() *Place { return &Place{room: r} }

// Take waits until there is room for so many bytes. What exceeds the whole room gets it alone.
func (p *Place) Take(ctx context.Context, bytes int) error {
	if p.TryTake(bytes) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, p.room.patience)
	defer cancel()
	line, share := p.room.lineFor(bytes)
	if line.Acquire(ctx, share) != nil {
		return Full()
	}
	p.hold(line, share)
	return nil
}

// TryTake is Take that does not wait.
func (p *Place) TryTake(bytes int) bool {
	p.Leave()
	if bytes <= FreeBytes {
		return true
	}
	line, share := p.room.lineFor(bytes)
	if !line.TryAcquire(share) {
		return false
	}
	p.hold(line, share)
	return true
}

func (r *Room) lineFor(bytes int) (line, int64) {
	line := r.large
	if bytes <= mediumBytes {
		line = r.medium
	}
	return line, min(int64(bytes), line.bytes)
}

func (p *Place) hold(line line, bytes int64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.line, p.bytes = line, bytes
}

// Leave gives back what the place holds, if anything.
func (p *Place) Leave() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bytes > 0 {
		p.line.Release(p.bytes)
		p.bytes = 0
	}
}

// Cores is how many goroutines can really run at once.
func Cores() int { return min(runtime.GOMAXPROCS(0), runtime.NumCPU()) }

// copyingBytes take about a millisecond to encode.
const copyingBytes = 1 << 20

// copiers holds a token for each goroutine that copies much.
var copiers = make(chan struct{}, max(Cores()/2, 1))

// Copying calls work, which copies or encodes so many bytes and waits for nothing.
// If those are many it takes a turn, so that hundreds of callers do not take all cores.
func Copying(bytes int, work func() error) error {
	if bytes >= copyingBytes {
		copiers <- struct{}{}
		defer func() { <-copiers }()
	}
	return work()
}

// hurriers holds a token for each goroutine in Briefly.
var hurriers = make(chan struct{}, Cores())

// Briefly calls work, which takes a few milliseconds at most and waits for nothing.
// A crowd of callers so stands in a line of its own, and not in the scheduler's.
func Briefly(work func() error) error {
	hurriers <- struct{}{}
	defer func() { <-hurriers }()
	return work()
}

// Full is the refusal for want of room.
func Full() error {
	return refuse.With(api.ResourceExhausted, "too many large requests and answers are under way for the memory budget (MemoryBytes); try again shortly")
}

type placeKey struct{}

// WithPlace gives a request's context the place of its body.
func WithPlace(ctx context.Context, p *Place) context.Context {
	return context.WithValue(ctx, placeKey{}, p)
}

// Leave gives back the place of a request's body. It comes before any wait for
// other callers, since those may need the room to answer.
func Leave(ctx context.Context) {
	if p, ok := ctx.Value(placeKey{}).(*Place); ok {
		p.Leave()
	}
}

// Decoding calls work, which reads so many bytes of JSON and waits for nothing. Many small values take long.
func Decoding(bytes int, work func() error) error {
	if bytes > FreeBytes && bytes < copyingBytes {
		return Briefly(work)
	}
	return Copying(bytes, work)
}
