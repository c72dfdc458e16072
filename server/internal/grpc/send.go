package grpc

import (
	"math"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
)

// jobSender sends jobs, which take room until they have left. gRPC would keep them for as long
// as the client does not read, and only closing the connection takes them back.
type jobSender struct {
	stream  grpc.ServerStream
	timeout time.Duration
	// overdue closes the connection during a send that takes too long.
	overdue             *time.Timer
	isSending, isCutOff atomic.Bool
}

// newJobSender must come before the stream's headers are sent. A client may take any time while nobody needsRoom.
func (g *gateway) newJobSender(stream grpc.ServerStream, needsRoom func() bool) *jobSender {
	// gRPC would keep a compressed copy, whose leaving cannot be watched. This fails only on a stream that has ended.
	_ = grpc.SetSendCompressor(stream.Context(), encoding.Identity)
	s := &jobSender{stream: stream, timeout: g.TransferTimeout}
	s.overdue = time.AfterFunc(math.MaxInt64, func() {
		switch client, isKnown := peer.FromContext(stream.Context()); {
		case !s.isSending.Load() || !isKnown:
		case needsRoom():
			s.isCutOff.Store(true)
			g.Disconnect(client.Addr)
		default:
			s.overdue.Reset(s.timeout)
		}
	})
	s.overdue.Stop()
	return s
}

// send bounds the time of a small message too, since large ones may wait behind it.
func (s *jobSender) send(message proto.Message) error {
	s.isSending.Store(true)
	s.overdue.Reset(s.timeout)
	err := s.sendWhole(message)
	s.isSending.Store(false)
	if s.overdue.Stop(); s.isCutOff.Load() {
		return refuse.With(api.Unavailable, "the answer was not read within %v (TransferTimeout)", s.timeout)
	}
	return err
}

// sendWhole returns only when a large message has left.
func (s *jobSender) sendWhole(message proto.Message) error {
	if proto.Size(message) <= room.FreeBytes {
		return s.stream.SendMsg(message)
	}
	sent := watched{message, make(chan struct{})}
	if err := s.stream.SendMsg(sent); err != nil {
		return err
	}
	select {
	case <-sent.left:
	case <-s.stream.Context().Done(): // the client may have got it all the same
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
