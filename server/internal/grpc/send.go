package grpc

import (
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
)

// sendWhole is Send that returns only when a large message has left, so that the caller's
// place in the room covers it until then. gRPC would keep it for as long as the client does
// not read, and only closing the connection takes it back.
func (g *gateway) sendWhole(stream grpc.ServerStream, message proto.Message) error {
	if proto.Size(message) <= room.FreeBytes {
		return stream.SendMsg(message)
	}
	sent := watched{message, make(chan struct{})}
	if err := stream.SendMsg(sent); err != nil {
		return err
	}
	select {
	case <-sent.left:
	case <-stream.Context().Done(): // the client may have got it all the same
	case <-time.After(g.TransferTimeout):
		if client, ok := peer.FromContext(stream.Context()); ok {
			g.Disconnect(client.Addr)
		}
		return refuse.With(api.Unavailable, "the answer was not read within %v (TransferTimeout)", g.TransferTimeout)
	}
	return nil
}

// watched is a message that is its own mem.BufferPool, and so hears when gRPC is done with its bytes.
type watched struct {
	message proto.Message
	left    chan struct{}
}

func (watched) Get(length int) *[]byte { return new(make([]byte, length)) }

func (w watched) Put(*[]byte) { close(w.left) }

func (c mendingCodec) Marshal(message any) (mem.BufferSlice, error) {
	w, isWatched := message.(watched)
	if !isWatched {
		return c.CodecV2.Marshal(message)
	}
	data, err := proto.Marshal(w.message)
	if err != nil {
		return nil, err
	}
	return mem.BufferSlice{mem.NewBuffer(&data, w)}, nil
}
