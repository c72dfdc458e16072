package grpc

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
)

// The generated stubs are those of Zeebe 8.4. What the protocol has gained since
// arrives as their unknown fields, and is sent as such, by field number.

// reader takes a request apart, and keeps the first thing that is wrong with it.
type reader struct{ err error }

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) variables(json string) engine.Variables {
	variables, err := engine.ParseVariables([]byte(json))
	r.fail(err)
	return variables
}

func (r *reader) tenant(ids ...string) {
	for _, id := range ids {
		r.fail(wire.CheckTenant(id))
	}
}

// schema lists the newer fields of a message that are understood.
type schema map[protowire.Number]protowire.Type

// The wire types: of integers, booleans and enums, and of strings and messages.
const (
	varint    = protowire.VarintType
	delimited = protowire.BytesType
)

// newer gives the fields of a message that its stub lacks. One that is not in the schema
// is refused, so that nothing a caller asks for is ignored, unless it is zero, false or empty.
func (r *reader) newer(message proto.Message, known schema) fields {
	m := message.ProtoReflect()
	if !m.IsValid() || len(m.GetUnknown()) == 0 {
		return nil
	}
	return r.parse(string(m.Descriptor().Name()), m.GetUnknown(), known)
}

// parse is newer for a message that has no stub at all.
func (r *reader) parse(name string, data []byte, known schema) (all fields) {
	for len(data) > 0 {
		number, kind, length := protowire.ConsumeField(data)
		if length < 0 {
			r.fail(refuse.Invalid("%s is not well formed: %v", name, protowire.ParseError(length)))
			return nil
		}
		_, _, tagLength := protowire.ConsumeTag(data)
		expected, isKnown := known[number]
		if isZero := length == tagLength+1 && data[tagLength] == 0; isKnown && kind != expected || !isKnown && !isZero {
			r.fail(refuse.Invalid("Belay does not support field %d of %s", number, name))
			return nil
		}
		f := field{number: number}
		if kind == varint {
			f.integer, _ = protowire.ConsumeVarint(data[tagLength:])
		} else {
			f.data, _ = protowire.ConsumeBytes(data[tagLength:])
		}
		all, data = append(all, f), data[length:]
	}
	return all
}

type field struct {
	number  protowire.Number
	integer uint64
	data    []byte
}

type fields []field

// last finds a field that is not a list; if it was sent twice, the later one counts.
func (fs fields) last(number protowire.Number) (field, bool) {
	for _, f := range slices.Backward(fs) {
		if f.number == number {
			return f, true
		}
	}
	return field{}, false
}

func (fs fields) has(number protowire.Number) bool {
	_, ok := fs.last(number)
	return ok
}

func (fs fields) integer(number protowire.Number) int64 {
	f, _ := fs.last(number)
	return int64(f.integer)
}

func (fs fields) flag(number protowire.Number) bool { return fs.integer(number) != 0 }

func (fs fields) message(number protowire.Number) []byte {
	f, _ := fs.last(number)
	return f.data
}

// text replaces what is not UTF-8, which could not be sent back in a string field.
func (fs fields) text(number protowire.Number) string { return validText(fs.message(number)) }

func validText(data []byte) string { return strings.ToValidUTF8(string(data), "\uFFFD") }

func (fs fields) messages(number protowire.Number) (all [][]byte) {
	for _, f := range fs {
		if f.number == number {
			all = append(all, f.data)
		}
	}
	return all
}

func (fs fields) texts(number protowire.Number) (all []string) {
	for _, data := range fs.messages(number) {
		all = append(all, validText(data))
	}
	return all
}

// encoded is fields as they are sent.
type encoded []byte

func (w encoded) integer(number protowire.Number, value int64) encoded {
	return protowire.AppendVarint(protowire.AppendTag(w, number, varint), uint64(value))
}

func (w encoded) message(number protowire.Number, content encoded) encoded {
	return protowire.AppendBytes(protowire.AppendTag(w, number, delimited), content)
}

// text writes a string field, or a list of them, and leaves out empty strings.
func (w encoded) text(number protowire.Number, values ...string) encoded {
	for _, value := range values {
		if value != "" {
			w = protowire.AppendString(protowire.AppendTag(w, number, delimited), value)
		}
	}
	return w
}

// extend adds to a message the fields that its stub lacks.
func extend[M proto.Message](message M, newer encoded) M {
	message.ProtoReflect().SetUnknown([]byte(newer))
	return message
}
