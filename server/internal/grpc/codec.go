package grpc

import (
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// mendingCodec takes half a surrogate pair as U+FFFD. JavaScript's protobuf writes one as if it were
// a character, which is not UTF-8, so a job's failure whose message was cut in an emoji would be lost.
type mendingCodec struct{ encoding.CodecV2 }

func (c mendingCodec) Unmarshal(data mem.BufferSlice, into any) error {
	err := c.CodecV2.Unmarshal(data, into)
	message, ok := into.(proto.Message)
	if err == nil || !ok {
		return err
	}
	mended := data.Materialize()
	mendStrings(mended, message.ProtoReflect().Descriptor())
	return proto.Unmarshal(mended, message)
}

// mendStrings works in place, since both a surrogate and U+FFFD take three bytes.
func mendStrings(data []byte, message protoreflect.MessageDescriptor) {
	for len(data) > 0 {
		number, kind, length := protowire.ConsumeField(data)
		if length < 0 {
			return
		}
		if field := message.Fields().ByNumber(number); field != nil && kind == delimited {
			content, _ := protowire.ConsumeBytes(data[protowire.SizeTag(number):])
			if field.Message() != nil {
				mendStrings(content, field.Message())
			}
			for i := 0; field.Kind() == protoreflect.StringKind && i+2 < len(content); i++ {
				if content[i] == 0xED && content[i+1] >= 0xA0 {
					copy(content[i:], "\uFFFD")
				}
			}
		}
		data = data[length:]
	}
}
