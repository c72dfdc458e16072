package grpc

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"

	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
)

// gRPC reads a whole message before it shows anything of it, and has no hook between its
// length and its bytes. So calls read their request themselves, once there is room for it.

// wireStream is the transport's own stream. gRPC does not promise these
// methods; if a version lacks them, requests are read uncounted, and a test fails.
type wireStream interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
}

// countedStream is for calls that may last for ever, so it holds room only while it reads.
type countedStream struct {
	grpc.ServerStream
	gateway *gateway
}

func (s countedStream) RecvMsg(into any) error {
	place := s.gateway.Requests.Place()
	defer place.Leave()
	return s.gateway.receive(s.Context(), place, into, s.ServerStream.RecvMsg)
}

// receive reads the one message of a call.
func (g *gateway) receive(ctx context.Context, place *room.Place, into any, uncounted func(any) error) error {
	stream, ok := grpc.ServerTransportStreamFromContext(ctx).(wireStream)
	if !ok {
		return uncounted(into)
	}
	data, err := g.readMessage(ctx, place, stream)
	if err != nil {
		return receiveStatus(ctx, err)
	}
	defer data.Free()
	if err := g.codec.Unmarshal(data, into); err != nil {
		return status.Errorf(codes.Internal, "the request cannot be decoded: %v", err)
	}
	if err := stream.ReadMessageHeader(make([]byte, headerBytes)); !errors.Is(err, io.EOF) {
		return status.Error(codes.Internal, "the call did not end after its one request")
	}
	return nil
}

// headerBytes holds a flag for compression, and the length.
const headerBytes = 5

func (g *gateway) readMessage(ctx context.Context, place *room.Place, stream wireStream) (mem.BufferSlice, error) {
	header := make([]byte, headerBytes)
	if err := stream.ReadMessageHeader(header); err != nil {
		return nil, err
	}
	isCompressed, size := header[0] != 0, int64(binary.BigEndian.Uint32(header[1:]))
	if size > int64(g.mostReadBytes()) {
		return nil, g.tooLarge()
	}
	data, err := readCounted(ctx, place, stream, int(size))
	if err != nil || !isCompressed {
		return data, err
	}
	defer data.Free()
	return g.decompress(ctx, place, stream.RecvCompress(), data)
}

func readCounted(ctx context.Context, place *room.Place, stream wireStream, size int) (mem.BufferSlice, error) {
	if size <= room.FreeBytes {
		return stream.Read(size)
	}
	arrived, err := place.TakeToRead(ctx, size)
	if err != nil {
		return nil, err
	}
	data, err := stream.Read(size)
	if err != nil {
		return nil, err
	}
	return data, arrived()
}

func (g *gateway) decompress(ctx context.Context, place *room.Place, name string, data mem.BufferSlice) (mem.BufferSlice, error) {
	compressor := encoding.GetCompressor(name)
	if compressor == nil {
		return nil, status.Errorf(codes.Unimplemented, "the compression %q is not supported", name)
	}
	packed := data.Reader()
	defer packed.Close()
	plain, err := compressor.Decompress(packed)
	if err != nil {
		return nil, err
	}
	most := g.mostReadBytes()
	whole, err := io.ReadAll(place.Reader(ctx, io.LimitReader(plain, int64(most)+1), -1, g.engine.Limits().MaxRequestBytes))
	if err == nil && len(whole) > most {
		err = g.tooLarge()
	}
	return mem.BufferSlice{mem.SliceBuffer(whole)}, err
}

func (g *gateway) mostReadBytes() int { return oversizeFactor * g.engine.Limits().MaxRequestBytes }

func (g *gateway) tooLarge() error {
	return refuse.Invalid("the request is far larger than the limit of %d bytes (MaxRequestBytes)", g.engine.Limits().MaxRequestBytes)
}

func receiveStatus(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return status.FromContextError(ctx.Err()).Err()
	}
	return statusOf(err)
}
