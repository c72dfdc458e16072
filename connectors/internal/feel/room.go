package feel

import (
	"context"
	"fmt"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/jsonparts"
	"github.com/belay-bpmn/belay/internal/room"
)

// copies is how much memory package room expects for each byte that it is given.
const copies = 4

// Room bounds the memory that JSON takes while it is held as values.
type Room struct {
	room *room.Room
	most int
}

// NewRoom makes a room for which nobody waits longer than patience.
func NewRoom(limits engine.Limits, patience time.Duration) *Room {
	return &Room{room.New(limits.MemoryBytes, patience), limits.MaxExpressionBytes}
}

// TooLarge is the error for JSON that no room holds.
type TooLarge struct{ Limit int }

func (e *TooLarge) Error() string {
	return fmt.Sprintf("its many values would take more than %d bytes of memory, which is the limit (MaxExpressionBytes)", e.Limit)
}

// Take waits until there is room to decode some JSON. Call leave whatever the error.
func (r *Room) Take(ctx context.Context, json []byte) (leave func(), _ error) {
	size, place := jsonparts.DecodedBytes(json), r.room.Place()
	if size > r.most {
		return place.Leave, &TooLarge{r.most}
	}
	return place.Leave, place.Take(ctx, size/copies)
}

// decode takes a turn if there is much to do.
func decode(json []byte) (v Value, err error) {
	err = room.Decoding(jsonparts.DecodedBytes(json)/copies, func() error { v, err = expressions.FromJSON(json); return err })
	return v, err
}
